//! A form, written down as a playbook in the simple format.

use playcall_format::text::{capitalised, words};
use serde_json::{Value, json};

use super::clauses::{among, is_a_price, says_something};
use super::details::Detail;
use super::wording::{one_of, to_the_caller};
use super::{Form, Path};
use crate::build::stakes::{mentions_any, needs_a_gate};

const MOST_TOPIC_WORDS: usize = 3;
const HANDING_OVER: &str =
    "transfer, through to, hand over, hand off, hand them, pass them, escalate, connect, route";
const ENDING: &str = "instead, hang up, end the call, emergency, 911, 999, 112, 000";

pub(super) fn playbook(form: &Form) -> Value {
    let Form { description, reason, paths } = form;
    let (role, hello, goodbye) = match reason {
        Some(_) => ("You make the call.", "Hello.", "Thank you for your time. Goodbye!"),
        None => ("You answer the phone.", "Hello, and thanks for calling.", "Thanks for calling. Goodbye!"),
    };
    let closing = match paths.iter().all(|path| path.job.is("lookup")) {
        true => "Thank you. I've noted your enquiry for the team to look up. Goodbye!",
        false => goodbye,
    };
    let mut playbook = json!({
        "goal": description.goal,
        "persona": {"identity": description.role.as_deref().unwrap_or(role), "voice_style": "Warm and brief. One question at a time."},
        "opening": hello,
        "closing": closing,
    });
    // Only the author's own sentences become facts.
    for sentence in &description.facts {
        let mut key = topic(sentence);
        while playbook["facts"].get(&key).is_some() {
            key.push_str("_too");
        }
        playbook["facts"][key] = as_sentence(sentence).into();
    }
    if !description.boundaries.is_empty() {
        playbook["boundaries"] = json!(description.boundaries);
    }

    let (mut steps, mut interrupts) = (steps(form), Vec::new());
    if let Some(reason) = reason.as_ref().filter(|_| steps[0]["id"] != "identify") {
        playbook["opening"] = format!("{hello} {reason}").into();
    }
    for ((case, action), number) in description.rules.iter().zip(1..) {
        match referral(&format!("rule_{number}"), case, action) {
            Some((step, interrupt)) => {
                steps.push(step);
                interrupts.push(interrupt);
            }
            None => playbook["fallback_actions"][format!("If {case}")] = action.as_str().into(),
        }
    }
    let outcome = if paths.iter().all(|path| path.details.is_empty()) { "completed" } else { "abandoned" };
    steps.push(json!({"id": "goodbye", "say_verbatim": goodbye, "terminal": true, "outcome": outcome}));
    interrupts.push(json!({"id": "goodbye", "when": "The caller says goodbye.", "to": "goodbye"}));
    playbook["playbook"] = steps.into();
    playbook["interrupts"] = interrupts.into();
    playbook
}

fn steps(form: &Form) -> Vec<Value> {
    // Someone who is rung says who they are before they hear why.
    let comes_first =
        |detail: &Detail| detail.is_identity() || form.reason.is_some() && detail.label == "name";
    let is_shared = |detail: &Detail| {
        form.paths.iter().all(|path| path.details.iter().any(|it| it.label == detail.label))
    };
    let is_early = |detail: &&Detail| comes_first(detail) && is_shared(detail);
    let identity: Vec<_> =
        form.paths.iter().take(1).flat_map(|path| &path.details).filter(is_early).collect();
    let mut steps = Vec::new();
    if !identity.is_empty() {
        steps.push(collecting("identify", "Find out who is on the line.", &identity));
        if identity.iter().any(|detail| detail.is_identity()) {
            steps[0]["gate"] = json!("hard");
        }
    }
    let first_after_identity = steps.len();
    let mut starts = Vec::new();
    for path in &form.paths {
        let start = steps.len();
        let details: Vec<_> = path.details.iter().filter(|detail| !is_early(detail)).collect();
        if !details.is_empty() {
            let purpose = format!("Get the details of the {}.", path.job.noun);
            steps.push(collecting(&path.id("details"), &purpose, &details));
        }
        // A yes or a no is not read back.
        let is_plain = form.description.telling.is_empty() && !is_at_stake(form, path);
        match steps
            .last_mut()
            .filter(|_| is_plain && !details.is_empty() && details.iter().all(|it| it.kind == "bool"))
        {
            Some(last) => end_at(last, "completed"),
            None => steps.push(finishing(form, path)),
        }
        starts.push(steps[start]["id"].clone());
    }
    if form.paths.len() > 1 {
        steps.insert(first_after_identity, choosing(&form.paths, &starts));
    }
    if let Some(reason) = form.reason.as_ref().filter(|_| first_after_identity > 0) {
        let step = &mut steps[first_after_identity];
        let asks = step["collect"].as_object().and_then(|slots| slots.values().next()?["ask"].as_str());
        let question = asks.or_else(|| step["say"].as_str()?.split('"').nth(1)).unwrap_or_default();
        step["say_verbatim"] = format!("{reason} {question}").trim_end().into();
    }
    steps
}

