use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use reqwest::Method;

use super::*;

/// Three nodes, and a client that goes to the next one whenever it gets no answer.
struct Fleet<'a> {
    world: &'a World,
    postgres: &'a Postgres,
    nodes: RefCell<[Node; 3]>,
    next: Cell<usize>,
    turns: Cell<usize>,
    /// Each node's transactions and statements, those of killed processes included.
    load: RefCell<[[f64; 2]; 3]>,
}

impl Fleet<'_> {
    async fn call(&self, method: Method, path: &str, body: Value) -> Value {
        eventually(async || {
            let node = self.next.replace(self.next.get() + 1) % 3;
            let request = self.nodes.borrow()[node].request(method.clone(), path, KEY).body(body.to_string());
            let (status, answer) = answer(request).await;
            assert!([0, 200, 202, 409, 503].contains(&status), "{path}: {status} {answer}");
            (status != 0 && status != 503).then_some(answer)
        })
        .await
    }

    /// Returns whether the caller was told that it is booked.
    async fn converse(&self, name: &str) -> bool {
        let path = format!("/v1/conversations/booking:{name}");
        let (said, mut last) =
            (["hello".to_owned(), format!("{name} for Friday"), "yes".to_owned()], Value::Null);
        for (turn, text) in said.iter().enumerate() {
            last = self
                .call(Method::POST, &format!("{path}/turn"), json!({"text": text, "turn": turn.to_string()}))
                .await;
            self.turns.set(self.turns.get() + 1);
        }
        let stored = self.call(Method::GET, &path, Value::Null).await;
        let lines = stored["transcript"].as_array().unwrap().iter();
        let turns: Vec<_> =
            lines.filter(|line| line["role"] == "caller").map(|line| text(&line["text"])).collect();
        assert_eq!(turns, said, "a turn was lost, repeated or mixed: {stored}");
        assert_eq!(stored["metadata"]["slots"]["name"]["value"], name);
        let is_booked = last["metadata"]["outcome"] == "booked";
        assert!(is_booked || last["metadata"]["unknown"] == json!(["reserve"]), "{last} {stored}");
        is_booked
    }

    async fn start_run(&self, id: &str) {
        self.call(Method::POST, "/v1/runs", json!({"playbook": "notice", "id": id, "inputs": {"text": id}}))
            .await;
    }

    /// Plays the person who looks a write up when a kill has left it in doubt.
    async fn finish_run(&self, id: &str) {
        eventually(async || {
            let run = self.call(Method::GET, &format!("/v1/runs/{id}"), Value::Null).await;
            assert_ne!(run["status"], "failed", "{run}");
            if let Some(request) = run["waiting"].get(0) {
                let arrived = self.world.posts("/send").iter().any(|sent| sent.body["text"] == id);
                let decision = json!({"request": request["request"], "decision": if arrived { "approve" } else { "resend" }});
                self.call(Method::POST, &format!("/v1/runs/{id}/decisions"), decision).await;
            }
            (run["status"] == "done").then_some(())
        })
        .await;
    }

    async fn note_load(&self, node: usize) {
        let request = self.nodes.borrow()[node].request(Method::GET, "/metrics", KEY);
        let page = answer(request).await.1;
        for (total, name) in self.load.borrow_mut()[node].iter_mut().zip(["transactions", "statements"]) {
            *total += metric(&page, &format!("playcall_store_{name}_total"));
        }
    }

    async fn replace(&self, node: usize) {
        self.note_load(node).await;
        self.nodes.borrow_mut()[node].child.kill().unwrap();
        self.nodes.borrow_mut()[node] = self.world.serve(&["--store", &self.postgres.url]);
    }
}

/// How many posts to `path` had each value of `field`.
fn tally(world: &World, path: &str, field: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    world
        .posts(path)
        .iter()
        .for_each(|post| *counts.entry(text(&post.body[field]).to_owned()).or_default() += 1);
    counts
}

#[tokio::test]
#[ignore = "needs PostgreSQL's programs"]
async fn three_nodes_lose_and_repeat_nothing_through_kills_and_a_restart() {
    let (conversations, runs) = (size("PLAYCALL_TEST_CONVERSATIONS", 500), size("PLAYCALL_TEST_RUNS", 100));
    // A slow backend keeps writes in flight for the kills to hit.
    let slow = Response::json(200, json!({})).first_token_delay(Duration::from_millis(100));
    let world =
        World::scripted(move |request| ["/reserve", "/send"].contains(&&*request.path).then(|| slow.clone()));
    let (world, postgres) = (world.with_notice(""), Postgres::start());
    let nodes = RefCell::new([(); 3].map(|()| world.serve(&["--store", &postgres.url])));
    let fleet = Fleet {
        world: &world,
        postgres: &postgres,
        nodes,
        next: 0.into(),
        turns: 0.into(),
        load: Default::default(),
    };

    let calls = stream::iter(0..conversations).map(async |number| {
        if (number + 1) * runs / conversations > number * runs / conversations {
            fleet.start_run(&format!("run{}", number * runs / conversations)).await;
        }
        let name = format!("Guest{number}");
        (fleet.converse(&name).await, name)
    });
    let faults = async {
        let mut cpu = 0.0;
        for (fifths, node) in [(1, Some(0)), (2, None), (3, Some(1)), (4, Some(2))] {
            eventually(async || (fleet.turns.get() * 5 >= conversations * 3 * fifths).then_some(())).await;
            match node {
                Some(node) => fleet.replace(node).await,
                None => (cpu, _) = (postgres.cpu_seconds(), postgres.control("restart")),
            }
        }
        cpu
    };
    let (told, cpu_before_restart) =
        tokio::join!(calls.buffer_unordered(conversations.div_ceil(5)).collect::<Vec<_>>(), faults);
    for number in 0..runs {
        fleet.finish_run(&format!("run{number}")).await;
    }

    let (bookings, notices) = (tally(&world, "/reserve", "name"), tally(&world, "/send", "text"));
    assert!(bookings.values().chain(notices.values()).all(|count| *count == 1), "a write was repeated");
    assert!(told.iter().all(|(is_booked, name)| !is_booked || bookings.contains_key(name)));
    assert_eq!(notices.len(), runs);

    for node in 0..3 {
        fleet.note_load(node).await;
    }
    let in_doubt = told.iter().filter(|(is_booked, _)| !is_booked).count();
    println!("{} turns, {runs} runs, {in_doubt} bookings left in doubt by a fault", fleet.turns.get());
    println!("[transactions, statements] by node: {:?}", fleet.load.borrow());
    println!("PostgreSQL used {:.2} s of CPU", cpu_before_restart + postgres.cpu_seconds());
}
