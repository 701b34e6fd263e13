//! HTTP tools, MCP connectors and host functions, with one result type.
//!
//! The engine renders a request and decides about retries and routes. This crate carries one call out and
//! says what is known of its outcome: `Failed` only if it surely had no effect, else `Unknown`.

mod functions;
mod http;
mod mcp;
mod reply;
mod toolbox;

pub use functions::{FunctionCall, FunctionError, Functions};
pub use http::Reach;
pub use mcp::{McpCall, McpConnection, McpTool};
pub use toolbox::Toolbox;

/// Gives the value of a `${VAR}`.
type Variable<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);
