use std::io::{BufRead, BufReader};

use playcall_mock::Gate;

use super::*;
use crate::harness::wait_for;

/// Eight requests: model, read, model; model, write, read, model; model. The one at `held` waits at `gate`.
fn job(held: usize, gate: &Gate) -> Scenario {
    let gate = gate.clone();
    let steps = [("read", "tools: look", "Go."), ("post", "tools: [look, send]", "Go."), ("last", "", "Go.")];
    Scenario::new(&steps, move |request| {
        let (look, send) = (("look", json!({"at": step_of(request)})), ("send", json!({"text": "hello"})));
        let calls =
            first_calls(request, "read", [look.clone()]).or(first_calls(request, "post", [send, look]));
        if request.index == held { Some(Response::json(200, json!({})).held(&gate)) } else { calls }
    })
}

const REQUESTS: usize = 8;
const THE_WRITE: usize = 4;

fn kill_at(held: usize) -> Scenario {
    let gate = Gate::new();
    let scenario = job(held, &gate);
    let mut run = scenario.place.command(&["run", "job"]).spawn().unwrap();
    wait_for(gate.reached());
    run.kill().unwrap();
    run.wait().unwrap();
    scenario
}

#[test]
fn killed_during_any_request_only_that_request_is_made_again() {
    for held in (0..REQUESTS).filter(|held| *held != THE_WRITE) {
        let scenario = kill_at(held);
        assert_eq!(scenario.expect(0, "runs resume ID")["output"], "last-output");
        let requests = scenario.server.requests();
        assert_eq!(requests.len(), REQUESTS + 1, "killed at {held}");
        assert_eq!(
            (&requests[held].path, &requests[held].text),
            (&requests[held + 1].path, &requests[held + 1].text)
        );
    }
}

#[test]
fn killed_after_any_event_the_write_is_never_repeated() {
    for lines in 1..=10 {
        let scenario = job(usize::MAX, &Gate::new());
        let mut run = scenario.place.command(&["run", "job"]).spawn().unwrap();
        let mut progress = BufReader::new(run.stderr.take().unwrap()).lines();
        progress.nth(lines - 1).unwrap().unwrap();
        run.kill().unwrap();
        run.wait().unwrap();
        let resumed = scenario.place.json(&["runs", "resume", &scenario.id()]);
        let sent = scenario.received("/send").len();
        assert!(
            resumed["status"] == "done" && sent == 1
                || resumed["waiting"][0]["for"] == "unknown" && sent <= 1,
            "{resumed}"
        );
        assert!(scenario.server.requests().len() <= REQUESTS + 1);
    }
}

#[test]
fn a_write_with_an_unknown_outcome_waits_for_a_person() {
    for (decision, sends) in [("runs approve ID", 1), ("runs approve ID --resend", 2)] {
        let scenario = kill_at(THE_WRITE);
        for _ in 0..2 {
            assert_eq!(scenario.expect(3, "runs resume ID")["waiting"][0]["for"], "unknown");
        }
        scenario.expect(0, decision);
        let sent = scenario.received("/send");
        assert_eq!(
            (sent.len(), sent[0].header("idempotency-key")),
            (sends, sent[sends - 1].header("idempotency-key"))
        );
    }
}

#[test]
fn a_resume_beside_a_live_process_does_not_repeat_its_write() {
    let gate = Gate::new();
    let scenario = job(THE_WRITE, &gate);
    let run = scenario.place.command(&["run", "job"]).spawn().unwrap();
    wait_for(gate.reached());
    scenario.expect(3, "runs resume ID");
    gate.release();
    assert!(run.wait_with_output().unwrap().status.success());
    assert_eq!(scenario.server.requests().len(), REQUESTS);
}

#[test]
fn resumes_at_once_make_one_write() {
    let scenario = kill_at(THE_WRITE - 1);
    let id = scenario.id();
    let racers: Vec<_> =
        (0..3).map(|_| scenario.place.command(&["runs", "resume", &id]).spawn().unwrap()).collect();
    racers.into_iter().for_each(|racer| drop(racer.wait_with_output()));
    scenario.expect(0, "runs resume ID");
    assert_eq!(scenario.received("/send").len(), 1);
}
