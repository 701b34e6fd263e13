use super::*;
use crate::harness::{verdict, words};

/// A Director that takes "Mira" for the name, and then moves on to `next`.
fn director(request: &Request, next: &str) -> Option<Response> {
    let heard = words(request).contains("Mira");
    match request.wants_schema() {
        true if heard => Some(verdict(next, false, &[("name", "Mira")])),
        true => Some(verdict("stay", false, &[])),
        false => (!request.system().contains("one step of a playbook")).then(|| Response::text("I see.")),
    }
}

#[test]
fn a_conversation_step_gives_its_outcome_and_slots() {
    let scenario =
        Scenario::new(&[("call", "conversation: ask.yaml", "Be quick."), ("after", "", "Go.")], |request| {
            director(request, "bye")
        });
    scenario.place.write(
        "job/ask.yaml",
        "playbook:\n- {id: who, say: Ask their name., collect: [name]}\n- {id: bye, say_verbatim: Bye.}",
    );
    assert_eq!(scenario.expect(3, "run job")["waiting"][0]["for"], "conversation");
    scenario.expect(2, "runs approve ID");
    let resumed = scenario.place.run(&["runs", "resume", &scenario.id(), "--json"], "I am Mira\n");
    let run: Value = serde_json::from_str(&resumed.out).unwrap();
    assert_eq!(
        (resumed.code, &run["steps"][0]["output"]["slots"]),
        (0, &json!({"name": "Mira"})),
        "{}",
        resumed.err
    );
    assert!(
        scenario.prompts("after")[0].contains("Mira") && run["steps"][0]["output"]["outcome"].is_string()
    );
}

#[test]
fn a_play_tool_starts_a_run() {
    let scenario =
        Scenario::new(&[("greet", "", "Greet {{inputs.name}}.")], |request| director(request, "bye"));
    let playbook = "tools: [{id: job, type: play, play: ../job, store_response_as: job}]\nplaybook:\n\
        - {id: who, say: Ask their name., collect: [name], run: [job]}\n- {id: bye, say_verbatim: 'It says {{ results.job.data.output }}.'}";
    scenario.place.write("calls/desk.yaml", playbook);
    let (said, _) = scenario.place.chat(&["calls/desk.yaml"]).say("I am Mira");
    assert!(said.contains("It says greet-output."), "{said}");
    assert_eq!(scenario.expect(0, "runs show ID")["inputs"], json!({"name": "Mira"}));
}

#[test]
fn a_skill_becomes_the_next_play() {
    let scenario = Scenario::new(&[("a", "", "Go.")], |_| None);
    scenario.place.write("tone/SKILL.md", "\u{feff}---\r\nname: tone\r\ndescription: Fix the tone. Use when: it is off\r\n---\r\nKeep {{braces}}.\r\n");
    scenario.place.write("tone/references/voice.md", "Be warm.");
    scenario.place.write("tone/scripts/lint.py", "print()");
    let imported = scenario.expect(0, "skill import tone --into job");
    assert_eq!(
        (&imported["play"], imported["left_out"].as_array().unwrap().len()),
        (&json!("job/plays/play-02-tone.md"), 1)
    );
    scenario.expect(0, "skill import tone --into job");
    assert_eq!(scenario.expect(0, "run job")["steps"][2]["name"], "tone-3");
    let prompt = &scenario.prompts("Fix the tone")[0];
    assert!(
        ["Be warm.", "Keep {{braces}}.", "a-output"].iter().all(|text| prompt.contains(text)),
        "{prompt}"
    );
    assert_eq!(
        playcall::plays::Plays::load(scenario.place.path("job")).unwrap().steps[1].skill.as_deref(),
        Some("tone")
    );
}
