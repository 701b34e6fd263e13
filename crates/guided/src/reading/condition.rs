//! What kind of thing a step's way forward waits for.

use playcall_format::Step;

use crate::words::{has_any, terms};

const CAPTURING: &str = "captured known given gave collected provided stated obtained recorded noted filled supplied \
    described chosen chose picked selected responded answered shared told identified assumed";
const SUBJECTS: &str = "caller customer user patient guest client agent details information explicitly clearly \
    required preferred step purpose met";
const AGREEING: &str = "confirm confirms confirmed agree agrees agreed accept accepts accepted approves approved \
    acknowledges acknowledged consents consented permits";
const TELLING: &str =
    "heard delivered informed greeted explained framed mentioned presented spoken thanked played";
const PASSIVE: &str = "is are was were been once";
const TOLD: &str = "told asked given said read stated shared offered answered";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Needs {
    /// The step's slots, and no more.
    Slots,
    /// The caller's yes.
    Agreement,
    /// The agent's own line.
    Telling,
    /// Something that only a model can judge.
    Judgement,
}

impl Needs {
    pub(crate) fn of(step: &Step, condition: &str) -> Self {
        let collects = step.slots.iter().any(|slot| !slot.authoritative);
        let labels: Vec<_> = step.slots.iter().map(|slot| slot.label()).collect();
        let expected = terms(&format!("{CAPTURING} {SUBJECTS} {}", labels.join(" ")));
        let says_no_more = terms(condition).iter().all(|term| expected.contains(term));
        let is_told = has_any(condition, TELLING) || has_any(condition, PASSIVE) && has_any(condition, TOLD);
        let sets_a_bar = condition.contains(|c: char| c.is_ascii_digit())
            || has_any(condition, "not than over under least most only unless");
        match () {
            _ if !collects && has_any(condition, "heard") => Needs::Telling,
            _ if has_any(condition, AGREEING) => Needs::Agreement,
            _ if collects && (says_no_more || (is_told || has_any(condition, CAPTURING)) && !sets_a_bar) => {
                Needs::Slots
            }
            _ if is_told && !collects || has_any(condition, "purpose") && says_no_more => Needs::Telling,
            _ => Needs::Judgement,
        }
    }
}

#[cfg(test)]
mod tests {
    use playcall_format::Playbook;

    use super::*;

    #[test]
    fn conditions_are_sorted_by_what_they_wait_for() {
        for (collect, condition, needs) in [
            ("[city, age]", "Have the city and the age.", Needs::Slots),
            ("[city]", "Their whereabouts are known.", Needs::Slots),
            ("[age]", "The age given is over 18.", Needs::Judgement),
            ("[city]", "The caller gave a city and agrees to travel.", Needs::Agreement),
            ("[]", "The guest has heard the agreed rate.", Needs::Telling),
            ("[]", "The terms have been read.", Needs::Telling),
            ("[]", "The guest wants a room.", Needs::Judgement),
        ] {
            let playbook =
                Playbook::parse(&format!("playbook: [{{id: a, say: Hi, collect: {collect}}}]")).unwrap();
            assert_eq!(Needs::of(&playbook.steps[0], condition), needs, "{condition}");
        }
    }
}
