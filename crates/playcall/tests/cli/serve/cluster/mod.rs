//! Nodes on one PostgreSQL.

mod faults;
mod postgres;

use futures_util::{StreamExt, stream};
use playcall_mock::Gate;

use self::postgres::Postgres;
use super::node::{answer, metric};
use super::*;

fn size(variable: &str, default: usize) -> usize {
    std::env::var(variable).map_or(default, |count| count.parse().unwrap())
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs"]
async fn nodes_hand_each_other_turns_events_and_writes() {
    let (postgres, gate) = (Postgres::start(), Gate::new());
    let held = Response::json(200, json!({})).held(&gate);
    let world = World::scripted(move |request| (request.path == "/reserve").then(|| held.clone()));
    let [one, other] = [(); 2].map(|()| world.serve(&["--store", &postgres.url]));

    let mut caller = one.socket("/v1/playbooks/booking/ws?session=live&silence=0").await;
    caller.say("hello").await;
    let taken = other.post("/v1/conversations/booking:live/events", json!({"name": "closing"})).await;
    assert_eq!(taken["metadata"]["outcome"], "closed");
    assert_eq!(caller.reply().await.0, "We have just closed.");

    one.say("booking:moving", "hello").await;
    other.say("booking:moving", DETAILS).await;
    let yes = |node: &Node| {
        answer(node.posting("/v1/conversations/booking:moving/turn", &json!({"text": "yes", "turn": "3"})))
    };
    let first = tokio::spawn(yes(&one));
    gate.reached().await;
    let statements = async || other.metric("playcall_store_statements_total").await;
    let before = statements().await;
    let again = tokio::spawn(yes(&other));
    // By now the other node is watching the log for the write's result.
    eventually(async || (statements().await > before + 30.0).then_some(())).await;
    gate.release();
    for (status, answer) in [first.await.unwrap(), again.await.unwrap()] {
        assert!(status == 200 && answer["metadata"]["outcome"] == "booked", "{answer}");
    }
    assert_eq!(world.posts("/reserve").len(), 1);
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs"]
async fn an_open_socket_costs_little_memory_and_few_statements() {
    let (postgres, world) = (Postgres::start(), World::new());
    let (node, count) = (world.serve(&["--store", &postgres.url]), size("PLAYCALL_TEST_CONVERSATIONS", 500));
    let calls = async |count| {
        let call = async |_| {
            let mut socket = node.socket("/v1/playbooks/booking/ws?silence=0").await;
            for said in ["hello", DETAILS, "yes"] {
                socket.say(said).await;
            }
            socket
        };
        stream::iter(0..count).map(call).buffer_unordered(8).collect::<Vec<_>>().await
    };
    let used = async || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", node.child.id())).unwrap();
        let resident =
            status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB"));
        let statements = node.metric("playcall_store_statements_total").await;
        [resident.unwrap().parse().unwrap(), statements, postgres.cpu_seconds() * 1000.0]
    };
    let _warm = calls(32).await;
    let (before, _open, after) = (used().await, calls(count).await, used().await);
    let [kib, statements, milliseconds] = [0, 1, 2].map(|at| (after[at] - before[at]) / count as f64);
    println!(
        "a call of 3 turns: {kib:.0} KiB, {statements:.1} statements, {milliseconds:.1} ms of PostgreSQL's CPU"
    );
    assert_eq!(world.posts("/reserve").len(), count + 32);
    assert!(kib < 100.0);
}
