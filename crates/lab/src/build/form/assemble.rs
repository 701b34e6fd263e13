//! A form, written down as a playbook in the simple format.

use playcall_format::text::{among, capitalised, words};
use serde_json::{Value, json};

use super::description::Description;
use super::grounding::has_a_price;
use super::steps::{self, ending};
use super::{Form, Response, Rule};

const CHECK_FIRST: &str = "Before I say why I'm calling, I need to check who I'm speaking to.";
const MOST_TOPIC_WORDS: usize = 3;
const NO_TOPIC: &str = "the are our for and not can they their there from with has have you your any";

pub(super) fn playbook(form: &Form, description: &Description) -> Value {
    let (role, hello, goodbye) = match form.is_outbound {
        true => ("You make the call.", "Hello.", "Thank you for your time. Goodbye!"),
        false => (
            "You answer calls and messages.",
            "Hello, and thanks for getting in touch.",
            "Thank you. Goodbye!",
        ),
    };
    let noted = form.is_lookup.then_some("I've noted your enquiry for the team to look up.");
    let closing =
        [noted, form.close.as_deref(), Some(goodbye)].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let introduction =
        if steps::holds_back_introduction(form) { Some(CHECK_FIRST) } else { form.introduction.as_deref() };
    let mut playbook = json!({
        "goal": "",
        "persona": {"identity": role, "voice_style": "Warm and brief. One question at a time."},
        "opening": introduction.map_or(hello.to_owned(), |introduction| format!("{hello} {introduction}")),
        "closing": closing,
    });
    place_sentences(&mut playbook, form, description);

    let (mut steps, mut interrupts) = (steps::all(form, &closing, goodbye), Vec::new());
    for (rule, number) in form.rules.iter().zip(1..) {
        let (step, interrupt) = referral(&format!("rule_{number}"), rule);
        steps.push(step);
        interrupts.push(interrupt);
    }
    let only_talks = steps.iter().all(|step| step.get("collect").is_none());
    let outcome = if only_talks { "completed" } else { "abandoned" };
    steps.push(ending(json!({"id": "goodbye", "say_verbatim": goodbye}), outcome));
    interrupts.push(json!({"id": "goodbye", "when": "The caller says goodbye.", "to": "goodbye"}));
    playbook["playbook"] = steps.into();
    playbook["interrupts"] = interrupts.into();
    playbook
}

/// Every sentence of the description goes into the playbook as written, and no other becomes a fact.
fn place_sentences(playbook: &mut Value, form: &Form, description: &Description) {
    let (mut goal, mut boundaries) = (Vec::new(), Vec::new());
    for (place, sentence) in description.sentences.iter().enumerate() {
        let is_a_boundary = form.boundaries.contains(&place);
        let is_a_fact = form.facts.contains(&place) || has_a_price(sentence) && !is_a_boundary;
        if is_a_fact {
            let mut key = topic(sentence);
            if playbook["facts"].get(&key).is_some() {
                key = format!("{key}_{}", place + 1);
            }
            // With a capital and a full stop, a fact is spoken as it is written.
            playbook["facts"][key] =
                (capitalised(sentence) + if sentence.ends_with(['.', '!', '?']) { "" } else { "." }).into();
        }
        if is_a_boundary {
            boundaries.push(sentence);
        }
        if place == 0 || !is_a_fact && !is_a_boundary {
            goal.push(sentence.as_str());
        }
    }
    playbook["goal"] = goal.join(" ").into();
    if let Some(role) = goal.first().filter(|first| first.to_lowercase().starts_with("you are ")) {
        playbook["persona"]["identity"] = json!(role);
    }
    if !boundaries.is_empty() {
        playbook["boundaries"] = json!(boundaries);
    }
}

/// A small model finds a fact by its key, so that is made of the fact's own words.
fn topic(sentence: &str) -> String {
    let mut topic = words(sentence);
    topic.retain(|word| word.len() > 2 && word.starts_with(char::is_alphabetic) && !among(NO_TOPIC, word));
    topic.truncate(MOST_TOPIC_WORDS);
    topic.extend(has_a_price(sentence).then(|| "price".to_owned()));
    if topic.is_empty() { "note".to_owned() } else { topic.join("_") }
}

/// A rule's step and interrupt. It may be about someone's safety, so its line is fixed.
fn referral(id: &str, Rule { case, response }: &Rule) -> (Value, Value) {
    let mut interrupt = json!({"id": id, "when": format!("The caller says that {case}."), "to": id});
    let step = match response {
        Response::Transfer => {
            let line = "That is one for a colleague, so I'm passing you on.";
            ending(json!({"id": id, "say_verbatim": line, "handover": true}), "referred")
        }
        Response::End(line) => ending(json!({"id": id, "say_verbatim": line}), "referred"),
        Response::Say(line) => {
            interrupt["resume"] = json!(true);
            json!({"id": id, "say_verbatim": line})
        }
    };
    (step, interrupt)
}
