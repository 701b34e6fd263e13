//! The parts of a result that every kind of tool shares.

use std::time::Duration;

use playcall_engine::{Outcome, ToolResult};
use serde_json::{Value, json};

pub(crate) fn failed(error: impl Into<String>) -> ToolResult {
    ToolResult::without_reply(Outcome::Failed, error)
}

pub(crate) fn unknown(error: impl Into<String>) -> ToolResult {
    ToolResult::without_reply(Outcome::Unknown, error)
}

pub(crate) fn succeeded(data: Value, writes: bool, max_bytes: usize) -> ToolResult {
    if data.to_string().len() > max_bytes {
        return unreadable(too_large(max_bytes), writes);
    }
    ToolResult { outcome: Outcome::Ok, status: None, data, error: None }
}

/// A success whose reply was lost. A write has still happened; a read was only for the reply.
pub(crate) fn unreadable(error: String, writes: bool) -> ToolResult {
    ToolResult::without_reply(if writes { Outcome::Ok } else { Outcome::Failed }, error)
}

/// JSON as it is, other text as `{"text": …}`, and nothing as null.
pub(crate) fn data_from_text(text: &str) -> Value {
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Value::Null,
        trimmed => serde_json::from_str(trimmed).unwrap_or_else(|_| json!({"text": text})),
    }
}

pub(crate) fn too_large(max_bytes: usize) -> String {
    match max_bytes {
        1.. if max_bytes.is_multiple_of(1 << 20) => {
            format!("the reply is larger than the limit of {} MiB", max_bytes >> 20)
        }
        _ => format!("the reply is larger than the limit of {max_bytes} bytes"),
    }
}

pub(crate) fn too_slow(timeout: Duration) -> String {
    format!("no reply within {} s", timeout.as_secs_f32())
}
