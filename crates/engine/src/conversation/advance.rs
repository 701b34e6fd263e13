//! The turn's loop: what comes next, given the state.

use playcall_format::{Condition, Root, Rule, StepId};

use super::Conversation;
use super::gate::Gate;
use super::turn::Ending;
use crate::scope::Audience;
use crate::state::{Leaving, Pending};
use crate::{Cause, Component, Event, LeadIn, Moment, Purpose, Source, Task, Why};

/// What one look at the state came to.
pub(super) enum Flow {
    /// Something changed. Look again.
    Again,
    /// A model or a tool has to answer first.
    Wait,
    /// Nothing can go on without the caller.
    Rest(Rest),
}

pub(super) enum Rest {
    /// The step's own conversation goes on, perhaps before a gate.
    Step(Gate),
    /// A tool or a fixed line waits. The step's guidance is from beyond it, so the engine speaks.
    Blocked(Gate),
    /// A write's outcome is not known.
    Unknown,
}

impl Conversation {
    pub(super) fn advance(&mut self) {
        while self.turn.active && self.turn.thinking.is_none() {
            let flow = match self.next_move() {
                Flow::Rest(_) if !self.turn.judged => {
                    self.hear_words();
                    Flow::Again
                }
                Flow::Rest(rest) => self.reply(rest),
                flow => flow,
            };
            if matches!(flow, Flow::Wait) {
                return;
            }
        }
    }

    fn next_move(&mut self) -> Flow {
        if self.awaits_tool {
            return Flow::Wait;
        }
        if self.scene.state.work.flying.is_some() {
            return self.recover_call();
        }
        if self.scene.state.outcome.is_some() || self.turn.ending.is_some() {
            return self.say_farewell();
        }
        // A first step does its own work, such as a greeting, before it takes the caller's words.
        if !self.turn.judged && !self.turn.first {
            return Flow::Rest(Rest::Step(Gate::default()));
        }
        if self.turn.asked.is_some()
            || self.turn.question.is_some() && !self.scene.state.work.untold
            || self.turn.stuck
        {
            return Flow::Rest(Rest::Step(Gate::default()));
        }
        if self.turn.path.len() > self.scene.program.policies.max_hops as usize {
            self.turn.stuck = true;
            self.degraded(
                Component::Engine,
                &format!("the turn reached the limit of {} hops", self.scene.program.policies.max_hops),
            );
            return Flow::Again;
        }
        let looks: [fn(&mut Self) -> Option<Flow>; 6] = [
            Self::take_event,
            Self::undo_voided,
            Self::run_pipeline,
            Self::say_verbatim,
            Self::end_on_entry,
            Self::leave,
        ];
        looks
            .into_iter()
            .find_map(|look| look(self))
            .unwrap_or_else(|| Flow::Rest(Rest::Step(self.standing_gate())))
    }

    fn take_event(&mut self) -> Option<Flow> {
        let (program, work) = (self.program(), &self.scene.state.work);
        // What a write came to is told before an event leads anywhere else.
        if work.handler.is_some()
            || work.untold
                && self.turn.voice.line.is_none()
                && (self.scene.state.visit.job.is_some() || self.turn.ran_write)
        {
            return None;
        }
        match *work.inbox.front()? {
            Pending::Run(pipeline, _) => {
                let pipeline = program.pipelines.get_index(pipeline)?.0.clone();
                self.record(Event::PipelineStarted { pipeline, purpose: Purpose::Handler });
            }
            Pending::Go(step) => self.go(step, Why::Tool),
            Pending::Interrupt(index) => self.interrupt(index),
        }
        Some(Flow::Again)
    }

    fn say_verbatim(&mut self) -> Option<Flow> {
        let (program, visit) = (self.program(), &self.scene.state.visit);
        let step = &program.steps[visit.step];
        let verbatim = step.verbatim.as_ref()?;
        let said = self.turn.voice.verbatim || visit.verbatim_said;
        if said
            || visit.pipeline_ok == Some(false)
            || verbatim.after_run && visit.leaving.is_none()
            || self.is_silent()
        {
            return None;
        }
        let (id, gate) = (visit.step, self.gate_for_line(step));
        if !gate.is_open() {
            // A step that collects is still in conversation, and may be left by a side exit.
            return step.slots.is_empty().then_some(Flow::Rest(Rest::Blocked(gate)));
        }
        self.wind_down();
        self.drop_drafts();
        if !self.make_way() {
            return Some(Flow::Wait);
        }
        if self.turn.lead_in.is_some() && !step.strict {
            self.talk(Task::LeadIn);
            return Some(Flow::Again);
        }
        self.say_own_line(&self.scene.render(id, &verbatim.text));
        Some(Flow::Again)
    }

