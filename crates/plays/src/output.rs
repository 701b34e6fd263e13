//! Whether an answer is what its step promises.

use playcall_format::plays::{Contract, check_fields};
use serde_json::{Deserializer, Value};

/// How many opening braces are tried as the start of the object.
const MOST_STARTS: usize = 16;

/// The step's output, or what is wrong with the answer.
pub(crate) fn read_output(contract: &Contract, answer: &str) -> Result<Value, String> {
    let Contract::Fields(fields) = contract else {
        return if answer.trim().is_empty() { Err("it is empty".to_owned()) } else { Ok(answer.into()) };
    };
    // Models put a sentence or a code fence around it.
    let object_at = |(start, _)| Deserializer::from_str(&answer[start..]).into_iter::<Value>().next()?.ok();
    let object = answer.match_indices('{').take(MOST_STARTS).find_map(object_at);
    check_fields(fields, &object.ok_or("it is not a JSON object")?)
}

/// A value as a model or a person reads it: text as it is, and the rest as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
