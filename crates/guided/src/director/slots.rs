//! The values that a turn gives: typed ones by code where it is sure, the rest by one question for each slot.

use std::ops::Range;
use std::sync::Arc;

use playcall_engine::Claim;
use playcall_format::{Line, Slot, SlotType};
use playcall_spoken::{self as spoken, Assent, Found};
use serde_json::Value;

use super::Hearing;
use super::spans::{spans, telling_words};
use super::typed::{self, Candidate};
use crate::oracle::{Result, best};
use crate::reading::is_yes_no;
use crate::shots;
use crate::words::{Word, has_any, mentions, overlap};

/// How many untyped slots, besides the step's own, one turn is searched for: empty ones, and as many filled.
const MOST_OTHERS: usize = 2;
const MOST_OWN: usize = 4;
const MOST_MEMBERS_SHOWN: usize = 12;
/// By how much, in nats, a value must beat "none": for the slot that was asked for, an empty one, a filled one.
const ASKED_BAR: f32 = -1.5;
const EMPTY_BAR: f32 = 0.0;
const FILLED_BAR: f32 = 0.5;
const DECLINING: [&str; 8] = [
    "rather not", "prefer not", "skip", "don't want to", "don't have", "not telling", "no preference", "won't say",
];

#[derive(Default)]
pub(super) struct Values {
    pub claims: Vec<Claim>,
    /// The turn says nothing besides.
    pub is_explained: bool,
    taken: Vec<Range<usize>>,
}

/// A value that the model found, and by how much it cleared its bar.
struct Bid<'a> {
    slot: &'a Slot,
    candidate: Candidate,
    lead: f32,
}

