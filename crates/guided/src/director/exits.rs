//! Which way a turn leads.

use playcall_engine::{Exit, Moment, Scene, Way};
use playcall_spoken::{self as spoken, Assent};

use super::slots::Values;
use super::{Hearing, comparisons};
use crate::oracle::Result;
use crate::reading::{Needs, is_yes_no, pending};
use crate::shots;
use crate::words::{Word, among, english_words, has_any, has_form_of, is_content, one_line};

/// By how much, in nats, "yes" must beat "no". Going on is cheap to get wrong, and hanging up is not.
const FORWARD_BAR: f32 = 0.4;
const SIDE_BAR: f32 = 1.0;
const HANG_UP_BAR: f32 = 1.6;
/// For going on when the caller has only asked something.
const ENQUIRY_BAR: f32 = 2.4;
/// What it adds if the caller used every word of the condition. The model makes too little of that.
const SAME_WORDS: f32 = 1.6;
pub(super) const ABOUT_THE_CALLER: &str = "caller customer user asks says wants indicates mentions";
/// How many side exits one turn is tested against.
const MOST_TESTED: usize = 5;
const LEAVING: &str = "The caller is ending the conversation.";

pub(super) fn after_own_line<'a>(scene: &'a Scene, said: &str) -> Option<&'a str> {
    let exit = scene.exits(Moment::OwnLine).into_iter().find(|exit| is_forward(scene, exit))?;
    let has_parted = playcall_engine::sentences(said).last().is_some_and(spoken::is_farewell);
    let needs = Needs::of(scene.step(), exit.when);
    (needs == Needs::Telling || needs == Needs::Judgement && has_parted).then_some(exit.name)
}

fn is_forward(scene: &Scene, exit: &Exit) -> bool {
    matches!(exit.way, Way::Rule(rule) if scene.step().rules[rule].forward)
}

