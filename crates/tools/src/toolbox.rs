//! A playbook's tools, ready to call.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::{join_all, try_join_all};
use playcall_engine::{ToolCall, ToolResult};
use playcall_format::{Playbook, Target, Tool};

use crate::http::Http;
use crate::reply::failed;
use crate::{Functions, McpCall, McpConnection, McpTool, Reach, Variable};

/// Carries out a playbook's tool calls. Dropping it kills its MCP servers.
pub struct Toolbox {
    http: Http,
    servers: BTreeMap<String, McpConnection>,
    functions: Functions,
}

impl Toolbox {
    /// Starts the MCP servers that the playbook's tools use, expanding `${VAR}` through `variable`, and checks
    /// that every tool is there. An error is one line, with the way out.
    pub async fn open(
        playbook: &Playbook,
        functions: Functions,
        reach: Reach,
        variable: Variable<'_>,
    ) -> Result<Toolbox, String> {
        let mut used = BTreeSet::new();
        for tool in playbook.tools.values() {
            match &tool.target {
                Target::Function if playbook.called_tools().any(|called| called.id == tool.id) => {
                    _ = functions.require(&tool.id)?
                }
                Target::Mcp { server, .. } => _ = used.insert(server),
                Target::Http { .. } | Target::Function => {}
            }
        }
        let mut starting = Vec::new();
        for (name, server) in playbook.mcp_servers.iter().filter(|(name, _)| used.contains(name)) {
            starting.push(async move {
                McpConnection::connect(name, server, variable)
                    .await
                    .map(|connected| (name.clone(), connected))
            });
        }
        let servers = try_join_all(starting).await?.into_iter().collect();
        let toolbox = Toolbox { http: Http::new(reach), servers, functions };
        for tool in playbook.tools.values() {
            if let Target::Mcp { server, name } = &tool.target {
                toolbox.find(server, name)?;
            }
        }
        Ok(toolbox)
    }

    /// Whether the tool's MCP server marks it read-only. A tier of compensable or irreversible overrules that.
    pub fn is_read_only(&self, tool: &Tool) -> bool {
        let Target::Mcp { server, name } = &tool.target else { return false };
        !tool.guarded && self.find(server, name).is_ok_and(|(_, offered)| offered.read_only)
    }

    /// Makes one call, within the tool's time-out.
    pub async fn call(&self, tool: &Tool, call: ToolCall, max_reply_bytes: usize) -> ToolResult {
        match &tool.target {
            Target::Http { method, .. } => {
                self.http.call(method, call, tool.writes, tool.timeout, max_reply_bytes).await
            }
            Target::Function => self.functions.call(tool, call, max_reply_bytes).await,
            Target::Mcp { server, name } => match self.find(server, name) {
                Ok((connection, _)) => {
                    let call = McpCall {
                        name: name.clone(),
                        arguments: call.body.unwrap_or_default(),
                        idempotency_key: call.key,
                        timeout: tool.timeout,
                        max_reply_bytes,
                    };
                    connection.call(call).await
                }
                Err(error) => failed(error),
            },
        }
    }

    /// Ends the MCP servers, giving each a moment to stop by itself.
    pub async fn close(&self) {
        join_all(self.servers.values().map(McpConnection::close)).await;
    }

    fn find(&self, server: &str, name: &str) -> Result<(&McpConnection, &McpTool), String> {
        let connection =
            self.servers.get(server).ok_or_else(|| format!("the MCP server `{server}` was not started"))?;
        let offered = connection.tools();
        match offered.iter().find(|tool| tool.name == name) {
            Some(tool) => Ok((connection, tool)),
            None => Err(format!(
                "the MCP server `{server}` has no tool `{name}`: {}",
                playcall_format::suggest(
                    name,
                    offered.iter().map(|tool| tool.name.as_str()),
                    "it offers none, so check its settings"
                )
            )),
        }
    }
}
