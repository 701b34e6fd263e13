//! Runs scripted callers against a playbook on the embedded model.
//!
//! `cargo run --release -p playcall-guided --example calls -- PLAYBOOK CALLS.json [--verdicts] [NUMBER...]`
//!
//! A call lists the caller's `lines` under a slot's key or a step's id. The caller says the next line for the slot
//! that the agent wants, else for the step, and repeats the last when they run out. A call ends right if the
//! agent ends it, with the slots in `expect` and, if one is given, the `outcome`.

#[path = "../../tests/support/mod.rs"]
mod support;

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;
use std::time::Duration;

use playcall_embedded::{Embedded, Options, Source};
use playcall_engine::{Program, Scene, Work};
use playcall_format::Playbook;
use playcall_guided::Guided;
use serde::Deserialize;

use crate::support::Call;

const MOST_TURNS_A_STEP: usize = 4;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    lines: BTreeMap<String, VecDeque<String>>,
    #[serde(default)]
    expect: BTreeMap<String, String>,
    outcome: Option<String>,
    /// After a detour, the caller goes on where they were.
    #[serde(skip)]
    last_key: String,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [playbook, calls, rest @ ..] = &arguments[..] else {
        return Err("usage: calls PLAYBOOK CALLS.json [--verdicts] [NUMBER...]".into());
    };
    let shows_verdicts = rest.iter().any(|argument| argument == "--verdicts");
    let chosen: Vec<usize> = rest.iter().filter_map(|argument| argument.parse().ok()).collect();
    let program = Program::new(Playbook::load(playbook)?);
    let scripts: Vec<Script> = serde_json::from_str(&std::fs::read_to_string(calls)?)?;
    let guided = Guided::new(Embedded::load(Options::from_env(Source::default())?, |_| {}).await?);
    guided.warm(program.clone()).await;

    let (mut right, mut count, mut waits) = (0, 0, Vec::new());
    for (number, script) in
        (1..).zip(scripts).filter(|(number, _)| chosen.is_empty() || chosen.contains(number))
    {
        println!("Call {number}");
        right += usize::from(run(Call::new(&guided, &program)?, script, shows_verdicts, &mut waits).await?);
        count += 1;
    }
    waits.sort();
    println!("{right} of {count} calls ended right.");
    if let Some(longest) = waits.last() {
        let (median, ninth) = (waits[waits.len() / 2], waits[waits.len() * 9 / 10]);
        println!(
            "First words over {} turns: median {median:.2?}, 90th percentile {ninth:.2?}, longest {longest:.2?}.",
            waits.len()
        );
    }
    Ok(())
}

async fn run(
    mut call: Call,
    mut script: Script,
    shows_verdicts: bool,
    waits: &mut Vec<Duration>,
) -> Result<bool, Box<dyn Error>> {
    let program = call.conversation.scene().program.clone();
    if program.speaks_first() {
        println!("  {}", call.turn(None).await?.reply);
    }
    for _ in 0..MOST_TURNS_A_STEP * program.steps.len() {
        let Some(words) = script.next_line(call.conversation.scene()) else { break };
        println!("> {words}");
        let turn = call.turn(Some(&words)).await?;
        for (_, answer) in
            turn.answers.iter().filter(|(work, _)| shows_verdicts && !matches!(work, Work::Talk(_)))
        {
            println!("    {answer}");
        }
        println!("  {}  [{:.1?}]", turn.reply, turn.first_words.unwrap_or_default());
        waits.extend(turn.first_words);
    }
    let state = &call.conversation.scene().state;
    let value = |key: &str| {
        state.slots.get(key).map(|filled| filled.value.to_string().trim_matches('"').to_lowercase())
    };
    let is_right =
        state.outcome.as_ref().is_some_and(|outcome| {
            script.outcome.as_ref().map_or(outcome != "abandoned", |expected| outcome == expected)
        }) && script.expect.iter().all(|(key, expected)| value(key) == Some(expected.to_lowercase()));
    let slots: Vec<_> = state.slots.iter().map(|(key, filled)| format!("{key}={}", filled.value)).collect();
    let outcome = state.outcome.as_deref().unwrap_or("not ended");
    println!("{}: {outcome}, {}\n", if is_right { "RIGHT" } else { "WRONG" }, slots.join(" "));
    Ok(is_right)
}

impl Script {
    fn next_line(&mut self, scene: &Scene) -> Option<String> {
        if scene.state.outcome.is_some() {
            return None;
        }
        let wanted = scene.wanted(scene.state.step()).map(|slot| &slot.key).take(1);
        let key =
            wanted.chain([&scene.step().id, &self.last_key]).find(|key| self.lines.contains_key(*key))?;
        self.last_key = key.clone();
        let lines = self.lines.get_mut(&self.last_key)?;
        if lines.len() > 1 { lines.pop_front() } else { lines.front().cloned() }
    }
}
