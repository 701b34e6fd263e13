//! Several processes on one store. The children are this test program, run again.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use playcall_store::{Due, Error, Store};

use crate::databases::{Scratch, on_both};
use crate::queue::{Worker, enqueue};
use crate::{append, events};

on_both!(
    processes_create_and_share_a_fresh_store,
    a_killed_process_loses_nothing_acknowledged_and_blocks_no_one,
    a_killed_workers_job_is_taken_over_and_a_live_ones_is_not,
);

const STORE: &str = "PLAYCALL_TEST_STORE";
const APPENDS: &str = "PLAYCALL_TEST_APPENDS";

fn spawn_child(scratch: &Scratch, test: &str, appends: usize) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", test, "--ignored", "--nocapture"])
        .envs([(STORE, scratch.location.clone()), (APPENDS, appends.to_string())])
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Competes to append to one log, and prints a line for each append that is acknowledged.
#[tokio::test]
#[ignore = "the other tests here run it"]
async fn child() {
    let (Ok(path), Ok(appends)) = (env::var(STORE), env::var(APPENDS)) else { return };
    let store = Store::open(&path).await.unwrap();
    let mut remaining: usize = appends.parse().unwrap();
    while remaining > 0 {
        let after = events(&store, "shared").await.len() as u64;
        match store.append(append("shared", after, &["question", "answer"])).await {
            Err(Error::Conflict { .. }) => continue,
            result => result.unwrap(),
        }
        println!("stored");
        remaining -= 1;
    }
    store.close().await;
}

async fn processes_create_and_share_a_fresh_store(scratch: &Scratch) {
    let children: Vec<_> = (0..6).map(|_| spawn_child(scratch, "processes::child", 10)).collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(events(&scratch.open().await, "shared").await, ["question", "answer"].repeat(60));
}

async fn a_killed_process_loses_nothing_acknowledged_and_blocks_no_one(scratch: &Scratch) {
    let mut child = spawn_child(scratch, "processes::child", usize::MAX);
    let output = BufReader::new(child.stdout.take().unwrap());
    let mut acknowledged = output.lines().map_while(Result::ok).filter(|line| line.ends_with("stored"));
    assert_eq!(acknowledged.by_ref().take(20).count(), 20);
    child.kill().unwrap();
    child.wait().unwrap();

    let store = scratch.open().await;
    let version = events(&store, "shared").await.len();
    assert!(version >= 2 * (20 + acknowledged.count()) && version.is_multiple_of(2));
    store.append(append("shared", version as u64, &["resumed"])).await.unwrap();
}

/// Takes a job and never finishes it.
#[tokio::test]
#[ignore = "the other tests here run it"]
async fn stuck_worker() {
    let Ok(location) = env::var(STORE) else { return };
    let mut worker = Worker::on(&[&Store::open(&location).await.unwrap()], 1);
    let _running = worker.starts("abandoned", 1).await;
    println!("started");
    std::future::pending().await
}

async fn a_killed_workers_job_is_taken_over_and_a_live_ones_is_not(scratch: &Scratch) {
    let (ours, theirs) = (scratch.open().await, scratch.open().await);
    // Its lease is the older, so without a heartbeat it would be the first to be taken over.
    enqueue(&theirs, "a", "slow", Due::Now).await;
    let _running = Worker::on(&[&theirs], 1).starts("slow", 1).await;
    enqueue(&ours, "b", "abandoned", Due::Now).await;
    let mut child = spawn_child(scratch, "processes::stuck_worker", 0);
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    assert!(output.any(|line| line.unwrap().ends_with("started")));
    child.kill().unwrap();
    child.wait().unwrap();
    Worker::on(&[&ours], 1).starts("abandoned", 2).await;
}
