use playcall_engine::{Outcome, ToolCall};
use playcall_mock::{Gate, Response, Server};
use playcall_tools::Reach;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

use crate::{LIMIT, Rig, TOKEN, error_of, read, write};

async fn rig() -> Rig {
    Rig::http(Reach::default()).await
}

#[tokio::test]
async fn a_write_sends_json_and_its_key() {
    let server = Server::sequence([Response::json(201, json!({"id": 7}))]);
    let result = rig().await.call("post", write(server.url())).await;
    assert_eq!((result.outcome, result.status, result.data), (Outcome::Ok, Some(201), json!({"id": 7})));
    let sent = &server.requests()[0];
    assert_eq!((sent.method.as_str(), &sent.body), ("POST", &json!({"amount": 5})));
    assert_eq!(sent.header("content-type"), Some("application/json"));
    assert_eq!(sent.header("idempotency-key"), Some("key-1"));
}

#[tokio::test]
async fn authored_headers_win_and_can_ask_for_a_form() {
    let server = Server::sequence([Response::status(200)]);
    let headers =
        [("Content-Type", "application/x-www-form-urlencoded; charset=utf-8"), ("Idempotency-Key", "own")];
    let call = ToolCall {
        headers: headers.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        body: Some(json!({"name": "a&b=c", "items": [{"price": 5}]})),
        ..write(server.url())
    };
    rig().await.call("post", call).await;
    let sent = &server.requests()[0];
    assert_eq!(sent.text, "name=a%26b%3Dc&items%5B0%5D%5Bprice%5D=5");
    assert_eq!(sent.header("idempotency-key"), Some("own"));
}

#[tokio::test]
async fn text_is_wrapped_and_nothing_is_null() {
    let server = Server::sequence([Response::status(200).body("fine"), Response::status(204)]);
    let rig = rig().await;
    assert_eq!(rig.call("get", read(server.url())).await.data, json!({"text": "fine"}));
    assert_eq!(rig.call("get", read(server.url())).await.data, Value::Null);
}

#[tokio::test]
async fn a_write_is_sent_once_whatever_becomes_of_it() {
    let huge = || Response::status(200).body("x".repeat(LIMIT + 1)).held_after(1, &Gate::new());
    let cut = || Response::status(200).body("{").cut_after(1);
    let cases = [
        (Response::error(402, "declined"), Outcome::Failed, Outcome::Failed, "HTTP 402"),
        (Response::status(503), Outcome::Failed, Outcome::Failed, "HTTP 503"),
        (Response::status(504), Outcome::Unknown, Outcome::Failed, "HTTP 504"),
        (Response::cut(), Outcome::Unknown, Outcome::Failed, "the connection broke"),
        (cut(), Outcome::Ok, Outcome::Failed, "cut short"),
        (huge(), Outcome::Ok, Outcome::Failed, "limit of 1000 bytes"),
        (huge().header("content-length", 1 << 30), Outcome::Ok, Outcome::Failed, "limit of 1000 bytes"),
    ];
    let rig = rig().await;
    for (response, of_write, of_read, words) in cases {
        let server = Server::sequence([response]);
        let url = format!("{}/?key={TOKEN}", server.url());
        for (id, call, outcome) in [("post", write(&url), of_write), ("get", read(&url), of_read)] {
            let result = rig.call(id, call).await;
            assert_eq!(result.outcome, outcome, "{id}: {result:?}");
            assert!(error_of(&result).contains(words) && !error_of(&result).contains(TOKEN), "{result:?}");
        }
        assert_eq!(server.requests().len(), 2, "{words}");
    }
}

#[tokio::test]
async fn a_time_out_after_sending_is_unknown() {
    let (gate, rig) = (Gate::new(), rig().await);
    let server = Server::sequence([Response::status(200).held(&gate)]);
    let skip_ahead = async {
        gate.reached().await;
        tokio::time::pause();
    };
    let (result, ()) = tokio::join!(rig.call("post", write(server.url())), skip_ahead);
    assert_eq!((result.outcome, error_of(&result)), (Outcome::Unknown, "no reply within 30 s"));
}

#[tokio::test]
async fn a_time_out_during_the_tls_handshake_is_a_failure() {
    let silent = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("https://{}", silent.local_addr().unwrap());
    let result = rig().await.call("hasty_post", write(url)).await;
    assert_eq!((result.outcome, error_of(&result)), (Outcome::Failed, "no connection within 1 s"));
}

#[tokio::test]
async fn a_failure_to_connect_is_tried_three_times() {
    let without_tls = Server::sequence([Response::status(200)]);
    let result = rig().await.call("post", write(without_tls.url().replace("http", "https"))).await;
    assert_eq!((result.outcome, without_tls.connections()), (Outcome::Failed, 3), "{result:?}");
}

#[tokio::test]
async fn a_request_that_cannot_leave_is_a_failure() {
    let not_listening = TcpSocket::new_v4().unwrap();
    not_listening.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/?key={TOKEN}", not_listening.local_addr().unwrap());
    let bad_header = ToolCall { headers: vec![("X-Key".into(), format!("{TOKEN}\nx"))], ..write(&url) };
    let too_long = write(format!("{url}{}", "x".repeat(70_000)));
    let rig = rig().await;
    for call in [write(&url), write(url.replace("http", "ftp")), write(TOKEN), bad_header, too_long] {
        let result = rig.call("post", call).await;
        assert_eq!(result.outcome, Outcome::Failed, "{result:?}");
        assert!(!error_of(&result).contains(TOKEN), "{result:?}");
    }
}

#[tokio::test]
async fn a_write_never_takes_a_connection_that_may_be_stale() {
    let (server, rig) = (Server::sequence([Response::status(200)]), rig().await);
    rig.call("get", read(server.url())).await;
    rig.call("post", write(server.url())).await;
    rig.call("post", write(server.url())).await;
    assert_eq!(server.connections(), 3);
}

#[tokio::test]
async fn a_host_that_no_author_wrote_must_be_public_unless_allowed() {
    let server = Server::sequence([Response::status(200)]);
    let chosen = |host| ToolCall { authored_host: false, ..write(server.url().replace("127.0.0.1", host)) };
    let rig = rig().await;
    for host in ["127.0.0.1", "localhost", "2130706433", "[::ffff:127.0.0.1]"] {
        let result = rig.call("post", chosen(host)).await;
        assert_eq!(result.outcome, Outcome::Failed);
        assert!(error_of(&result).starts_with("the host is not public"), "{result:?}");
    }
    assert_eq!(server.connections(), 0);
    let open = Rig::http(Reach { allow_private_hosts: true }).await;
    assert_eq!(open.call("post", chosen("127.0.0.1")).await.outcome, Outcome::Ok);
}