    fn end_on_entry(&mut self) -> Option<Flow> {
        let (step, visit) = (self.scene.step(), &self.scene.state.visit);
        // An interrupt does not stand in for a gate or a tool that the outcome rests on.
        let cut_short = visit.by_interrupt && !step.hard && step.rules.iter().all(|rule| rule.run.is_none());
        let outcome = step
            .outcome
            .clone()
            .filter(|_| (step.ends_on_entry() || cut_short) && visit.leaving.is_none())?;
        let spoken = self.turn.voice.line.is_some() || visit.delivered;
        if step.verbatim.is_some() && !spoken && visit.pipeline_ok != Some(false) {
            return Some(Flow::Rest(Rest::Blocked(self.gate_for_line(step))));
        }
        let farewell = (!spoken).then_some(if step.strict { Task::Close } else { Task::Last });
        self.end(Ending { outcome, farewell });
        Some(Flow::Again)
    }

    fn leave(&mut self) -> Option<Flow> {
        let (program, visit) = (self.program(), &self.scene.state.visit);
        let step = &program.steps[visit.step];
        match visit.leaving {
            Some(Leaving::To(to)) => self.go(to, Why::Tool),
            Some(Leaving::ByRule(rule)) => self.take_rule(rule),
            None if self.is_silent() => return None,
            None => {
                let unspoken = self.turn.voice.line.is_none() && !self.turn.voice.tried && !visit.delivered;
                if step.auto && unspoken && step.guidance.is_some() && step.verbatim.is_none() && !step.strict
                {
                    return Some(self.speak_step());
                }
                if step.auto && !self.make_way() {
                    return Some(Flow::Wait);
                }
                return self.try_rules().or_else(|| self.pass_over()).or_else(|| self.spend_budget());
            }
        }
        Some(Flow::Again)
    }

    /// Takes the first rule that is wanted, unless its gate is shut.
    pub(super) fn try_rules(&mut self) -> Option<Flow> {
        let program = self.program();
        let step = &program.steps[self.scene.state.step()];
        for (index, rule) in step.rules.iter().enumerate() {
            if !self.is_wanted(index, rule) {
                continue;
            }
            let mut gate = self.gate_for_rule(rule);
            if rule.forward {
                let line = self.gate_for_line(step);
                gate.unconfirmed.extend(
                    line.unconfirmed
                        .into_iter()
                        .filter(|key| !gate.unconfirmed.contains(key))
                        .collect::<Vec<_>>(),
                );
            }
            if !gate.missing.is_empty() {
                continue;
            }
            if !gate.is_open() {
                if rule.judged().is_some() && self.scene.state.visit.held != Some(index) {
                    self.record(Event::Held { rule: index });
                }
                return Some(Flow::Rest(Rest::Step(gate)));
            }
            self.turn.chosen = None;
            match rule.run.and_then(|run| program.pipelines.get_index(run)) {
                Some((pipeline, _)) => self.record(Event::PipelineStarted {
                    pipeline: pipeline.clone(),
                    purpose: Purpose::Exit(index),
                }),
                None => self.take_rule(index),
            }
            return Some(Flow::Again);
        }
        None
    }

    fn is_wanted(&self, index: usize, rule: &Rule) -> bool {
        let (step, visit, found) = (self.scene.step(), &self.scene.state.visit, &self.turn.found);
        if let Condition::Expr(expr) = &rule.when {
            // After a failure, only a rule that looks at how things went is a route for it.
            let looks = |name: &playcall_format::Name| {
                matches!(name.root, Root::Pipeline | Root::Results | Root::Calls)
                    || name.key.as_deref() == Some("error_context")
            };
            let applies = visit.pipeline_ok != Some(false) || expr.names().iter().any(looks);
            if applies
                && visit.job.as_ref().is_none_or(|job| job.purpose != Purpose::Exit(index))
                && expr.holds(&self.scene.view(Audience::Tool))
            {
                return true;
            }
        }
        if step.auto {
            let default = step.rules.iter().position(|rule| rule.judged().is_some()).unwrap_or(0);
            return index == default && visit.job.is_none();
        }
        let just_here = self.turn.path.len() == 1 || visit.held.is_some();
        let confirmed_now = found.witnessed && just_here && self.turn.chosen.is_none() && visit.job.is_none();
        // A hard last step is done once its values are confirmed, whatever its `done_when` says comes of them.
        let completes = rule.to.is_none()
            && step.hard
            && !visit.is_detour
            && !step.slots.is_empty()
            && !rule.requires.is_empty()
            && self.gate_for_rule(rule).is_open();
        let has_spoken = visit.delivered
            || self.turn.own_line_judged
            || !step.slots.is_empty()
            || self.turn.first && self.turn.path.len() == 1;
        match self.turn.chosen == Some(index) {
            true if rule.to.is_none() && found.changed => false,
            true => has_spoken || !rule.forward,
            false => rule.judged().is_some() && confirmed_now && (visit.held == Some(index) || completes),
        }
    }

