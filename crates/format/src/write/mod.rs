//! Any playbook, written out in the full format. Loading the text gives the same playbook again.

mod steps;
mod tools;
pub(crate) mod yaml;

use serde_json::{Map, Value, json};

use crate::{Knowledge, Line, Playbook, Policies, Resume};

impl Playbook {
    /// The playbook as full-format YAML.
    pub fn to_yaml(&self) -> String {
        yaml::emit(&self.to_document())
    }

    /// The playbook as a full-format document. Defaults are left out.
    pub fn to_document(&self) -> Value {
        let mut journeys = Map::new();
        for (id, (name, _)) in self.steps.iter().enumerate() {
            let journey =
                journeys.entry(name.split('.').next().unwrap_or(name)).or_insert(json!({"checkpoints": []}));
            journey["checkpoints"]
                .as_array_mut()
                .into_iter()
                .for_each(|steps| steps.push(self.write_step(id)));
        }
        let uncollected = self.slots.values().filter(|slot| {
            slot.key != "error_context" && !self.steps.values().any(|step| step.collects(&slot.key))
        });
        let interrupts = self.interrupts.iter().map(|interrupt| {
            let resume = match interrupt.resume {
                Resume::AtDeadEnd => json!("at_dead_end"),
                resume => json!(resume == Resume::AfterStep),
            };
            pruned(json!({
                "id": interrupt.id, "when": interrupt.when, "judge": interrupt.on_event.then_some("event"),
                "to": self.step_ref(interrupt.to), "resume": resume, "requires": interrupt.requires,
                "guard": interrupt.guard.as_ref().map(|guard| guard.source()), "actions": self.write_calls(interrupt.actions),
            }))
        });
        let dispatch = self.dispatch.iter().map(|rule| pruned(json!({"intent": rule.judged(), "to": rule.to.map(|to| self.step_ref(to)), "requires": rule.requires})));
        let knowledge = self.knowledge.as_ref().map(|knowledge| match knowledge {
            Knowledge::Fixed(text, _) => text.as_str(),
            Knowledge::Templated(template) => template.source(),
        });
        let lines = Line::ALL
            .iter()
            .filter(|(line, ..)| self.lines.is_set(*line))
            .map(|(line, key, _)| (*key, self.lines.get(*line)));
        let model = |uri: &str| {
            uri.split_once('/')
                .map_or(json!(uri), |(provider, model)| json!({"provider": provider, "model": model}))
        };
        let llm = self.llm.as_ref().map(|llm| match (model(&llm.talker), &llm.director) {
            (mut talker @ Value::Object(_), Some(director)) => {
                talker["director"] = model(director);
                talker
            }
            (talker, _) => talker,
        });
        let mut document = json!({
            "persona": self.persona, "opening": self.opening, "closing": self.closing, "llm": llm,
            "guidelines": self.write_guidelines(), "multi_entity": self.multi_entity, "env": self.env,
            "initial": (self.initial != 0).then(|| self.step_ref(self.initial)), "journeys": journeys,
            "interrupts": Value::from_iter(interrupts), "dispatch": Value::from_iter(dispatch),
            "slots": Value::from_iter(uncollected.map(|slot| (slot.key.as_str(), steps::write_slot(slot, None)))),
            "views": Value::from_iter(self.views.iter().map(|(name, view)| (name.as_str(), view.source()))),
        });
        self.write_tools(&mut document);
        document["policies"] = self.write_policies();
        document["lines"] = lines.collect();
        document["pronunciations"] = json!(self.pronunciations);
        document["knowledge_base"] = json!(knowledge);
        pruned(document)
    }

    fn write_guidelines(&self) -> Value {
        let guidelines = &self.guidelines;
        pruned(json!({
            "channel": (!guidelines.voice).then_some("text"), "tone": guidelines.tone, "language": guidelines.languages,
            "call_type": guidelines.call_type, "gender": guidelines.gender, "memory_enabled": guidelines.memory,
            "followup_enabled": guidelines.followup, "timezone": guidelines.timezone.iana_name().filter(|name| *name != "UTC"),
        }))
    }

    fn write_policies(&self) -> Value {
        let (set, usual) = (&self.policies, Policies::default());
        let seconds = |set: std::time::Duration, usual| (set != usual).then_some(set.as_secs_f64());
        let count = |set: u32, usual| (set != usual).then_some(set);
        let silence = json!({
            "max_prompts": count(set.silence.max_prompts, usual.silence.max_prompts), "prompts": set.silence.prompts,
            "then": set.silence.then.map(|then| self.step_ref(then)),
        });
        pruned(json!({
            "silence": pruned(silence), "filler_after": seconds(set.filler_after, usual.filler_after),
            "hold_timeout": seconds(set.hold_timeout, usual.hold_timeout),
            "extended_timeout": seconds(set.extended_timeout, usual.extended_timeout),
            "max_hops": count(set.max_hops, usual.max_hops), "max_tool_calls": count(set.max_tool_calls, usual.max_tool_calls),
            "max_tool_reply_bytes": count(set.max_tool_reply_bytes, usual.max_tool_reply_bytes),
        }))
    }
}

/// The map without the keys that are null, false or empty.
fn pruned(mut map: Value) -> Value {
    let says_something = |value: &Value| match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => true,
    };
    map.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| says_something(value)));
    map
}
