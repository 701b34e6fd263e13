use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::thread;

use tokio::sync::oneshot;

use crate::error::{Cancel, Result};
use crate::inference::Engine;
use crate::store::{self, Watcher};
use crate::{Adapter, Error, Generated, Options, Progress, Prompt};

/// A loaded model. Clones share its thread, which ends when the last is dropped.
///
/// Jobs run one at a time, in the order that they are first polled. Dropping a job's future cancels it
/// before the next pass through the model, and the tokens read so far stay remembered.
#[derive(Debug, Clone)]
pub struct Embedded {
    pub(crate) uri: Arc<str>,
    jobs: mpsc::Sender<Job>,
    adapter: Option<Arc<Adapter>>,
}

type Job = Box<dyn FnOnce(&mut Engine) + Send>;

impl Embedded {
    /// Loads the model from the cache, after downloading and converting it if it is not there.
    ///
    /// `on_progress` is called from other threads. Dropping the future stops the work, and the next load
    /// resumes the download.
    pub async fn load(
        options: Options,
        on_progress: impl Fn(Progress) + Send + Sync + 'static,
    ) -> Result<Self> {
        let uri = format!("local/{}", options.source).into();
        let (jobs, queue) = mpsc::channel::<Job>();
        let (ready, loaded) = oneshot::channel();
        let serve = move || {
            let watcher = Watcher { on_progress: &on_progress, cancel: Cancel(&|| ready.is_closed()) };
            let engine = store::open(&options, watcher).map(|model| Engine::new(model, &options));
            drop(on_progress);
            let _ = ready.send(engine.as_ref().map(drop).map_err(Error::clone));
            if let Ok(mut engine) = engine {
                queue.iter().for_each(|job| job(&mut engine));
            }
        };
        thread::Builder::new()
            .name("embedded-model".into())
            .spawn(serve)
            .map_err(|error| Error::model("cannot start the model's thread", error))?;
        loaded.await.map_err(|_| Error::Stopped)??;
        Ok(Self { uri, jobs, adapter: None })
    }

    /// The length of `prompt` in tokens.
    pub async fn count_tokens(&self, prompt: &Prompt) -> Result<usize> {
        let prompt = prompt.clone();
        self.run(move |engine, _| engine.count_tokens(&prompt)).await
    }

    /// Reads a fixed prefix ahead of time, from disk if an earlier run has warmed the same one.
    ///
    /// Warmed prefixes are the last to be forgotten. Other prompts need no warming to share a prefix.
    pub async fn warm(&self, prefix: &Prompt) -> Result<()> {
        let prefix = prefix.clone();
        self.run(move |engine, cancel| engine.warm(&prefix, cancel)).await
    }

    /// The natural log of the probability that each continuation, whole, follows `prompt`.
    ///
    /// Continuations are tokenised apart from the prompt, so put the space before a word in the
    /// continuation. End each with a terminator such as `"\n"`, or `" Ann"` always beats `" Ann Lee"`.
    pub async fn score(
        &self,
        prompt: &Prompt,
        continuations: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Vec<f32>> {
        self.score_within(prompt, continuations, f32::INFINITY).await
    }

    /// Like [`score`](Self::score), but gives up on a continuation once it is sure to end more than
    /// `margin` below the best. Those, and no others, score negative infinity.
    ///
    /// A margin of zero finds the likeliest at about the cost of greedy decoding. A margin of 3 keeps
    /// every rival that is at least a twentieth as likely.
    pub async fn score_within(
        &self,
        prompt: &Prompt,
        continuations: impl IntoIterator<Item = impl Into<String>>,
        margin: f32,
    ) -> Result<Vec<f32>> {
        let prompt = prompt.clone();
        let continuations: Vec<String> = continuations.into_iter().map(Into::into).collect();
        self.run(move |engine, cancel| engine.score(&prompt, &continuations, margin.max(0.0), cancel)).await
    }

    /// Continues `prompt` greedily, passing whole characters to `on_text` on the model's thread.
    pub async fn generate(
        &self,
        prompt: &Prompt,
        max_tokens: usize,
        mut on_text: impl FnMut(&str) -> ControlFlow<()> + Send + 'static,
    ) -> Result<Generated> {
        let prompt = prompt.clone();
        self.run(move |engine, cancel| engine.generate(&prompt, max_tokens, &mut on_text, cancel)).await
    }

    /// A handle whose jobs have `adapter` applied, or none if that is for a model of another shape.
    ///
    /// Other handles' jobs may run in between. What the model remembers for each is kept apart.
    pub async fn adapted(&self, adapter: Adapter) -> Result<Option<Self>> {
        let fitting = self.run(move |engine, _| Ok(engine.takes(&adapter).then_some(adapter))).await?;
        Ok(fitting.map(|adapter| Self { adapter: Some(Arc::new(adapter)), ..self.clone() }))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Engine, Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = oneshot::channel();
        let adapter = self.adapter.clone();
        let job = move |engine: &mut Engine| {
            if !answer.is_closed() {
                engine.apply(adapter);
                let result = work(engine, Cancel(&|| answer.is_closed()));
                let _ = answer.send(result);
            }
        };
        self.jobs.send(Box::new(job)).map_err(|_| Error::Stopped)?;
        answered.await.map_err(|_| Error::Stopped)?
    }
}
