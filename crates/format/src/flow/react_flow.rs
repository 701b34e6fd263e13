//! The export of the React Flow editor, rewritten as an ordinary flow.

use std::collections::HashMap;

use super::build::{Map, first};
use crate::read::Node;

/// `None` if the file is no such export.
pub(super) fn to_flow(root: &Node) -> Option<Node> {
    let places: Vec<_> =
        [root.get("config"), Some(root), root.get("globalConfig")].into_iter().flatten().collect();
    let setting = |keys: &[&str]| places.iter().find_map(|place| first(place, keys));
    let edges = root.get("edges").map_or(&[][..], Node::items);
    if setting(&["initialNodeId"]).is_none()
        && !edges.iter().any(|edge| edge.get("source").is_some() && edge.get("target").is_some())
    {
        return None;
    }
    let nodes = root.get("nodes").map_or(&[][..], Node::items);
    let mut leaving = HashMap::<_, Vec<_>>::new();
    for edge in edges {
        leaving.entry(edge.get("source").and_then(Node::as_text).unwrap_or_default()).or_default().push(edge);
    }

    let mut flow = Map::at(&root.span);
    flow.maybe("system_prompt", setting(&["systemPrompt", "system_prompt"]));
    let start = setting(&["initialNodeId", "initial_node_id", "initialNode", "initial_node", "startNodeId"]);
    flow.maybe("initial_node", start.or(nodes.first().and_then(|node| node.get("id"))));
    let id = |node: &'_ Node| node.get("id").and_then(Node::as_text).unwrap_or_default().to_owned();
    flow.list(
        "nodes",
        nodes
            .iter()
            .map(|node| to_node(node, &leaving.remove(id(node).as_str()).unwrap_or_default()))
            .collect::<Vec<_>>(),
    );
    flow.list(
        "unattached_edges",
        leaving.into_values().flatten().map(|edge| edge.get("source").unwrap_or(edge).clone()),
    );
    for (key, spellings) in [
        ("global_edges", ["globalEdges", "global_edges"]),
        ("actions", ["globalActions", "actions"]),
        ("global_actions", ["global_actions", "global_actions"]),
        ("environment_variables", ["environmentVariables", "environment_variables"]),
        ("env_vars", ["envVars", "env_vars"]),
    ] {
        flow.maybe(key, setting(&spellings));
    }
    Some(flow.into())
}

fn to_node(node: &Node, edges: &[&Node]) -> Node {
    let data = node.get("data").unwrap_or(node);
    let mut made = Map::at(&node.span);
    made.maybe("id", node.get("id"));
    made.maybe("name", first(data, &["name", "label"]).or(node.get("id")));
    let (instruction, fixed) =
        (first(data, &["instructions", "instruction"]), first(data, &["staticResponse", "static_text"]));
    let generated = first(data, &["responseMode"])
        .and_then(Node::as_text)
        .is_some_and(|mode| mode.eq_ignore_ascii_case("llm"));
    // Where a node has both, `responseMode` says which one the editor is using.
    made.maybe("instruction", instruction.filter(|_| generated || fixed.is_none()));
    made.maybe("static_text", fixed.filter(|_| !generated || instruction.is_none()));
    for (key, camel_case) in [
        ("is_final", "isFinal"),
        ("node_type", "nodeType"),
        ("auto_proceed", "autoProceed"),
        ("actions", "actions"),
        ("completion_criteria", "completionCriteria"),
        ("allow_skip", "allowSkip"),
        ("max_turns", "maxTurns"),
        ("interruptible", "interruptible"),
    ] {
        made.maybe(key, first(data, &[camel_case, key]));
    }
    made.list("edges", edges.iter().map(|edge| to_edge(edge)));
    made.into()
}

fn to_edge(edge: &Node) -> Node {
    let field = |keys: &[&str]| edge.get("data").and_then(|data| first(data, keys)).or(first(edge, keys));
    let mut made = Map::at(&edge.span);
    made.maybe("id", first(edge, &["id", "target"]));
    made.maybe("target_node_id", edge.get("target"));
    made.maybe("condition", field(&["condition"]).or(field(&["label"])));
    made.text("condition", "default");
    made.maybe("input_schema", field(&["inputSchema", "input_schema"]));
    made.maybe("is_fallback", field(&["isFallback", "is_fallback"]));
    ["actions", "criteria", "guard"].into_iter().for_each(|key| made.maybe(key, field(&[key])));
    made.into()
}