impl Hearing<'_> {
    pub(super) async fn find_values(&self, asked: Option<&Arc<Slot>>) -> Result<Values> {
        let mut values = Values::default();
        if self.turn.is_bare() || self.turn.assent == Assent::Yes || spoken::is_farewell(&self.turn.text) && asked.is_none() && !self.turn.corrects() {
            values.is_explained = self.turn.enquiry.is_none() && self.turn.is_bare();
            return Ok(values);
        }
        let slots = self.open_slots(asked);
        let is_asked = |slot: &Slot| asked.is_some_and(|asked| asked.key == slot.key);
        for slot in &slots {
            self.find_typed(slot, is_asked(slot), &slots, &mut values).await?;
        }
        let labels: Vec<_> = slots.iter().map(|slot| slot.label()).collect();
        let left = |values: &Values| telling_words(&self.turn.stated, &values.taken, &labels.join(" "));
        let telling = left(&values);
        let mut bids = Vec::new();
        for slot in self.worth_asking_about(&slots, asked, &values).into_iter().filter(|_| !telling.is_empty()) {
            bids.extend(self.bid_untyped(slot, is_asked(slot), &telling, &values.taken).await?);
        }
        while let Some(Bid { slot, candidate, .. }) = take_best(&mut bids) {
            if !values.taken.iter().any(|span| overlap(span, &candidate.span)) {
                self.claim(slot, &[candidate], &mut values);
            } else {
                // "Ana haircut" may have been taken whole for one slot, so the loser tries what is left.
                bids.extend(self.bid_untyped(slot, false, &left(&values), &values.taken).await?);
            }
        }
        values.is_explained = !values.claims.is_empty()
            && self.turn.enquiry.is_none()
            && left(&values).is_empty()
            && values.claims.iter().all(|claim| claim.heard.split_whitespace().count() <= 3);
        Ok(values)
    }

    /// The slots that a caller can fill, likeliest first: the one asked for, the step's, those ahead, those behind.
    fn open_slots<'a>(&'a self, asked: Option<&'a Arc<Slot>>) -> Vec<&'a Slot> {
        let (program, here) = (&self.scene.program, self.scene.state.step());
        let steps = (here..program.steps.len()).chain((0..here).rev()).map(|step| &program.steps[step]);
        let steps = steps.filter(|step| !program.multi_entity || step.entity == self.scene.step().entity);
        let mut seen = std::collections::HashSet::new();
        let slots = asked.into_iter().chain(steps.flat_map(|step| &step.slots));
        slots
            .filter(|slot| !slot.authoritative && seen.insert(&slot.key) && !is_yes_no(self.scene.step(), slot))
            .map(Arc::as_ref)
            .collect()
    }

    async fn find_typed(&self, slot: &Slot, is_asked: bool, all: &[&Slot], values: &mut Values) -> Result<()> {
        let (text, kind) = (&self.turn.stated, typed::kind(slot));
        let mut found = typed::candidates(self.scene, slot, text, is_asked);
        found.retain(|found| !values.taken.iter().any(|span| overlap(span, &found.span)));
        let Some(last) = found.last().cloned() else { return Ok(()) };
        if slot.kind == SlotType::Array {
            self.claim(slot, &found, values);
            return Ok(());
        }
        let is_rival = |other: &&&Slot| {
            other.key != slot.key
                && typed::kind(other) == kind
                && typed::candidates(self.scene, other, text, false).iter().any(|theirs| overlap(&theirs.span, &last.span))
        };
        let rivals: Vec<_> = all.iter().filter(is_rival).collect();
        let is_one = found.iter().all(|found| found.value == last.value) || self.turn.corrects() && rivals.is_empty();
        let is_clear = match is_asked {
            true => rivals.is_empty() || !self.turn.corrects() && !rivals.iter().any(|rival| mentions(text, &rival.label())),
            // A number can count anything, and an untyped slot's kind is only a guess.
            false if kind == SlotType::Int || slot.kind == SlotType::Str && !self.is_near(slot) => false,
            false => rivals.is_empty() && (!self.is_filled(slot) || self.turn.corrects() || self.is_read_back(slot)),
        };
        let is_in_reach = is_asked || self.is_near(slot) || self.is_filled(slot) || mentions(text, &slot.label());
        if is_one && is_clear {
            self.claim(slot, &[last], values);
        } else if is_in_reach && let Some(bid) = self.bid(slot, is_asked, &slot.label(), found, false).await? {
            self.claim(slot, &[bid.candidate], values);
        }
        Ok(())
    }

    fn worth_asking_about<'a>(&self, slots: &[&'a Slot], asked: Option<&Arc<Slot>>, values: &Values) -> Vec<&'a Slot> {
        let is_asked = |slot: &Slot| asked.is_some_and(|asked| asked.key == slot.key);
        let takes_words = |slot: &&Slot| match typed::kind(slot) {
            SlotType::Str => true,
            SlotType::Enum => is_asked(slot) || self.is_filled(slot) && self.turn.corrects(),
            _ => slot.kind == SlotType::Str && is_asked(slot),
        };
        let unclaimed = |slot: &&Slot| values.claims.iter().all(|claim| claim.name != slot.key);
        let mut open: Vec<_> = slots.iter().copied().filter(takes_words).filter(unclaimed).collect();
        let is_named = |slot: &Slot| mentions(&self.turn.stated, &slot.label());
        open.sort_by_key(|slot| !is_asked(slot) && !is_named(slot));
        let is_own = |slot: &Slot| is_asked(slot) || self.scene.step().collects(&slot.key) && !self.is_filled(slot);
        let (own, others): (Vec<_>, Vec<_>) = open.into_iter().partition(|slot| is_own(slot));
        let (filled, empty): (Vec<_>, Vec<_>) = others.into_iter().partition(|slot| self.is_filled(slot));
        let may_change = |slot: &&Slot| self.turn.corrects() || is_named(slot) || self.is_read_back(slot) || self.was_asked_what_to_change();
        let empty = empty.into_iter().filter(|slot| self.is_near(slot) || is_named(slot) || slot.label() == "name");
        let filled = filled.into_iter().filter(may_change).take(MOST_OTHERS);
        own.into_iter().take(MOST_OWN).chain(empty.take(MOST_OTHERS)).chain(filled).collect()
    }

    async fn bid_untyped<'a>(&self, slot: &'a Slot, is_asked: bool, telling: &[Word], taken: &[Range<usize>]) -> Result<Option<Bid<'a>>> {
        let (text, members) = (&self.turn.stated, typed::members(self.scene, slot));
        let mut spans = spans(text, telling, taken);
        if members.is_empty() {
            // The agent's own name is in many a greeting.
            spans.retain(|span| !self.is_addressing_agent(span));
            let quoted = spans.into_iter().map(|span| Found { value: text[span.clone()].to_owned(), span });
            return self.bid(slot, is_asked, &slot.label(), quoted.collect(), false).await;
        }
        let Some(span) = spans.into_iter().max_by_key(Range::len).filter(|_| members.len() <= MOST_MEMBERS_SHOWN) else {
            return Ok(None);
        };
        let label = format!("{} ({})", slot.label(), members.join(", "));
        let synonyms = members.into_iter().map(|value| Found { value, span: span.clone() });
        self.bid(slot, false, &label, synonyms.collect(), true).await
    }

    /// Asks the model which candidate is the slot's, by its value or by its words.
    async fn bid<'a>(&self, slot: &'a Slot, is_asked: bool, label: &str, mut candidates: Vec<Candidate>, by_value: bool) -> Result<Option<Bid<'a>>> {
        if candidates.is_empty() {
            return Ok(None);
        }
        let text = &self.turn.stated;
        let shown = candidates.iter().map(|found| if by_value { &found.value } else { &text[found.span.clone()] });
        let answers: Vec<_> = shown.chain(["none"]).collect();
        let case = format!("{}The {label} is:", self.exchange(text));
        let mut scores = self.oracle.score(shots::SLOT, &case, &answers).await?;
        if std::env::var_os("TRACE").is_some() { eprintln!("      ~ {label}: {:.1?}", answers.iter().zip(&scores).filter(|x| x.1.is_finite()).collect::<Vec<_>>()); } //TRACE
        let none = scores.pop().unwrap_or_default();
        let index = best(&scores);
        let bar = match () {
            _ if is_asked => ASKED_BAR,
            _ if self.is_filled(slot) && !self.turn.corrects() => FILLED_BAR,
            _ => EMPTY_BAR,
        };
        // A pruned "none" would make every sure answer equally sure.
        let lead = scores[index] - none.max(-5.0).min(if none.is_finite() { none } else { scores[index] - 4.0 }) - bar;
        Ok((lead > 0.0).then(|| Bid { slot, candidate: candidates.swap_remove(index), lead: lead + scores[index] }))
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
        let old = self.scene.state.slots.get(&slot.key).and_then(|old| old.value.as_str());
        // Saying part of a value again, as in "yes, Ana" for Ana Silva, does not change it.
        if !old.is_some_and(|old| old.eq_ignore_ascii_case(&first.value) || slot.kind == SlotType::Str && mentions(old, &heard) && !self.turn.corrects()) {
            values.claims.push(Claim { name: slot.key.clone(), heard, value });
        }
    }

    /// What the turn gives the slot that was asked for, when it holds no value of its own.
    pub(super) fn answer_without_value(&self, slot: &Slot, answer: Option<bool>) -> Option<Claim> {
        let claim = |heard: &str, value: Value| Some(Claim { name: slot.key.clone(), heard: heard.to_owned(), value });
        let said = self.scene.new_words().pop()?;
        let declines = DECLINING.iter().any(|phrase| mentions(&self.turn.stated, phrase))
            || !slot.required && self.turn.is_bare() && self.turn.assent == Assent::No;
        match answer {
            Some(yes) if is_yes_no(self.scene.step(), slot) => claim(said, if yes { "yes" } else { "no" }.into()),
            Some(true) => self.offered(slot).and_then(|offer| claim(&self.question[offer.span], offer.value.into())),
            _ if self.question == self.scene.program.lines.get(Line::AskHalfDay)
                && has_any(said, "am pm a p morning afternoon evening night") =>
            {
                claim(said, said.into())
            }
            None if declines => claim(said, Value::Null),
            _ => None,
        }
    }

    /// The one value for the slot that the agent's question proposed.
    pub(super) fn offered(&self, slot: &Slot) -> Option<Candidate> {
        let mut offers = typed::candidates(self.scene, slot, self.question, false);
        offers.pop().filter(|_| offers.is_empty())
    }

    fn is_addressing_agent(&self, span: &Range<usize>) -> bool {
        let before = crate::words::words(&self.turn.stated[..span.start]).pop();
        before.is_some_and(|word| has_any(&word.text, "hi hello hey thanks morning you"))
            && mentions(self.scene.program.persona.lines().next().unwrap_or_default(), &self.turn.stated[span.clone()])
    }

    fn is_filled(&self, slot: &Slot) -> bool {
        self.scene.state.slots.contains_key(&slot.key)
    }

    fn is_read_back(&self, slot: &Slot) -> bool {
        self.scene.offer().read_back.contains(&slot.key) && self.question == self.scene.program.lines.get(Line::Confirm)
    }

    fn was_asked_what_to_change(&self) -> bool {
        self.question == self.scene.program.lines.get(Line::WhatToChange)
    }

    /// Whether this step or one of the next two collects the slot.
    fn is_near(&self, slot: &Slot) -> bool {
        let steps = &self.scene.program.steps;
        let next = |step: &usize| steps[*step].forward()?.to;
        std::iter::successors(Some(self.scene.state.step()), next).take(3).any(|step| steps[step].collects(&slot.key))
    }
}

fn take_best<'a>(bids: &mut Vec<Bid<'a>>) -> Option<Bid<'a>> {
    let leads: Vec<_> = bids.iter().map(|bid| bid.lead).collect();
    (!bids.is_empty()).then(|| bids.remove(best(&leads)))
}