fn choosing(paths: &[Path], starts: &[Value]) -> Value {
    let actions: Vec<_> = paths.iter().map(|path| to_the_caller(path.action)).collect();
    let branch = |(action, start)| json!({"when": format!("The caller wants to {action}."), "to": start});
    json!({
        "id": "choose", "purpose": "Find out what they want to do.",
        "say": format!("Ask \"Would you like to {}?\"", one_of(&actions)),
        "done_when": format!("The caller wants to {}.", actions[0]),
        "branches": actions.iter().zip(starts).skip(1).map(branch).collect::<Value>(),
    })
}

fn collecting(id: &str, purpose: &str, details: &[&Detail]) -> Value {
    let labels: Vec<_> = details.iter().map(|detail| format!("the {}", detail.label)).collect();
    let slot = |detail: &Detail| match detail.options.is_empty() {
        true => json!({"type": detail.kind, "ask": detail.question}),
        false => json!({"values": detail.options, "ask": detail.question}),
    };
    json!({
        "id": id, "purpose": purpose, "say": format!("Ask for {}.", labels.join(", then ")),
        "collect": details.iter().map(|detail| (detail.key(), slot(detail))).collect::<Value>(),
        "require": details.iter().map(|detail| detail.key()).collect::<Value>(),
        "done_when": "The details are known.",
    })
}

/// A read-back, or questions from the caller if there is nothing to read back.
fn finishing(form: &Form, path: &Path) -> Value {
    let say = |line: &str| [&[line.to_owned()], &form.description.telling[..]].concat().join(" ");
    let mut step = match path.details.is_empty() {
        true => json!({
            "id": path.id("questions"), "purpose": "Answer their questions from the facts.",
            "say": say("Ask \"What would you like to know?\""),
            "done_when": "The caller has no more questions.",
        }),
        false => json!({
            "id": path.id("confirm"), "purpose": format!("Confirm the {}.", path.job.noun),
            "say": say("Read the details back and ask whether they are right."),
            "done_when": "The caller has confirmed.",
        }),
    };
    if is_at_stake(form, path) && !path.details.is_empty() {
        step["gate"] = json!("hard");
        step["require"] = path.details.iter().map(Detail::key).collect();
    }
    end_at(&mut step, "completed");
    step
}

fn end_at(step: &mut Value, outcome: &str) {
    step["terminal"] = json!(true);
    step["outcome"] = json!(outcome);
}

fn is_at_stake(form: &Form, path: &Path) -> bool {
    needs_a_gate(&form.description.goal)
        || path.details.iter().any(|detail| detail.is_identity() || needs_a_gate(&detail.label))
}

/// The step and the interrupt for a rule that has the agent tell the caller something, or pass them on.
fn referral(id: &str, case: &str, action: &str) -> Option<(Value, Value)> {
    let hands_over = mentions_any(action, HANDING_OVER);
    if words(case).first().is_some_and(|first| among("we no nothing none", first)) {
        return None;
    }
    // It may be about someone's safety, so no model words it.
    let line = match hands_over {
        true => "That is one for a colleague, so I'm passing your call on.".to_owned(),
        false => as_sentence(&advice(action)?),
    };
    let mut step = json!({"id": id, "purpose": format!("If {case}, {action}"), "say_verbatim": line});
    let mut interrupt = json!({"id": id, "when": format!("The caller says that {case}."), "to": id});
    if hands_over {
        step["handover"] = json!(true);
    }
    match hands_over || mentions_any(action, ENDING) {
        true => end_at(&mut step, "referred"),
        false => interrupt["resume"] = json!(true),
    }
    Some((step, interrupt))
}

/// "Tell them to ring their bank" is "Please ring your bank".
fn advice(action: &str) -> Option<String> {
    let [verb, whom, next, ref rest @ ..] = action.split(' ').collect::<Vec<_>>()[..] else { return None };
    let advice = match next {
        "to" => format!("please {}", rest.join(" ")),
        "not" => format!("please do not {}", rest.get(1..)?.join(" ")),
        "that" => rest.join(" "),
        _ if among("we we'll we're it it's they they'll there", next) => format!("{next} {}", rest.join(" ")),
        _ => return None,
    };
    (among("tell advise warn", verb) && whom == "them").then(|| to_the_caller(&advice))
}

/// A small model finds a fact by its key, so that is made of the fact's own words.
fn topic(sentence: &str) -> String {
    let mut topic: Vec<_> = words(sentence);
    topic.retain(|word| says_something(word) && word.len() > 2 && word.starts_with(char::is_alphabetic));
    topic.truncate(MOST_TOPIC_WORDS);
    topic.extend(sentence.split(' ').any(is_a_price).then(|| "price".to_owned()));
    if topic.is_empty() { "note".to_owned() } else { topic.join("_") }
}

/// With a capital and a full stop, a fact is spoken as it is written.
fn as_sentence(text: &str) -> String {
    capitalised(text) + if text.ends_with(['.', '!', '?']) { "" } else { "." }
}

impl Path<'_> {
    fn id(&self, part: &str) -> String {
        words(&format!("{} {part}", self.name)).join("_")
    }
}
