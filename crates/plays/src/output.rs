//! Whether an answer is what its step promises.

use playcall_format::plays::{Contract, check_fields};
use serde_json::Value;

/// The step's output, or what is wrong with the answer.
pub(crate) fn read_output(contract: &Contract, answer: &str) -> Result<Value, String> {
    let Contract::Fields(fields) = contract else {
        return if answer.trim().is_empty() { Err("it is empty".to_owned()) } else { Ok(answer.into()) };
    };
    // Models put a sentence or a code fence around it. With two objects, there is no telling which is meant.
    let object = answer.find('{').zip(answer.rfind('}')).and_then(|(start, end)| answer.get(start..=end));
    let object = serde_json::from_str(object.ok_or("it is not a JSON object")?);
    check_fields(fields, &object.map_err(|error| format!("it is not one valid JSON object ({error})"))?)
}

#[cfg(test)]
mod tests {
    use playcall_format::plays::Field;

    use super::*;

    #[test]
    fn only_one_whole_object_is_an_answer() {
        let read = |answer| read_output(&Contract::Fields(vec![Field::text("a")]), answer);
        assert_eq!(read("Here:\n```json\n{\"a\": \"}\"}\n```").unwrap()["a"], "}");
        for answer in [
            r#"{"a": "x", "b": [{"a": "y"},]}"#,
            r#"Like {"a": "x"}: {"a": "y"}"#,
            r#"[{"a": "x"}, {"a": "y"}]"#,
            "} {",
        ] {
            assert!(read(answer).is_err(), "{answer}");
        }
    }
}
