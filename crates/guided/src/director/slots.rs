//! The values that a turn gives: typed ones by code where it is sure, the rest by one question for each slot.

use std::ops::Range;

use playcall_engine::Claim;
use playcall_format::{Slot, SlotType};
use playcall_spoken::{self as spoken, Assent, Found};
use serde_json::Value;

use super::Hearing;
use super::spans::{spans, telling_words};
use super::typed::{self, Candidate};
use crate::oracle::{MARGIN, Result, best};
use crate::shots;
use crate::words::{Word, among, mentions, one_line, overlap, words};

/// By how much, in nats, a value must beat "not said", which the model is too fond of.
const EXPECTED_BAR: f32 = -2.5;
const POSSIBLE_BAR: f32 = -1.0;
const UNLIKELY_BAR: f32 = 1.0;
/// Words that one of the step's own slots takes by this much are not offered to other steps' slots.
const SURE: f32 = 2.5;
/// Where slots compete for words, what it counts that the caller named one.
const NAMED: f32 = 3.0;
const MOST_MEMBERS_SHOWN: usize = 12;
/// A longer value is a description, which may hold news of its own.
const MOST_PLAIN_WORDS: usize = 3;

#[derive(Default)]
pub(super) struct Values {
    pub claims: Vec<Claim>,
    /// The turn says nothing besides.
    pub is_explained: bool,
    /// It has words that could mean something, and that no slot took.
    pub has_more: bool,
    taken: Vec<Range<usize>>,
}

/// A value that the model found.
struct Bid<'a> {
    slot: &'a Slot,
    candidate: Candidate,
    /// By how much it beat "not said".
    odds: f32,
    bar: f32,
}

impl<'a> Hearing<'a> {
    pub(super) async fn find_values(&self) -> Result<Values> {
        let (turn, slots, mut values) = (&self.turn, self.open_slots(), Values::default());
        let is_leaving = spoken::is_farewell(&turn.text) && self.asked.is_none() && !turn.corrects();
        let is_plain = turn.is_bare() || turn.assent == Assent::Yes || is_leaving;
        for slot in slots.iter().filter(|slot| !is_plain || self.is_asked(slot)) {
            self.find_typed(slot, &slots, &mut values).await?;
        }
        if !is_plain && !self.gives_half_day() {
            self.find_untyped(&slots, &mut values).await?;
            values.has_more = !self.telling(&values.taken).is_empty();
        }
        let is_brief = |claim: &Claim| claim.heard.split_whitespace().count() <= MOST_PLAIN_WORDS;
        let is_all_values =
            !values.claims.is_empty() && !values.has_more && values.claims.iter().all(is_brief);
        values.is_explained = turn.enquiry.is_none() && (turn.is_bare() || is_all_values);
        Ok(values)
    }

    async fn find_typed(&self, slot: &'a Slot, all: &[&Slot], values: &mut Values) -> Result<()> {
        let (text, kind, is_asked) = (&self.turn.stated, typed::kind(slot), self.is_asked(slot));
        let counts_things = all.iter().any(|other| typed::kind(other) == SlotType::Int);
        let is_expected = is_asked || self.is_filled(slot) && self.expects_a_change() && !counts_things;
        let mut found = typed::candidates(self.scene, slot, text, is_expected);
        found.retain(|found| !values.taken.iter().any(|span| overlap(span, &found.span)));
        let Some(last) = found.last().cloned() else { return Ok(()) };
        if slot.kind == SlotType::Array {
            self.claim(slot, &found, values);
            return Ok(());
        }
        let could_take_it = |other: &Slot| {
            typed::candidates(self.scene, other, text, false)
                .iter()
                .any(|theirs| overlap(&theirs.span, &last.span))
        };
        let is_rival =
            |other: &&&Slot| other.key != slot.key && typed::kind(other) == kind && could_take_it(other);
        let rivals: Vec<_> = all.iter().filter(is_rival).collect();
        let is_one =
            found.iter().all(|found| found.value == last.value) || self.turn.corrects() && rivals.is_empty();
        let is_clear = match is_asked {
            true => {
                rivals.is_empty() || !self.turn.corrects() && !rivals.iter().any(|rival| self.is_named(rival))
            }
            // A number can count anything, and an untyped slot's kind is only a guess.
            false if kind == SlotType::Int || slot.kind == SlotType::Str && !self.is_near(slot) => false,
            false => {
                rivals.is_empty()
                    && (!self.is_filled(slot) || self.turn.corrects() || self.is_read_back(slot))
            }
        };
        let is_in_reach = is_asked || self.is_near(slot) || self.is_filled(slot) || self.is_named(slot);
        if is_one && is_clear {
            self.claim(slot, &[last], values);
        } else if is_in_reach && let Some(bid) = self.bid(slot, found, false).await? {
            self.claim(slot, &[bid.candidate], values);
        }
        Ok(())
    }

