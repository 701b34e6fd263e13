//! `examples/pay-bill.yaml`, with real processes, sockets and files.

use playcall_mock::{Gate, Response, Server};
use serde_json::json;

use crate::harness::*;

const CARD: &str = "4242424242424242";
const TOKEN: &str = "live-token-8c1f";

fn director(words: &str) -> Response {
    match words {
        "1001" => verdict("stay", false, &[("account", "1001")]),
        "yes" => verdict("stay", true, &[]),
        _ if words.contains("4242") => verdict("stay", false, &[("card_number", words)]),
        _ => verdict("stay", false, &[("amount", words)]),
    }
}

/// A conversation that has been read its details, with a backend that answers a charge with `charged`.
fn at_the_gate(charged: Response) -> (Place, Chat, [Server; 2]) {
    let backend = Server::start(move |request| match request.method.as_str() {
        "GET" => Response::json(200, json!({"balance": 84.5, "you_sent": request.header("authorization")})),
        _ => charged.clone(),
    });
    let model = model("Go on.", director);
    let mut place = Place::with_model(&model);
    place.env.extend([("BILLING_URL", backend.url()), ("BILLING_TOKEN", TOKEN.to_owned())]);
    let mut chat = place.chat(&[&example("pay-bill.yaml"), "--session", "call"]);
    chat.start();
    assert!(chat.say("1001").0.contains("Your balance is $84.50."));
    chat.say("forty dollars and fifty cents");
    let read_back =
        "I have the account as 1001, the amount as 40.50 and the card number ending in 4242. Is that right?";
    assert_eq!(chat.say("4242 4242 4242 4242").0, read_back);
    (place, chat, [model, backend])
}

fn posts(backend: &Server) -> Vec<playcall_mock::Request> {
    backend.requests().into_iter().filter(|request| request.method == "POST").collect()
}

#[test]
fn a_payment_posts_once_and_leaves_no_secret_behind() {
    let (place, mut chat, [model, backend]) =
        at_the_gate(Response::json(201, json!({"receipt": "R7", "card": CARD})));
    assert!(posts(&backend).is_empty());
    let (reply, metadata) = chat.say("yes");
    assert_eq!(
        (reply.as_str(), &metadata["outcome"]),
        ("That's paid. Your receipt number is R7. Goodbye!", &json!("paid"))
    );
    let [post] = &posts(&backend)[..] else { panic!("one POST") };
    assert_eq!(post.body, json!({"amount": 40.5, "card": CARD}));
    assert!(
        post.header("idempotency-key").is_some() && post.header("authorization").unwrap().ends_with(TOKEN)
    );

    let export = place.run(&["sessions", "export", "call"], "").out;
    for secret in [CARD, "4242 4242", TOKEN] {
        assert!(!export.contains(secret) && !place.store_holds(secret), "{secret} was kept");
    }
    assert!(model.requests().iter().all(|request| !request.text.contains(TOKEN)));
    assert_eq!(model.requests().iter().filter(|request| request.text.contains("4242 4242")).count(), 1);
}

#[test]
fn a_kill_during_the_post_leaves_one_post_and_an_honest_answer() {
    let gate = Gate::new();
    let (place, mut chat, [_model, backend]) = at_the_gate(Response::json(201, json!({})).held(&gate));
    chat.send(json!({"type": "user_text", "text": "yes"}));
    wait_for(gate.reached());
    drop(chat);

    let resumed = place.run(&["chat", &example("pay-bill.yaml"), "--session", "call"], "yes\n");
    assert_eq!(resumed.out.matches("I don't know whether that went through").count(), 2, "{}", resumed.out);
    let resolved = place.run(
        &["chat", "--session", "call"],
        "/event resolve.take_payment {\"ok\": true, \"data\": {\"receipt\": \"R9\"}}\n",
    );
    assert!(resolved.out.contains("Your receipt number is R9"), "{}{}", resolved.out, resolved.err);
    assert_eq!(posts(&backend).len(), 1);
}

#[test]
fn a_card_given_before_a_crash_can_be_charged_after_it() {
    let (place, chat, [_model, backend]) = at_the_gate(Response::status(402));
    drop(chat);
    assert_eq!(place.chat(&["--session", "call"]).say("yes").1["outcome"], "declined");
    assert_eq!(posts(&backend)[0].body["card"], CARD);
}
