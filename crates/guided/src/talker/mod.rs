//! The reply, put together from the engine's lines and a few checked sentences of the model's.

mod facts;
mod guard;
mod lines;
mod step;
mod wording;

use playcall_engine::{Cue, Scene, Task};
use playcall_format::Line;
use playcall_spoken as spoken;

pub(crate) use self::facts::{facts_of, listing};
pub(crate) use self::lines::question_for;
pub(crate) use self::wording::{Brief, is_instruction};
use crate::oracle::{Oracle, Result};
use crate::reading::{Guidance, Turn};

/// One reply as it is spoken.
struct Speech<'a> {
    oracle: &'a Oracle,
    scene: &'a Scene,
    cue: &'a Cue,
    /// The caller's words, if this answers them.
    turn: Turn,
    send: &'a (dyn Fn(&str) + Sync),
    said: String,
}

pub(crate) async fn talk(
    oracle: &Oracle,
    scene: &Scene,
    cue: &Cue,
    send: &(dyn Fn(&str) + Sync),
) -> Result<()> {
    let (line, reply) = scene.last_exchange();
    let reply = if cue.answers { reply.as_str() } else { "" };
    if cue.task == Task::Step
        && scene.state.has_spoken_here()
        && !line.is_empty()
        && spoken::asks_to_repeat(reply)
    {
        send(line);
        return Ok(());
    }
    let turn = Turn::read(oracle, reply).await?;
    let mut speech = Speech { oracle, scene, cue, turn, send, said: String::new() };
    let guidance = speech.guidance();
    speech.lead_in(&guidance).await?;
    match cue.task {
        Task::LeadIn => {}
        Task::Step if speech.is_last_word() => {
            speech.acknowledge(false);
            speech.last_step(&guidance).await?
        }
        Task::Step => speech.step(&guidance).await?,
        Task::Aside if speech.turn.enquiry.is_none() => speech.say_line(Line::Acknowledge),
        Task::Aside => speech.answer_enquiry().await?,
        Task::Last => speech.last_step(&guidance).await?,
        Task::Close => {
            speech.answer_enquiry().await?;
            speech.close().await?
        }
        // A closing is written for a call that went to its end.
        Task::Goodbye => speech.say_line(Line::Goodbye),
    }
    Ok(())
}

impl Speech<'_> {
    fn guidance(&self) -> Guidance {
        let step = &self.scene.program.steps[self.cue.step];
        let text = step.guidance.as_ref().map(|guidance| self.scene.render(self.cue.step, guidance));
        Guidance::read(text.as_deref().unwrap_or(&step.goal))
    }

    async fn lead_in(&mut self, guidance: &Guidance) -> Result<()> {
        let Some(lead_in) = &self.cue.lead_in else { return Ok(()) };
        if !is_instruction(self.oracle, &lead_in.text).await? {
            self.say(&lead_in.text);
        } else if !(lead_in.opening && guidance.greets && self.cue.task == Task::Step) {
            // The step has a question of its own.
            self.word(self.brief(&lead_in.text)).await?;
            if self.said.is_empty() {
                self.say_line(if lead_in.opening { Line::Greeting } else { Line::Acknowledge });
            }
        }
        Ok(())
    }

    async fn close(&mut self) -> Result<()> {
        let before = self.said.len();
        match &self.scene.program.closing {
            Some(closing) if is_instruction(self.oracle, closing).await? => {
                self.word(Brief::new(&self.scene.program, closing)).await?;
            }
            Some(closing) => self.say(closing),
            None => {}
        }
        if self.said.len() == before {
            self.say_line(Line::Close);
        }
        Ok(())
    }

    /// Says the fact that the caller asked for. The model only picks it, so the answer is at worst beside the point.
    async fn answer_enquiry(&mut self) -> Result<()> {
        let Some(enquiry) = self.turn.enquiry.clone() else { return Ok(()) };
        let facts = facts::answering(self.oracle, self.scene, &enquiry).await?;
        if facts.is_empty() {
            self.say_line(Line::NoSuchFact);
        }
        for fact in facts {
            self.say(&fact.spoken(self.oracle, &self.scene.program.lines).await?);
        }
        Ok(())
    }

    fn say_line(&mut self, line: Line) {
        self.say(self.scene.program.lines.get(line));
    }

    /// The blank after the words tells the engine at once that the sentence is whole.
    fn say(&mut self, words: &str) {
        let words = format!("{} ", words.trim());
        if words.len() > 1 && !self.said.contains(&words) {
            (self.send)(&words);
            self.said.push_str(&words);
        }
    }
}
