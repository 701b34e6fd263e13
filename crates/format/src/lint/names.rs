//! Names in templates, expressions and slots that refer to nothing.

use indexmap::IndexSet;

use crate::diagnostic::{Report, Span, suggest};
use crate::{Name, Playbook, Root};

/// The names in one template or expression.
pub(crate) struct Use {
    pub span: Span,
    pub names: Vec<Name>,
    pub place: Place,
}

/// Where a template or an expression stands, which decides what it can see.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Speech,
    View,
    Rule,
    Request,
}

pub(super) fn lint(playbook: &Playbook, uses: &[Use], report: &mut Report) {
    let tools = playbook.tools.values();
    let slots: IndexSet<_> =
        playbook.slots.values().flat_map(|slot| [slot.key.as_str(), slot.name()]).collect();
    let results: IndexSet<_> =
        tools.clone().filter_map(|tool| tool.store_as.as_deref()).chain(["pipeline"]).collect();
    let env = playbook
        .env
        .keys()
        .chain(tools.flat_map(|tool| tool.env_updates.keys()))
        .map(String::as_str)
        .collect();
    let views = playbook.views.keys().map(String::as_str).collect();
    let calls = playbook.tools.keys().map(String::as_str).collect();
    let pipeline = IndexSet::from(["ok", "failed"]);

    for Use { span, names, place } in uses {
        for Name { root, key } in names {
            let (what, known) = match (root, place) {
                (Root::Env, Place::Speech | Place::View) => {
                    report.warn(
                        span,
                        "`env` is kept from the models and the caller, so it is empty here",
                        "use a slot or a result",
                    );
                    continue;
                }
                (Root::Views, Place::View | Place::Rule | Place::Request) => {
                    report.warn(
                        span,
                        "`views` is only for what is spoken, so it is empty here",
                        "write the view's expression out",
                    );
                    continue;
                }
                (Root::Event, _) => continue,
                (Root::Bare, _) if matches!(key.as_deref(), Some("knowledge_base" | "today")) => continue,
                (Root::Slots | Root::Bare, _) => ("slot", &slots),
                (Root::Results, _) => ("stored response", &results),
                (Root::Env, _) => ("`env` key", &env),
                (Root::Views, _) => ("view", &views),
                (Root::Calls, _) => ("tool", &calls),
                (Root::Pipeline, _) => ("pipeline result", &pipeline),
            };
            let Some(key) = key.as_deref().filter(|key| !known.contains(key)) else { continue };
            let roots = Root::NAMED.iter().map(|(name, _)| *name).filter(|_| *root == Root::Bare);
            let fix = suggest(key, known.iter().copied().chain(roots), "declare it, or remove it here");
            report.warn(span, format!("there is no {what} `{key}`, so it is always empty"), fix);
        }
    }
    for slot in playbook.slots.values() {
        for name in slot
            .invalidates
            .iter()
            .filter(|name| !slots.contains(name.as_str()) && !results.contains(name.as_str()))
        {
            let fix = suggest(name, slots.iter().chain(&results).copied(), "remove it");
            report.warn(
                &slot.span,
                format!("`invalidates` names `{name}`, which is no slot or stored response"),
                fix,
            );
        }
        if let Some(from) = slot.resolve_from.as_ref().filter(|from| !results.contains(from.result.as_str()))
        {
            let fix = suggest(&from.result, results.iter().copied(), "");
            report.warn(
                &slot.span,
                format!("no tool stores `{}`, so this slot can never be filled", from.result),
                fix,
            );
        }
    }
}
