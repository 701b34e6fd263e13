//! Drives a conversation on a guided model, one turn at a time.

use std::collections::VecDeque;
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use playcall_engine::{Action, Conversation, Input, Options, Program, Vault, Work};
use playcall_guided::Guided;
use playcall_models::Chunk;

pub(crate) struct Call {
    pub conversation: Conversation,
    guided: Guided,
}

#[derive(Default)]
pub(crate) struct Turn {
    pub reply: String,
    pub first_words: Option<Duration>,
    /// Each piece of work, with the model's answer.
    pub answers: Vec<(Work, String)>,
}

impl Call {
    pub(crate) fn new(guided: &Guided, program: &Arc<Program>) -> Result<Self, Box<dyn Error>> {
        let options =
            Options { overlap: false, verdict_timeout: None, summarise: false, ..Options::default() };
        let conversation = Conversation::new(program.clone(), options, (&[], Vault::default()), &|_| None)?;
        Ok(Call { conversation, guided: guided.clone() })
    }

    /// Takes the caller's words, or with none has the agent speak first.
    pub(crate) async fn turn(&mut self, words: Option<&str>) -> Result<Turn, Box<dyn Error>> {
        let (started, now) = (Instant::now(), "2027-01-04T09:00:00Z".parse::<jiff::Timestamp>()?);
        let (mut turn, mut waiting) = (Turn::default(), VecDeque::new());
        let mut feed = |conversation: &mut Conversation, waiting: &mut VecDeque<_>, input| {
            for action in conversation.handle(input, now) {
                match action {
                    Action::Say(text) => {
                        turn.first_words.get_or_insert(started.elapsed());
                        turn.reply.push_str(&text);
                    }
                    Action::Model { call, work } => waiting.push_back((call, work)),
                    Action::Tool(_) => return Err("scripted calls cannot run tools"),
                    _ => {}
                }
            }
            Ok(())
        };
        let input = words.map_or(Input::Start, |text| Input::UserText {
            text: text.into(),
            language: None,
            turn: None,
        });
        feed(&mut self.conversation, &mut waiting, input)?;
        let mut answers = Vec::new();
        while let Some((call, work)) = waiting.pop_front() {
            let (mut reply, mut answer) = (self.guided.work(self.conversation.scene(), &work), String::new());
            while let Some(chunk) = reply.next().await {
                if let Chunk::Text(text) = chunk? {
                    answer.push_str(&text);
                    feed(&mut self.conversation, &mut waiting, Input::ModelText { call, text })?;
                }
            }
            feed(&mut self.conversation, &mut waiting, Input::ModelEnd { call, error: None })?;
            answers.push((work, answer));
        }
        Ok(Turn { answers, ..turn })
    }
}
