//! Generated flow graphs, run by a Director that says anything.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use playcall_engine::*;
use playcall_format::{Graph, Playbook};
use serde_json::{Value, json};

use crate::host::Host;

const GRAPHS: u64 = 120;
const RUNS: u64 = 4;

#[test]
fn a_graph_keeps_to_its_edges_and_its_paths_and_survives_compiling() {
    let mut finished = 0;
    for seed in 0..GRAPHS {
        let flow = generate(&mut Rng::with_seed(seed));
        let program =
            Program::new(Playbook::parse(&flow.to_string()).unwrap_or_else(|error| panic!("{error}")));
        let compiled = Program::new(Playbook::parse(&program.to_yaml()).unwrap());
        assert_eq!(compiled.to_document(), program.to_document(), "{flow}");
        for (run_seed, strict) in (0..RUNS).map(|run| (seed * RUNS + run, run % 4 != 0)) {
            let log = run(&program, strict, run_seed);
            assert_eq!(
                log,
                run(&compiled, strict, run_seed),
                "the compiled playbook behaves differently: {flow}"
            );
            let route = without_loops(&program, &log, strict.then_some(&flow));
            let outcome = log.iter().find_map(|record| {
                if let Event::Ended { outcome } = &record.event { Some(outcome) } else { None }
            });
            if let Some(outcome) = outcome.filter(|outcome| strict || *outcome != "abandoned") {
                finished += 1;
                let (graph, end) = (Graph::new(&program, strict), route[route.len() - 1]);
                let ways = graph.ways_to(end, usize::MAX);
                assert_eq!(&program.steps[end].id, outcome);
                assert_eq!(
                    graph.count(None).ways[&end],
                    ways.len().into(),
                    "the count is not the length of the list: {flow}"
                );
                let is_route = |way: &playcall_format::Way| {
                    way.iter().map(|(step, _)| *step).chain([end]).eq(route.iter().copied())
                };
                assert!(ways.iter().any(is_route), "{route:?} is not among the ways of {flow}");
                for gate in (0..program.steps.len()).filter(|gate| !route.contains(gate)) {
                    assert!(
                        graph.shortest(end, Some(gate)).is_some(),
                        "a false proof that {gate} is passed: {flow}"
                    );
                }
            }
        }
    }
    assert!(finished > GRAPHS, "only {finished} runs came to an end");
}

fn generate(rng: &mut Rng) -> Value {
    let count = rng.usize(3..9);
    let triggers = |rng: &mut Rng, when: &str| {
        Vec::from_iter(
            (rng.u32(..5) == 0).then(|| json!({"trigger": when, "action_id": rng.choice(["read", "write"])})),
        )
    };
    let edge = |rng: &mut Rng, id: String| {
        let conditions = [
            "They agree.",
            "They: \"refuse\" #1",
            "always",
            "No response",
            "found.success is true",
            "found.success is false",
        ];
        json!({
            "id": id, "condition": rng.choice(conditions), "target_node_id": format!("n{}", rng.usize(..count)), "is_fallback": rng.u32(..6) == 0,
            "guard": (rng.u32(..5) == 0).then_some("size > 2"), "actions": triggers(rng, "on_exit"),
            "input_schema": (rng.u32(..3) == 0).then(|| json!({"properties": {"size": {"type": "integer"}}, "required": ["size"]})),
        })
    };
    let mut nodes = Vec::new();
    for node in 0..count {
        let edges: Vec<_> = (0..rng.usize(..4).max(usize::from(node == 0)))
            .map(|index| edge(rng, format!("e{node}_{index}")))
            .collect();
        nodes.push(json!({
            "id": format!("n{node}"), "name": "A node", "is_final": node == count - 1 || node > 0 && rng.u32(..6) == 0,
            "instruction": rng.bool().then_some("Ask.\n\n  - about {{ size }}"), "static_text": rng.bool().then(|| format!("Node {node}.")),
            "auto_proceed": rng.u32(..6) == 0, "max_turns": (rng.u32(..4) == 0).then_some(2), "interruptible": rng.u32(..5) != 0,
            "actions": ([triggers(rng, "on_enter"), triggers(rng, "on_exit")].concat()), "edges": edges,
        }));
    }
    json!({
        "system_prompt": "Help.", "initial_node": "n0", "nodes": nodes,
        "global_edges": (0..rng.usize(..3)).map(|index| edge(rng, format!("g{index}"))).collect::<Vec<_>>(),
        "actions": [
            {"id": "read", "name": "Read", "method": "GET", "url": "http://backend/read", "store_response_as": "found"},
            {"id": "write", "name": "Write", "method": "POST", "url": "http://backend/write", "body": {"size": "{{ size }}"}, "store_response_as": "found"},
        ],
    })
}

