//! The steps that ask a form's questions.

use playcall_format::text::words;
use playcall_format::{Line, Lines};
use serde_json::{Value, json};

use super::{Form, Question};
use crate::build::stakes::needs_a_gate;

struct Steps<'a> {
    form: &'a Form,
    all: Vec<Value>,
    closing: &'a str,
    goodbye: &'a str,
}

/// Someone who is rung about a private matter says who they are before they hear why.
pub(super) fn holds_back_introduction(form: &Form) -> bool {
    form.is_outbound && !identifying(form).is_empty()
}

fn identifying(form: &Form) -> Vec<&Question> {
    let name = form.questions.first().filter(|first| form.is_outbound && first.label == "name");
    name.into_iter().chain(&form.checks).collect()
}

pub(super) fn all(form: &Form, closing: &str, goodbye: &str) -> Vec<Value> {
    let mut steps = Steps { form, all: Vec::new(), closing, goodbye };
    let identity = identifying(form);
    if !identity.is_empty() {
        let mut step = collecting("identify", &identity);
        step["purpose"] = json!("Find out who is on the line.");
        if !form.checks.is_empty() {
            step["gate"] = json!("hard");
        }
        steps.all.push(step);
    }
    let after_identity = steps.all.len();
    let shared: Vec<_> =
        form.questions.iter().filter(|it| identity.iter().all(|asked| asked.label != it.label)).collect();
    if form.paths.is_empty() {
        steps.add_path("", &shared);
    } else {
        steps.add_paths(&shared);
    }
    if let Some(reason) = form.introduction.as_ref().filter(|_| holds_back_introduction(form)) {
        let step = &mut steps.all[after_identity];
        let asks = step["collect"].as_object().and_then(|slots| slots.values().next()?["ask"].as_str());
        let rest = asks.or(step["say_verbatim"].as_str()).or_else(|| step["say"].as_str()?.split('"').nth(1));
        step["say_verbatim"] = format!("{reason} {}", rest.unwrap_or_default()).trim_end().into();
    }
    steps.all
}

impl Steps<'_> {
    fn add_paths(&mut self, shared: &[&Question]) {
        let (form, choice) = (self.form, self.all.len());
        let mut starts = Vec::new();
        for (path, number) in form.paths.iter().zip(1..) {
            let start = self.all.len();
            // Who the caller is comes after what they want, and someone with only a question need not say.
            let shared = if path.questions.is_empty() && !form.is_lookup { &[] } else { shared };
            let questions: Vec<_> = path.questions.iter().chain(shared.iter().copied()).collect();
            self.add_path(
                &format!("{}_{number}_", words(&path.action).first().map_or("path", String::as_str)),
                &questions,
            );
            starts.push(self.all[start]["id"].clone());
        }
        let actions: Vec<_> = form.paths.iter().map(|path| path.action.replace("their ", "your ")).collect();
        let wants = |index: usize| format!("The caller wants to {}.", form.paths[index].action);
        let step = json!({
            "id": "choose", "purpose": "Find out what they want to do.",
            "say": format!("Ask \"Would you like to {}?\"", Lines::default().list(&actions, Line::Or)),
            "done_when": wants(0),
            "branches": (1..starts.len()).map(|index| json!({"when": wants(index), "to": starts[index]})).collect::<Value>(),
        });
        self.all.insert(choice, step);
    }

    /// A question that a no ends the call on has a step to itself, so that "no" can only be about that.
    fn add_path(&mut self, prefix: &str, questions: &[&Question]) {
        let mut refusals = Vec::new();
        let runs = questions.chunk_by(|a, b| a.after_no.is_none() && b.after_no.is_none());
        for (run, number) in runs.zip(1..) {
            let numbered = |name: &str| {
                if number == 1 { format!("{prefix}{name}") } else { format!("{prefix}{name}_{number}") }
            };
            let mut step = collecting(&numbered("details"), run);
            if let Some(follow_ups) = &run[0].after_no {
                step["branches"] = json!([{"when": "The caller says no.", "to": numbered("declined")}]);
                refusals.push(self.refusal(&numbered("declined"), follow_ups));
            }
            self.all.push(step);
        }
        self.all.push(ending(self.last_step(prefix, questions), "completed"));
        self.all.append(&mut refusals);
    }

    fn refusal(&self, id: &str, follow_ups: &[Question]) -> Value {
        let regret = if self.form.is_outbound {
            "Understood."
        } else {
            "Understood. In that case I won't take it any further."
        };
        let follow_ups: Vec<_> = follow_ups.iter().collect();
        let mut step = match follow_ups.is_empty() {
            true => json!({"id": id, "say_verbatim": format!("{regret} {}", self.goodbye)}),
            false => collecting(id, &follow_ups),
        };
        if follow_ups.iter().any(|it| needs_a_gate(&it.label)) {
            step["gate"] = json!("hard");
        }
        ending(step, "declined")
    }

    fn last_step(&self, prefix: &str, questions: &[&Question]) -> Value {
        let id = |name| format!("{prefix}{name}");
        let is_at_stake = self.form.is_at_stake || questions.iter().any(|it| needs_a_gate(&it.label));
        let mut confirm = json!({
            "id": id("confirm"), "purpose": "Confirm the details.",
            "say": "Read the details back and ask whether they are right.", "done_when": "The caller has confirmed.",
        });
        match questions {
            [] if self.form.is_outbound => {
                let ask = "Is that all right?".to_owned();
                let question = Question {
                    label: "acknowledged".to_owned(),
                    kind: "bool",
                    options: Vec::new(),
                    ask,
                    after_no: None,
                };
                collecting(&id("notice"), &[&question])
            }
            [] if !self.form.is_lookup => json!({
                "id": id("questions"), "purpose": "Answer their questions from the facts.",
                "say": "Ask \"What would you like to know?\"", "done_when": "The caller has no more questions.",
            }),
            [_, ..] if is_at_stake => {
                confirm["gate"] = json!("hard");
                confirm["require"] = questions.iter().map(|it| it.key()).collect();
                confirm
            }
            // A yes or a no is not read back.
            _ if questions.iter().all(|it| it.kind == "bool") => {
                json!({"id": id("done"), "say_verbatim": self.closing})
            }
            _ => confirm,
        }
    }
}

fn collecting(id: &str, questions: &[&Question]) -> Value {
    let labels: Vec<_> = questions.iter().map(|it| format!("the {}", it.label)).collect();
    let slot = |it: &Question| match it.options.is_empty() {
        true => json!({"type": it.kind, "ask": it.ask}),
        false => json!({"values": it.options, "ask": it.ask}),
    };
    json!({
        "id": id, "purpose": "Get the details.", "say": format!("Ask for {}.", labels.join(", then ")),
        "collect": questions.iter().map(|it| (it.key(), slot(it))).collect::<Value>(),
        "require": questions.iter().map(|it| it.key()).collect::<Value>(),
        "done_when": "The details are known.",
    })
}

pub(super) fn ending(mut step: Value, outcome: &str) -> Value {
    step["terminal"] = json!(true);
    step["outcome"] = json!(outcome);
    step
}
