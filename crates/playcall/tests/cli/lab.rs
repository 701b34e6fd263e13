//! The author's loop, against a model on loopback.

use playcall_mock::{Response, Server};

use crate::harness::{Place, example, verdict, words};

const PLAYBOOK: &str = "# Mine\nplaybook:\n  - id: ask\n    say: Chat about the weather.  # why\n    collect: [name]\n    done_when: Known.\n  - { id: done, say_verbatim: Thanks., outcome: named }\n";
const PERSONAS: &str = "- { name: a, goal: Give a name, max_turns: 2, ground_truth_slots: { name: Ann } }\n- { name: b, goal: Give a name, max_turns: 2 }\n";

/// Its callers give their name only when asked, and its Talker asks only when told to.
fn model() -> Server {
    Server::start(|request| match request.system() {
        _ if request.wants_schema() && words(request) == "Ann" => verdict("done", false, &[("name", "Ann")]),
        _ if request.wants_schema() => verdict("stay", false, &[]),
        system if system.starts_with("You play") => {
            Response::text(if request.last_user().contains("name?") { "Ann" } else { "Quite" })
        }
        system if system.starts_with("You improve") => Response::text(
            r#"Try: {"edits": [{"path": "/playbook/0/say", "text": "Enquire who is calling."}]}"#,
        ),
        _ => {
            Response::text(if request.text.contains("Enquire") { "Your name?" } else { "It is 30 degrees." })
        }
    })
}

fn place(server: &Server) -> Place {
    let place = Place::with_model(server);
    place.write("p.yaml", PLAYBOOK);
    place.write("p.personas.yaml", PERSONAS);
    place
}

#[test]
fn generate_repairs_its_draft_and_overwrites_only_by_force() {
    let server = Server::start(|request| match request.index {
        0 => Response::text("playbook: [{id: a, then: nowhere}]"),
        _ => Response::text(format!("Here:\n```yaml\n{PLAYBOOK}```")),
    });
    let place = Place::with_model(&server);
    assert_eq!(place.run(&["generate", "Get a name."], "").code, 0);
    assert!(server.requests()[1].last_user().contains("nowhere"));
    assert_eq!(std::fs::read_to_string(place.path("playbook.yaml")).unwrap(), PLAYBOOK);
    assert_eq!(place.run(&["generate", "Get a name."], "").code, 2);
}

#[test]
fn a_stored_call_is_replayed_exported_recorded_and_run_with_no_model() {
    let server = model();
    let mut place = place(&server);
    place.run(&["chat", "p.yaml", "--session", "s"], "Hello\nAnn\n");
    assert_eq!(place.run(&["replay", "s"], "").code, 0);
    place.write("q.yaml", PLAYBOOK.replace("named", "other"));
    let differs = place.run(&["replay", "s", "--playbook", "q.yaml"], "");
    assert!(differs.code == 1 && differs.out.contains("turn 2: Ann"), "{}{}", differs.out, differs.err);

    let exported = place.run(&["sessions", "export", "s", "--as-test"], "").out;
    place.write("p.tests.yaml", &exported);
    assert_eq!(place.json(&["test", "p.yaml", "--record"])["passed"], 1);
    place.env = vec![("PLAYCALL_LLM", "no such model".to_owned())];
    assert_eq!(place.json(&["test", "p.yaml"])["passed"], 1);
    place.write("p.tests.yaml", exported.replace("named", "<a&b>"));
    assert_eq!(place.run(&["test", "p.yaml", "--junit", "out.xml"], "").code, 1);
    assert!(std::fs::read_to_string(place.path("out.xml")).unwrap().contains("&lt;a&amp;b&gt;"));
}

#[test]
fn a_test_makes_no_write_unless_allowed_and_a_mock_stands_in_for_it() {
    let server = Server::start(|request| match request.path.as_str() {
        "/sign" => Response::json(200, serde_json::json!({"ref": "real"})),
        _ if request.wants_schema() => verdict("done", false, &[("name", "Ann")]),
        _ => Response::text("I see."),
    });
    let place = Place::with_model(&server);
    let tool = format!(
        "{{id: sign, method: POST, url: '{}/sign', body: {{who: '{{{{ name }}}}'}}, store_response_as: r}}",
        server.url()
    );
    let steps = "{id: ask, collect: [name], run: [sign]}, {id: done, say_verbatim: 'Ref {{ results.r.data.ref }}.', outcome: signed}";
    place.write("p.yaml", format!("playbook: [{steps}]\ntools: [{tool}]"));
    for (mocks, flags, says, writes) in [
        ("{}", &[][..], "Ref .", 0),
        ("{sign: {data: {ref: A7}}}", &["--allow-writes"], "Ref A7.", 0),
        ("{}", &["--allow-writes"], "Ref real.", 1),
    ] {
        let expect = format!("{{says: ['{says}'], calls: [{{tool: sign, with: {{who: Ann}}}}]}}");
        place.write(
            "p.tests.yaml",
            format!("tools: {mocks}\ntests: [{{name: t, turns: [caller: Ann], expect: {expect}}}]"),
        );
        let finished = place.run(&[&["test", "p.yaml"], flags].concat(), "");
        assert_eq!(finished.code, 0, "{}{}", finished.out, finished.err);
        assert_eq!(server.requests().iter().filter(|request| request.path == "/sign").count(), writes);
    }
}

#[test]
fn the_examples_test_passes_on_its_recording() {
    let mut place = Place::new();
    place.env = vec![("PLAYCALL_LLM", "no such model".to_owned())];
    assert_eq!(place.json(&["test", &example("haircut.yaml")])["passed"], 2);
}

#[test]
fn optimize_repairs_the_defect_that_eval_finds() {
    let server = model();
    let place = place(&server);
    let report = place.json(&["eval", "p.yaml", "--min-completion", "0.9"]);
    assert_eq!((&report["passed"], &report["steps"][0]["dropped"]), (&false.into(), &2.into()));
    assert_eq!(report["invented_figures"]["value"], 2.0);

    assert_eq!(place.json(&["optimize", "p.yaml", "--budget", "1"])["diff"], "");
    assert_eq!(place.json(&["optimize", "p.yaml", "--rounds", "1"])["rounds"][0]["kept"], true);
    let improved = PLAYBOOK.replace("Chat about the weather.", "\"Enquire who is calling.\"");
    assert_eq!(std::fs::read_to_string(place.path("improved.p.yaml")).unwrap(), improved);
    let after = place.json(&["eval", "run", "--playbook", "improved.p.yaml", "--dataset", "p.personas.yaml"]);
    assert_eq!((&after["completion"]["value"], &after["slot_accuracy"]["value"]), (&1.0.into(), &1.0.into()));
}
