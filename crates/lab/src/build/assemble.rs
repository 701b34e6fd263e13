//! A playbook, put together in code from a small model's outline.

use playcall_engine::sentences;
use playcall_format::document;
use playcall_models::Model;
use serde_json::{Value, json};

use super::outline::{Item, Outline};
use super::stakes::{is_about_identity, mentions, needs_a_gate};
use crate::Error;
use crate::score::{new_figures, words};

const TASK: &str =
    "List the details that a phone agent must get from the caller for this job, each with its question.";
const MOST_FACTS: usize = 40;

pub(super) async fn playbook(model: &dyn Model, brief: &str) -> Result<String, Error> {
    let mut outline = Outline::ask(model, TASK, include_str!("call-examples.txt"), brief).await?;
    // The last step does the confirming.
    outline.items.retain(|item| {
        !mentions(&item.label.join(" "), "confirm, confirmation")
            || item.label.len() > 1 && kind(item) != "bool"
    });
    Ok(document::emit(&assemble(&outline, brief)))
}

fn assemble(outline: &Outline, brief: &str) -> Value {
    let request = outline.subject.as_deref().unwrap_or("request");
    let (identity, details): (Vec<_>, Vec<_>) =
        outline.items.iter().partition(|item| is_about_identity(&item.label.join(" ")));
    let mut steps = Vec::new();
    if !identity.is_empty() {
        steps.push(collecting("identify", "Find out who is calling.", &identity, brief));
        steps[0]["gate"] = json!("hard");
    }
    if !details.is_empty() {
        steps.push(collecting("details", &format!("Get the details of the {request}."), &details, brief));
    }
    let mut confirm = json!({
        "id": "confirm", "purpose": format!("Confirm the {request}."),
        "say": "Read the details back and ask whether they are right.", "done_when": "The caller has confirmed.",
    });
    if needs_a_gate(brief) || outline.items.iter().any(|item| needs_a_gate(&item.label.join(" "))) {
        confirm["gate"] = json!("hard");
        confirm["require"] = outline.items.iter().map(key).collect();
    }
    (confirm["terminal"], confirm["outcome"]) = (json!(true), json!("completed"));
    let goodbye = "Thanks for calling. Goodbye!";
    steps.extend([
        confirm,
        json!({"id": "goodbye", "say_verbatim": goodbye, "terminal": true, "outcome": "abandoned"}),
    ]);

    let mut told = brief
        .lines()
        .map(|line| line.trim_start_matches(['#', '-', '*', ' ']))
        .flat_map(sentences)
        .map(str::trim);
    let mut playbook = json!({
        "goal": told.next(),
        "persona": {"identity": format!("You answer the phone and help each caller with their {request}."), "voice_style": "Warm and brief. One question at a time."},
        "opening": format!("Hello! I can help with your {request}."),
        "closing": goodbye,
    });
    // Only the author's own sentences become facts.
    let facts = told.filter(|sentence| sentence.contains(char::is_numeric)).take(MOST_FACTS);
    for (sentence, number) in facts.zip(1..) {
        playbook["facts"][format!("note_{number}")] = sentence.into();
    }
    playbook["playbook"] = steps.into();
    playbook["interrupts"] = json!([{"id": "goodbye", "when": "The caller says goodbye.", "to": "goodbye"}]);
    playbook
}

fn collecting(id: &str, purpose: &str, items: &[&Item], brief: &str) -> Value {
    let labels =
        items.iter().map(|item| format!("the {}", item.label.join(" "))).collect::<Vec<_>>().join(", then ");
    json!({
        "id": id, "purpose": purpose, "say": format!("Ask for {labels}."),
        "collect": items.iter().map(|item| (key(item), slot(item, brief))).collect::<Value>(),
        "require": items.iter().map(|item| key(item)).collect::<Value>(),
        "done_when": "The details are known.",
    })
}

fn key(item: &Item) -> String {
    item.label.join("_")
}

/// Choices and figures stand only if the author gave them.
fn slot(item: &Item, brief: &str) -> Value {
    let is_authored = item.choices.len() > 1 && item.choices.iter().all(|choice| mentions(brief, choice));
    let offers_its_own = !is_authored && item.choices.iter().any(|choice| mentions(&item.text, choice));
    let is_sound = item.text.ends_with('?') && !offers_its_own && new_figures(&item.text, brief).is_empty();
    let ask = if is_sound { item.text.clone() } else { format!("What is the {}?", item.label.join(" ")) };
    if is_authored {
        json!({"values": item.choices, "ask": ask})
    } else {
        json!({"type": kind(item), "ask": ask})
    }
}

fn kind(item: &Item) -> &'static str {
    let (label, question) = (item.label.join(" "), &item.text);
    let opens_with = |any| words(question).first().is_some_and(|first| mentions(first, any));
    let counts =
        mentions(question, "how many") || mentions(&label, "number of, quantity, age, rating, score, year");
    match () {
        _ if mentions(&label, "email") => "email",
        _ if mentions(&label, "phone, mobile, telephone, contact number")
            && !mentions(&label, "model, type, plan") =>
        {
            "phone"
        }
        _ if counts => "int",
        _ if mentions(&label, "date, day, dob, birthday") => "date",
        _ if mentions(&label, "time") => "time",
        _ if mentions(&label, "amount, budget, price, income, salary") || mentions(question, "how much") => {
            "float"
        }
        _ if opens_with("do, does, did, is, are, was, were, have, has, would, will")
            && !mentions(question, "or") =>
        {
            "bool"
        }
        _ => "str",
    }
}
