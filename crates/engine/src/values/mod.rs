//! From a verdict's claims to values that rest on the caller's words, and from values back to speech.

mod cast;
mod ground;
mod lists;
mod text;
mod wording;
mod words;

pub(crate) use ground::{Finding, Grounds};
pub(crate) use words::{normalised, plain, words};

/// The value at a dotted path, in which a number indexes a list.
pub(crate) fn at_path<'a>(data: &'a serde_json::Value, path: &str) -> Option<&'a serde_json::Value> {
    let mut parts = path.split(['.', '[', ']']).filter(|part| !part.is_empty());
    parts.try_fold(data, |data, part| data.get(part).or_else(|| data.get(part.parse::<usize>().ok()?)))
}
