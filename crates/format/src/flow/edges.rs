//! Edges become rules, and global edges interrupts.

use super::Compiler;
use super::build::{self, Map, first};
use super::conditions::{self, Reading};
use super::graph::{Edge, FlowNode};
use super::variables::{Use, updates};
use crate::Expr;
use crate::graph::flood;
use crate::read::Node;

impl<'a> Compiler<'a> {
    /// `at_once` is whether the node takes an exit without waiting for the caller.
    pub(super) fn rules(&mut self, id: &str, node: &FlowNode, at_once: bool, step: &mut Map) -> Vec<Node> {
        let stores = |action: &Node| {
            first(self.flow.actions.get(action.as_text()?)?, &["store_response_as"])?.as_text()
        };
        let own_result = node.on_enter.last().and_then(stores);
        let readings: Vec<_> = node
            .edges
            .iter()
            .map(|edge| conditions::read(&edge.condition, own_result, &self.variables))
            .collect();
        let spoken = readings.iter().filter(|reading| **reading != Reading::Silence).count();
        let guards_decide = at_once && node.edges.iter().all(|edge| edge.guard.is_some() || edge.is_fallback);

        let mut rules = Vec::new();
        for (edge, reading) in node.edges.iter().zip(readings) {
            let mut rule = self.exit(edge, id);
            let criteria = node.criteria.iter().filter(|_| !edge.is_fallback && reading != Reading::Silence);
            let required: indexmap::IndexSet<_> =
                criteria.chain(&edge.fields).filter(|field| field.required).map(|field| &field.key).collect();
            let is_default = reading == Reading::Always && spoken > 1;
            let (expr, implied) = match &reading {
                // A node that speaks has its say before a value that it collects can lead on.
                Reading::Data(expr) if at_once || own_result.is_some() => (Some(expr.clone()), None),
                Reading::Data(expr) | Reading::Prose(Some(expr)) => (None, Some(expr.clone())),
                _ => (None, None),
            };
            let unconditional = at_once
                && implied.is_none()
                && (spoken == 1 && !edge.is_fallback || guards_decide && edge.guard.is_some());
            let how = match expr.or(unconditional.then(|| "true".to_owned())) {
                _ if reading == Reading::Silence => {
                    rule.text("judge", "silence");
                    "a rule on silence".to_owned()
                }
                Some(expr) => {
                    let expr = self.variables.qualified(&build::text(&expr, &edge.span), Use::Condition);
                    rule.text("judge", "expr");
                    rule.put("when", expr.clone());
                    format!("the rule `{}`", expr.as_text().unwrap_or_default())
                }
                None => {
                    let always = if is_default {
                        "No other exit applies."
                    } else {
                        "Always, whatever the caller says."
                    };
                    rule.text("when", if reading == Reading::Always { always } else { &edge.condition });
                    "a judged rule".to_owned()
                }
            };
            if reading == Reading::Always && spoken == 1 && !at_once && required.is_empty() {
                step.text("turn_budget", "1");
                rule.flag("fallback", true);
            }
            rule.flag("fallback", edge.is_fallback || is_default);
            rule.texts("requires", required);
            rule.maybe("guard", self.guard(edge, implied).as_ref());
            self.place(
                "edge",
                &edge.id,
                format!("{how}, from main.{id} to main.{}", edge.target_id().unwrap_or(id)),
            );
            rules.push(rule.into());
        }
        rules
    }

    /// An edge with no target stays at its node.
    fn exit(&mut self, edge: &Edge, from: &str) -> Map {
        let mut exit = Map::at(&edge.span);
        exit.put("to", edge.target.clone().unwrap_or_else(|| build::text(from, &edge.span)));
        exit.list("actions", edge.actions.iter().cloned());
        exit
    }

    /// The edge's own guard, and what its condition implies about the data.
    fn guard(&mut self, edge: &Edge, implied: Option<String>) -> Option<Node> {
        let written =
            edge.guard.as_ref().and_then(Node::as_text).map(|guard| Expr::sole(guard).unwrap_or(guard));
        let guard = match (written, implied) {
            (Some(written), Some(implied)) if !written.contains('{') => {
                format!("({written}) and ({implied})")
            }
            (Some(written), _) => written.to_owned(),
            (None, implied) => implied?,
        };
        let span = edge.guard.as_ref().map_or(&edge.span, |guard| &guard.span);
        Some(self.variables.qualified(&build::text(&guard, span), Use::Condition))
    }

