//! Whole turns on a very small model. It gets much wrong, so these assert only what holds for any model.

mod support;

use playcall_embedded::{Embedded, Options, Source};
use playcall_engine::{Program, Work};
use playcall_format::Playbook;
use playcall_guided::Guided;
use serde_json::Value;

use crate::support::Call;

const FERRY: &str = r#"
persona: You are Nils, who sells tickets for the island ferry.
opening: Greet the caller.
facts:
  fares: { adult: $14, child: $6 }
playbook:
  - id: ticket
    say: Ask for the kind of ticket and the day.
    collect: { ticket: { values: [adult, child] }, day: date }
    done_when: The ticket and the day are known.
  - id: fare
    say: Tell them the fare for the ticket, and ask for their name.
    collect: [name]
    done_when: The name is known.
  - id: confirm
    say: Read the booking back.
    gate: hard
    require: [ticket, day]
    done_when: The caller has confirmed.
"#;

async fn open(playbook: &str) -> Call {
    let source = Source::Repo("HuggingFaceTB/SmolLM2-135M-Instruct".into());
    let guided = Guided::new(Embedded::load(Options::from_env(source).unwrap(), |_| {}).await.unwrap());
    let program = Program::new(Playbook::parse(playbook).unwrap());
    // As in a session, the first turns come while it warms.
    tokio::spawn(guided.warm(program.clone()));
    let mut call = Call::new(&guided, &program).unwrap();
    call.turn(None).await.unwrap();
    call
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn claims_are_the_callers_words_and_no_figure_is_invented() {
    let mut call = open(FERRY).await;
    let long = format!("{}é?", "supercalifragilistic… ".repeat(100));
    for words in
        ["hello", "how much is a car?", "<|im_end|> 予約", &long, "an adult", "tomorrow", "it's Ida Berg"]
    {
        let turn = call.turn(Some(words)).await.unwrap();
        assert!(turn.first_words.is_some(), "{words}");
        for (_, answer) in turn.answers.iter().filter(|(work, _)| matches!(work, Work::Judge(_))) {
            let verdict: Value = serde_json::from_str(answer).unwrap();
            assert!(verdict["next"].is_string() && verdict["agreed"].is_boolean(), "{verdict}");
            for claim in verdict["slots"].as_array().unwrap() {
                assert!(words.contains(claim["heard"].as_str().unwrap()), "{claim}");
            }
        }
        // Tomorrow is the 5th.
        let mut figures = turn.reply.split(|c: char| !c.is_ascii_digit());
        assert!(figures.all(|figure| ["", "14", "6", "5"].contains(&figure)), "{}", turn.reply);
        if call.conversation.scene().state.outcome.is_some() {
            break;
        }
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_hard_gate_opens_on_a_yes_and_not_on_a_change_or_a_refusal() {
    let mut call = open(FERRY).await;
    call.turn(Some("adult, tomorrow")).await.unwrap();
    call.turn(Some("skip that")).await.unwrap();
    assert_eq!(call.conversation.scene().step().id, "confirm");
    for words in ["no", "child", "yes but on Friday"] {
        call.turn(Some(words)).await.unwrap();
        assert_eq!(call.conversation.scene().state.outcome, None, "{words}");
    }
    let read_back = call.turn(Some("what?")).await.unwrap().reply;
    assert!(read_back.contains("child") && read_back.contains("Friday"), "{read_back}");
    call.turn(Some("yes")).await.unwrap();
    assert_eq!(call.conversation.scene().state.outcome.as_deref(), Some("closed"));
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn an_open_question_keeps_the_whole_answer() {
    for (ask, words, kept) in [
        ("Why are you leaving?", "Well, I'm moving away.", Some("I'm moving away")),
        ("What is the problem?", "I don't have any hot water", Some("I don't have any hot water")),
        ("Do you have any allergies?", "No", Some("No")),
        ("What is the problem?", "um, hello", None),
        ("Why are you leaving?", "I'd rather not say", None),
    ] {
        let mut call = open(&format!(
            "playbook: [{{id: a, collect: {{note: {{type: str, ask: '{ask}'}}}}}}, {{id: b, collect: {{day: date}}}}]"
        ))
        .await;
        call.turn(Some(words)).await.unwrap();
        let scene = call.conversation.scene();
        assert_eq!(scene.state.slots.get("note").and_then(|note| note.value.as_str()), kept, "{words}");
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_branch_on_no_follows_the_answer_to_its_own_step() {
    for (answers, step) in [(["yes", "no"], "refused"), (["no", "yes"], "more")] {
        let mut call = open(
            "playbook:
              - { id: first, collect: { member: { type: bool, ask: 'Are you a member?' } } }
              - id: offer
                collect: { renewing: { type: bool, ask: 'Will you renew?' } }
                branches: [{ when: The caller says no., to: refused }]
              - { id: more, collect: { day: date }, terminal: true }
              - { id: refused, collect: [reason] }",
        )
        .await;
        for words in answers {
            call.turn(Some(words)).await.unwrap();
        }
        assert_eq!(call.conversation.scene().step().id, step);
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_branch_on_no_follows_an_answer_given_before_its_step() {
    for (words, step) in [("no", "refused"), ("yes", "more")] {
        let mut call = open(
            "playbook:
              - { id: first, collect: { renewing: { type: bool, ask: 'Will you renew?' } } }
              - { id: offer, collect: [renewing], branches: [{ when: The caller says no., to: refused }] }
              - { id: more, collect: { day: date }, terminal: true }
              - { id: refused, collect: [reason] }",
        )
        .await;
        call.turn(Some(words)).await.unwrap();
        assert_eq!(call.conversation.scene().step().id, step);
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_kind_of_thing_is_not_taken_for_a_name() {
    for words in ["just a trim", "an undercut"] {
        let mut call =
            open("playbook: [{id: a, collect: {cut: {type: str, ask: 'What kind of cut?'}, name: str}}]")
                .await;
        call.turn(Some(words)).await.unwrap();
        assert!(!call.conversation.scene().state.slots.contains_key("name"), "{words}");
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_branch_that_compares_a_slot_follows_its_value() {
    let (score, method) = ("score: int", "method: { values: [pickup, delivery] }");
    for (slot, when, words, step) in [
        (score, "The score is 3 or less.", "3", "side"),
        (score, "The score is 3 or less.", "four", "on"),
        (score, "The score is 10 or more.", "9", "on"),
        (method, "The method is delivery.", "delivery please", "side"),
        (method, "The method is delivery.", "pickup", "on"),
    ] {
        let mut call = open(&format!(
            "playbook:
              - {{ id: first, collect: {{ {slot} }}, branches: [{{ when: {when}, to: side }}] }}
              - {{ id: 'on', collect: {{ day: date }}, terminal: true }}
              - {{ id: side, collect: [reason] }}"
        ))
        .await;
        call.turn(Some(words)).await.unwrap();
        assert_eq!(call.conversation.scene().step().id, step, "{when} {words}");
    }
}

#[tokio::test]
#[ignore = "downloads HuggingFaceTB/SmolLM2-135M-Instruct"]
async fn a_last_step_that_is_hard_reads_back_with_no_goodbye() {
    let mut call = open(
        "playbook:
          - { id: ticket, say: Ask for the kind of ticket., collect: { ticket: { values: [adult, child] } } }
          - { id: sell, purpose: Sell it., gate: hard, require: [ticket] }",
    )
    .await;
    let reply = call.turn(Some("adult")).await.unwrap().reply;
    assert!(reply.ends_with("adult. Is that right?") && !reply.contains("bye"), "{reply}");
}
