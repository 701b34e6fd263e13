//! Brings the tables in the `playcall` schema up to date.

use sqlx::{Connection as _, Executor as _, PgConnection, query, query_as, query_scalar};

use super::connection::problem;
use crate::error::{Problem, pending};

/// Add to the end; never edit one that is released.
const MIGRATIONS: &[&str] = &[include_str!("../../migrations/postgres/0001_logs_jobs_and_mail.sql")];
/// Nodes that start together take turns. The lock lasts as long as the connection.
const TAKE_TURN: &str = "SET search_path = playcall; SET lock_timeout = '60s';
    SELECT pg_advisory_lock(hashtextextended('playcall migrations', 0))";
const IDENTIFY: &str =
    "SELECT to_regnamespace('playcall') IS NOT NULL, to_regclass('migrations') IS NOT NULL";
/// A receipt is needed for no longer than an outage is waited out.
const FORGET_OLD_RECEIPTS: &str = "DELETE FROM receipts WHERE written < now() - interval '1 day'";

pub(super) async fn prepare(mut connection: PgConnection) -> Result<(), Problem> {
    connection.execute(TAKE_TURN).await.map_err(problem)?;
    let (has_schema, has_tables) = query_as(IDENTIFY).fetch_one(&mut connection).await.map_err(problem)?;
    let mut applied = 0;
    if has_tables {
        let count = query_scalar("SELECT applied FROM migrations");
        applied = count.fetch_one(&mut connection).await.map_err(problem)?;
    }
    migrate(connection, has_schema, pending(MIGRATIONS, applied)?).await.map_err(problem)
}

async fn migrate(
    mut connection: PgConnection,
    has_schema: bool,
    migrations: &[&'static str],
) -> sqlx::Result<()> {
    let mut transaction = connection.begin().await?;
    // `IF NOT EXISTS` would need the right to create a schema even when there is one.
    if !has_schema {
        transaction.execute("CREATE SCHEMA playcall").await?;
    }
    for migration in migrations {
        transaction.execute(*migration).await?;
        query("UPDATE migrations SET applied = applied + 1").execute(&mut *transaction).await?;
    }
    transaction.execute(FORGET_OLD_RECEIPTS).await?;
    transaction.commit().await?;
    connection.close().await
}
