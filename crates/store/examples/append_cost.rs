//! Prints what opening a store and a durable append cost.
//!
//! `cargo run -p playcall-store --example append_cost [FOLDER]` measures the disk under `FOLDER`, or else
//! the one that holds temporary files.

use std::env;
use std::error::Error;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use jiff::Timestamp;
use playcall_store::{Append, Header, Kind, Store, Summary, VaultChange};
use tokio::task::JoinSet;

/// About what one turn of a conversation stores.
const EVENTS_PER_APPEND: usize = 4;
const EVENT_BYTES: usize = 150;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir_in(env::args_os().nth(1).map_or_else(env::temp_dir, Into::into))?;
    let path = folder.path().join("store.db").display().to_string();
    for state in ["a new", "an existing"] {
        let start = Instant::now();
        let store = Store::open(&path).await?;
        println!("open {state} store: {:.1?}", start.elapsed());
        store.close().await;
    }

    let store = Store::open(&path).await?;
    let header = Header { name: "salon".into(), source: "goal: book\n".repeat(10_000).into() };
    // The last round repeats the first, on a store that is no longer empty.
    for (round, (logs, appends)) in [(1, 1000), (200, 100), (1, 1000)].into_iter().enumerate() {
        let cpu = ProcessTime::now();
        let writers =
            (0..logs).map(|log| write_log(store.clone(), format!("{round}-{log}"), header.clone(), appends));
        let mut latencies = Vec::new();
        for log in writers.collect::<JoinSet<_>>().join_all().await {
            latencies.extend(log?);
        }
        let cpu = cpu.elapsed() / latencies.len() as u32;
        latencies.sort();
        let [median, p99] = [50, 99].map(|percent| latencies[latencies.len() * percent / 100]);
        println!("{logs:>3} at once: median {median:.1?}, p99 {p99:.1?}, CPU {cpu:.1?} an append");
    }
    store.close().await;
    Ok(())
}

/// How long each append took.
async fn write_log(
    store: Store,
    id: String,
    header: Header,
    appends: usize,
) -> Result<Vec<Duration>, playcall_store::Error> {
    let mut header = Some(header);
    let mut latencies = Vec::new();
    for turn in 0..appends {
        let start = Instant::now();
        let append = Append {
            kind: Kind::Conversation,
            id: id.as_str().into(),
            header: header.take(),
            after: (turn * EVENTS_PER_APPEND) as u64,
            events: vec!["x".repeat(EVENT_BYTES); EVENTS_PER_APPEND],
            at: Timestamp::now(),
            summary: Summary { status: "open".into(), position: "main.collect".into(), outcome: None },
            vault: VaultChange::Keep,
        };
        store.append(append).await?;
        latencies.push(start.elapsed());
    }
    Ok(latencies)
}
