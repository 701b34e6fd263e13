//! The handle that callers hold.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use crate::chains::Chains;
use crate::sqlite::Database;
use crate::writer::{self, Job, Queued};
use crate::{Append, Error, Filter, Kind, Listing, Log, read};

/// An open store. Clones share one connection and one queue of writes.
///
/// Reads see every write that has resolved, in any process; they do not wait for those still queued.
#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    jobs: mpsc::UnboundedSender<Job>,
    chains: Arc<Chains>,
}

impl Store {
    /// `playcall/store.db` in the user's data folder, if the system has one.
    pub fn default_path() -> Option<PathBuf> {
        Some(dirs::data_local_dir()?.join("playcall").join("store.db"))
    }

    /// Opens the file at `location`, creating it and its folders for their owner only, or `:memory:` for a
    /// store that is not kept. Its writer is a task on the current Tokio runtime, which needs timers.
    pub async fn open(location: &str) -> Result<Store, Error> {
        if location.is_empty() {
            return Err(Error::Unsupported("the store's location is empty"));
        }
        if let Some((scheme, _)) = location.split_once("://") {
            return Err(Error::Unsupported(match scheme {
                "postgres" | "postgresql" => "PostgreSQL is not supported by this version of playcall",
                _ => "the store's location is a URL",
            }));
        }
        let database = Arc::new(Database::open(location).await?);
        let jobs = writer::start(database.clone()).await;
        Ok(Store { database, jobs, chains: Arc::default() })
    }

    /// Queues `append` at once, in call order, whether or not the future is awaited. The future resolves
    /// when the append is on disk and any vault that it erases is gone from the files.
    ///
    /// It fails with [`Error::Conflict`] if `after` is not the log's last version, or if it follows on from
    /// an append that failed and was still unresolved when this one was queued.
    pub fn append(&self, append: Append) -> impl Future<Output = Result<(), Error>> + Send + 'static + use<> {
        let chain = self.chains.join(&append);
        let (reply, answer) = oneshot::channel();
        // A job that is refused drops its `reply`, which the future reports.
        self.jobs.send(Job::Append(Box::new(Queued { append, chain: chain.clone(), reply }))).ok();
        async move {
            let result = answer.await;
            drop(chain);
            result.unwrap_or(Err(Error::Closed))
        }
    }

    /// The whole log, if there is one.
    pub async fn load(&self, kind: Kind, id: &str) -> Result<Option<Log>, Error> {
        let mut connection = self.database.connection().await?;
        read::load(&mut connection, kind, id).await.map_err(|error| self.database.explain(error))
    }

    /// The events that follow `version`, oldest first. A log that does not exist has none.
    pub async fn events_after(&self, kind: Kind, id: &str, version: u64) -> Result<Vec<String>, Error> {
        let mut connection = self.database.connection().await?;
        read::events_after(&mut connection, kind, id, version)
            .await
            .map_err(|error| self.database.explain(error))
    }

    /// The logs that pass `filter`, the most recently created first.
    pub async fn list(&self, kind: Kind, filter: Filter) -> Result<Vec<Listing>, Error> {
        let mut connection = self.database.connection().await?;
        read::list(&mut connection, kind, &filter).await.map_err(|error| self.database.explain(error))
    }

    /// Erases a log from the files, with its vault, and its source unless another log uses that.
    /// It takes its turn behind the appends already queued, and says whether there was such a log.
    ///
    /// A store of up to 32 MiB is rebuilt, so nothing remains. In a larger one the log is overwritten, but
    /// SQLite may have left a stale fragment of an event elsewhere in the file; never one of the vault.
    pub async fn delete(&self, kind: Kind, id: &str) -> Result<bool, Error> {
        let (reply, answer) = oneshot::channel();
        self.jobs.send(Job::Delete { kind, id: id.to_owned(), reply }).ok();
        answer.await.unwrap_or(Err(Error::Closed))
    }

    /// Stores what is queued, then closes the file for every clone.
    pub async fn close(&self) {
        self.jobs.send(Job::Close).ok();
        self.jobs.closed().await;
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.database.location).finish()
    }
}

#[cfg(test)]
mod tests {
    use sqlx::Executor;

    use super::*;
    use crate::{Header, Summary, VaultChange};

    fn append(after: u64, event: String) -> Append {
        Append {
            kind: Kind::Run,
            id: "a".into(),
            header: Some(Header { name: "audit".into(), source: "".into() }),
            after,
            events: vec![event],
            at: jiff::Timestamp::UNIX_EPOCH,
            summary: Summary::default(),
            vault: VaultChange::Keep,
        }
    }

    /// The pragmas make SQLite fail as a full disk and a read-only file do, which needs no privileges.
    #[tokio::test]
    async fn a_refused_write_is_explained_loses_nothing_and_can_be_retried() {
        for (fault, repair, expected) in [
            ("PRAGMA max_page_count = 1", "PRAGMA max_page_count = 10000", "the disk is full; free"),
            ("PRAGMA query_only = ON", "PRAGMA query_only = OFF", "cannot be written; check the permissions"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("store.db").display().to_string();
            let store = Store::open(&path).await.unwrap();
            let run =
                async |pragma| store.database.connection().await.unwrap().execute(pragma).await.unwrap();
            store.append(append(0, "kept".into())).await.unwrap();

            run(fault).await;
            let message = store.append(append(1, "x".repeat(100_000))).await.unwrap_err().to_string();
            assert!(message.contains(&path) && message.contains(expected), "{message}");
            assert_eq!(store.events_after(Kind::Run, "a", 0).await.unwrap(), ["kept"]);

            run(repair).await;
            store.append(append(1, "x".repeat(100_000))).await.unwrap();
        }
    }
}
