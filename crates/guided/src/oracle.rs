//! The model, as something that picks among answers or writes a line.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::future;
use playcall_embedded::{Embedded, Finish, Prompt};
use playcall_engine::sentences;
use playcall_models::ModelError;
use tokio::sync::{mpsc, watch};

pub(crate) type Result<T> = std::result::Result<T, ModelError>;

/// Answers less likely than the best by this much, in nats, are not scored to their end.
pub(crate) const MARGIN: f32 = 5.0;
const MOST_LINE_TOKENS: usize = 64;
const MOST_REMEMBERED: usize = 1024;
/// Longer than the gap between two pieces of one turn's work.
const QUIET: Duration = Duration::from_millis(50);

pub(crate) struct Oracle {
    pub model: Embedded,
    /// Answers to questions about a playbook, by the question.
    remembered: Mutex<HashMap<String, Vec<String>>>,
    /// How many pieces of work a caller is waiting for.
    urgent: watch::Sender<usize>,
}

/// While one lives, [`Oracle::when_idle`] waits.
pub(crate) struct Urgent<'a>(&'a Oracle);

impl Oracle {
    pub(crate) fn new(model: Embedded) -> Self {
        Oracle { model, remembered: Mutex::default(), urgent: watch::Sender::new(0) }
    }

    /// The log-probability of each answer, as the line that ends `shots` and `case`.
    pub(crate) async fn score(&self, shots: &str, case: &str, answers: &[&str]) -> Result<Vec<f32>> {
        let endings: Vec<_> = answers.iter().map(|answer| format!(" {answer}\n")).collect();
        Ok(self.model.score_within(&self.prompt(shots, case).await?, endings, MARGIN).await?)
    }

    /// The same for answers that differ in their first word, which saves reading them.
    pub(crate) async fn score_labels(&self, shots: &str, case: &str, labels: &[&str]) -> Result<Vec<f32>> {
        let endings: Vec<_> = labels.iter().map(|label| format!(" {label}")).collect();
        Ok(self.model.score(&self.prompt(shots, case).await?, endings).await?)
    }

    pub(crate) async fn label<'a>(&self, shots: &str, case: &str, labels: &[&'a str]) -> Result<&'a str> {
        Ok(labels[best(&self.score_labels(shots, case, labels).await?)])
    }

    /// A label for something in a playbook, which is worked out once.
    pub(crate) async fn lasting_label(&self, shots: &str, case: &str, labels: &[&str]) -> Result<String> {
        if let Some(label) = self.recall(case).and_then(|mut answers| answers.pop()) {
            return Ok(label);
        }
        let label = self.label(shots, case, labels).await?.to_owned();
        self.remember(case, vec![label.clone()]);
        Ok(label)
    }

    /// Writes one line, up to its first question, and hands over each sentence as soon as it is whole.
    pub(crate) async fn write(&self, shots: &str, case: &str, mut take: impl FnMut(&str)) -> Result<()> {
        if let Some(written) = self.recall(case) {
            written.iter().for_each(|sentence| take(sentence));
            return Ok(());
        }
        let prompt = self.prompt(shots, case).await?;
        let (pieces, mut received) = mpsc::unbounded_channel();
        let writing = self.model.generate(&prompt, MOST_LINE_TOKENS, move |piece| {
            let goes_on = pieces.send(piece.to_owned()).is_ok() && !piece.contains(['\n', '?']);
            if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let (mut text, mut written) = (String::new(), Vec::new());
        let mut hand_over = |text: &str, held_back: usize| {
            let all: Vec<_> = sentences(text.lines().next().unwrap_or_default()).collect();
            for sentence in all.iter().take(all.len().saturating_sub(held_back)).skip(written.len()) {
                take(sentence);
                written.push(sentence.to_string());
            }
        };
        let reading = async {
            while let Some(piece) = received.recv().await {
                text.push_str(&piece);
                hand_over(&text, 1);
            }
        };
        let finish = future::join(writing, reading).await.0?.finish;
        hand_over(&text, usize::from(matches!(finish, Finish::Length | Finish::Repeating)));
        self.remember(case, written);
        Ok(())
    }

    /// Warming costs next to nothing once done, and until then finds the prefix on disk.
    async fn prompt(&self, shots: &str, case: &str) -> Result<Prompt> {
        let prefix = Prompt::from(shots.trim_end());
        self.model.warm(&prefix).await?;
        Ok(prefix.text("\n\n").text(case))
    }

    pub(crate) fn urgently(&self) -> Urgent<'_> {
        self.urgent.send_modify(|count| *count += 1);
        Urgent(self)
    }

    /// Runs `job` while no caller waits. Starting it again loses little, as the model keeps what it has read.
    pub(crate) async fn when_idle<T, Job: Future<Output = T>>(&self, job: impl Fn() -> Job) -> T {
        let mut urgent = self.urgent.subscribe();
        loop {
            let _ = urgent.wait_for(|count| *count == 0).await;
            if tokio::time::timeout(QUIET, urgent.changed()).await.is_ok() {
                continue;
            }
            tokio::select! {
                done = job() => return done,
                _ = urgent.changed() => {}
            }
        }
    }

    fn recall(&self, case: &str) -> Option<Vec<String>> {
        self.memory().get(case).cloned()
    }

    fn remember(&self, case: &str, answers: Vec<String>) {
        let mut memory = self.memory();
        if memory.len() >= MOST_REMEMBERED {
            memory.clear();
        }
        memory.insert(case.to_owned(), answers);
    }

    fn memory(&self) -> MutexGuard<'_, HashMap<String, Vec<String>>> {
        self.remembered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Urgent<'_> {
    fn drop(&mut self) {
        self.0.urgent.send_modify(|count| *count -= 1);
    }
}

/// The index of the highest score.
pub(crate) fn best(scores: &[f32]) -> usize {
    (0..scores.len()).rev().max_by(|a, b| scores[*a].total_cmp(&scores[*b])).unwrap_or(0)
}
