/// Replaces each `${VAR}` and `${VAR:-default}`. The error is the name of a variable that is not set.
pub fn expand_variables(text: &str, lookup: &dyn Fn(&str) -> Option<String>) -> Result<String, String> {
    let (mut expanded, mut rest) = (String::new(), text);
    while let Some((before, opened)) = rest.split_once("${")
        && let Some((inside, after)) = opened.split_once('}')
    {
        let value = match inside.split_once(":-") {
            Some((name, default)) => {
                lookup(name.trim()).filter(|value| !value.is_empty()).unwrap_or(default.to_owned())
            }
            None => lookup(inside.trim()).ok_or(inside.trim())?,
        };
        expanded.extend([before, &value]);
        rest = after;
    }
    Ok(expanded + rest)
}

/// Whether the text holds nothing of its own, not even a default, and so cannot hold a secret.
pub fn is_only_variables(text: &str) -> bool {
    expand_variables(text, &|_| Some(String::new())).is_ok_and(|own| own.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_set_variables_and_defaults_and_names_an_unset_one() {
        let lookup = |name: &str| (name == "HOST").then(|| "${NESTED}".to_owned());
        assert_eq!(expand_variables("$HOST ${HOST}:${PORT:-80}", &lookup).unwrap(), "$HOST ${NESTED}:80");
        assert_eq!(expand_variables("a ${TOKEN}", &lookup).unwrap_err(), "TOKEN");
    }
}
