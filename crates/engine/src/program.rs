use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use playcall_format::{Playbook, Template};
use serde_json::Value;

use crate::values::words;
use crate::{prompt, verdict};

/// A playbook with what all of its conversations share.
#[derive(Debug)]
pub struct Program {
    playbook: Playbook,
    pub(crate) talker_system: Arc<str>,
    pub(crate) director_system: Arc<str>,
    /// The words that the author used, which a value may be put in.
    pub(crate) vocabulary: HashSet<String>,
    pub(crate) has_secrets: bool,
    /// Something in it waits for confirmed values.
    pub(crate) has_gates: bool,
}

impl Program {
    pub fn new(playbook: Playbook) -> Arc<Self> {
        let of_steps = playbook
            .steps
            .values()
            .flat_map(|step| [step.goal.as_str(), step.guidance.as_ref().map_or("", Template::source)]);
        let of_slots = playbook.slots.values().filter_map(|slot| slot.description.as_deref());
        let texts = of_steps.chain(of_slots).chain([playbook.persona.as_str()]);
        let hard_step = playbook
            .steps
            .values()
            .any(|step| step.hard || step.slots.iter().any(|slot| slot.hard == Some(true)));
        Arc::new(Program {
            talker_system: prompt::talker_system(&playbook).into(),
            director_system: prompt::director_system(&playbook).into(),
            vocabulary: texts.flat_map(|text| words(text).into_iter().map(|word| word.text)).collect(),
            has_secrets: playbook.slots.values().any(|slot| slot.sensitive),
            has_gates: hard_step || playbook.tools.values().any(|tool| tool.writes),
            playbook,
        })
    }

    /// The strict JSON Schema of every verdict on this playbook.
    pub fn verdict_schema(&self) -> Value {
        verdict::schema(&self.playbook)
    }
}

impl Deref for Program {
    type Target = Playbook;

    fn deref(&self) -> &Playbook {
        &self.playbook
    }
}
