//! Recognises a store, and brings its tables up to date.

use std::time::Duration;

use sqlx::{AssertSqlSafe, Connection as _, Executor as _, query_as};
use tokio::time::{Instant, sleep};

use super::{BEGIN, Connection, PATIENCE};
use crate::error::{Problem, pending};

/// A file's `user_version` is how many of these it has had. Add to the end; never edit one that is released.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/sqlite/0001_logs.sql"),
    include_str!("../../migrations/sqlite/0002_jobs_and_mail.sql"),
];
/// Marks a file as ours, in its header.
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"play");
const IDENTIFY: &str = "SELECT application_id, user_version, EXISTS (SELECT 1 FROM sqlite_schema)
    FROM pragma_application_id, pragma_user_version";

pub(super) async fn prepare(connection: &mut Connection) -> Result<(), Problem> {
    // Before anything is written, even the journal mode: the file may not be ours.
    let is_current = pending_migrations(connection).await?.is_empty();
    use_write_ahead_log(connection).await?;
    if is_current {
        return Ok(());
    }
    let mut transaction = connection.begin_with(BEGIN).await?;
    // Another process may have got here first.
    for migration in pending_migrations(&mut transaction).await? {
        transaction.execute(*migration).await?;
    }
    let stamp =
        format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {}", MIGRATIONS.len());
    transaction.execute(AssertSqlSafe(stamp)).await?;
    Ok(transaction.commit().await?)
}

async fn pending_migrations(connection: &mut Connection) -> Result<&'static [&'static str], Problem> {
    match query_as::<_, (i32, i64, bool)>(IDENTIFY).fetch_one(connection).await? {
        (0, 0, false) => Ok(MIGRATIONS),
        (APPLICATION_ID, found, _) => pending(MIGRATIONS, found),
        _ => Err(Problem::Foreign),
    }
}

/// SQLite does not wait when two processes change the journal mode at once, so the waiting is done here.
async fn use_write_ahead_log(connection: &mut Connection) -> Result<(), Problem> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match connection.execute("PRAGMA journal_mode = WAL").await.map_err(Problem::from) {
            Err(Problem::Locked) if Instant::now() < deadline => sleep(Duration::from_millis(2)).await,
            result => return result.map(drop),
        }
    }
}
