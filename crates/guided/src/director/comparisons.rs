//! Conditions that only compare a slot with a value. Code decides them, since a small model cannot tell that 4 is more than 3.

use playcall_format::text::words;
use playcall_format::{Slot, SlotType, document};
use serde_json::Value;

/// Whether "The method is delivery" or "The score is 3 or less" holds. Any other condition gives none.
pub(super) fn holds(condition: &str, slot: &Slot, value: Option<&Value>) -> Option<bool> {
    let (subject, wanted) = condition.trim_end_matches('.').split_once(" is ")?;
    if words(subject) != words(&format!("the {}", slot.label())) {
        return None;
    }
    let value = value.map(document::plain);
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
