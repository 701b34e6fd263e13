//! What is said for a step: a question for a slot, a read-back, or its guidance in the model's words.

use playcall_engine::{Speaker, sentences};
use playcall_format::{Line, Slot, Step};
use playcall_spoken::{self as spoken, Assent};

use super::{Speech, question_for};
use crate::oracle::Result;
use crate::reading::{Guidance, Needs, is_yes_no, last_question, pending};
use crate::words::{has_any, mentions};

const MOST_READ_BACK: usize = 6;

impl<'a> Speech<'a> {
    pub(super) async fn step(&mut self, guidance: &Guidance) -> Result<()> {
        let (scene, step) = (self.scene, self.cued_step());
        let is_new = !scene.state.has_spoken_here() || self.cue.step != scene.state.step();
        let slot = pending(scene, self.cue.step).first().copied();
        let needs = step.forward().and_then(|rule| rule.judged()).map(|condition| Needs::of(step, condition));
        let keys = self.keys_to_read_back(guidance);
        let confirms = guidance.reads_back || !step.slots.is_empty() || needs == Some(Needs::Agreement) && !guidance.tells;
        let reads_back = slot.is_none() && !keys.is_empty() && confirms && !(is_new && guidance.tells && !guidance.reads_back);
        let is_enquiry = self.turn.enquiry.is_some();
        let has_opened = self.cue.lead_in.is_some() && !self.said.is_empty() || !self.cue.said.is_empty();

        let is_first_reply = scene.state.utterances().all(|utterance| utterance.speaker == Speaker::Caller);
        if is_first_reply && !has_opened && (!guidance.greets || is_enquiry) {
            self.say_line(Line::Greeting);
        }
        if scene.state.is_detour() && is_new && slot.is_none() && is_enquiry && self.answer_detour().await? {
            return Ok(());
        }
        let asks_only_yes_no = slot.is_some_and(|slot| is_yes_no(step, slot) && slot.ask.is_none() && step.slots.len() == 1);
        let has_more_to_say = guidance.tells || guidance.greets && !has_opened || asks_only_yes_no;
        if !has_opened {
            self.acknowledge(slot.filter(|slot| !has_more_to_say && !is_yes_no(step, slot)).is_some(), is_new);
        }
        if !(is_new && guidance.tells && self.brief(&guidance.instruction).covers(self.turn.enquiry.as_deref())) {
            self.answer_enquiry().await?;
        }
        if reads_back {
            return self.read_back(&keys, guidance, is_new, needs).await;
        }
        if self.said.trim_end().ends_with('?') && guidance.greets {
            return Ok(());
        }
        let has_greeted = guidance.greets && !guidance.tells && (!is_new || has_opened || is_enquiry);
        let repeats_question = !is_new && (is_enquiry || slot.is_some() || self.turn.is_bare() && self.turn.assent != Assent::No);
        let mut question = None;
        if repeats_question && (slot.is_none() || asks_only_yes_no) {
            question = Some(last_question(scene.last_exchange().0).to_owned()).filter(|line| line.ends_with('?'));
        } else if is_new && has_more_to_say && !has_greeted || slot.is_none() && !has_greeted || asks_only_yes_no {
            let mut brief = self.brief(&guidance.instruction);
            if !is_new || guidance.reads_back {
                brief = brief.after(scene);
            }
            question = self.word(brief, true).await?;
        }
        let is_worded = |slot: &Slot| is_yes_no(step, slot) && slot.ask.is_none();
        let question = guidance.quoted_question.clone().filter(|_| is_new).or(question);
        match (slot, question) {
            (Some(slot), Some(question)) if is_worded(slot) || slot.ask.is_none() && self.serves(&question, slot) => self.say(&question),
            (Some(slot), _) => self.say(&question_for(self.oracle, &scene.program, step, slot).await?),
            (None, _) if step.auto || step.outcome.is_some() && needs == Some(Needs::Telling) => self.part().await?,
            (None, Some(question)) => self.say(&question),
            (None, None) if guidance.greets || self.cue.step == scene.program.initial && needs == Some(Needs::Judgement) => self.say_line(Line::HowToHelp),
            (None, None) if needs == Some(Needs::Agreement) => self.say_line(Line::GoAhead),
            (None, None) => self.say_line(Line::GoOn),
        }
        Ok(())
    }

