use std::time::Duration;

use serde_json::{Value, json};

use super::pruned;
use crate::{Body, Expiry, McpServer, PipelineId, PipelineStep, Playbook, Route, Target, Tool};

impl Playbook {
    pub(super) fn write_tools(&self, document: &mut Value) {
        let server = |server: &McpServer| match server {
            McpServer::Stdio { command, args, env } => {
                pruned(json!({"command": command, "args": args, "env": env}))
            }
            McpServer::Http { url, headers } => pruned(json!({"url": url, "headers": headers})),
        };
        let named = self.pipelines.iter().filter(|(id, _)| !id.starts_with('('));
        let calls = |steps: &[PipelineStep]| Value::from_iter(steps.iter().map(|call| self.write_call(call)));
        document["mcpServers"] =
            self.mcp_servers.iter().map(|(name, spec)| (name.as_str(), server(spec))).collect();
        document["tools"] = self.tools.values().map(|tool| self.write_tool(tool)).collect();
        document["pipelines"] =
            named.map(|(id, pipeline)| json!({"id": id, "steps": calls(&pipeline.steps)})).collect();
        let handlers = self.handlers.iter();
        document["handlers"] = handlers.map(|handler| json!({"id": handler.id, "on": handler.on, "pipeline": self.write_calls(Some(handler.pipeline))})).collect();
        let refresh = |middleware: &crate::Middleware| json!({"on_status": middleware.on_status, "refresh_with": self.tools[middleware.refresh_with].id});
        document["middleware"] = self.middleware.as_ref().map(refresh).into();
    }

    /// A declared pipeline's id, or the calls that a step lists.
    pub(super) fn write_calls(&self, pipeline: Option<PipelineId>) -> Value {
        match pipeline.and_then(|id| self.pipelines.get_index(id)) {
            Some((id, pipeline)) if id.starts_with('(') => {
                pipeline.steps.iter().map(|call| self.write_call(call)).collect()
            }
            named => named.map(|(id, _)| id.as_str()).into(),
        }
    }

    fn write_call(&self, call: &PipelineStep) -> Value {
        let route = |route: Route| match route {
            Route::Continue => json!("continue"),
            Route::Go(to) => json!(self.step_ref(to)),
            Route::Retry { times, then } => {
                pruned(json!({"retry": times, "on_exhaust": then.map(|then| self.step_ref(then))}))
            }
        };
        let by_status = call.by_status.iter().map(|(status, to)| (format!("http_{status}"), *to));
        let routes = call
            .ok
            .map(|to| ("ok".to_owned(), to))
            .into_iter()
            .chain(by_status)
            .chain(call.failed.map(|to| ("failed".to_owned(), to)));
        match Value::from_iter(routes.map(|(result, to)| (result, route(to)))) {
            on if on == json!({}) => json!(self.tools[call.tool].id),
            on => json!({"tool": self.tools[call.tool].id, "on": on}),
        }
    }

    fn write_tool(&self, tool: &Tool) -> Value {
        let mut written = match &tool.target {
            Target::Http { method, url, headers } => {
                let headers =
                    Value::from_iter(headers.iter().map(|(name, value)| (name.as_str(), value.source())));
                json!({"id": tool.id, "method": method, "url": url.source(), "headers": headers})
            }
            Target::Mcp { server, name } => {
                json!({"id": tool.id, "type": "mcp", "server": server, "name": name})
            }
            Target::Function => match self.play_tools.get(&tool.id) {
                Some(folder) => json!({"id": tool.id, "type": "play", "play": folder}),
                None => json!({"id": tool.id, "type": "function"}),
            },
        };
        let reads = matches!(written["method"].as_str(), Some("GET" | "HEAD"));
        let tier = match (tool.guarded, tool.compensate) {
            (true, Some(_)) => Some("compensable"),
            (true, None) => Some("irreversible"),
            (false, _) => (!tool.writes && !reads).then_some("reversible"),
        };
        let on_expire = tool.on_expire.map(|expiry| match expiry {
            Expiry::Run(pipeline) => self.write_calls(Some(pipeline)),
            Expiry::Go(step) => self.step_ref(step).into(),
        });
        let rest = json!({
            "store_response_as": tool.store_as, "env_updates": tool.env_updates, "slot_updates": tool.slot_updates,
            "run_once": tool.run_once, "when": tool.when.as_ref().map(|when| when.source()),
            "timeout": (tool.timeout != Duration::from_secs(30)).then_some(tool.timeout.as_secs_f64()),
            "tier": tier, "idempotent": tool.idempotent, "compensate": tool.compensate.map(|undo| &self.tools[undo].id),
            "ttl_seconds": tool.ttl.map(|ttl| ttl.as_secs_f64()), "on_expire": on_expire,
        });
        rest.as_object().into_iter().flatten().for_each(|(key, value)| written[key] = value.clone());
        // These mean something even when empty.
        let mut written = pruned(written);
        if !tool.args.is_empty() || matches!(tool.target, Target::Function) && tool.body.is_none() {
            written["args"] = json!(tool.args);
        }
        tool.body.iter().for_each(|body| written["body"] = write_body(body));
        tool.string_fields.iter().for_each(|fields| written["string_fields"] = json!(fields));
        written
    }
}

fn write_body(body: &Body) -> Value {
    match body {
        Body::Literal(value) => value.clone(),
        Body::Text(template) => template.source().into(),
        Body::Typed(expr) => format!("{{{{ {} }}}}", expr.source()).into(),
        Body::Document(template) => json!({"_template": template.source()}),
        Body::List(items) => items.iter().map(write_body).collect(),
        Body::Map(entries) => entries.iter().map(|(key, body)| (key.as_str(), write_body(body))).collect(),
    }
}
