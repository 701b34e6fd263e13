//! The queries that write. Their SQL suits both SQLite and PostgreSQL.

use sqlx::{QueryBuilder, query, query_as, query_scalar};

use crate::digests::Digests;
use crate::log::signed;
use crate::sqlite::{Connection, begin_write};
use crate::writer::Queued;
use crate::{Append, Header, Kind, VaultChange};

const CREATE_LOG: &str = "INSERT INTO logs
    (kind, id, name, source, started, updated, version, status, position, outcome)
    VALUES ($1, $2, $3, $4, $5, $5, $6, $7, $8, $9) ON CONFLICT (kind, id) DO NOTHING
    RETURNING serial, EXISTS (SELECT 1 FROM sources WHERE digest = $4)";
const ADD_SOURCE: &str = "INSERT INTO sources (digest, body) VALUES ($1, $2) ON CONFLICT DO NOTHING";
const ADVANCE_LOG: &str = "UPDATE logs SET version = $1, updated = $2, position = $3, outcome = $4
    WHERE kind = $5 AND id = $6 AND version = $7 RETURNING serial, status";
const SET_STATUS: &str = "UPDATE logs SET status = $1 WHERE serial = $2";
const ADD_EVENTS: &str = "INSERT INTO events (log, version, body) ";
const SET_VAULT: &str =
    "INSERT INTO vaults (log, body) VALUES ($1, $2) ON CONFLICT (log) DO UPDATE SET body = excluded.body";
const DELETE_VAULT: &str = "DELETE FROM vaults WHERE log = $1";
const DELETE_LOG: &str = "DELETE FROM logs WHERE kind = $1 AND id = $2 RETURNING source";
const DELETE_UNUSED_SOURCE: &str =
    "DELETE FROM sources WHERE digest = $1 AND NOT EXISTS (SELECT 1 FROM logs WHERE source = $1)";

/// Each number of rows is a statement of its own, and all of them must fit the statement cache.
const EVENTS_PER_INSERT: usize = 48;

/// What became of one append in a transaction that committed.
pub(crate) enum Outcome {
    Stored,
    /// Stored, and it removed a vault that the files may still hold.
    Erased,
    Conflict,
}

/// Stores a group of appends in one transaction. A conflict writes nothing, so it needs no savepoint.
pub(crate) async fn append_all(
    connection: &mut Connection,
    digests: &mut Digests,
    group: &[Queued],
) -> sqlx::Result<Vec<Outcome>> {
    let mut transaction = begin_write(connection).await?;
    let mut outcomes = Vec::with_capacity(group.len());
    let mut events = Vec::new();
    for Queued { append, chain, .. } in group {
        let log = match &append.header {
            _ if chain.is_broken() => None,
            Some(header) if append.after == 0 => create(&mut transaction, digests, append, header).await?,
            _ => advance(&mut transaction, append).await?,
        };
        let Some(log) = log else {
            chain.set_broken();
            outcomes.push(Outcome::Conflict);
            continue;
        };
        events
            .extend(append.events.iter().zip(append.after + 1..).map(|(body, version)| (log, version, body)));
        outcomes.push(change_vault(&mut transaction, log, &append.vault).await?);
    }
    for rows in events.chunks(EVENTS_PER_INSERT) {
        let mut insert = QueryBuilder::new(ADD_EVENTS);
        insert.push_values(rows, |mut row, &(log, version, body)| {
            row.push_bind(log).push_bind(signed(version)).push_bind(body);
        });
        insert.build().execute(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(outcomes)
}

/// The new log's serial, unless its id is taken.
async fn create(
    connection: &mut Connection,
    digests: &mut Digests,
    append: &Append,
    header: &Header,
) -> sqlx::Result<Option<i64>> {
    let digest = digests.of(&header.source);
    let created: Option<(i64, bool)> = query_as(CREATE_LOG)
        .bind(append.kind.as_str())
        .bind(&*append.id)
        .bind(&header.name)
        .bind(digest.as_ref())
        .bind(append.at.as_microsecond())
        .bind(signed(append.version()))
        .bind(&append.summary.status)
        .bind(&append.summary.position)
        .bind(&append.summary.outcome)
        .fetch_optional(&mut *connection)
        .await?;
    let Some((log, source_is_stored)) = created else { return Ok(None) };
    if !source_is_stored {
        query(ADD_SOURCE).bind(digest.as_ref()).bind(&*header.source).execute(connection).await?;
    }
    Ok(Some(log))
}

/// The log's serial, if it was at the version that `append` follows.
async fn advance(connection: &mut Connection, append: &Append) -> sqlx::Result<Option<i64>> {
    let advanced: Option<(i64, String)> = query_as(ADVANCE_LOG)
        .bind(signed(append.version()))
        .bind(append.at.as_microsecond())
        .bind(&append.summary.position)
        .bind(&append.summary.outcome)
        .bind(append.kind.as_str())
        .bind(&*append.id)
        .bind(signed(append.after))
        .fetch_optional(&mut *connection)
        .await?;
    let Some((log, status)) = advanced else { return Ok(None) };
    // Setting the status rewrites its indexes even when it is unchanged, as it nearly always is.
    if status != append.summary.status {
        query(SET_STATUS).bind(&append.summary.status).bind(log).execute(connection).await?;
    }
    Ok(Some(log))
}

async fn change_vault(connection: &mut Connection, log: i64, change: &VaultChange) -> sqlx::Result<Outcome> {
    match change {
        VaultChange::Keep => {}
        VaultChange::Set(body) => {
            query(SET_VAULT).bind(log).bind(body).execute(connection).await?;
        }
        VaultChange::Erase => {
            if query(DELETE_VAULT).bind(log).execute(connection).await?.rows_affected() > 0 {
                return Ok(Outcome::Erased);
            }
        }
    }
    Ok(Outcome::Stored)
}

/// Whether there was such a log. Its events and vault go with it, by cascade.
pub(crate) async fn delete(connection: &mut Connection, kind: Kind, id: &str) -> sqlx::Result<bool> {
    let mut transaction = begin_write(connection).await?;
    let source: Option<Vec<u8>> =
        query_scalar(DELETE_LOG).bind(kind.as_str()).bind(id).fetch_optional(&mut *transaction).await?;
    if let Some(digest) = &source {
        query(DELETE_UNUSED_SOURCE).bind(digest).execute(&mut *transaction).await?;
    }
    transaction.commit().await?;
    Ok(source.is_some())
}