    /// A step after which the call ends.
    pub(super) async fn last_step(&mut self, guidance: &Guidance) -> Result<()> {
        let keys = self.keys_to_read_back(guidance);
        if guidance.reads_back && !keys.is_empty() {
            self.say(&self.scene.read_back(&keys));
        } else if !has_any(&guidance.instruction, "closing") {
            let brief = self.brief(&guidance.instruction);
            self.word(if guidance.reads_back { brief.after(self.scene) } else { brief }, false).await?;
        }
        self.part().await
    }

    /// Closes the call, unless the step's own words have or it goes on.
    async fn part(&mut self) -> Result<()> {
        let has_parted = sentences(&self.said).last().is_some_and(spoken::is_farewell);
        match self.cued_step().outcome {
            Some(_) if !has_parted => self.close().await,
            None if self.said.is_empty() => Ok(self.say_line(Line::Acknowledge)),
            _ => Ok(()),
        }
    }

    async fn read_back(&mut self, keys: &[String], guidance: &Guidance, is_new: bool, needs: Option<Needs>) -> Result<()> {
        let (scene, step) = (self.scene, self.cued_step());
        let is_disputed = !is_new && self.just_given().is_empty() && self.turn.enquiry.is_none();
        let named = keys.iter().filter_map(|key| scene.program.slots.get(key)).find(|slot| mentions(&self.turn.stated, &slot.label()));
        match named {
            Some(slot) if is_disputed => self.say(&question_for(self.oracle, &scene.program, step, slot).await?),
            _ if is_disputed && (self.turn.assent == Assent::No || self.turn.corrects()) => self.say_line(Line::WhatToChange),
            _ => {
                self.say(&scene.read_back(keys));
                let rest = guidance.besides_read_back();
                if is_new && !rest.is_empty() && !step.hard {
                    self.word(self.brief(&rest), false).await?;
                }
                match step.outcome.is_some() && needs == Some(Needs::Telling) {
                    true => self.part().await?,
                    false => self.say_line(Line::Confirm),
                }
            }
        }
        Ok(())
    }

    /// Answers from the facts, if they have the answer. If not, it may be in the detour's own guidance.
    async fn answer_detour(&mut self) -> Result<bool> {
        let enquiry = self.turn.enquiry.take().unwrap_or_default();
        let facts = super::facts::answering(self.oracle, self.scene, &enquiry).await?;
        for fact in &facts {
            self.say(&fact.spoken(self.oracle).await?);
        }
        Ok(!facts.is_empty())
    }

    /// The values that the guidance names, else the latest. A yes or a no makes no sense read back.
    fn keys_to_read_back(&self, guidance: &Guidance) -> Vec<String> {
        let (scene, step) = (self.scene, self.cued_step());
        let filled = scene.program.slots.values().filter(|slot| scene.state.slots.contains_key(&slot.key));
        let is_yes_or_no = |slot: &Slot| scene.state.slots[&slot.key].value.as_str().is_some_and(|value| value == "yes" || value == "no");
        let mut slots: Vec<_> = filled.filter(|slot| !slot.authoritative && !is_yes_no(step, slot) && !is_yes_or_no(slot)).collect();
        let is_named = |slot: &Slot| step.collects(&slot.key) || slot.label().rsplit(' ').next().is_some_and(|noun| mentions(&guidance.instruction, noun));
        if slots.len() > MOST_READ_BACK && slots.iter().any(|slot| is_named(slot)) {
            slots.retain(|slot| is_named(slot));
        } else {
            slots.drain(..slots.len().saturating_sub(MOST_READ_BACK));
        }
        slots.into_iter().map(|slot| slot.key.clone()).collect()
    }

    /// Whether the model's question asks for the slot, by name or by offering a value.
    fn serves(&self, question: &str, slot: &Slot) -> bool {
        mentions(question, &slot.label())
            || slot.values.iter().any(|member| mentions(question, member))
            || !spoken::times(question).is_empty()
            || !spoken::dates(question, &self.scene.calendar(Some(slot))).is_empty()
    }

    fn cued_step(&self) -> &'a Step {
        &self.scene.program.steps[self.cue.step]
    }
}
