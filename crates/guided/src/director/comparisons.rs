//! Conditions that only compare a slot with a value. Code decides them, since a small model cannot tell that 4 is more than 3.

use playcall_format::text::words;
use playcall_format::{Slot, SlotType, Step, document};
use serde_json::Value;

use super::exits::ABOUT_THE_CALLER;
use crate::reading::is_yes_no;
use crate::words::among;

/// Whether "The caller says no", "The method is delivery" or "The score is 3 or less" holds. Any other condition gives none.
pub(super) fn holds(condition: &str, step: &Step, slot: &Slot, value: Option<&Value>) -> Option<bool> {
    let value = value.map(|value| match value {
        Value::Bool(agrees) => if *agrees { "yes" } else { "no" }.to_owned(),
        _ => document::plain(value),
    });
    let mut said = words(condition);
    said.retain(|word| word != "the" && !among(ABOUT_THE_CALLER, word));
    if let ([wanted], [_]) = (&said[..], &step.slots[..]) {
        return (is_yes_no(step, slot) && among("yes no", wanted)).then(|| value.as_ref() == Some(wanted));
    }
    let (subject, wanted) = condition.trim_end_matches('.').split_once(" is ")?;
    if words(subject) != words(&format!("the {}", slot.label())) {
        return None;
    }
    match slot.kind {
        SlotType::Enum => {
            let member = slot.values.iter().find(|member| words(member) == words(wanted))?;
            Some(value.as_ref() == Some(member))
        }
        SlotType::Int | SlotType::Float => {
            let (bound, side) = wanted.split_once(" or ")?;
            let (bound, number) = (bound.parse::<f64>().ok()?, value.and_then(|it| it.parse::<f64>().ok()));
            match side {
                "less" => Some(number.is_some_and(|number| number <= bound)),
                "more" => Some(number.is_some_and(|number| number >= bound)),
                _ => None,
            }
        }
        _ => None,
    }
}
