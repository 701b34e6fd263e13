use playcall_engine::Outcome;
use playcall_mock::{Response, Server};
use playcall_tools::Reach;
use serde_json::json;

use crate::{Rig, TOKEN, error_of, read, write};

fn redirect(status: u16, to: &str) -> Response {
    Response::status(status).header("location", to)
}

#[tokio::test]
async fn a_307_within_the_origin_repeats_the_request() {
    let server = Server::sequence([redirect(307, "/new"), Response::status(200)]);
    let result = Rig::http(Reach::default()).await.call("post", write(server.url())).await;
    assert_eq!(result.outcome, Outcome::Ok);
    let sent = &server.requests()[1];
    assert_eq!((sent.path.as_str(), &sent.body), ("/new", &json!({"amount": 5})));
    assert_eq!(sent.header("authorization"), Some(TOKEN));
}

#[tokio::test]
async fn another_origin_gets_neither_the_body_nor_the_headers() {
    let other = Server::sequence([Response::status(200)]);
    let server = Server::sequence([redirect(308, &other.url())]);
    let rig = Rig::http(Reach::default()).await;
    assert_eq!(rig.call("post", write(server.url())).await.outcome, Outcome::Failed);
    assert_eq!(other.connections(), 0);
    assert_eq!(rig.call("get", read(server.url())).await.outcome, Outcome::Ok);
    assert_eq!(other.requests()[0].header("authorization"), None);
}

#[tokio::test]
async fn a_write_that_was_received_never_counts_as_failed() {
    let cases = [
        (303, Response::status(200), Outcome::Ok),
        (302, Response::status(200), Outcome::Ok),
        (303, Response::status(404), Outcome::Unknown),
        (302, Response::cut(), Outcome::Unknown),
        (301, Response::status(200), Outcome::Unknown),
    ];
    let rig = Rig::http(Reach::default()).await;
    for (status, then, outcome) in cases {
        let server = Server::sequence([redirect(status, "/result"), then]);
        assert_eq!(rig.call("post", write(server.url())).await.outcome, outcome, "{status}");
        assert!(server.requests()[1..].iter().all(|sent| sent.method == "GET" && sent.text.is_empty()));
    }
}

#[tokio::test]
async fn a_redirect_to_another_host_is_guarded() {
    let other = Server::sequence([Response::status(200)]);
    let server = Server::sequence([redirect(302, &other.url().replace("127.0.0.1", "localhost"))]);
    let result = Rig::http(Reach::default()).await.call("get", read(server.url())).await;
    assert!(error_of(&result).starts_with("the host is not public"), "{result:?}");
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_loop_ends() {
    let server = Server::sequence([redirect(302, "/")]);
    let result = Rig::http(Reach::default()).await.call("get", read(server.url())).await;
    assert_eq!((result.outcome, error_of(&result)), (Outcome::Failed, "more than 10 redirects"));
}
