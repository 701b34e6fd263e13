use std::io::{BufRead, BufReader};

use futures_util::future::join_all;
use playcall_mock::Gate;
use reqwest::Method;

use super::node::answer;
use super::*;

#[tokio::test]
async fn every_documented_route_but_health_needs_a_key() {
    let world = World::new();
    let node = world.serve(&[]);
    let document = node.get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap();
    assert!(
        paths.contains_key("/v1/conversations/{id}/turn") && paths.contains_key("/v1/runs/{id}/decisions")
    );
    for (path, operations) in paths {
        for method in operations.as_object().unwrap().keys() {
            let status = answer(node.request(method.to_uppercase().parse().unwrap(), path, "wrong")).await.0;
            assert_eq!(status, if path == "/healthz" { 200 } else { 401 }, "{method} {path}");
        }
    }
}

#[tokio::test]
async fn with_no_key_set_one_is_made_and_printed() {
    let mut world = World::new();
    world.place.env.retain(|(name, _)| *name != "PLAYCALL_API_KEY");
    let mut node = Node::listening(
        world.place.command(&["serve", "served", "--listen", "127.0.0.1:0"]).spawn().unwrap(),
    );
    let lines = BufReader::new(node.child.stderr.as_mut().unwrap()).lines();
    let key = lines.map(Result::unwrap).find_map(|line| Some(line[line.find("pk_")?..].to_owned())).unwrap();
    assert_eq!(answer(node.request(Method::GET, "/v1/models", &key)).await.0, 200);
    assert_eq!(answer(node.request(Method::GET, "/v1/models", "")).await.0, 401);
}

#[tokio::test]
async fn a_callers_key_reaches_only_its_own_playbooks() {
    let mut world = World::new();
    world.place.write("served/other.yaml", BOOKING);
    world.place.env.push(("PLAYCALL_CALLER_KEYS", "booking=caller-key".to_owned()));
    let node = world.serve(&[]);
    node.say("other:call", DETAILS).await;
    let call = |method, path| answer(node.request(method, path, "caller-key").body(r#"{"text":"hello"}"#));
    for (method, path, status) in [
        (Method::POST, "/v1/conversations/booking:call/turn", 200),
        (Method::GET, "/v1/conversations/booking:call", 200),
        (Method::POST, "/v1/conversations/other:call/turn", 404),
        (Method::POST, "/v1/conversations/other:call/reset", 404),
        (Method::GET, "/v1/conversations/other:call", 404),
        (Method::GET, "/v1/conversations/other:call/handover", 404),
        (Method::GET, "/v1/conversations/booking:call/log", 403),
        (Method::DELETE, "/v1/conversations/booking:call", 403),
        (Method::GET, "/v1/conversations", 403),
        (Method::POST, "/v1/runs", 403),
        (Method::GET, "/metrics", 403),
    ] {
        assert_eq!(call(method, path).await.0, status, "{path}");
    }
    assert_eq!(
        call(Method::GET, "/v1/playbooks").await.1,
        json!([{"name": "booking", "kind": "conversation"}])
    );
    assert_eq!(node.try_socket("/v1/playbooks/other/ws?key=caller-key", &[]).await.err(), Some(404));
}

#[tokio::test]
async fn other_origins_and_oversized_requests_are_refused() {
    let world = World::new();
    let node = world.serve(&["--allow-origin", "https://app.example.com"]);
    let (path, own) = (format!("/v1/playbooks/booking/ws?key={KEY}"), format!("http://{}", node.address));
    for (origin, refusal) in
        [(&*own, None), ("https://app.example.com", None), ("https://example.com", Some(403))]
    {
        assert_eq!(node.try_socket(&path, &[("origin", origin)]).await.err(), refusal, "{origin}");
    }
    for (bytes, limit) in [(33 << 10, "32 KiB"), (2 << 20, "2 MiB")] {
        let turn = node.posting("/v1/conversations/booking:call/turn", &json!({"text": "a".repeat(bytes)}));
        let (status, refusal) = answer(turn).await;
        assert!(status == 413 && text(&refusal["error"]["message"]).contains(limit), "{refusal}");
    }
}

async fn book(node: &Node) {
    let mut socket = node.socket("/v1/playbooks/booking/ws").await;
    socket.say(DETAILS).await;
    assert_eq!(socket.say("yes").await.0, BOOKED);
}

#[tokio::test]
async fn a_client_that_stops_reading_is_dropped_and_harms_nobody() {
    let world = World::new();
    let node = world.serve(&[]);
    let mut stalled = node.socket("/v1/playbooks/booking/ws").await;
    // Each is answered with an error that repeats it, until no buffer on the way has room.
    let stalling = async {
        let frame = json!({"type": "x".repeat(1 << 20)});
        let mut sent = 0;
        while stalled.send(frame.clone()).await {
            sent += 1;
            assert!(sent < 200, "the server goes on reading, so it must be keeping its answers");
        }
    };
    tokio::join!(stalling, book(&node));
    book(&node).await;
}

#[tokio::test]
async fn a_flood_is_turned_away_and_harms_nobody() {
    let world = World::new();
    let node = world.serve(&[]);
    let mut flooder = node.socket("/v1/playbooks/booking/ws").await;
    let flooding = async {
        for _ in 0..20_000 {
            if !flooder.send(json!({"type": "heard", "text": "a"})).await {
                break;
            }
        }
        eventually(async || {
            (node.metric("playcall_refusals_total{reason=\"flood\"}").await > 0.0).then_some(())
        })
        .await;
    };
    tokio::join!(flooding, book(&node));

    let note = || answer(node.posting("/v1/conversations/booking:flood/assist", &json!({"text": "a"})));
    let (answers, ()) = tokio::join!(join_all((0..700).map(|_| note())), book(&node));
    assert!(answers.iter().all(|(status, _)| [200, 429].contains(status)));
    assert!(answers.iter().any(|(status, _)| *status == 429));
}

#[tokio::test]
async fn connections_beyond_the_limit_are_refused() {
    let world = World::new();
    let node = world.serve(&["--max-connections", "3"]);
    let mut socket = node.socket("/v1/playbooks/booking/ws").await;
    socket.say(DETAILS).await;
    let connect = || std::net::TcpStream::connect(&node.address).unwrap();
    let (_idle, refused) = ([connect(), connect()], connect());
    assert!(std::io::read_to_string(refused).unwrap().contains("--max-connections"));
    assert_eq!(socket.say("yes").await.0, BOOKED);
}

#[cfg(unix)]
#[tokio::test]
async fn sigterm_sees_a_write_through() {
    let gate = Gate::new();
    let held = Response::json(200, json!({})).held(&gate);
    let world = World::scripted(move |request| (request.path == "/reserve").then(|| held.clone()));
    let mut node = world.serve(&[]);
    let mut socket = node.socket("/v1/playbooks/booking/ws").await;
    socket.say(DETAILS).await;
    socket.send(json!({"type": "user_text", "text": "yes"})).await;
    gate.reached().await;
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", node.child.id())])
        .status()
        .unwrap();
    eventually(async || std::net::TcpStream::connect(&node.address).err()).await;
    gate.release();
    assert!(socket.reply().await.0.ends_with(BOOKED));
    assert_eq!((socket.next().await["fatal"].take(), socket.next().await), (json!(true), json!(1012)));
    assert!(node.child.wait().unwrap().success());
}
