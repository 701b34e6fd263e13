use std::sync::Arc;
use std::time::Duration;

use playcall_mock::{Response, Server};
use playcall_models::{Model, with_fallbacks};
use tokio::time::{advance, pause, resume};

use crate::{ask, closed_port, model, options, talk, try_model};

fn chain(servers: [&Server; 2]) -> Arc<dyn Model> {
    with_fallbacks(servers.map(|server| model("openai/m", server)).into())
}

fn busy() -> Response {
    Response::status(429).header("retry-after", 60)
}

fn spare() -> Server {
    Server::sequence([Response::text("Spare")])
}

#[tokio::test]
async fn a_failed_model_cools_down_and_comes_back() {
    let (primary, spare) = (Server::sequence([busy(), Response::text("Primary")]), spare());
    let model = chain([&primary, &spare]);
    assert_eq!(model.name(), primary.uri("m"));
    for _ in 0..2 {
        assert_eq!(ask(&model, talk()).await.said(), "Spare");
    }
    pause();
    advance(Duration::from_secs(30)).await;
    resume();
    assert_eq!(ask(&model, talk()).await.said(), "Primary");
}

#[tokio::test]
async fn no_model_takes_over_mid_sentence() {
    let (primary, spare) = (Server::sequence([Response::text("Hi Mira").cut_after(1)]), spare());
    let model = chain([&primary, &spare]);
    let outcome = ask(&model, talk()).await;
    outcome.failed();
    assert_eq!((outcome.text.as_str(), spare.requests().len()), ("Hi ", 0));
    assert_eq!(ask(&model, talk()).await.said(), "Spare");
}

#[tokio::test]
async fn a_wrong_key_on_the_primary_always_surfaces() {
    let (primary, spare) = (Server::sequence([Response::status(401)]), spare());
    let model = chain([&primary, &spare]);
    for _ in 0..2 {
        assert!(ask(&model, talk()).await.setup().contains("PLAYCALL_LLM_API_KEY"));
    }
}

#[tokio::test]
async fn a_primary_that_is_down_or_out_of_credit_is_covered() {
    let ((_socket, down), broke, spare) = (closed_port(), Server::sequence([Response::status(402)]), spare());
    for uri in [down, broke.uri("m")] {
        let model =
            with_fallbacks(vec![try_model(&uri, &options(), &[]).unwrap(), model("openai/m", &spare)]);
        assert_eq!(ask(&model, talk()).await.said(), "Spare");
    }
}

#[tokio::test]
async fn when_all_fail_each_says_why_and_all_are_tried_again() {
    let primary = Server::sequence([busy(), Response::text("Primary")]);
    let spare = Server::sequence([Response::status(401)]);
    let model = chain([&primary, &spare]);
    let outcome = ask(&model, talk()).await;
    assert!(outcome.failed().contains("HTTP 429") && outcome.failed().contains("needs a key"));
    assert_eq!(ask(&model, talk()).await.said(), "Primary");
}

#[tokio::test]
async fn an_empty_chain_is_an_error() {
    ask(&with_fallbacks(Vec::new()), talk()).await.setup();
}
