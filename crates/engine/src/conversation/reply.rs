//! What the caller hears once the turn has come to rest.

use playcall_format::Line;
use playcall_spoken::{self as spoken, Assent};

use super::Conversation;
use super::advance::{Flow, Rest};
use super::gate::Gate;
use crate::speech::{asks, ends_by_asking, sentences};
use crate::{Cause, Moment, Offer, Task};

impl Conversation {
    pub(super) fn reply(&mut self, rest: Rest) -> Flow {
        if self.is_silent() && self.scene.state.work.handler.is_none() || self.turn.asked.is_some() {
            return self.conclude();
        }
        if self.turn.cause == Cause::Silence
            && self.turn.path.len() == 1
            && !self.turn.ran_tool
            && self.turn.voice.said.is_empty()
        {
            return self.prompt_after_silence();
        }
        match rest {
            _ if self.turn.question.is_some() => self.ask_with(|this| {
                let question = this.turn.question.take().unwrap_or_default();
                this.say(&question);
                Offer::default()
            }),
            Rest::Unknown => self.ask_with(|this| {
                this.say_line(Line::Unknown);
                Offer::default()
            }),
            Rest::Blocked(gate) => self.reply_when_blocked(gate),
            Rest::Step(gate) => self.reply_at_step(gate),
        }
    }

    fn reply_when_blocked(&mut self, gate: Gate) -> Flow {
        let reply = self.scene.last_exchange().1;
        let found = &self.turn.found;
        let aside = spoken::is_question(&reply)
            && !spoken::asks_to_repeat(&reply)
            && found.given.is_empty()
            && self.turn.path.len() == 1;
        if aside
            && self.turn.cause == Cause::UserText
            && !self.turn.voice.answered
            && !self.turn.ran_tool
            && !self.scene.step().strict
        {
            self.drop_drafts();
            if self.make_way() {
                self.talk(Task::Aside);
            }
            return Flow::Wait;
        }
        self.ask_with(|this| this.put_gate(&gate))
    }

    fn reply_at_step(&mut self, gate: Gate) -> Flow {
        let (program, id) = (self.program(), self.scene.state.step());
        let step = &program.steps[id];
        let due = gate.missing.is_empty() && !gate.is_open();
        let plain_no =
            self.turn.found.refused && self.turn.found.given.is_empty() && self.turn.path.len() == 1;
        // Only the engine can read a secret back, and a plain no needs nothing from a model.
        let secret_given = !self.turn.found.given.is_empty()
            && gate.unconfirmed.iter().any(|key| program.slots[key].sensitive)
            && self.turn.path.len() == 1;
        if due && (plain_no && !self.turn.voice.is_speaking() || secret_given || step.strict)
            || self.words_are_withheld()
        {
            return self.ask_with(|this| this.put_gate(&gate));
        }
        let voice = &self.turn.voice;
        if voice.line.is_none() && !voice.tried || voice.speech.is_some() {
            return match &step.verbatim {
                _ if !step.strict
                    && !(self.scene.state.strict && step.verbatim.is_some() && step.guidance.is_none()) =>
                {
                    self.speak_step()
                }
                Some(verbatim)
                    if !verbatim.after_run
                        && self.gate_for_line(step).is_open()
                        && self.scene.state.visit.pipeline_ok != Some(false) =>
                {
                    self.ask_with(|this| {
                        this.say_own_line(&this.scene.render(id, &verbatim.text));
                        Offer { read_back: this.scene.carried_by(&this.turn.voice.said), go_ahead: false }
                    })
                }
                _ => self.ask_with(|this| this.put_gate(&gate)),
            };
        }
        if !self.make_way() {
            return Flow::Wait;
        }
        let said = &self.turn.voice.said;
        let carried = self.offer_in(said, false).read_back;
        if due && (!gate.unconfirmed.iter().all(|key| carried.contains(key)) || self.turn.voice.lost_thread) {
            return self.ask_with(|this| this.put_gate(&gate));
        }
        if due && !asks(said) {
            self.say_line(Line::Confirm);
        } else if self.turn.voice.lost_thread {
            self.say_line(Line::Recovery);
            self.turn.voice.lost_thread = false;
        }
        // A fixed answer to a side question leaves the caller with nothing to reply to.
        let origin = self
            .scene
            .state
            .suspended
            .last()
            .filter(|_| self.turn.voice.verbatim && self.is_aside(step) && !self.scene.state.strict);
        if let Some(slot) = origin
            .and_then(|origin| self.scene.wanted(origin.step).next())
            .filter(|_| !asks(&self.turn.voice.said))
        {
            self.say(&self.scene.ask(slot));
        }
        if self.own_line_could_end() {
            self.turn.own_line_judged = true;
            self.judge(Moment::OwnLine);
            return Flow::Wait;
        }
        self.conclude()
    }

    /// Has the Talker say the current step's line, unless it is saying it already.
    pub(super) fn speak_step(&mut self) -> Flow {
        let id = self.scene.state.step();
        let waiting =
            self.turn.voice.speech.as_ref().is_some_and(|speech| speech.held && speech.serves == Some(id));
        if !waiting && !self.make_way() {
            return Flow::Wait;
        }
        if self.turn.voice.line.is_none() && !self.turn.voice.tried {
            self.say_notices();
            self.talk(Task::Step);
        }
        Flow::Again
    }

    /// "The caller has heard the time" holds as soon as the agent has said it. A question waits for its answer.
    fn own_line_could_end(&self) -> bool {
        let (step, turn) = (self.scene.step(), &self.turn);
        let ends_by_rule =
            step.forward().is_some_and(|rule| rule.to.is_none() && rule.run.is_none()) && !step.hard;
        let corrected_here = turn.found.changed && turn.path.len() == 1;
        let line = turn.voice.line.as_ref().map(|line| &turn.voice.said[line.start..]);
        let open_question =
            |line: &str| ends_by_asking(line) || sentences(line).last().is_some_and(spoken::is_question);
        ends_by_rule
            && !self.scene.state.visit.is_detour
            && !turn.own_line_judged
            && !corrected_here
            && self.scene.new_words().is_empty()
            && line.is_some_and(|line| !open_question(line))
    }

