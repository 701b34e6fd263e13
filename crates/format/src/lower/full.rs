//! The full format: journeys of checkpoints with ordered rules.

use super::steps::STEP_KEYS;
use super::{Lowering, SHARED_KEYS};
use crate::diagnostic::suggest;
use crate::lint::Place;
use crate::read::{Fields, Node};
use crate::{Condition, Rule, StepId};

const OWN_STEP_KEYS: &str = "id goal guidance slots advance_when exit_say uses_kb auto on_enter pipeline";

impl Lowering<'_> {
    pub(super) fn full(&mut self, root: &Node) -> Option<()> {
        let top = Fields::of(root, "a playbook", &["journeys initial playbook", SHARED_KEYS], self.report);
        top.need("journeys", self.report);
        let mut steps = Vec::new();
        for journey in top.entries("journeys", self.report) {
            if journey.key.contains('.') {
                self.report.error(&journey.key_span, "a journey's name cannot hold a dot", "use `_` instead");
            }
            let fields = Fields::of(&journey.value, "a journey", &["checkpoints"], self.report);
            if fields.need("checkpoints", self.report).is_some_and(|list| list.items().is_empty()) {
                self.report.error(
                    &journey.key_span,
                    "this journey has no checkpoints",
                    "add one, or remove the journey",
                );
            }
            for node in fields.items("checkpoints") {
                let fields = Fields::of(node, "a checkpoint", &[OWN_STEP_KEYS, STEP_KEYS], self.report);
                steps.extend(self.register_step(journey.key.trim(), fields).map(|step| (step, fields)));
            }
        }
        self.step_count_is_sound(top.span()).then_some(())?;
        for &(step, fields) in &steps {
            self.declare_slots(step, fields, "slots");
        }
        for (step, rule) in steps
            .iter()
            .flat_map(|(step, fields)| fields.items("advance_when").iter().map(|rule| (*step, rule)))
        {
            for entry in rule.get("set").map_or(&[][..], Node::entries) {
                self.declare_computed_slot(&entry.key, Some(step));
            }
        }
        self.playbook.initial = top.get("initial").and_then(|node| self.step_ref(node, None)).unwrap_or(0);
        super::persona::lower(top, &mut self.playbook, self.report);
        self.shared_sections(top);
        for &(step, fields) in &steps {
            self.step_basics(step, fields, ["goal", "guidance", "exit_say", "uses_kb"]);
            self.checkpoint(step, fields);
        }
        self.finish_steps();
        Some(())
    }

    fn checkpoint(&mut self, id: StepId, fields: Fields) {
        let mut on_entry = Vec::from_iter(self.tool_list(fields.items("on_enter"), true));
        on_entry.extend(fields.get("pipeline").and_then(|node| self.pipeline_ref(node)));
        let mut rules: Vec<_> =
            fields.items("advance_when").iter().filter_map(|node| self.rule(id, node)).collect();
        let outcome = fields.text("outcome", self.report);
        let terminal = fields.flag("terminal", self.report);
        if let Some(rule) = rules.first().filter(|_| terminal) {
            self.report.warn(
                &rule.span,
                "a terminal checkpoint ends at once, so its rules are ignored",
                "remove them",
            );
            rules.clear();
        }
        let step = &mut self.playbook.steps[id];
        step.auto = fields.flag("auto", self.report) && !terminal;
        step.outcome = terminal.then(|| outcome.unwrap_or_else(|| "closed".to_owned()));
        step.on_entry = on_entry;
        if let Some(forward) = way_forward(id, &mut rules) {
            forward.forward = true;
            if step.hard && forward.requires.is_empty() {
                forward
                    .requires
                    .extend(step.slots.iter().filter(|slot| slot.required).map(|slot| slot.key.clone()));
            }
        }
        step.rules = rules;
    }

    fn rule(&mut self, from: StepId, node: &Node) -> Option<Rule> {
        let fields = Fields::of(node, "a rule", &["when to judge requires set run"], self.report);
        let is_expr = fields.choice("judge", &[("llm", false), ("expr", true)], self.report).unwrap_or(false);
        let when = fields.need("when", self.report).and_then(|when| match is_expr {
            true => self.expr(when, Place::Rule).map(Condition::Expr),
            false => when.text(self.report).map(Condition::Judged),
        });
        let to = fields.need("to", self.report).and_then(|to| self.step_ref(to, Some(from)));
        let key_of = |name: &str| Some(self.playbook.slot_at(from, name.trim())?.key.clone());
        let set = fields
            .entries("set", self.report)
            .iter()
            .filter_map(|entry| Some((key_of(&entry.key)?, entry.value.to_json())));
        let set: indexmap::IndexMap<_, _> = set.collect();
        let mut requires = self.slot_keys(fields.items("requires"), Some(from));
        requires.retain(|key| !set.contains_key(key));
        let run = self.tool_list(fields.items("run"), false);
        Some(Rule {
            name: String::new(),
            when: when?,
            to: Some(to?),
            requires,
            set,
            run,
            forward: false,
            span: node.span.clone(),
        })
    }

    pub(super) fn pipeline_ref(&mut self, node: &Node) -> Option<usize> {
        let name = node.text(self.report)?;
        let found = self.playbook.pipelines.get_index_of(&name);
        if found.is_none() {
            let named = self.playbook.pipelines.keys().map(String::as_str).filter(|id| !id.starts_with('('));
            let fix = suggest(&name, named, "declare it under `pipelines`");
            self.report.error(&node.span, format!("there is no pipeline `{name}`"), fix);
        }
        found
    }
}

/// The judged rule that requires the most; among equals, the one to the next checkpoint, else the first.
fn way_forward(from: StepId, rules: &mut [Rule]) -> Option<&mut Rule> {
    let judged = rules.iter_mut().filter(|rule| rule.judged().is_some());
    judged.rev().max_by_key(|rule| (rule.requires.len(), rule.to == Some(from + 1)))
}