    async fn find_untyped(&self, slots: &[&'a Slot], values: &mut Values) -> Result<()> {
        let unclaimed =
            slots.iter().copied().filter(|slot| values.claims.iter().all(|claim| claim.name != slot.key));
        let [own, others] = self.worth_asking_about(unclaimed);
        let mut bids = Vec::new();
        for slot in own {
            bids.extend(self.bid_on_words(slot, &values.taken).await?);
        }
        let sure = bids.iter().filter(|bid| bid.odds > SURE && !self.turn.corrects());
        let spoken_for: Vec<_> =
            sure.map(|bid| bid.candidate.span.clone()).chain(values.taken.clone()).collect();
        for slot in others {
            bids.extend(self.bid_on_words(slot, &spoken_for).await?);
        }
        while !bids.is_empty() {
            let lead = |bid: &Bid| bid.odds - bid.bar + if self.is_named(bid.slot) { NAMED } else { 0.0 };
            let leads: Vec<_> = bids.iter().map(lead).collect();
            let Bid { slot, candidate, .. } = bids.remove(best(&leads));
            if values.taken.iter().any(|span| overlap(span, &candidate.span)) {
                bids.extend(self.bid_on_words(slot, &values.taken).await?);
            } else {
                self.claim(slot, &[candidate], values);
            }
        }
        Ok(())
    }

    /// Looks for the slot's value in the words that are not `taken`: as they stand, or as a name for a member.
    async fn bid_on_words(&self, slot: &'a Slot, taken: &[Range<usize>]) -> Result<Option<Bid<'a>>> {
        let (text, members, telling) =
            (&self.turn.stated, typed::members(self.scene, slot), self.telling(taken));
        let spans = spans(text, &telling, taken);
        if members.is_empty() {
            let quoted = spans.into_iter().map(|span| Found { value: text[span.clone()].to_owned(), span });
            let bid = self.bid(slot, quoted.collect(), false).await?;
            // The benefit of the doubt is for a value that is all that the caller said.
            let is_all = |bid: &Bid| {
                telling.iter().all(|word| overlap(&word.span, &bid.candidate.span)) && !self.declines()
            };
            return Ok(bid.filter(|bid| bid.odds > POSSIBLE_BAR || is_all(bid)));
        }
        let Some(span) =
            spans.into_iter().max_by_key(Range::len).filter(|_| members.len() <= MOST_MEMBERS_SHOWN)
        else {
            return Ok(None);
        };
        self.bid(slot, members.into_iter().map(|value| Found { value, span: span.clone() }).collect(), true)
            .await
    }

    /// Asks the model which candidate is the slot's, by its words or as a synonym for its value.
    async fn bid(
        &self,
        slot: &'a Slot,
        mut candidates: Vec<Candidate>,
        are_synonyms: bool,
    ) -> Result<Option<Bid<'a>>> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let text = &self.turn.stated;
        let shown = candidates
            .iter()
            .map(|found| if are_synonyms { &found.value } else { &text[found.span.clone()] });
        let mut answers: Vec<_> = shown.collect();
        let field =
            if are_synonyms { format!("{} ({})", slot.label(), answers.join(", ")) } else { slot.label() };
        answers.push("not said");
        let question = if self.question.is_empty() { "How can I help?" } else { self.question };
        // The field comes last, so that the model reads the exchange once for all slots.
        let case =
            format!("Agent: {}\nCaller: {}\nField: {field}\nValue:", one_line(question), one_line(text));
        let mut scores = self.oracle.score(shots::SLOT, &case, &answers).await?;
        let not_said = scores.pop().unwrap_or_default();
        let index = best(&scores);
        let odds = (scores[index] - not_said).min(MARGIN);
        let bar = if are_synonyms { SURE } else { self.bar(slot) };
        Ok((odds > bar).then(|| Bid {
            slot,
            candidate: candidates.swap_remove(index),
            odds,
            bar: self.bar(slot),
        }))
    }

    fn bar(&self, slot: &Slot) -> f32 {
        match self.is_filled(slot) {
            _ if self.is_asked(slot) => EXPECTED_BAR,
            true if self.expects_a_change() => EXPECTED_BAR,
            true if self.turn.corrects() => POSSIBLE_BAR,
            false if self.is_near(slot) => POSSIBLE_BAR,
            _ => UNLIKELY_BAR,
        }
    }

    fn claim(&self, slot: &Slot, found: &[Candidate], values: &mut Values) {
        let (Some(first), Some(last)) = (found.first(), found.last()) else { return };
        let heard = self.turn.text[first.span.start..last.span.end].to_owned();
        values.taken.extend(found.iter().map(|found| found.span.clone()));
        let value = match slot.kind {
            SlotType::Array if slot.values.is_empty() => {
                heard.split(", ").flat_map(|part| part.trim_start_matches("and ").split(" and ")).collect()
            }
            SlotType::Array => found.iter().map(|found| found.value.as_str()).collect(),
            _ => Value::from(first.value.as_str()),
        };
        // Saying part of a value again, as in "yes, Ana" for Ana Silva, does not change it.
        let is_old = |old: &str| {
            old.eq_ignore_ascii_case(&first.value)
                || slot.kind == SlotType::Str
                    && mentions(old, &heard)
                    && !self.turn.corrects()
                    && !self.is_asked(slot)
                    && !self.expects_a_change()
        };
        if !self.scene.state.slots.get(&slot.key).and_then(|old| old.value.as_str()).is_some_and(is_old) {
            values.claims.push(Claim { name: slot.key.clone(), heard, value });
        }
    }

    /// The words that could be a value. The agent's own name is in many a greeting.
    fn telling(&self, taken: &[Range<usize>]) -> Vec<Word> {
        let (text, program) = (&self.turn.stated, &self.scene.program);
        let labels: Vec<_> =
            self.open_slots().iter().filter(|slot| self.is_named(slot)).map(|slot| slot.label()).collect();
        let is_address = |word: &Word| {
            words(&text[..word.span.start])
                .last()
                .is_some_and(|before| among("hi hello hey thanks morning you", &before.text))
                && mentions(program.persona.split("\n\n").next().unwrap_or_default(), &word.text)
        };
        telling_words(text, taken, &labels.join(" ")).into_iter().filter(|word| !is_address(word)).collect()
    }
}
