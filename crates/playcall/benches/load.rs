//! `cargo bench -p playcall --bench load -- FLOW.json`: the release binary on a flow, and on one ten times its size.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

const SAMPLES: usize = 21;

fn main() {
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/parcel-flow.json");
    let file = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or(example.to_owned());
    let flow: Value = serde_json::from_str(&std::fs::read_to_string(&file).unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let files = [1, 10].map(|copies| {
        let path = folder.path().join(format!("{copies}.json"));
        std::fs::write(&path, serde_json::to_string_pretty(&repeated(&flow, copies)).unwrap()).unwrap();
        path
    });
    println!(
        "{} nodes, and ten times that; whole process, median of {SAMPLES}",
        flow["nodes"].as_array().unwrap().len()
    );
    for command in ["check", "compile", "draw", "paths"] {
        let [small, large] = files.each_ref().map(|path| {
            let mut samples = [(); SAMPLES]
                .map(|()| time(Command::new(env!("CARGO_BIN_EXE_playcall")).arg(command).arg(path)));
            samples.sort();
            samples[SAMPLES / 2].as_secs_f64() * 1000.0
        });
        println!("  {command:<8} {small:7.1} ms {large:8.1} ms  {:.1}x", large / small);
    }
}

fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
    started.elapsed()
}

/// The flow's nodes over again under new ids, with an edge from each copy's first node to the next copy's.
fn repeated(flow: &Value, copies: usize) -> Value {
    let mut whole = flow.clone();
    for copy in 1..copies {
        let renamed =
            |id: &Value, copy: usize| Value::from(format!("{}{}", id.as_str().unwrap(), "_".repeat(copy)));
        let nodes = whole["nodes"].as_array_mut().unwrap();
        let previous =
            nodes.iter_mut().find(|node| node["id"] == renamed(&flow["initial_node"], copy - 1)).unwrap();
        let onward = serde_json::json!({"id": "onward", "condition": "They want more.", "target_node_id": renamed(&flow["initial_node"], copy)});
        previous["edges"].as_array_mut().unwrap().push(onward);
        for mut node in flow["nodes"].as_array().unwrap().clone() {
            node["id"] = renamed(&node["id"], copy);
            let edges = node.get_mut("edges").and_then(Value::as_array_mut).into_iter().flatten();
            edges.for_each(|edge| edge["target_node_id"] = renamed(&edge["target_node_id"], copy));
            nodes.push(node);
        }
    }
    whole
}
