//! What stands between the conversation and a hard exit or a write.

use playcall_format::{Name, Root, Rule, Step, StepId, ToolId};
use playcall_spoken::{self as spoken, Assent};

use super::Conversation;
use crate::scope::Audience;
use crate::{Purpose, Speaker};

/// What the caller has yet to do.
#[derive(Debug, Default, Clone)]
pub(super) struct Gate {
    pub missing: Vec<String>,
    pub unconfirmed: Vec<String>,
    /// A write needs their yes, whatever they have confirmed before.
    pub go_ahead: bool,
    /// Something that they should know before they say yes.
    pub caveat: Option<playcall_format::Line>,
}

impl Gate {
    pub(super) fn is_open(&self) -> bool {
        self.missing.is_empty() && self.unconfirmed.is_empty() && !self.go_ahead
    }

    pub(super) fn awaits_a_yes(&self) -> bool {
        self.missing.is_empty() && !self.is_open()
    }
}

impl Conversation {
    pub(super) fn writes(&self, tool: ToolId) -> bool {
        self.scene.program.tools[tool].writes && !self.options.read_only.contains(&tool)
    }

    /// Whether a slot must be confirmed at the current step.
    pub(super) fn is_hard(&self, key: &str) -> bool {
        let (program, step) = (&self.scene.program, self.scene.step());
        let own = step.slots.iter().find(|slot| slot.key == key).and_then(|slot| slot.hard);
        own.or(program.slots[key].hard.filter(|hard| *hard)).unwrap_or(step.hard)
    }

    fn require(&self, gate: &mut Gate, key: &str, needs_value: bool, hard: bool) {
        let state = &self.scene.state;
        let list = match state.slots.get(key) {
            None if needs_value && (hard || self.scene.step().unskippable || !state.gave_up_on(key)) => {
                &mut gate.missing
            }
            Some(_) if hard && !state.is_confirmed(key) => &mut gate.unconfirmed,
            _ => return,
        };
        list.extend((!list.iter().any(|listed| listed == key)).then(|| key.to_owned()));
    }

    /// The keys of the caller-given slots among `names`.
    pub(super) fn slots_in<'a>(&'a self, names: &'a [Name]) -> impl Iterator<Item = &'a str> {
        let (program, step) = (&self.scene.program, self.scene.state.step());
        let of_slots = names.iter().filter(|name| matches!(name.root, Root::Slots | Root::Bare));
        let slots = of_slots.flat_map(move |name| match &name.key {
            Some(key) => Vec::from_iter(program.slot_at(step, key)),
            None => program.slots.values().collect(),
        });
        slots.filter(|slot| !slot.authoritative).map(|slot| slot.key.as_str())
    }

    pub(super) fn gate_for_rule(&self, rule: &Rule) -> Gate {
        let (program, mut gate) = (&self.scene.program, Gate::default());
        rule.requires.iter().for_each(|key| self.require(&mut gate, key, true, self.is_hard(key)));
        for expr in rule.exprs() {
            self.slots_in(expr.names())
                .for_each(|key| self.require(&mut gate, key, false, self.is_hard(key)));
        }
        // One read-back covers the rule and the writes that it runs.
        for call in rule
            .run
            .iter()
            .flat_map(|run| &program.pipelines[*run].steps)
            .filter(|call| self.writes(call.tool))
        {
            program.tools[call.tool]
                .uses
                .iter()
                .for_each(|key| self.require(&mut gate, key, false, self.is_hard(key)));
        }
        gate
    }

    /// Whether the caller has given a hard step all that it needs, and nothing has been done with it yet.
    pub(super) fn write_awaits_a_yes(&self) -> bool {
        let (step, state) = (self.scene.step(), &self.scene.state);
        let all_given = step
            .forward()
            .is_some_and(|rule| !rule.requires.is_empty() && self.gate_for_rule(rule).missing.is_empty());
        step.hard && state.work.writes.is_empty() && (all_given || state.visit.job.is_some())
    }

    /// A verbatim line waits for the values in it, and a gated one for all that its step requires.
    pub(super) fn gate_for_line(&self, step: &Step) -> Gate {
        let mut gate = Gate::default();
        let Some(verbatim) = &step.verbatim else { return gate };
        for key in self.slots_in(verbatim.text.names()) {
            let collected_here = step.slots.iter().any(|slot| slot.key == key && slot.required);
            self.require(&mut gate, key, collected_here && step.hard, self.is_hard(key) && !verbatim.asks);
        }
        let gated = step.forward().filter(|_| step.hard && step.guidance.is_some() && !verbatim.asks);
        gated
            .into_iter()
            .flat_map(|rule| &rule.requires)
            .for_each(|key| self.require(&mut gate, key, true, true));
        gate
    }

    /// What the first of `calls` waits for. A write also waits for the writes after it, to be read back once.
    pub(super) fn gate_for_calls(&self, calls: &[ToolId], purpose: Purpose) -> Gate {
        let (program, state, mut gate) = (&self.scene.program, &self.scene.state, Gate::default());
        let Some((&first, later)) = calls.split_first() else { return gate };
        let will_run = |tool: &ToolId| {
            program.tools[*tool].when.as_ref().is_none_or(|when| when.holds(&self.scene.view(Audience::Tool)))
        };
        let later =
            later.iter().copied().filter(|tool| self.writes(first) && self.writes(*tool) && will_run(tool));
        std::iter::once(first).chain(later).for_each(|tool| self.require_inputs(&mut gate, tool));
        if self.writes(first) && purpose != Purpose::Handler {
            let guarded = program.tools[first].guarded || self.scene.step().hard;
            let stands = state.work.writes.iter().any(|write| write.call.tool == first);
            gate.go_ahead = self.needs_go_ahead(first, guarded);
            gate.caveat = (stands && guarded).then_some(playcall_format::Line::Another);
        }
        gate
    }

    fn require_inputs(&self, gate: &mut Gate, id: ToolId) {
        let (program, state) = (&self.scene.program, &self.scene.state);
        let tool = &program.tools[id];
        for key in &tool.uses {
            let hard = self.writes(id) && (tool.guarded || self.is_hard(key));
            let required_at = |step: &StepId| {
                program.steps[*step].slots.iter().any(|slot| slot.key == *key && slot.required)
            };
            let only_an_argument =
                program.slots[key].required && !program.steps.values().any(|step| step.collects(key));
            let needs_value = only_an_argument || hard && state.visited.iter().any(required_at);
            self.require(gate, key, needs_value, hard);
        }
    }

    /// Whether a write needs a fresh yes, even with all of its values confirmed.
    fn needs_go_ahead(&self, write: ToolId, guarded: bool) -> bool {
        let (program, state, turn) = (&self.scene.program, &self.scene.state, &self.turn);
        let latest = state.transcript.last_by(Speaker::Caller).map_or("", |words| self.scene.unmasked(words));
        let vetoed = guarded && spoken::assent(latest) == Assent::No;
        let unheard = turn.judged && self.has_unjudged_words();
        if vetoed || unheard || state.work.objected {
            return true;
        }
        let retrying = state.visit.job.as_ref().is_some_and(|job| {
            job.key.is_some() && program.pipelines[job.pipeline].steps[job.at].tool == write
        });
        let has_values = program.tools[write].uses.iter().any(|key| state.slots.contains_key(key));
        let rests_on_nothing = guarded && !has_values && !turn.found.witnessed && !turn.ran_write;
        let paused = state.visit.pipeline_ok == Some(false);
        let wary = state.work.wary.contains(&write) && (guarded || paused);
        !retrying && (wary || rests_on_nothing)
    }
}