    pub(super) fn interrupt(&mut self, edge: &Edge) -> Option<Node> {
        let Some(target) = edge.target_id() else {
            self.report.warn(
                &edge.span,
                "this global edge has no target, so it is ignored",
                "give it a `target_node_id`",
            );
            self.place("global edge", &edge.id, None);
            return None;
        };
        let nodes = &self.flow.nodes;
        let onward = |node: usize| {
            nodes[node]
                .edges
                .iter()
                .filter_map(|edge| nodes.get_index_of(edge.target_id()?))
                .filter(|_| !nodes[node].is_final)
                .collect()
        };
        let ahead = flood(nodes.len(), nodes.get_index_of(target), onward);
        let returns =
            nodes.values().zip(ahead).any(|(node, ahead)| ahead && !node.is_final && node.edges.is_empty());

        let mut interrupt = self.exit(edge, target);
        interrupt.text("id", &edge.id);
        interrupt.text("when", &edge.condition);
        interrupt.text("resume", if returns { "at_dead_end" } else { "false" });
        interrupt
            .texts("requires", edge.fields.iter().filter(|field| field.required).map(|field| &field.key));
        interrupt.maybe("guard", self.guard(edge, None).as_ref());
        for field in &edge.fields {
            let slot = self.variables.slot(field, &[field], false);
            self.variables.free_slots.push((field.key.clone(), slot));
        }
        self.place(
            "global edge",
            &edge.id,
            format!("an interrupt to main.{target}{}", if returns { ", which comes back" } else { "" }),
        );
        Some(interrupt.into())
    }

    /// The global edge for an expired token, if the flow has one and an action that renews a credential.
    pub(super) fn middleware(&mut self, top: &mut Map) -> Option<&'a Edge> {
        let flow = self.flow;
        let renews = |id: &&str| {
            flow.actions.get(*id).is_some_and(|action| {
                updates(action).any(|(key, _)| self.variables.credentials.contains(key))
            })
        };
        let (edge, action) = flow.global_edges.iter().find_map(|edge| {
            let condition = edge.condition.to_lowercase();
            let entry = flow
                .nodes
                .get(edge.target_id()?)
                .into_iter()
                .flat_map(|node| &node.on_enter)
                .chain(&edge.actions)
                .filter_map(Node::as_text);
            let mut candidates = entry.chain(
                flow.actions.keys().map(String::as_str).filter(|id| id.to_lowercase().contains("refresh")),
            );
            (condition.contains("401") || condition.contains("token"))
                .then_some((edge, candidates.find(renews)?))
        })?;
        let mut middleware = Map::at(&edge.span);
        middleware.text("refresh_with", action);
        top.put("middleware", middleware.into());
        self.place("global edge", &edge.id, format!("the middleware that calls {action} on a 401"));
        Some(edge)
    }

    /// The first chain of nodes that silence leads through also words the prompts at every other node.
    pub(super) fn silence_policy(&mut self, top: &mut Map) {
        let nodes = &self.flow.nodes;
        let on_silence = |node: &'a FlowNode| {
            let edge = node
                .edges
                .iter()
                .find(|edge| conditions::read(&edge.condition, None, &self.variables) == Reading::Silence)?;
            nodes.get(edge.target_id()?)
        };
        let chain: Vec<_> =
            std::iter::successors(nodes.values().find_map(on_silence), |node| on_silence(node))
                .take(10)
                .collect();
        let is_prompt = |node: &&&'a FlowNode| {
            on_silence(node).is_some()
                && node.static_text.as_ref().and_then(Node::as_text).is_some_and(|text| !text.contains('{'))
        };
        let prompts: Vec<_> =
            chain.iter().take_while(is_prompt).filter_map(|node| node.static_text.clone()).collect();
        if prompts.is_empty() {
            return;
        }
        let (mut silence, mut policies) = (Map::at(&self.flow.span), Map::at(&self.flow.span));
        silence.text("max_prompts", &prompts.len().to_string());
        silence.maybe("then", chain.get(prompts.len()).map(|node| &node.id));
        silence.list("prompts", prompts);
        policies.put("silence", silence.into());
        top.put("policies", policies.into());
    }
}
