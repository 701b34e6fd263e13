//! Simulated callers: a list of personas, or SuperDialog's eval cases.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;

use super::{Mocks, mocks, read_with, values};
use crate::diagnostic::Report;
use crate::read::{Fields, Node};
use crate::{Diagnostic, LoadError};

const KEYS: &str =
    "name traits goal max_turns opening ground_truth_slots expected_outcome topics afterlife_probes";

#[derive(Debug, Clone, Default)]
pub struct Personas {
    pub callers: Vec<Persona>,
    pub tools: Mocks,
}

#[derive(Debug, Clone, Serialize)]
pub struct Persona {
    pub name: String,
    pub traits: String,
    pub goal: String,
    pub max_turns: u32,
    pub opening: String,
    /// What the caller knows, and the slots should hold at the end.
    pub ground_truth_slots: IndexMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_outcome: Option<String>,
    /// Side questions to ask.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topics: Vec<String>,
    /// Lines to send after the end, which should get no reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub afterlife_probes: Vec<String>,
}

impl Personas {
    /// Reads a personas file. `file` is its name in diagnostics.
    pub fn parse(file: &str, text: &str) -> Result<(Self, Vec<Diagnostic>), LoadError> {
        read_with(file, text, |root, report| {
            let mut personas = Personas::default();
            if root.get("personas").or(root.get("cases")).is_some() {
                let top = Fields::of(root, "a personas file", &["personas cases tools playbook"], report);
                personas.callers.extend(top.items("personas").iter().map(|node| persona(node, report)));
                personas.callers.extend(top.items("cases").iter().filter_map(|node| case(node, report)));
                personas.tools = mocks(top, report);
            } else {
                personas.callers.extend(root.items().iter().map(|node| persona(node, report)));
            }
            if personas.callers.is_empty() {
                report.error(
                    &root.span,
                    "there are no callers here",
                    "list some, each with `name` and `goal`",
                );
            }
            personas
        })
    }
}

fn case(node: &Node, report: &mut Report) -> Option<Persona> {
    let fields = Fields::of(node, "a case", &["id playbook persona expected_outcome"], report);
    let caller = persona(fields.need("persona", report)?, report);
    Some(Persona {
        expected_outcome: fields.text("expected_outcome", report).or(caller.expected_outcome),
        ..caller
    })
}

fn persona(node: &Node, report: &mut Report) -> Persona {
    let fields = Fields::of(node, "a persona", &[KEYS], report);
    Persona {
        name: fields.need_text("name", report).unwrap_or_default(),
        traits: fields.texts("traits", report).join(", "),
        goal: fields.need_text("goal", report).unwrap_or_default(),
        max_turns: fields.count("max_turns", 500, report).unwrap_or(12),
        opening: fields.text("opening", report).unwrap_or_else(|| "Hello".to_owned()),
        ground_truth_slots: values(fields, "ground_truth_slots", report),
        expected_outcome: fields.text("expected_outcome", report),
        topics: fields.texts("topics", report),
        afterlife_probes: fields.texts("afterlife_probes", report),
    }
}