impl<'a> Hearing<'a> {
    pub(super) async fn pass_over(&self) -> Result<Option<&'a str>> {
        let (forward, branches): (Vec<_>, Vec<_>) =
            self.scene.exits(Moment::PassOver).into_iter().partition(|exit| is_forward(self.scene, exit));
        let is_done = |exit: &&Exit| Needs::of(self.scene.step(), exit.when) == Needs::Slots;
        let branch = self.likeliest(branches, &Values::default()).await?;
        Ok(branch.or(forward.iter().find(is_done).map(|exit| exit.name)))
    }

    pub(super) async fn route(&self) -> Result<Option<&'a str>> {
        self.likeliest(self.scene.exits(Moment::Route), &Values::default()).await
    }

    pub(super) async fn choose_exit(&self, values: &Values, agreed: bool) -> Result<Option<&'a str>> {
        let (forward, mut others): (Vec<_>, Vec<_>) =
            self.scene.exits(Moment::Words).into_iter().partition(|exit| is_forward(self.scene, exit));
        // After a read-back, "yes, that's it" is a yes and no more.
        let only_agrees =
            agreed && self.turn.assent == spoken::Assent::Yes && !self.scene.offer().read_back.is_empty();
        if spoken::is_farewell(&self.turn.text) && !only_agrees && values.claims.is_empty() {
            let completes = |exit: &&Exit| {
                let is_last = self.scene.step().outcome.is_some();
                is_last && (agreed || Needs::of(self.scene.step(), exit.when) == Needs::Telling)
            };
            return Ok(Some(forward.iter().find(completes).map_or("goodbye", |exit| exit.name)));
        }
        let may_be_leaving =
            values.claims.is_empty() && !agreed && self.turn.enquiry.is_none() && values.has_more;
        others.retain(|exit| match exit.way {
            Way::Rule(_) => true,
            way if self.scene.hangs_up(way)
                && (exit.name == "goodbye" || has_any(exit.when, "goodbye bye")) =>
            {
                may_be_leaving && exit.name == "goodbye"
            }
            _ => !values.is_explained,
        });
        if let Some(side) = self.likeliest(others, values).await? {
            return Ok(Some(side));
        }
        for exit in forward {
            if self.is_done(exit.when, values, agreed).await? {
                return Ok(Some(exit.name));
            }
        }
        Ok(None)
    }

    /// The side exit whose condition clears its bar by the most.
    async fn likeliest(&self, mut exits: Vec<Exit<'a>>, values: &Values) -> Result<Option<&'a str>> {
        let could_be_met = |exit: &Exit| {
            let needs_a_question =
                ["asks where", "asks what", "asks how", "asks when", "asks why", "asks about", "question"];
            !needs_a_question.iter().any(|phrase| has_form_of(exit.when, phrase))
                || spoken::is_question(&self.turn.text)
                || self.share_said(exit.when) > 0.0
        };
        exits.retain(could_be_met);
        exits.sort_by(|a, b| self.share_said(b.when).total_cmp(&self.share_said(a.when)));
        let mut likeliest = (None, 0.0);
        for exit in exits.iter().take(MOST_TESTED) {
            let bar = if self.scene.hangs_up(exit.way) { HANG_UP_BAR } else { SIDE_BAR };
            let when = if exit.way == Way::Goodbye { LEAVING } else { exit.when };
            let lead = self.belief(when, values).await? - bar;
            if lead > likeliest.1 {
                likeliest = (Some(exit.name), lead);
            }
        }
        Ok(likeliest.0)
    }

    async fn is_done(&self, condition: &str, values: &Values, agreed: bool) -> Result<bool> {
        let (scene, step) = (self.scene, self.scene.step());
        let mut missing = pending(scene, scene.state.step());
        missing.retain(|slot| values.claims.iter().all(|claim| claim.name != slot.key));
        let needs = Needs::of(step, condition);
        if !missing.is_empty() {
            // The engine holds the step for a required slot until it gives up on it.
            return Ok(needs == Needs::Slots && !step.hard && missing.iter().all(|slot| slot.required));
        }
        let only_asks = self.turn.enquiry.is_some() && values.claims.is_empty();
        let has_choices = has_any(condition, "or");
        let answers_it = step.slots.iter().any(|slot| is_yes_no(step, slot));
        let runs_ahead = values.claims.iter().any(|claim| !scene.state.slots.contains_key(&claim.name));
        Ok(match needs {
            Needs::Slots => true,
            Needs::Telling => !only_asks,
            Needs::Agreement if agreed || answers_it && has_choices => true,
            // The engine reads the values back, and holds the step until they are confirmed.
            Needs::Agreement if step.hard && !values.claims.is_empty() => true,
            Needs::Agreement if !has_choices || self.turn.is_bare() || only_asks => false,
            Needs::Agreement => self.belief(condition, values).await? > SIDE_BAR,
            Needs::Judgement if step.slots.is_empty() && runs_ahead && step.outcome.is_none() => true,
            Needs::Judgement if agreed && step.hard => true,
            Needs::Judgement
                if step.slots.is_empty()
                    && self.turn.is_bare()
                    && self.turn.assent != Assent::Yes
                    && !only_asks
                    && !has_choices =>
            {
                false
            }
            Needs::Judgement => {
                self.belief(condition, values).await? > if only_asks { ENQUIRY_BAR } else { FORWARD_BAR }
            }
        })
    }

    /// How much likelier, in nats, the model finds the condition true than false.
    async fn belief(&self, condition: &str, values: &Values) -> Result<f32> {
        if let Some(holds) = self.compares(condition, values) {
            return Ok(if holds { f32::INFINITY } else { f32::NEG_INFINITY });
        }
        let earlier = self.scene.state.slots.iter().filter_map(|(key, filled)| {
            let slot = self.scene.program.slots.get(key)?;
            let bears =
                has_form_of(condition, &slot.label()) && values.claims.iter().all(|claim| claim.name != *key);
            bears.then(|| format!(" (The {} is {}.)", slot.label(), self.scene.spoken(slot, &filled.value)))
        });
        // A bare yes or no means nothing without its question.
        let answered = if self.turn.is_bare() && self.turn.enquiry.is_none() {
            format!(" (to: {})", one_line(self.question))
        } else {
            String::new()
        };
        let (words, earlier) = (one_line(&self.turn.text), earlier.collect::<String>());
        let case = format!(
            "Caller: \"{words}\"{answered}{earlier}\nDoes that mean: {}\nAnswer:",
            one_line(condition)
        );
        let scores = self.oracle.score_labels(shots::CONDITION, &case, &["yes", "no"]).await?;
        // A refusal has the same words as the agreement that it is not.
        let refuses =
            self.turn.assent == Assent::No && Needs::of(self.scene.step(), condition) == Needs::Agreement;
        let weight = if refuses { 0.0 } else { SAME_WORDS };
        Ok(scores[0] - scores[1] + weight * self.share_said(condition))
    }

    fn compares(&self, condition: &str, values: &Values) -> Option<bool> {
        let step = self.scene.step();
        step.slots.iter().find_map(|slot| {
            let claimed = values.claims.iter().find(|claim| claim.name == slot.key).map(|claim| &claim.value);
            let earlier = self.scene.state.slots.get(&slot.key).map(|filled| &filled.value);
            comparisons::holds(condition, step, slot, claimed.or(earlier))
        })
    }

    /// How much of the condition's own vocabulary the caller used, from 0 to 1.
    fn share_said(&self, condition: &str) -> f32 {
        let telling = |word: &Word| {
            is_content(&word.text) && !among(ABOUT_THE_CALLER, &word.text)
                || among("where why who", &word.text)
        };
        let share = |alternative: &str| {
            let own: Vec<_> = english_words(alternative).into_iter().filter(telling).collect();
            own.iter().filter(|word| has_form_of(&self.turn.text, &word.text)).count() as f32
                / own.len().max(1) as f32
        };
        condition.split(" or ").map(share).fold(0.0, f32::max)
    }
}
