//! Finds the words that a claim rests on. A claim that rests on none is refused.

use std::ops::Range;
use std::sync::Arc;

use playcall_format::{Slot, SlotType};
use playcall_spoken::{self as spoken, Assent};
use serde_json::Value;

use super::cast::Reader;
use super::words::{Word, occurrences, plain, words};
use crate::{Claim, Refusal, Scene, Speaker};

const MOST_CLAIMS: usize = 64;

/// What came of one claim.
pub(crate) struct Finding {
    pub key: String,
    pub slot: Option<Arc<Slot>>,
    pub heard: String,
    /// The utterance, by number, and the bytes of it that hold the words.
    pub place: Option<(usize, Range<usize>)>,
    /// `None` is a slot that the caller declined.
    pub value: Result<Option<Value>, Refusal>,
}

/// The words that values may come from: the caller's new ones, then the agent's lines that those answer.
pub(crate) struct Grounds<'a> {
    scene: &'a Scene,
    sources: Vec<Source<'a>>,
}

struct Source<'a> {
    number: usize,
    speaker: Speaker,
    text: &'a str,
    words: Vec<Word>,
}

impl<'a> Grounds<'a> {
    /// The caller's words count from the utterance numbered `from`.
    pub(crate) fn new(scene: &'a Scene, from: usize) -> Self {
        let transcript = &scene.state.transcript;
        let mut sources = Vec::new();
        let mut add = |utterance: &'a crate::Utterance| {
            let text = scene.unmasked(utterance);
            sources.push(Source {
                number: utterance.number,
                speaker: utterance.speaker,
                text,
                words: words(text),
            });
        };
        transcript.callers_from(from).rev().for_each(&mut add);
        // What the agent offered becomes the caller's value only if they did not turn it down.
        for answer in transcript
            .callers_from(from)
            .rev()
            .filter(|answer| spoken::assent(scene.unmasked(answer)) != Assent::No)
        {
            let before = transcript
                .iter()
                .rev()
                .find(|line| line.number < answer.number && line.speaker == Speaker::Agent);
            before.into_iter().for_each(&mut add);
        }
        Grounds { scene, sources }
    }

    /// A value that the host gives, read as if a caller had said it.
    pub(crate) fn cast(scene: &'a Scene, slot: &Slot, given: &Value) -> Option<Value> {
        let (grounds, heard) = (Grounds { scene, sources: Vec::new() }, plain(given));
        let mut trusted = slot.clone();
        (trusted.derived, trusted.resolve_from) = (true, None);
        Reader { scene, slot: &trusted, heard: &heard, utterance: &heard, grounds: &grounds }
            .read(given)
            .ok()?
    }

    /// One finding for each slot that is claimed. The current step's slots have first call on the words.
    pub(crate) fn examine(&self, claims: &[Claim]) -> Vec<Finding> {
        let (program, step) = (&self.scene.program, self.scene.step());
        let named = |claim: &Claim| {
            let exact = program.slot_at(self.scene.state.step(), claim.name.trim());
            exact
                .or_else(|| {
                    program.slots.values().find(|slot| slot.key.eq_ignore_ascii_case(claim.name.trim()))
                })
                .cloned()
        };
        let mut latest = indexmap::IndexMap::new();
        for claim in claims
            .iter()
            .take(MOST_CLAIMS)
            .filter(|claim| !claim.heard.is_empty() || !plain(&claim.value).is_empty())
        {
            let slot = named(claim);
            latest.insert(slot.as_ref().map_or(claim.name.clone(), |slot| slot.key.clone()), (claim, slot));
        }
        latest.sort_by_cached_key(|key, _| {
            (!step.collects(key), self.scene.state.slots.contains_key(key), program.slots.get_index_of(key))
        });

        let mut findings = Vec::<Finding>::new();
        for (key, (claim, slot)) in latest {
            let of_this_entity =
                |slot: &Slot| slot.key.split_once(':').map(|(entity, _)| entity) == step.entity.as_deref();
            let open = slot
                .as_deref()
                .filter(|slot| !slot.authoritative && (!program.multi_entity || of_this_entity(slot)));
            let placed =
                open.ok_or(Refusal::NotOpen).and_then(|slot| Ok((slot, self.place(slot, claim, &findings)?)));
            let (place, heard, value) = match placed {
                Ok((slot, (source, span))) => {
                    let reader = Reader {
                        scene: self.scene,
                        slot,
                        heard: &source.text[span.clone()],
                        utterance: source.text,
                        grounds: self,
                    };
                    (Some((source.number, span)), reader.heard.to_owned(), reader.read(&claim.value))
                }
                // An id that a tool returned needs no words of the caller's.
                Err(Refusal::NotSaid)
                    if open.is_some_and(|slot| slot.derived) && self.scene.results_hold(&claim.value) =>
                {
                    (None, String::new(), Ok(Some(claim.value.clone())))
                }
                Err(refusal) => (None, claim.heard.chars().take(200).collect(), Err(refusal)),
            };
            findings.push(Finding { key: key.chars().take(200).collect(), slot, heard, place, value });
        }
        findings
    }

    /// Where the claim's words stand, unless they have already answered another step's question.
    fn place(
        &self,
        slot: &Slot,
        claim: &Claim,
        earlier: &[Finding],
    ) -> Result<(&Source<'a>, Range<usize>), Refusal> {
        let quoted = if claim.heard.trim().is_empty() { plain(&claim.value) } else { claim.heard.clone() };
        let same_step = |other: &str| {
            self.scene.program.steps.values().any(|step| step.collects(other) && step.collects(&slot.key))
        };
        let mut refusal = Refusal::NotSaid;
        // The agent only ever says the end of a secret.
        for source in
            self.sources.iter().filter(|source| !slot.sensitive || source.speaker == Speaker::Caller)
        {
            for span in
                occurrences(&source.words, &quoted).into_iter().chain(self.continued(slot, source, &quoted))
            {
                let span = self.whole_value(slot, source.text, span);
                let rival = |other: &&Finding| {
                    let Some((number, taken)) = &other.place else { return false };
                    let value = other.value.as_ref().ok().and_then(Option::as_ref);
                    // A whole sentence may be quoted for two different values in it.
                    let lone = words(&source.text[span.clone()]).len() == 1;
                    let same_value = value.is_some_and(|value| {
                        lone || super::normalised(&plain(value)) == super::normalised(&plain(&claim.value))
                    });
                    *number == source.number && taken.start < span.end && span.start < taken.end && same_value
                };
                if slot.derived || earlier.iter().filter(rival).all(|other| same_step(&other.key)) {
                    return Ok((source, span));
                }
                refusal = Refusal::Taken;
            }
        }
        Err(refusal)
    }

    /// For a number given over several turns and quoted whole, the part of it that is in this utterance.
    fn continued(&self, slot: &Slot, source: &Source, quoted: &str) -> Option<Range<usize>> {
        let whole = spoken::digits(quoted).filter(|_| {
            (slot.kind == SlotType::Phone || slot.is_card_number()) && source.speaker == Speaker::Caller
        })?;
        spoken::digit_runs(source.text)
            .into_iter()
            .find(|run| whole.ends_with(&run.value))
            .map(|run| run.span)
    }

    /// Widens a quote that cuts a value short, such as "fifty" out of "fifty five".
    fn whole_value(&self, slot: &Slot, text: &str, span: Range<usize>) -> Range<usize> {
        fn spans<T>(found: Vec<spoken::Found<T>>) -> Vec<Range<usize>> {
            found.into_iter().map(|found| found.span).collect()
        }
        let values = match slot.kind {
            SlotType::Int | SlotType::Float => spans(spoken::numbers(text)),
            SlotType::Date => spans(spoken::dates(text, &self.scene.calendar(Some(slot)))),
            SlotType::Time => spans(spoken::times(text)),
            SlotType::Phone => spans(spoken::digit_runs(text)),
            SlotType::Str if slot.is_card_number() => spans(spoken::digit_runs(text))
                .into_iter()
                .filter(|run| !text[run.clone()].contains(','))
                .collect(),
            SlotType::Email => spans(spoken::emails(text)),
            _ => Vec::new(),
        };
        let touching = values.into_iter().filter(|value| value.start < span.end && span.start < value.end);
        let Range { start, end } = touching
            .fold(span.clone(), |whole, value| whole.start.min(value.start)..whole.end.max(value.end));
        // Signs such as `$` and `+` belong to the word that they touch.
        text[..start].trim_end_matches(['$', '€', '£', '₹', '¥', '+', '#', '@']).len()..end
    }

    /// The texts that values may come from.
    pub(super) fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.sources.iter().map(|source| source.text)
    }

    pub(super) fn has_word(&self, matches: impl Fn(&str) -> bool) -> bool {
        self.sources.iter().flat_map(|source| &source.words).any(|word| matches(&word.text))
    }

    /// The caller's utterances before the latest, newest first.
    pub(super) fn earlier_words(&self) -> impl Iterator<Item = &'a str> {
        let callers =
            self.scene.state.utterances().rev().filter(|utterance| utterance.speaker == Speaker::Caller);
        callers.skip(1).map(|utterance| self.scene.unmasked(utterance))
    }
}
