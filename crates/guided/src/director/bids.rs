//! Asking the model which of the caller's words are a slot's, and weighing its answer.

use std::ops::Range;

use playcall_format::Slot;
use playcall_spoken::Found;

use super::Hearing;
use super::spans::spans;
use super::typed::{self, Candidate};
use crate::oracle::{MARGIN, Result, best};
use crate::shots;
use crate::words::{among, english_words, has_any, has_form_of, is_proper, one_line, overlap};

/// By how much, in nats, a value must beat "not said", which the model is too fond of.
const EXPECTED_BAR: f32 = -2.5;
const POSSIBLE_BAR: f32 = -1.0;
const UNLIKELY_BAR: f32 = 1.0;
const SYNONYM_BAR: f32 = 2.5;
/// Words that one of the step's own slots takes by this much are not offered to other steps' slots.
const SURE: f32 = 3.5;
/// What is added to a lead for words that are or are not written as a name, and for those that are the whole turn.
const NAME: f32 = 1.0;
const NO_NAME: f32 = -1.5;
const ALL: f32 = 0.5;
/// The most that the question turned round can add.
const MOST_FIT: f32 = 2.0;
const MOST_MEMBERS_SHOWN: usize = 12;
const MOST_RIVALS: usize = 4;

/// A value that the model found.
pub(super) struct Bid<'a> {
    pub slot: &'a Slot,
    pub candidate: Candidate,
    /// By how much it beat "not said".
    odds: f32,
    /// By how much it clears its bar, all things considered.
    lead: f32,
    over_rivals: f32,
}

impl Bid<'_> {
    pub(super) fn wins(&self) -> bool {
        self.lead > 0.0
    }

    /// Where slots compete for words, whose they look like counts for more than who was expecting them.
    pub(super) fn strength(&self) -> f32 {
        self.lead + MOST_FIT * self.over_rivals
    }

    pub(super) fn is_sure(&self) -> bool {
        self.lead > SURE && self.over_rivals >= 0.0
    }
}

impl<'a> Hearing<'a> {
    /// Looks for the slot's value in the words that are not `taken`: as they stand, or as a name for a member.
    pub(super) async fn bid_on_words(
        &self,
        slot: &'a Slot,
        untyped: &[&'a Slot],
        taken: &[Range<usize>],
    ) -> Result<Option<Bid<'a>>> {
        let (text, members, mut telling) =
            (&self.turn.stated, typed::members(self.scene, slot), self.telling(taken));
        // "Thai food" is the cuisine Thai. A description with examples names values, not the kind of thing.
        let kinds = untyped.iter().map(|slot| {
            let description = slot
                .description
                .as_deref()
                .filter(|text| !text.contains([',', ':', '(']) && !has_any(text, "as like"));
            format!("{} {}", slot.label(), description.unwrap_or_default())
        });
        let kinds = kinds.collect::<Vec<_>>().join(" ");
        telling.retain(|word| !has_form_of(&kinds, &word.text) || is_proper(text, word));
        let spans = spans(text, &telling, taken);
        if !members.is_empty() {
            let Some(span) =
                spans.into_iter().max_by_key(Range::len).filter(|_| members.len() <= MOST_MEMBERS_SHOWN)
            else {
                return Ok(None);
            };
            let members = members.into_iter().map(|value| Found { value, span: span.clone() });
            return Ok(self.bid(slot, members.collect(), true).await?.filter(Bid::wins));
        }
        let quoted = spans.into_iter().map(|span| Found { value: text[span.clone()].to_owned(), span });
        let Some(mut bid) = self.bid(slot, quoted.collect(), false).await? else { return Ok(None) };
        let span = &bid.candidate.span;
        if !self.could_be(slot, span) {
            return Ok(None);
        }
        // The benefit of the doubt is for a name, and for a value that is all that the caller said.
        let is_all = telling.iter().all(|word| overlap(&word.span, span)) && !self.declines();
        let is_name =
            english_words(text).iter().any(|word| overlap(&word.span, span) && is_proper(text, word));
        let by_case = match is_name {
            true => NAME,
            false if text.contains(char::is_uppercase) => NO_NAME,
            false => 0.0,
        };
        bid.lead += by_case + if is_all { ALL } else { -ALL };
        if bid.lead + MOST_FIT > 0.0 && !(is_all && self.is_asked(slot) && bid.odds > SYNONYM_BAR) {
            (bid.over_rivals, bid.lead) =
                self.fit_of(&bid, untyped).await.map(|(over, fit)| (over, bid.lead + fit))?;
        }
        Ok(Some(bid).filter(Bid::wins))
    }