fn run(program: &Arc<Program>, strict: bool, seed: u64) -> Vec<Record> {
    let mut rng = Rng::with_seed(seed);
    let mut host = if strict { Host::strict(program.clone()) } else { Host::new(program.clone()) };
    for _ in 0..10 {
        let text = rng.choice(["yes", "1 please", "3 please", "goodbye"]).unwrap().to_owned();
        host.feed(if rng.u32(..6) == 0 {
            Input::Silence
        } else {
            Input::UserText { text, language: None, turn: None }
        });
        while host.conversation.in_turn() {
            if host.tool.take().is_some() {
                let outcome = if rng.u32(..4) == 0 { Outcome::Failed } else { Outcome::Ok };
                host.feed(Input::ToolEnd(ToolResult {
                    outcome,
                    status: None,
                    data: Value::Null,
                    error: None,
                }));
                continue;
            }
            let call = host.calls.first().expect("a turn that is under way waits for something");
            let next = [
                format!("n{}", rng.usize(..9)),
                format!("n{}_2", rng.usize(..9)),
                format!("g{}", rng.usize(..3)),
                "goodbye".into(),
                "end".into(),
            ];
            let open =
                host.conversation.scene().exits(Moment::Words).into_iter().map(|exit| exit.name.to_owned());
            let (next, size) = (rng.choice(open.chain(next).collect::<Vec<_>>()), rng.choice(["1", "3"]));
            let (id, text) = match call.work {
                Work::Judge(_) => (call.id, json!({"next": next, "agreed": true, "slots": [{"name": "size", "heard": size, "value": size}]}).to_string()),
                _ => (call.id, "yes".to_owned()),
            };
            host.stream(id, &text);
            host.end(id, None);
        }
    }
    host.log
}

/// The steps of a run with its loops cut out. Given the `flow`, checks each move against what is drawn there.
fn without_loops(program: &Program, log: &[Record], flow: Option<&Value>) -> Vec<usize> {
    let (mut route, mut interrupted) = (vec![program.initial], HashSet::new());
    for record in log {
        let Event::Moved { to, why, .. } = &record.event else { continue };
        let (from, to) = (route[route.len() - 1], program.steps.get_index_of(to).unwrap());
        if let Some(flow) = flow {
            let node = &flow["nodes"][from];
            let leads_there = |edges: &Value| {
                edges.as_array().unwrap().iter().any(|edge| edge["target_node_id"] == program.steps[to].id)
            };
            let drawn = match why {
                Why::Return => interrupted.contains(&to) && node["edges"] == json!([]),
                Why::Interrupt | Why::Excursion => {
                    leads_there(&flow["global_edges"]) && node["interruptible"] == true
                }
                _ => leads_there(&node["edges"]),
            };
            assert!(drawn && node["is_final"] == false, "n{from} to n{to} by {why:?} is not drawn in {flow}");
            interrupted.extend((*why == Why::Excursion).then_some(from));
        }
        match route.iter().position(|step| *step == to) {
            Some(earlier) => route.truncate(earlier + 1),
            // The way to where the caller was interrupted has been cut out as a loop since, so it is found again.
            None if *why == Why::Return => {
                let last_there = log[..record.version as usize - 1].iter().rposition(|record| matches!(&record.event, Event::Moved { to: earlier, .. } if earlier == program.step_ref(to)));
                route = without_loops(program, &log[..last_there.map_or(0, |at| at + 1)], None);
            }
            None => route.push(to),
        }
    }
    route
}
