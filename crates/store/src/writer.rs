//! The one task that writes: it commits whatever is queued together, and answers each caller.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use crate::chains::Chain;
use crate::digests::Digests;
use crate::scrubber::Scrubber;
use crate::sqlite::Database;
use crate::write::{self, Outcome};
use crate::{Append, Error, Kind};

/// Bounds how long one transaction keeps other processes waiting.
const LARGEST_GROUP: usize = 512;

pub(crate) type Reply<T> = oneshot::Sender<Result<T, Error>>;

pub(crate) enum Job {
    Append(Box<Queued>),
    Delete { kind: Kind, id: String, reply: Reply<bool> },
    Close,
}

pub(crate) struct Queued {
    pub(crate) append: Append,
    pub(crate) chain: Arc<Chain>,
    pub(crate) reply: Reply<()>,
}

/// Finishes any erasure that a crash cut short, and starts the task. It runs until it is told to close or
/// every sender is gone, and the channel stays open until the database is closed.
pub(crate) async fn start(database: Arc<Database>) -> mpsc::UnboundedSender<Job> {
    let mut scrubber = Scrubber::new(database.clone());
    scrubber.scrub_if_due().await;
    let (sender, jobs) = mpsc::unbounded_channel();
    tokio::spawn(Writer { database, digests: Digests::default(), scrubber }.run(jobs));
    sender
}

struct Writer {
    database: Arc<Database>,
    digests: Digests,
    scrubber: Scrubber,
}

impl Writer {
    async fn run(mut self, mut jobs: mpsc::UnboundedReceiver<Job>) {
        let mut taken = Vec::new();
        'open: loop {
            tokio::select! {
                count = jobs.recv_many(&mut taken, LARGEST_GROUP) => if count == 0 { break },
                () = self.scrubber.due() => {}
            }
            let mut group = Vec::new();
            for job in taken.drain(..) {
                match job {
                    Job::Append(queued) => group.push(*queued),
                    Job::Delete { kind, id, reply } => {
                        self.commit(&mut group).await;
                        self.delete(kind, &id, reply).await;
                    }
                    Job::Close => {
                        self.commit(&mut group).await;
                        break 'open;
                    }
                }
            }
            self.commit(&mut group).await;
            self.scrubber.scrub_if_due().await;
        }
        self.scrubber.finish().await;
        self.database.close().await;
    }

    /// Stores and answers every append in `group`, leaving it empty.
    async fn commit(&mut self, group: &mut Vec<Queued>) {
        if group.is_empty() {
            return;
        }
        let outcomes = async {
            let mut connection = self.database.connection().await?;
            let outcomes = write::append_all(&mut connection, &mut self.digests, group).await;
            outcomes.map_err(|error| self.database.explain(error))
        }
        .await;
        for (index, Queued { append, chain, reply }) in group.drain(..).enumerate() {
            if outcomes.is_err() {
                chain.set_broken();
            }
            // Let go first, so that a caller who retries on hearing the answer starts a new chain.
            drop(chain);
            let result = match outcomes.as_ref().map(|outcomes| &outcomes[index]) {
                Ok(Outcome::Stored) => Ok(()),
                Ok(Outcome::Erased) => {
                    self.scrubber.answer_when_clean(reply, ());
                    continue;
                }
                Ok(Outcome::Conflict) => Err(Error::Conflict { id: append.id.to_string() }),
                Err(error) => Err(error.clone()),
            };
            reply.send(result).ok();
        }
    }

    async fn delete(&mut self, kind: Kind, id: &str, reply: Reply<bool>) {
        let existed = async {
            let mut connection = self.database.connection().await?;
            write::delete(&mut connection, kind, id).await.map_err(|error| self.database.explain(error))
        }
        .await;
        if existed == Ok(true) {
            self.scrubber.rebuild_first();
            self.scrubber.answer_when_clean(reply, true);
        } else {
            reply.send(existed).ok();
        }
    }
}
