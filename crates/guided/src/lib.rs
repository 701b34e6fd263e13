//! Leads a small model through the Director's and the Talker's work.
//!
//! Code decides whatever it can. The rest is put to the model as small questions with a closed set of answers,
//! and the few sentences that the model words are checked before they are spoken.

#![deny(missing_docs)]

mod director;
mod drafting;
mod oracle;
mod reading;
mod shots;
mod talker;
mod warm;
mod words;

use std::sync::Arc;

use futures_util::StreamExt;
use playcall_embedded::{Embedded, reply_from};
use playcall_engine::{Program, Scene, Speaker, Work};
use playcall_models::{Chunk, Message, Model, Reply, Request, Role};

use crate::oracle::{Oracle, Result};

const SUMMARY_TOKENS: u32 = 200;

/// A guided model. Clones share the model and what has been prepared.
#[derive(Clone)]
pub struct Guided {
    oracle: Arc<Oracle>,
}

impl Guided {
    /// Guides `model`.
    pub fn new(model: Embedded) -> Self {
        Guided { oracle: Arc::new(Oracle::new(model)) }
    }

    /// Readies the prefixes and lines that this playbook will need, most urgent first.
    ///
    /// It gives way to [`work`](Self::work), so it can run while the caller reads or types.
    pub fn warm(&self, program: Arc<Program>) -> impl Future<Output = ()> + Send + 'static {
        let oracle = self.oracle.clone();
        // Whatever fails here fails again in the turn that needs it, and is reported there.
        async move { _ = warm::warm(&oracle, &program).await }
    }

    /// Drafts the form for a job that is described on one line. The examples' forms come with it, nearest first.
    pub async fn draft_form(&self, job: &str) -> Result<(String, Vec<&'static str>)> {
        let _urgent = self.oracle.urgently();
        drafting::draft(&self.oracle.model, job).await
    }

    /// Does one piece of the engine's work. Dropping the stream cancels it.
    pub fn work(&self, scene: &Scene, work: &Work) -> Reply {
        let (oracle, scene, work) = (self.oracle.clone(), scene.clone(), work.clone());
        reply_from(|chunks| async move {
            let _urgent = oracle.urgently();
            let send = |text: &str| _ = chunks.send(Ok(Chunk::Text(text.to_owned())));
            if let Err(error) = answer(&oracle, &scene, &work, &send).await {
                let _ = chunks.send(Err(error));
            }
        })
    }
}

async fn answer(oracle: &Oracle, scene: &Scene, work: &Work, send: &(dyn Fn(&str) + Sync)) -> Result<()> {
    match work {
        Work::Talk(cue) => talker::talk(oracle, scene, cue, send).await?,
        Work::Judge(judging) => {
            send(&serde_json::json!(director::judge(oracle, scene, judging).await?).to_string())
        }
        Work::Ask(question) => {
            send(if director::witness(oracle, scene, question).await? { "yes" } else { "no" })
        }
        Work::Summarise { .. } => {
            let prompt = scene.prompt(work);
            let message = |(speaker, text)| Message {
                role: if speaker == Speaker::Caller { Role::User } else { Role::Assistant },
                text,
            };
            let messages = prompt.turns.into_iter().map(message).collect();
            let request =
                Request { system: prompt.system, messages, schema: None, max_tokens: SUMMARY_TOKENS };
            let mut reply = oracle.model.stream(request);
            while let Some(chunk) = reply.next().await {
                if let Chunk::Text(text) = chunk? {
                    send(&text);
                }
            }
        }
    }
    Ok(())
}
