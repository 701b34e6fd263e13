use serde_json::json;

use crate::harness::*;

#[test]
fn conversations_are_listed_shown_exported_and_deleted() {
    let server = model("Which city?", |words| verdict("stay", false, &[("city", words)]));
    let place = Place::with_model(&server);
    place.write("trip.yaml", "playbook: [{id: ask, collect: [city], done_when: Never.}]");
    place.chat(&["trip.yaml", "--session", "first"]).say("Tromsø");
    place.chat(&["trip.yaml", "--session", "second"]).say("Lima");

    let listed = place.json(&["sessions", "list"]);
    assert_eq!(
        (&listed[0]["id"], &listed[1]["id"], &listed[1]["playbook"]),
        (&json!("second"), &json!("first"), &json!("trip"))
    );
    assert!(
        place.run(&["sessions", "show", "first"], "").out.contains(" caller  Tromsø\n  agent  Which city?")
    );
    for (index, line) in place.run(&["sessions", "export", "first"], "").out.lines().enumerate() {
        assert_eq!(serde_json::from_str::<playcall::Record>(line).unwrap().version, index as u64 + 1);
    }
    assert_eq!(place.run(&["sessions", "delete", "first"], "").code, 0);
    assert_eq!(place.run(&["sessions", "show", "first"], "").code, 1);
    assert!(!place.store_holds("Tromsø") && place.store_holds("Lima"));
}

#[test]
fn a_conversation_keeps_the_playbook_that_it_began_on() {
    let server = model("Hello.", |words| verdict(words, false, &[]));
    let place = Place::with_model(&server);
    place.write("playbook.yaml", "playbook: [{id: one}, {id: two, say_verbatim: The old ending.}]");
    place.chat(&["--session", "s"]).say("stay");
    place.write("playbook.yaml", "playbook: [{id: other, say_verbatim: The new ending.}]");
    assert!(place.chat(&["playbook.yaml", "--session", "s"]).say("two").0.ends_with("The old ending."));
    assert_eq!(place.chat(&[]).start().0, "The new ending.");
}

#[test]
fn a_second_process_on_one_conversation_is_stopped() {
    let server = model("Hello.", |_| verdict("stay", false, &[]));
    let place = Place::with_model(&server);
    place.write("playbook.yaml", "playbook: [{id: one, done_when: Never.}]");
    let mut first = place.chat(&["--session", "s"]);
    first.say("one");
    place.chat(&["--session", "s"]).say("two");
    first.send(json!({"type": "user_text", "text": "three"}));
    let last = std::iter::repeat_with(|| first.next()).find(|message| message["done"] != false).unwrap();
    assert_eq!((&last["type"], &last["fatal"]), (&json!("error"), &json!(true)));
}

/// `stored/v1.db` was written by the first release: one paid call, and one that waits at the gate.
#[test]
fn a_store_from_the_first_release_opens_and_resumes() {
    let backend =
        playcall_mock::Server::sequence([playcall_mock::Response::json(201, json!({"receipt": "R2"}))]);
    let server = model("Go on.", |_| verdict("stay", true, &[]));
    let mut place = Place::with_model(&server);
    place.env.push(("BILLING_URL", backend.url()));
    place.write("store/log.db", include_bytes!("../stored/v1.db"));

    let paid = place.json(&["sessions", "show", "paid"]);
    assert_eq!(
        (&paid["outcome"], &paid["slots"]["amount"]),
        (&json!("paid"), &json!({"value": 40, "status": "confirmed"}))
    );
    assert_eq!(place.run(&["sessions", "export", "paid"], "").out, include_str!("../stored/v1-paid.jsonl"));
    assert_eq!(place.chat(&["--session", "waiting"]).say("yes").1["outcome"], "paid");
    assert_eq!(backend.requests()[0].body, json!({"amount": 40, "card": "4242424242424242"}));
}
