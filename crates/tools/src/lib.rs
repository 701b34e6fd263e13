//! HTTP tools, MCP connectors, web search and host functions, with one result type.
//!
//! The engine renders a request and decides about retries and routes. This crate carries one call out and
//! says what is known of its outcome: `Failed` only if it surely had no effect, else `Unknown`.

mod functions;
mod http;
mod mcp;
mod page;
mod reply;
mod search;
mod toolbox;

pub use functions::{FunctionCall, FunctionError, Functions};
pub use http::{Http, Reach};
pub use mcp::{McpCall, McpConnection, McpTool};
pub use search::SearchEngine;
pub use toolbox::Toolbox;

/// Gives the value of a `${VAR}`.
type Variable<'a> = &'a (dyn Fn(&str) -> Option<String> + Sync);
