//! Answers to open questions, such as "What happened?", which are kept whole and not cut down to a name for them.

use playcall_engine::Claim;
use playcall_format::{Slot, SlotType};
use playcall_spoken::{self as spoken, Assent};

use super::{Hearing, typed};
use crate::words::{english_words, has_any, has_form_of, is_filler, terms};

const OPEN_WORDS: &str = "why describe happened wrong problem issue reason about details tried any anything";
const OPEN_PHRASES: [&str; 7] = [
    "tell me",
    "how are you",
    "how soon",
    "what would you like to",
    "what do you need",
    "what needs",
    "looking for",
];

impl Hearing<'_> {
    /// All that the turn states, if the author's question for the slot is open and no other slot is answered.
    pub(super) fn account(&self, slot: &Slot, claims: &[Claim]) -> Option<Claim> {
        let question = slot.ask.as_deref().filter(|ask| self.questions.contains(ask))?;
        let is_open =
            has_any(question, OPEN_WORDS) || OPEN_PHRASES.iter().any(|phrase| has_form_of(question, phrase));
        let is_free_text = typed::kind(slot) == SlotType::Str
            && slot.kind == SlotType::Str
            && slot.resolve_from.is_none()
            && !slot.sensitive;
        let (turn, stated) = (&self.turn, self.turn.stated.as_str());
        if !is_open || !is_free_text || turn.enquiry.is_some() || claims.iter().any(|it| it.name != slot.key)
        {
            return None;
        }
        let said = english_words(stated);
        let heard = if turn.is_bare() {
            // "No" answers "Do you have any allergies?"
            let has_none = turn.assent == Assent::No && has_any(question, "any anything");
            stated[said.first()?.span.start..said.last().filter(|_| has_none)?.span.end].to_owned()
        } else {
            // "I don't have hot water" is no refusal.
            let needed = if self.declines() { 2 } else { 1 };
            let tells = terms(stated).len() >= needed && !spoken::is_farewell(stated);
            let first = said.iter().find(|word| !is_filler(&word.text) || word.text.starts_with('i'))?;
            stated[first.span.start..said.last().filter(|_| tells)?.span.end].to_owned()
        };
        Some(Claim { name: slot.key.clone(), value: heard.as_str().into(), heard })
    }
}
