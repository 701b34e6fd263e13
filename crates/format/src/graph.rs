//! The playbook as a graph of steps.

use crate::{Expiry, PipelineId, Playbook, Step, StepId, ToolId};

impl Playbook {
    /// The steps that `from` can lead to by its own rules, tools and budget.
    pub fn successors(&self, from: StepId) -> Vec<StepId> {
        let step = &self.steps[from];
        if step.ends_on_entry() && step.on_entry.is_empty() {
            return Vec::new();
        }
        let by_rule = step.rules.iter().filter_map(|rule| rule.to);
        let by_tool = step.pipelines().flat_map(|pipeline| self.targets(pipeline));
        by_rule.chain(by_tool).chain(step.on_failure).chain(self.after_budget(from)).collect()
    }

    /// Where a spent `turn_budget` leads. It never opens a hard gate.
    pub fn after_budget(&self, from: StepId) -> Option<StepId> {
        let step = &self.steps[from];
        step.turn_budget?;
        let onward = step.forward().or(step.rules.first()).filter(|rule| !step.hard && rule.run.is_none());
        step.on_failure.or(onward.and_then(|rule| rule.to))
    }

    /// The steps that any step can lead to: by an interrupt, an intent, silence or an event.
    pub fn open_from_anywhere(&self) -> Vec<StepId> {
        let mut steps: Vec<_> = self.interrupts.iter().map(|interrupt| interrupt.to).collect();
        steps.extend(self.dispatch.iter().filter_map(|rule| rule.to).chain(self.policies.silence.then));
        steps.extend(self.handlers.iter().flat_map(|handler| self.targets(handler.pipeline)));
        for expiry in self.tools.values().filter_map(|tool| tool.on_expire) {
            match expiry {
                Expiry::Run(pipeline) => steps.extend(self.targets(pipeline)),
                Expiry::Go(step) => steps.push(step),
            }
        }
        steps
    }

    /// For each step, whether a conversation at `from` can still come to it.
    pub fn reachable(&self, from: StepId) -> Vec<bool> {
        flood(self.steps.len(), self.open_from_anywhere().into_iter().chain([from]), |step| {
            self.successors(step)
        })
    }

    /// The tools that a step can call.
    pub fn tools_of(&self, step: StepId) -> impl Iterator<Item = ToolId> {
        self.steps[step]
            .pipelines()
            .flat_map(|pipeline| self.pipelines[pipeline].steps.iter().map(|call| call.tool))
    }

    fn targets(&self, pipeline: PipelineId) -> impl Iterator<Item = StepId> {
        self.pipelines[pipeline].steps.iter().flat_map(|call| call.targets())
    }
}

impl Step {
    fn pipelines(&self) -> impl Iterator<Item = PipelineId> {
        self.on_entry.iter().copied().chain(self.rules.iter().filter_map(|rule| rule.run))
    }
}

/// For each of `count` steps, whether it is among `starts` or follows from one.
pub(crate) fn flood(
    count: usize,
    starts: impl IntoIterator<Item = StepId>,
    next: impl Fn(StepId) -> Vec<StepId>,
) -> Vec<bool> {
    let mut seen = vec![false; count];
    let mut pending = Vec::from_iter(starts);
    while let Some(step) = pending.pop() {
        if !std::mem::replace(&mut seen[step], true) {
            pending.extend(next(step));
        }
    }
    seen
}