    fn take_rule(&mut self, index: usize) {
        let (program, from) = (self.program(), self.scene.state.step());
        let (step, wrote) = (&program.steps[from], self.scene.state.visit.leaving.is_some());
        let rule = &step.rules[index];
        for (key, value) in &rule.set {
            self.set_slot(key, value.clone(), Source::Rule, None, &[]);
        }
        self.turn.lead_in = self.turn.lead_in.take().or(self.exit_line(from));
        let returns = self.scene.state.visit.is_detour
            && (rule.forward || step.rules.len() == 1)
            && !self.scene.state.suspended.is_empty();
        match rule.to {
            _ if returns => self.go_back(),
            Some(to) => {
                self.move_to(to, Why::Rule, Some(index));
                self.turn.may_pass_over = !wrote;
            }
            None => {
                let said_all = self.turn.own_line_judged || self.turn.voice.verbatim;
                let outcome = step.outcome.clone().unwrap_or_default();
                self.end(Ending { outcome, farewell: (!said_all).then_some(Task::Close) });
            }
        }
    }

    pub(super) fn exit_line(&self, from: StepId) -> Option<LeadIn> {
        let text = self.scene.render(from, self.scene.program.steps[from].exit_say.as_ref()?);
        (!text.is_empty()).then_some(LeadIn { text, opening: false })
    }

    /// A step whose every slot the caller has already given gets a fresh verdict before it speaks.
    fn pass_over(&mut self) -> Option<Flow> {
        let (step, state) = (self.scene.step(), &self.scene.state);
        let given = !step.slots.is_empty()
            && self.scene.wanted(state.step()).next().is_none()
            && step.slots.iter().any(|slot| state.slots.contains_key(&slot.key));
        let first_time = self.turn.path.iter().filter(|step| **step == state.step()).count() == 1;
        let waits =
            step.hard || step.outcome.is_some() || self.turn.voice.line.is_some() && step.verbatim.is_some();
        let judged = step.rules.iter().any(|rule| rule.judged().is_some())
            && self.turn.cause == Cause::UserText
            && self.turn.judged;
        if !std::mem::take(&mut self.turn.may_pass_over) || !given || !first_time || waits || !judged {
            return None;
        }
        self.judge(Moment::PassOver);
        Some(Flow::Wait)
    }

    fn spend_budget(&mut self) -> Option<Flow> {
        let (step, visit) = (self.scene.step(), &self.scene.state.visit);
        let spent = step.turn_budget.is_some_and(|budget| visit.turns >= budget) && self.turn.path.len() == 1;
        if !spent || self.turn.cause != Cause::UserText || !self.turn.judged {
            return None;
        }
        match self.scene.program.after_budget(visit.step) {
            _ if visit.is_detour && step.on_failure.is_none() => self.go_back(),
            Some(to)
                if step.on_failure.is_some()
                    || !step.rules.iter().flat_map(|rule| &rule.requires).any(|key| self.is_hard(key)) =>
            {
                self.go(to, Why::Budget)
            }
            _ => return None,
        }
        Some(Flow::Again)
    }

    /// What a hard step will need of the caller, so that it is read back before the Director asks to leave.
    fn standing_gate(&self) -> Gate {
        let step = self.scene.step();
        let gate = step.forward().map(|rule| self.gate_for_rule(rule)).filter(|gate| !gate.is_open());
        gate.unwrap_or_else(|| {
            if self.scene.state.visit.verbatim_said { Gate::default() } else { self.gate_for_line(step) }
        })
    }

    pub(super) fn go(&mut self, to: StepId, why: Why) {
        self.move_to(to, why, None);
    }

    fn move_to(&mut self, to: StepId, why: Why, rule: Option<usize>) {
        let program = self.program();
        self.record(Event::Moved { to: program.step_ref(to).to_owned(), why });
        let turn = &mut self.turn;
        (turn.chosen, turn.may_pass_over, turn.calls_here, turn.voice.verbatim) = (None, false, 0, false);
        turn.path.push(to);
        self.carry_speech_to(to, rule);
        if program.steps[to].context == playcall_format::Context::ResetWithSummary {
            self.summarise_before_latest();
        }
    }

    pub(super) fn end(&mut self, ending: Ending) {
        self.turn.ending = Some(ending);
        if self.turn.voice.line.is_none() || !self.turn.own_line_judged {
            self.wind_down();
        }
    }

    /// A turn that the caller did not ask for says nothing unless something has moved.
    pub(super) fn is_silent(&self) -> bool {
        self.turn.cause == Cause::Event && self.turn.path.len() == 1 && !self.turn.ran_tool
    }
}
