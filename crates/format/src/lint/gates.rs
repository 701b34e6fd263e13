//! Gates that can never open, and writes that no gate protects.

use std::collections::HashSet;

use crate::diagnostic::Report;
use crate::{Condition, Playbook, Root};

pub(super) fn lint(playbook: &Playbook, report: &mut Report) {
    let rules = playbook.steps.values().flat_map(|step| &step.rules);
    let by_tools = playbook.tools.values().flat_map(|tool| tool.slot_updates.keys().map(String::as_str));
    let written: HashSet<_> = rules
        .flat_map(|rule| rule.set.keys().map(String::as_str))
        .chain(by_tools)
        .chain(["error_context"])
        .collect();

    let mut unprotected = HashSet::new();
    for (id, step) in playbook.steps.values().enumerate() {
        for rule in &step.rules {
            for key in rule
                .requires
                .iter()
                .filter(|key| playbook.slots[*key].authoritative && !written.contains(key.as_str()))
            {
                let message = format!(
                    "this gate can never open: `{key}` is authoritative, and no tool or rule writes it"
                );
                report.warn(&rule.span, message, "write it with a tool's `slot_updates` or a rule's `set`");
            }
            let Condition::Expr(expr) = &rule.when else { continue };
            if playbook.pipelines.values().all(|pipeline| pipeline.lenient)
                && step.on_entry.is_empty()
                && expr.names().iter().any(|name| name.root == Root::Pipeline)
            {
                let message = "this gate can never open: it tests `pipeline`, and no checkpoint runs one";
                report.warn(&rule.span, message, "give the checkpoint a `pipeline`, or test `results`");
            }
        }
        for tool in playbook.tools_of(id).map(|tool| &playbook.tools[tool]) {
            let confirmed = |key: &String| playbook.slots[key].hard == Some(true);
            let protected =
                step.hard || tool.guarded || !tool.uses.is_empty() && tool.uses.iter().all(confirmed);
            if tool.writes && !protected && unprotected.insert(&tool.id) {
                let message = format!(
                    "`{}` writes at `{}` with no hard gate, so nothing waits for the caller's yes",
                    tool.id, step.id
                );
                report.warn(&tool.span, message, "give the step `gate: hard`, or the tool `tier: reversible` if it changes nothing that matters");
            }
        }
    }
}
