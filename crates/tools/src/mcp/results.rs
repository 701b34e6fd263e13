//! What an MCP reply or error says about a call.

use std::io;

use playcall_engine::{Outcome, ToolResult};
use playcall_models::root_cause;
use rmcp::ServiceError;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode, ResourceContents};
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use serde_json::Value;

use crate::http::outcome_of_refusal;
use crate::reply::{data_from_text, succeeded, too_large};

type HttpError = StreamableHttpError<reqwest::Error>;

/// The errors with which a server turns a request away before running it.
const REFUSALS: [ErrorCode; 4] = [
    ErrorCode::PARSE_ERROR,
    ErrorCode::INVALID_REQUEST,
    ErrorCode::METHOD_NOT_FOUND,
    ErrorCode::INVALID_PARAMS,
];

pub(super) fn from_reply(reply: CallToolResult, writes: bool, max_bytes: usize) -> ToolResult {
    let texts: Vec<_> = reply.content.iter().filter_map(text_of).collect();
    let data = reply.structured_content.filter(|data| !data.is_null()).unwrap_or_else(|| data_of(&texts));
    let result = succeeded(data, writes, max_bytes);
    if reply.is_error != Some(true) {
        return result;
    }
    let error = if texts.is_empty() { "the tool reported an error".to_owned() } else { texts.join(" ") };
    ToolResult { outcome: Outcome::Failed, error: Some(error), ..result }
}

fn text_of(block: &ContentBlock) -> Option<&str> {
    match block.as_resource().map(|embedded| &embedded.resource) {
        Some(ResourceContents::TextResourceContents { text, .. }) => Some(text),
        _ => Some(&block.as_text()?.text),
    }
}

/// Servers send a list as one block of JSON for each item.
fn data_of(texts: &[&str]) -> Value {
    let items = (texts.len() > 1).then(|| texts.iter().map(|text| text.parse::<Value>().ok()).collect());
    items.flatten().unwrap_or_else(|| data_from_text(&texts.join("\n")))
}

pub(super) fn outcome_of(error: &ServiceError) -> Outcome {
    match error {
        ServiceError::McpError(error) if REFUSALS.contains(&error.code) => Outcome::Failed,
        ServiceError::TransportSend(error) => read_transport(error).0,
        _ => Outcome::Unknown,
    }
}

pub(super) fn describe(error: &ServiceError) -> String {
    match error {
        ServiceError::McpError(error) => format!("MCP error {}: {}", error.code.0, error.message),
        ServiceError::TransportSend(error) => read_transport(error).1,
        ServiceError::TransportClosed => "the MCP server stopped before it replied".to_owned(),
        ServiceError::ResponseTooLarge { max_line_length } => too_large(*max_line_length),
        other => other.to_string(),
    }
}

pub(super) fn describe_start(error: &ClientInitializeError) -> String {
    match error {
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => describe_start(fallback),
        ClientInitializeError::TransportError { error, .. } => read_transport(error).1,
        ClientInitializeError::ConnectionClosed(_) => "it stopped before it answered".to_owned(),
        other => other.to_string(),
    }
}

/// The outcome, and words for it that leave the URL out.
fn read_transport(error: &DynamicTransportError) -> (Outcome, String) {
    if error.error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return (Outcome::Failed, "it stopped before it read the request".to_owned());
    }
    let refused = |status: u16| (outcome_of_refusal(status), format!("HTTP {status}"));
    match error.error.downcast_ref::<HttpError>() {
        Some(HttpError::Client(error)) if error.is_connect() => {
            (Outcome::Failed, format!("cannot connect: {}", root_cause(error)))
        }
        Some(HttpError::Client(error)) => match (error.status(), std::error::Error::source(error)) {
            (Some(status), _) => refused(status.as_u16()),
            (None, Some(cause)) => (Outcome::Unknown, format!("the connection broke: {}", root_cause(cause))),
            (None, None) => (Outcome::Unknown, "the connection broke".to_owned()),
        },
        Some(HttpError::HttpStatus(error)) => refused(error.status),
        // rmcp gives most 4xx statuses only as text.
        Some(HttpError::UnexpectedServerResponse(text)) if let Some(status) = leading_status(text) => {
            refused(status)
        }
        Some(HttpError::AuthRequired(_)) => refused(401),
        Some(HttpError::InsufficientScope(_)) => refused(403),
        Some(HttpError::SessionExpired) => refused(404),
        Some(HttpError::ResponseBodyTooLarge { max_size }) => (Outcome::Unknown, too_large(*max_size)),
        _ => (Outcome::Unknown, error.error.to_string()),
    }
}

fn leading_status(text: &str) -> Option<u16> {
    text.strip_prefix("HTTP ")?.get(..3)?.parse().ok().filter(|status| *status >= 400)
}
