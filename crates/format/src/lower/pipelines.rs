//! Pipelines, handlers and the refresh middleware.

use super::Lowering;
use crate::diagnostic::suggest;
use crate::read::{Fields, Node};
use crate::{Expiry, Handler, Middleware, Pipeline, PipelineId, PipelineStep, Route};

const MAX_RETRIES: u32 = 10;

impl Lowering<'_> {
    pub(super) fn pipelines(&mut self, top: Fields) {
        for node in top.items("pipelines") {
            let fields = Fields::of(node, "a pipeline", &["id steps"], self.report);
            fields.need("steps", self.report);
            let steps = fields.items("steps").iter().filter_map(|step| self.pipeline_step(step)).collect();
            let Some(id) = fields.need_text("id", self.report) else { continue };
            if self.playbook.pipelines.insert(id.clone(), Pipeline { steps, lenient: false }).is_some() {
                self.report.error(
                    &node.span,
                    format!("two pipelines have the id `{id}`"),
                    "rename one of them",
                );
            }
        }
        for node in top.items("handlers") {
            let handler = self.handler(node);
            self.playbook.handlers.extend(handler);
        }
        if let Some(node) = top.get("middleware") {
            let fields = Fields::of(node, "`middleware`", &["refresh_with on_status then"], self.report);
            let on_status = fields.count("on_status", 599, self.report).unwrap_or(401) as u16;
            fields.choice("then", &[("replay", ())], self.report);
            let refresh_with = fields.get("refresh_with").and_then(|tool| self.tool_ref(tool));
            self.playbook.middleware =
                refresh_with.map(|refresh_with| Middleware { on_status, refresh_with });
        }
    }

    /// A pipeline of the tools that a step lists. Its name is in brackets, which no declared one's is.
    pub(super) fn tool_list(&mut self, nodes: &[Node], lenient: bool) -> Option<PipelineId> {
        let steps: Vec<_> = nodes.iter().filter_map(|node| self.pipeline_step(node)).collect();
        let first = &self.tool_ids[steps.first()?.tool];
        let name = format!("({first} {})", self.playbook.pipelines.len());
        Some(self.playbook.pipelines.insert_full(name, Pipeline { steps, lenient }).0)
    }

    fn pipeline_step(&mut self, node: &Node) -> Option<PipelineStep> {
        if node.as_text().is_some() {
            return Some(PipelineStep { tool: self.tool_ref(node)?, ..PipelineStep::default() });
        }
        let fields = Fields::of(node, "a pipeline step", &["tool on"], self.report);
        let mut step = PipelineStep::default();
        for entry in fields.entries("on", self.report) {
            let route = self.route(&entry.value);
            let key = entry.key.trim().to_lowercase();
            match (key.as_str(), key.trim_start_matches("http_").parse()) {
                ("ok", _) if matches!(route, Some(Route::Retry { .. })) => {
                    self.report.error(
                        &entry.value.span,
                        "a call that succeeded cannot be retried",
                        "use `continue` or a step",
                    );
                }
                ("ok", _) => step.ok = route,
                ("failed", _) => step.failed = route,
                (_, Ok(status @ 100..=599)) => step.by_status.extend(route.map(|route| (status, route))),
                _ => {
                    let fix = suggest(&key, ["ok", "failed", "http_404"], "");
                    self.report.error(&entry.key_span, format!("a result cannot be `{key}`"), fix);
                }
            }
        }
        step.tool = fields.need("tool", self.report).and_then(|tool| self.tool_ref(tool))?;
        Some(step)
    }

    fn route(&mut self, node: &Node) -> Option<Route> {
        match node.as_text() {
            Some(word) if word.eq_ignore_ascii_case("continue") => Some(Route::Continue),
            Some(_) => self.step_ref(node, None).map(Route::Go),
            None => {
                let fields = Fields::of(node, "a retry", &["retry on_exhaust"], self.report);
                let times = fields.count("retry", MAX_RETRIES, self.report).unwrap_or(0);
                Some(Route::Retry {
                    times,
                    then: fields.get("on_exhaust").and_then(|then| self.step_ref(then, None)),
                })
            }
        }
    }

    fn handler(&mut self, node: &Node) -> Option<Handler> {
        let fields = Fields::of(node, "a handler", &["id on pipeline"], self.report);
        let id = fields.need_text("id", self.report);
        let pipeline = fields.need("pipeline", self.report).and_then(|name| self.pipeline_ref(name));
        let on = fields.need_text("on", self.report)?;
        if !on.starts_with("webhook.") && !on.starts_with("timer.") {
            let fix = format!("write `webhook.{on}` or `timer.{on}`");
            self.report.error(&fields.get("on")?.span, "a handler runs on a webhook or a timer", fix);
        }
        Some(Handler { id: id?, on, pipeline: pipeline? })
    }

    /// `on_expire` names a handler, a pipeline or a step.
    pub(super) fn expiry(&mut self, node: &Node) -> Option<Expiry> {
        let name = node.text(self.report)?;
        let handler = self.playbook.handlers.iter().find(|handler| handler.id == name || handler.on == name);
        match handler.map(|handler| handler.pipeline).or(self.playbook.pipelines.get_index_of(&name)) {
            Some(pipeline) => Some(Expiry::Run(pipeline)),
            None => self.step_ref(node, None).map(Expiry::Go),
        }
    }
}
