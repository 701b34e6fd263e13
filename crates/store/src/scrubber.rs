//! Holds back the answer to an erasure until the files are clean.
//!
//! A reader in another process can keep the old pages in use, so scrubbing is tried between commits and
//! never makes other logs wait for long.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use crate::Error;
use crate::database::Database;
use crate::error::Problem;
use crate::sqlite::PATIENCE;
use crate::writer::Reply;

const RETRY_WHILE_AWAITED: Duration = Duration::from_millis(50);
const RETRY_IN_BACKGROUND: Duration = Duration::from_secs(2);

pub(crate) struct Scrubber {
    database: Arc<Database>,
    /// `None` when the files are clean.
    next_try: Option<Instant>,
    rebuild: bool,
    waiting: Vec<Waiter>,
}

struct Waiter {
    deadline: Instant,
    answer: Box<dyn FnOnce(Result<(), Error>) + Send + Sync>,
}

impl Scrubber {
    pub(crate) fn new(database: Arc<Database>) -> Self {
        Scrubber {
            next_try: database.sqlite().is_some_and(|file| file.may_hold_erased_data).then(Instant::now),
            database,
            rebuild: false,
            waiting: Vec::new(),
        }
    }

    /// Unlike a vault, the rest of a log can leave stale copies that only rebuilding the file removes.
    pub(crate) fn rebuild_first(&mut self) {
        self.rebuild = true;
    }

    pub(crate) fn answer_when_clean<T: Send + Sync + 'static>(&mut self, reply: Reply<T>, value: T) {
        if self.database.sqlite().is_none() {
            // PostgreSQL's files are not ours to clean.
            return drop(reply.send(Ok(value)));
        }
        let now = Instant::now();
        if self.waiting.is_empty() {
            self.next_try = Some(now);
        }
        let answer = Box::new(move |result: Result<(), Error>| drop(reply.send(result.map(|()| value))));
        self.waiting.push(Waiter { deadline: now + PATIENCE, answer });
    }

    /// Resolves when it is time to scrub.
    pub(crate) async fn due(&self) {
        match self.next_try {
            Some(time) => sleep_until(time).await,
            None => pending().await,
        }
    }

    pub(crate) async fn scrub_if_due(&mut self) {
        let Some(file) = self.database.sqlite() else { return };
        if self.next_try.is_none_or(|time| time > Instant::now()) {
            return;
        }
        let rebuilt = if self.rebuild { file.rebuild_if_small().await } else { Ok(()) };
        self.rebuild = rebuilt.is_err();
        let Err(problem) = file.scrub().await.and(rebuilt) else {
            self.next_try = None;
            return self.waiting.drain(..).for_each(|waiter| (waiter.answer)(Ok(())));
        };
        let now = Instant::now();
        let passing = matches!(problem, Problem::Locked);
        for waiter in self.waiting.extract_if(.., |waiter| !passing || waiter.deadline <= now) {
            let path = self.database.location.clone();
            (waiter.answer)(Err(Error::NotErased { path, problem: problem.to_string() }));
        }
        let pause = if self.waiting.is_empty() { RETRY_IN_BACKGROUND } else { RETRY_WHILE_AWAITED };
        self.next_try = Some(now + pause);
    }

    /// Answers everyone who is still waiting.
    pub(crate) async fn finish(&mut self) {
        while !self.waiting.is_empty() {
            self.due().await;
            self.scrub_if_due().await;
        }
    }
}
