//! From a verdict's claims to values that rest on the caller's words, and from values back to speech.

mod cast;
mod ground;
mod lists;
mod text;
mod wording;
mod words;

pub(crate) use ground::{Finding, Grounds};
pub(crate) use words::{normalised, plain, words};

impl crate::Scene {
    /// Whether a stored response has this very text in it as a value.
    fn results_hold(&self, value: &serde_json::Value) -> bool {
        use serde_json::Value;
        fn holds(data: &Value, text: &str) -> bool {
            match data {
                Value::Array(items) => items.iter().any(|item| holds(item, text)),
                Value::Object(fields) => fields.values().any(|field| holds(field, text)),
                leaf => leaf == text,
            }
        }
        let text = value.as_str().filter(|text| !text.is_empty());
        text.is_some_and(|text| self.state.work.results.values().any(|result| holds(&result["data"], text)))
    }
}

/// The value at a dotted path, in which a number indexes a list.
pub(crate) fn at_path<'a>(data: &'a serde_json::Value, path: &str) -> Option<&'a serde_json::Value> {
    let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
    parts.try_fold(data, |data, part| data.get(part).or_else(|| data.get(part.parse::<usize>().ok()?)))
}

/// For a language's code or its name.
pub(crate) fn is_english(language: &str) -> bool {
    language.to_lowercase().starts_with("en")
}
