use playcall_mock::Gate;

use super::*;
use crate::harness::wait_for;

#[test]
fn a_step_sees_only_what_it_reads() {
    let steps = [
        ("a", "", "Go."),
        ("b", "", "Go."),
        ("c", "", "Go."),
        ("d", "reads: [a, c]", "Go."),
        ("e", "reads: []", "Go."),
    ];
    let scenario = Scenario::new(&steps, |_| None);
    let run = scenario.expect(0, "run job --out out");
    for (step, sees) in [("a", ""), ("b", "a"), ("c", "b"), ("d", "ac"), ("e", "")] {
        let prompt = &scenario.prompts(step)[0];
        assert_eq!(
            "abcde".chars().filter(|other| prompt.contains(&format!("{other}-output"))).collect::<String>(),
            sees
        );
    }
    assert_eq!(
        (&run["status"], &run["output"], &run["steps"][1]["output"]),
        (&json!("done"), &json!("e-output"), &json!("b-output"))
    );
    assert_eq!(std::fs::read_to_string(scenario.place.path("out/02-b.md")).unwrap(), "b-output\n");
    let plain = scenario.place.run(&["run", "job"], "");
    assert!(plain.out == "e-output\n" && plain.err.contains("100 tokens in, 1 out"), "{}", plain.err);
}

#[test]
fn a_step_is_shown_the_inputs_that_its_prose_names() {
    let scenario = Scenario::new(&[("a", "input: The page URL, from the run", "Go.")], |_| None);
    scenario.place.write("job/playbook.yaml", "inputs: [page_url, other]");
    scenario.expect(0, "run job --input page_url=first --input other=second");
    assert!(scenario.prompts("a")[0].contains("first") && !scenario.prompts("a")[0].contains("second"));
    assert!(scenario.place.run(&["check", "job"], "").err.contains("no step is shown the input `other`"));
}

#[test]
fn a_model_that_starts_again_after_a_bad_answer_does_not_write_again() {
    let scenario = Scenario::new(&[("post", "tools: [send]", "Go.")], |request| match turn_of(request) {
        _ if step_of(request).is_empty() => None,
        0 | 2 => Some(Response::calls([("send", json!({"text": "hello"}))])),
        1 => Some(Response::text(" ")),
        _ => None,
    });
    scenario.expect(0, "run job");
    assert_eq!((scenario.prompts("post").len(), scenario.received("/send").len()), (4, 1));
}

#[test]
fn a_play_with_the_wrong_extension_is_refused_unless_it_is_a_backup() {
    let scenario = Scenario::new(&[("a", "", "Go.")], |_| None);
    scenario.place.write("job/plays/play-01-a.md~", "");
    scenario.expect(0, "run job");
    scenario.place.write("job/plays/play-02-b.md.txt", play(2, "b", "", "Go."));
    assert!(scenario.expect(2, "run job").to_string().contains("must end in .md"));
}

#[test]
fn braces_reach_the_model_as_typed() {
    let code = "```js\nf({{a: 1}}, `${x}`) {% if %} {{ other }} {# note #}\n```";
    let scenario =
        Scenario::new(&[("a", "", &format!("{{{{inputs.one}}}}|{{{{ inputs.two }}}}\n{code}"))], |_| None);
    scenario.expect(0, "run job --input one={{inputs.two}}{{7*7}} --input two=a=b");
    assert!(
        scenario.server.requests()[0]
            .last_user()
            .contains(&format!("{{{{inputs.two}}}}{{{{7*7}}}}|a=b\n{code}"))
    );
}

#[test]
fn what_cannot_work_is_refused_before_any_model_call() {
    let scenario = Scenario::new(&[("a", "", "{{inputs.count}}"), ("b", "search: tavily", "Go.")], |_| None);
    scenario.place.write("job/playbook.yaml", "inputs: { count: int }");
    for (code, line, says) in [
        (2, "run job", "--input count=VALUE"),
        (2, "run job --input count=many", "must be a whole number"),
        (2, "run job --input count=1 --input cuont=1", "did you mean `count`"),
        (2, "run job --input count=1 --llm local", "the step `b` calls tools"),
        (1, "run job --input count=1", "set TAVILY_API_KEY"),
    ] {
        let said = scenario.expect(code, line);
        assert!(said.as_str().unwrap().contains(says), "{said}");
    }
    assert!(scenario.server.requests().is_empty() && scenario.expect(0, "runs list") == json!([]));
}

