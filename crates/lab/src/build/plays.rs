//! A play folder, put together in code from a model's plan.

use futures_util::future::BoxFuture;
use indexmap::IndexMap;
use playcall_format::document::emit;
use playcall_format::plays::{Files, Plays};
use playcall_format::text::words;
use playcall_runtime::Mind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::outline::Outline;
use super::stakes::{mentions_any, needs_a_gate};
use crate::Error;
use crate::ask::{ask_until, read};

const SYSTEM: &str = r#"You plan a job as two to six steps, each of which a language model carries out with no tools. A step is given the output of the one before it. Answer with JSON only:
{"title":"…","inputs":{"topic":"The question that asks the user for it"},"steps":[{"name":"short-slug","title":"A sentence","input":"What it is handed","output":"What it produces","instructions":"Markdown. {{inputs.topic}} stands for an input.","approval":false}]}
Set "approval" where a person should look first, as before anything about money or identity goes out."#;
const TASK: &str = "Name what the job starts from, then list its steps, each with its instruction.";
const APPROVAL: &str = "approve, approves, approved, approval, sign off, signs off";

#[derive(Deserialize)]
struct Plan {
    title: String,
    #[serde(default)]
    inputs: IndexMap<String, String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    name: String,
    title: String,
    input: String,
    output: String,
    instructions: String,
    #[serde(default)]
    approval: bool,
}

/// The files of a play folder that passes `check`, by their paths within it.
pub fn generate_plays<'a>(mind: &'a Mind, brief: &'a str) -> BoxFuture<'a, Result<Files, Error>> {
    Box::pin(async move {
        if !mind.is_guided() {
            return ask_until(mind.model(), SYSTEM, brief, |text| files(&read(text)?)).await;
        }
        let outline = Outline::ask(mind.model(), TASK, include_str!("play-examples.txt"), brief).await?;
        files(&plan(&outline, brief)).map_err(Error::Setup)
    })
}

/// An approval is a person's to give, so it becomes a gate on the step before it and is no step of the model's.
fn plan(outline: &Outline, brief: &str) -> Plan {
    let subject = outline.subject.as_deref().unwrap_or("topic");
    let key = subject.replace(' ', "_");
    let mut steps = Vec::<Step>::new();
    for item in &outline.items {
        let (label, is_first) = (item.label.join(" "), steps.is_empty());
        match steps.last_mut().filter(|_| mentions_any(&label, APPROVAL)) {
            Some(before) => before.approval = true,
            None => steps.push(Step {
                name: label.clone(),
                title: item.text.clone(),
                input: if is_first {
                    format!("The {subject}")
                } else {
                    "The output of the step before".to_owned()
                },
                output: format!("The result of \"{label}\""),
                instructions: format!("{}\n\nThe {subject}: {{{{inputs.{key}}}}}", item.text),
                approval: false,
            }),
        }
    }
    let lacks_a_gate =
        (needs_a_gate(brief) || mentions_any(brief, APPROVAL)) && steps.iter().all(|step| !step.approval);
    steps.last_mut().into_iter().for_each(|last| last.approval |= lacks_a_gate);
    let title = brief.lines().next().unwrap_or_default().to_owned();
    Plan { title, steps, inputs: [(key, format!("Give the {subject}."))].into() }
}

fn files(plan: &Plan) -> Result<Files, String> {
    let inputs: Value =
        plan.inputs.iter().map(|(key, question)| (key, json!({"question": question}))).collect();
    let mut files =
        Files::from([("playbook.yaml".to_owned(), emit(&json!({"title": plan.title, "inputs": inputs})))]);
    for (step, stage) in plan.steps.iter().zip(1..) {
        // The name goes into a path, so only its words are kept.
        let name = words(&step.name).join("-");
        let mut front = json!({"stage": stage, "name": name, "title": step.title, "input": step.input, "output": step.output, "tools": []});
        if step.approval {
            front["gate"] = json!("human");
        }
        let front: String =
            front.as_object().into_iter().flatten().map(|(key, value)| emit(&json!({key: value}))).collect();
        let text = format!("---\n{front}---\n\n## Instructions\n\n{}\n", step.instructions.trim());
        files.insert(format!("plays/play-{stage:02}-{name}.md"), text);
    }
    Plays::from_files(&files).map_err(|error| error.to_string())?;
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::outline::Item;

    #[test]
    fn an_approval_is_a_gate_and_not_a_step() {
        let gates = |labels: &[&str], brief| {
            let item = |label: &&str| Item { label: words(label), text: "Do it.".to_owned() };
            let outline = Outline { subject: None, items: labels.iter().map(item).collect() };
            plan(&outline, brief).steps.iter().map(|step| step.approval).collect::<Vec<_>>()
        };
        assert_eq!(gates(&["draft", "get approval", "format"], "Write a note."), [true, false]);
        assert_eq!(gates(&["draft", "format"], "Write a note for me to approve."), [false, true]);
        assert_eq!(gates(&["draft"], "Write a note."), [false]);
    }
}