    /// Ends the reply with words of the engine's own, once the Talker has stopped.
    fn ask_with(&mut self, ask: impl FnOnce(&mut Self) -> Offer) -> Flow {
        self.wind_down();
        self.drop_drafts();
        if !self.make_way() {
            return Flow::Wait;
        }
        if self.turn.lead_in.as_ref().is_some_and(|lead_in| lead_in.opening) && !self.scene.step().strict {
            self.talk(Task::LeadIn);
            return Flow::Again;
        }
        self.turn.asked = Some(ask(self));
        Flow::Again
    }

    /// Asks for what a gate needs, and returns what a yes to that would agree to.
    fn put_gate(&mut self, gate: &Gate) -> Offer {
        let (program, state) = (self.program(), &self.scene.state);
        let askable = gate.missing.iter().find(|key| !program.slots[*key].authoritative);
        let next_slot = askable
            .and_then(|key| program.slot_at(state.step(), key))
            .or_else(|| self.scene.wanted(state.step()).next().filter(|_| gate.is_open()));
        let refused = self.turn.found.refused
            && self.turn.found.given.is_empty()
            && !self.turn.ran_tool
            && self.turn.path.len() == 1;
        let failed = state.visit.pipeline_ok == Some(false) && state.visit.job.is_some();
        let question = match next_slot {
            _ if self.words_are_withheld() => program.lines.get(Line::Recovery).to_owned(),
            Some(slot) => self.scene.ask(slot),
            None if gate.is_open() || !gate.missing.is_empty() => {
                program.lines.get(Line::Recovery).to_owned()
            }
            None if refused => program.lines.get(Line::WhatToChange).to_owned(),
            None => {
                let mut keys = gate.unconfirmed.clone();
                keys.sort_by_key(|key| program.slots.get_index_of(key));
                if !keys.is_empty() {
                    self.say(&self.scene.read_back(&keys));
                }
                gate.caveat.into_iter().for_each(|caveat| self.say_line(caveat));
                self.say_line(match (keys.is_empty(), gate.caveat) {
                    (true, None) if failed => Line::TryAgain,
                    (false, None) => Line::Confirm,
                    _ => Line::GoAhead,
                });
                self.turn.voice.line.get_or_insert(0..self.turn.voice.said.len());
                return Offer { read_back: keys, go_ahead: true };
            }
        };
        self.say(&question);
        Offer::default()
    }

    pub(super) fn say_farewell(&mut self) -> Flow {
        if !self.make_way() {
            return Flow::Wait;
        }
        let Some(task) = self.turn.ending.as_mut().and_then(|ending| ending.farewell.take()) else {
            return self.conclude();
        };
        let (program, step) = (self.program(), self.scene.step());
        let line = match task {
            Task::Goodbye => Line::Goodbye,
            Task::Close
                if step.hard
                    && step.rules.iter().all(|rule| rule.run.is_none())
                    && step.on_entry.is_empty() =>
            {
                Line::Noted
            }
            _ => Line::Close,
        };
        let is_fixed = step.strict || line == Line::Noted || task != Task::Last && program.lines.is_set(line);
        let has_said_bye =
            task != Task::Last && sentences(&self.turn.voice.said).last().is_some_and(spoken::is_farewell);
        if task == Task::Close && self.turn.ran_write && !self.turn.voice.verbatim {
            self.say_line(Line::Done);
        }
        match (has_said_bye, is_fixed) {
            (true, _) => {}
            (_, true) => self.say_line(line),
            _ => self.talk(task),
        }
        Flow::Again
    }

    fn prompt_after_silence(&mut self) -> Flow {
        let (program, count) = (self.program(), self.scene.state.visit.silences as usize);
        let prompts = &program.policies.silence.prompts;
        let prompt = prompts.get(count.saturating_sub(1)).or(prompts.last());
        self.say(prompt.map_or(program.lines.get(Line::Silence), String::as_str));
        self.turn.asked = Some(Offer::default());
        Flow::Again
    }

    /// Says the step's `say_verbatim`.
    pub(super) fn say_own_line(&mut self, text: &str) {
        let from = self.turn.voice.said.len();
        self.say(text);
        (self.turn.voice.line, self.turn.voice.verbatim) = (Some(from..self.turn.voice.said.len()), true);
    }

    /// Whether the voice is free, in which case the caller has been told what they were owed first.
    pub(super) fn make_way(&mut self) -> bool {
        self.settle_speech();
        if self.turn.voice.speech.as_ref().is_some_and(|speech| !speech.held) {
            return false;
        }
        self.say_notices();
        true
    }

    fn say_notices(&mut self) {
        for notice in std::mem::take(&mut self.turn.notices) {
            self.say(&notice);
        }
    }

    fn conclude(&mut self) -> Flow {
        // The rest of a verdict is a note for the next reply, which a caller who has hung up will not get.
        if !self.make_way() || self.turn.trailing.is_some() && self.turn.ending.is_none() {
            return Flow::Wait;
        }
        if self.turn.ending.is_some() && self.must_settle() {
            return Flow::Wait;
        }
        self.finish(false);
        Flow::Again
    }

    /// Whether the caller's new words are anything but a plain yes, and no verdict has said what.
    pub(super) fn has_unjudged_words(&self) -> bool {
        self.scene.new_words().iter().any(|words| spoken::assent(words) != Assent::Yes)
    }
}