#[test]
fn a_mapped_output_is_validated_and_a_miss_is_retried_with_the_error() {
    let answers = ["Fine.", r#"{"score": "high"}"#, "```json\n{\"score\": 7, \"extra\": 1}\n```"];
    let script = move |request: &Request| Some(Response::text(answers[turn_of(request)]));
    let scenario = Scenario::new(&[("a", "output: { score: int }", "Go.")], script);
    assert_eq!(scenario.expect(0, "run job")["output"], json!({"score": 7}));
    assert!(scenario.prompts("a")[2].contains("`score` must be a whole number"));

    let scenario =
        Scenario::new(&[("a", "output: { score: int }; retry: 2", "Go."), ("b", "", "Go.")], script);
    let run = scenario.expect(1, "run job");
    assert_eq!(
        (&run["status"], &run["steps"][1]["status"], scenario.server.requests().len()),
        (&json!("failed"), &json!("pending"), 2)
    );
}

#[test]
fn a_retry_and_a_resume_go_on_from_the_calls_already_made() {
    let script = |request: &Request| {
        sends_hello(request)
            .or((2..4).contains(&request.index).then(|| Response::text("Half an answer").cut_after(1)))
    };
    let scenario = Scenario::new(&[("post", "tools: send; retry: { attempts: 2, wait: 0s }", "Go.")], script);
    scenario.expect(1, "run job");
    assert_eq!(scenario.expect(0, "runs resume ID")["output"], "post-output");
    assert_eq!((scenario.prompts("post").len(), scenario.received("/send").len()), (4, 1));
}

#[test]
fn ready_steps_run_side_by_side() {
    let (held, gate) = (Gate::new(), Gate::new());
    let gates = (held.clone(), gate.clone());
    let script = move |request: &Request| {
        Some(Response::text("x").held(if step_of(request) == "a" { &gates.0 } else { &gates.1 }))
    };
    let scenario = Scenario::new(&[("a", "", "Go."), ("b", "reads: []", "Go.")], script);
    let run = scenario.place.command(&["run", "job"]).spawn().unwrap();
    wait_for(async { _ = tokio::join!(held.reached(), gate.reached()) });
    held.release();
    gate.release();
    assert!(run.wait_with_output().unwrap().status.success());
}

#[test]
fn steps_are_routed_by_phase_and_fall_back() {
    let script = |request: &Request| {
        (request.model() == "down").then(|| Response::error(503, "down").header("retry-after", 3600))
    };
    let steps = [
        ("a", "phase: gathers; persona: You are terse.; references: notes", "Go."),
        ("b", "phase: Finish", "Go."),
        ("c", "", "Go."),
    ];
    let scenario = Scenario::new(&steps, script);
    scenario.place.write("job/references/notes.md", "Mind the gap.");
    let [small, down, spare] = ["small", "down", "spare"].map(|name| scenario.server.uri(name));
    scenario.expect(
        0,
        &format!("run job --llm-for gather={small} --llm-for finish={down} --fallback-llm {spare}"),
    );
    let requests = scenario.server.requests();
    assert_eq!(requests.iter().map(Request::model).collect::<Vec<_>>(), ["small", "down", "spare", "mock"]);
    assert!(
        requests[0].system().starts_with("You are terse.")
            && requests[0].last_user().contains("Mind the gap.")
    );
    assert!(!requests[3].text.contains("terse") && !requests[3].text.contains("gap"));
}

#[test]
fn a_rerun_reuses_earlier_outputs_on_the_files_that_the_run_had() {
    let scenario = Scenario::new(&[("a", "", "Go."), ("b", "tools: look", "Old words.")], |_| None);
    scenario.place.write(
        "job/playbook.yaml",
        "env: { KEY: literal-secret }\nconnectors: { look: { url: '${BACKEND}/{{ env.KEY }}' } }",
    );
    let first = scenario.expect(0, "run job");
    scenario.place.write("job/plays/play-02-b.md", play(2, "b", "", "New words."));
    let second = scenario.expect(0, "runs rerun ID --from b");
    scenario.expect(0, "runs rerun ID --from 2 --folder job");
    let prompts = scenario.prompts("b");
    assert!(
        prompts[1].contains("Old words.")
            && prompts[2].contains("New words.")
            && prompts[2].contains("a-output")
    );
    assert_eq!((scenario.prompts("a").len(), &second["rerun_of"]), (1, &first["run"]));
    assert_eq!(scenario.expect(0, "runs list")[2], first);
    assert!(!scenario.place.store_holds("literal-secret"));
}
