//! The verdict, filled in by small questions.

mod accounts;
mod answers;
mod bids;
mod comparisons;
mod counts;
mod exits;
mod reach;
mod slots;
mod spans;
mod typed;
mod witness;

use playcall_engine::{Judging, Moment, Scene, Verdict};
use playcall_format::Slot;
use playcall_spoken::{self as spoken, Assent};

pub(crate) use self::witness::witness;
use crate::oracle::{Oracle, Result};
use crate::reading::{Turn, asked_slot, is_yes_no, last_question, questions_in};
use crate::words::{figures, has_any, has_form_of};

const STAY: &str = "stay";

/// One caller turn under judgement.
struct Hearing<'a> {
    oracle: &'a Oracle,
    scene: &'a Scene,
    turn: Turn,
    /// The question that the turn answers.
    question: &'a str,
    /// All the questions in the agent's line.
    questions: String,
    /// The slot that it asked for.
    asked: Option<&'a Slot>,
}

pub(crate) async fn judge(oracle: &Oracle, scene: &Scene, judging: &Judging) -> Result<Verdict> {
    let (line, reply) = scene.last_exchange();
    let hearing = |turn| Hearing {
        oracle,
        scene,
        turn,
        question: last_question(line),
        questions: questions_in(line),
        asked: asked_slot(scene).map(AsRef::as_ref),
    };
    let only = |next: Option<&str>| Verdict { next: next.unwrap_or(STAY).to_owned(), ..Verdict::default() };
    match judging.moment {
        Moment::OwnLine => Ok(only(exits::after_own_line(scene, &judging.said))),
        Moment::PassOver => Ok(only(hearing(Turn::plain(&reply)).pass_over().await?)),
        Moment::Route => Ok(only(hearing(Turn::plain(&reply)).route().await?)),
        Moment::Words if scene.new_words().iter().all(|words| spoken::asks_to_repeat(words)) => {
            Ok(only(None))
        }
        Moment::Words => hearing(Turn::read(oracle, &scene.new_words().join("\n")).await?).verdict().await,
    }
}

impl Hearing<'_> {
    async fn verdict(&self) -> Result<Verdict> {
        let (scene, asked) = (self.scene, self.asked);
        let mut found = self.find_values().await?;
        if let Some(account) = asked.and_then(|slot| self.account(slot, &found.claims)) {
            found.claims = vec![account];
        }
        let changes = found.claims.iter().any(|claim| scene.state.slots.contains_key(&claim.name));
        let wants_yes_no = asked.map_or(self.invites_a_yes(), |slot| {
            is_yes_no(scene.step(), slot) || found.claims.is_empty() && self.offered(slot).is_some()
        });
        let answer = if wants_yes_no && !changes { self.turn.yes_or_no(self.oracle).await? } else { None };
        if let Some(slot) = asked.filter(|slot| found.claims.iter().all(|claim| claim.name != slot.key)) {
            found.claims.extend(self.answer_without_value(slot, answer));
        }
        found.is_explained |= answer.is_some() && self.turn.assent == Assent::Yes;
        let agreed = answer == Some(true)
            && (self.turn.enquiry.is_none() || self.turn.yes_before_asking().is_some())
            && !self.proposes_something();
        let next = self.choose_exit(&found, agreed).await?.unwrap_or(STAY).to_owned();
        Ok(Verdict { next, agreed, slots: found.claims, note: None })
    }

    /// "Tomorrow at four works" sounds like a yes, but not to a line that said neither.
    fn proposes_something(&self) -> bool {
        let (line, words) = (self.scene.last_exchange().0, &self.turn.text);
        let (offered, days) = (figures(line), spoken::dates(words, &self.scene.calendar(None)));
        let mut members = self.open_slots().into_iter().flat_map(|slot| typed::members(self.scene, slot));
        members.any(|member| has_form_of(words, &member) && !has_form_of(line, &member))
            || figures(words).iter().any(|figure| !offered.contains(figure))
            || days.iter().any(|day| !has_form_of(line, &words[day.span.clone()]))
    }

    /// Whether the agent's last line is one that a yes could answer.
    fn invites_a_yes(&self) -> bool {
        let is_open = has_any(self.question, "what what's which how when where who why")
            && !has_any(self.question, "about");
        !self.question.is_empty()
            && (!is_open || !self.scene.offer().read_back.is_empty() && !self.expects_a_change())
    }
}