    /// "A trim" is a kind of thing, so it is no name unless one was asked for or it is written as one.
    fn could_be(&self, slot: &Slot, span: &Range<usize>) -> bool {
        let text = &self.turn.stated;
        let words = english_words(text);
        let is_a_kind = words.windows(2).any(|pair| {
            pair[1].span.start == span.start && among("a an", &pair[0].text) && !is_proper(text, &pair[1])
        });
        !is_a_kind || self.is_asked(slot) || !has_any(&slot.label(), "name")
    }

    /// By how much the words suit the bid's slot better than the other untyped ones, and what that adds to its lead.
    async fn fit_of(&self, bid: &Bid<'a>, untyped: &[&'a Slot]) -> Result<(f32, f32)> {
        let others = untyped
            .iter()
            .copied()
            .filter(|other| other.key != bid.slot.key && self.could_be(other, &bid.candidate.span));
        let mut slots: Vec<_> = others.take(MOST_RIVALS).chain([bid.slot]).collect();
        // The same order for each bid, so that the model reads the question once.
        slots.sort_by_key(|slot| &slot.key);
        let mut scores = self.which(&bid.candidate.span, &slots).await?;
        let neither = scores.pop().unwrap_or_default();
        let own = scores.remove(slots.iter().position(|slot| slot.key == bid.slot.key).unwrap_or(0));
        let lead_over = |other: f32| if own == other { 0.0 } else { (own - other).clamp(-MARGIN, MOST_FIT) };
        let over_rivals = scores.into_iter().reduce(f32::max).map_or(0.0, lead_over);
        Ok((over_rivals, (over_rivals + lead_over(neither)) / 2.0 + over_rivals.min(0.0)))
    }

    /// Asks the model which candidate is the slot's, by its words or as a synonym for its value.
    pub(super) async fn bid(
        &self,
        slot: &'a Slot,
        mut candidates: Vec<Candidate>,
        are_synonyms: bool,
    ) -> Result<Option<Bid<'a>>> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let text = &self.turn.text;
        let shown = candidates
            .iter()
            .map(|found| if are_synonyms { &found.value } else { &text[found.span.clone()] });
        let mut answers: Vec<_> = shown.collect();
        let field =
            if are_synonyms { format!("{} ({})", slot.label(), answers.join(", ")) } else { slot.label() };
        answers.push("not said");
        let case = format!("{}Field: {field}\nValue:", self.exchange());
        let mut scores = self.oracle.score(shots::SLOT, &case, &answers).await?;
        let not_said = scores.pop().unwrap_or_default();
        let index = best(&scores);
        let odds = (scores[index] - not_said).min(MARGIN);
        let lead = odds - if are_synonyms { SYNONYM_BAR } else { self.bar(slot) };
        Ok(odds.is_finite().then(|| Bid {
            slot,
            candidate: candidates.swap_remove(index),
            odds,
            lead,
            over_rivals: MOST_FIT,
        }))
    }

    /// The question turned round: how likely the words are to be each slot's, and last, to be none's.
    pub(super) async fn which(&self, span: &Range<usize>, slots: &[&Slot]) -> Result<Vec<f32>> {
        let labels: Vec<_> = slots.iter().map(|slot| slot.label()).collect();
        let words = one_line(&self.turn.text[span.clone()]);
        let case = format!("{}Which is \"{words}\": {} or neither?", self.exchange(), labels.join(", "));
        let answers: Vec<_> = labels.iter().map(String::as_str).chain(["neither"]).collect();
        self.oracle.score(shots::SLOT, &case, &answers).await
    }

    /// It comes first, so that the model reads it once for all questions.
    fn exchange(&self) -> String {
        let question = if self.question.is_empty() { "How can I help?" } else { self.question };
        format!("Agent: {}\nCaller: {}\n", one_line(question), one_line(&self.turn.stated))
    }

    fn bar(&self, slot: &Slot) -> f32 {
        match self.is_filled(slot) {
            _ if self.is_cued(slot) => EXPECTED_BAR,
            true if self.expects_a_change() => EXPECTED_BAR,
            true if self.turn.corrects() => POSSIBLE_BAR,
            false if self.is_near(slot) => POSSIBLE_BAR,
            _ => UNLIKELY_BAR,
        }
    }
}
