//! Several processes on one file. The children are this test program, run again.

use std::env;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use playcall_store::{Error, Store};

use crate::{Place, append, events};

const STORE: &str = "PLAYCALL_TEST_STORE";
const APPENDS: &str = "PLAYCALL_TEST_APPENDS";

fn spawn_child(place: &Place, appends: usize) -> Child {
    Command::new(env::current_exe().unwrap())
        .args(["--exact", "processes::child", "--ignored", "--nocapture"])
        .envs([(STORE, place.path()), (APPENDS, appends.to_string())])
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

#[tokio::test]
async fn processes_create_and_share_a_fresh_file() {
    let place = Place::new();
    let children: Vec<_> = (0..6).map(|_| spawn_child(&place, 10)).collect();
    for child in children {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(events(&place.open().await, "shared").await, ["question", "answer"].repeat(60));
}

#[tokio::test]
async fn a_killed_process_loses_nothing_acknowledged_and_blocks_no_one() {
    let place = Place::new();
    let mut child = spawn_child(&place, usize::MAX);
    let output = BufReader::new(child.stdout.take().unwrap());
    let mut acknowledged = output.lines().map_while(Result::ok).filter(|line| line.ends_with("stored"));
    assert_eq!(acknowledged.by_ref().take(20).count(), 20);
    child.kill().unwrap();
    child.wait().unwrap();

    let store = place.open().await;
    let version = events(&store, "shared").await.len();
    assert!(version >= 2 * (20 + acknowledged.count()) && version.is_multiple_of(2));
    store.append(append("shared", version as u64, &["resumed"])).await.unwrap();
}
