//! Carries out a group of changes inside one transaction.

use std::sync::Arc;

use crate::chains::Chain;
use crate::database::Transaction;
use crate::deletion::Deletion;
use crate::digests::Digests;
use crate::error::Problem;
use crate::queue::{self, Parking};
use crate::sql::{Row, Statement, statement};
use crate::{Append, Header, VaultChange};

const CREATE_LOG: &str = "INSERT INTO logs
    (kind, id, name, source, started, updated, version, status, position, outcome)
    VALUES ($1, $2, $3, $4, $5, $5, $6, $7, $8, $9) ON CONFLICT (kind, id) DO NOTHING
    RETURNING serial, (SELECT count(*) FROM sources WHERE digest = $4)";
const ADD_SOURCE: &str = "INSERT INTO sources (digest, body) VALUES ($1, $2) ON CONFLICT DO NOTHING";
const ADVANCE_LOG: &str = "UPDATE logs SET version = $1, updated = $2, position = $3, outcome = $4
    WHERE kind = $5 AND id = $6 AND version = $7 RETURNING serial, status";
const SET_STATUS: &str = "UPDATE logs SET status = $1 WHERE serial = $2";
const ADD_EVENTS: &str = "INSERT INTO events (log, version, body) VALUES ";
const SET_VAULT: &str =
    "INSERT INTO vaults (log, body) VALUES ($1, $2) ON CONFLICT (log) DO UPDATE SET body = excluded.body";
const DELETE_VAULT: &str = "DELETE FROM vaults WHERE log = $1 RETURNING log";

/// Each number of rows is a statement of its own, and all of them must fit the statement cache.
const EVENTS_PER_INSERT: usize = 48;

pub(crate) enum Change {
    Append(Box<Append>, Arc<Chain>),
    Delete(Deletion),
    Park(Parking),
    Statement(Statement<'static>),
}

/// What became of one change in a transaction that committed.
#[derive(Default)]
pub(crate) struct Outcome {
    /// It was an append that did not fit, and wrote nothing.
    pub(crate) conflicted: bool,
    /// It removed a vault or a log, which the files may still hold.
    pub(crate) erased: bool,
    pub(crate) released_jobs: bool,
    pub(crate) rows: Vec<Row>,
}

/// A log's serial, a version and the event.
type EventRow<'a> = (i64, u64, &'a String);

/// Leaves no mark outside `transaction`, so that it can be tried again.
pub(crate) async fn apply(
    transaction: &mut Transaction<'_>,
    digests: &mut Digests,
    changes: &[Change],
) -> Result<Vec<Outcome>, Problem> {
    let mut outcomes = Vec::with_capacity(changes.len());
    let mut events = Vec::new();
    let mut broken = Vec::new();
    for change in changes {
        outcomes.push(match change {
            Change::Append(append, chain) => {
                let log = match &append.header {
                    _ if chain.is_broken() || broken.iter().any(|other| Arc::ptr_eq(other, chain)) => None,
                    Some(header) if append.after == 0 => create(transaction, digests, append, header).await?,
                    _ => advance(transaction, append).await?,
                };
                if let Some(log) = log {
                    events.extend(
                        (append.after + 1..).zip(&append.events).map(|(version, body)| (log, version, body)),
                    );
                    settle(transaction, log, append).await?
                } else {
                    broken.push(chain.clone());
                    Outcome { conflicted: true, ..Outcome::default() }
                }
            }
            Change::Delete(deletion) => {
                add_events(transaction, &mut events).await?;
                deletion.apply(transaction).await?
            }
            Change::Park(parking) => parking.apply(transaction).await?,
            Change::Statement(statement) => {
                Outcome { rows: transaction.run(statement).await?, ..Outcome::default() }
            }
        });
    }
    add_events(transaction, &mut events).await?;
    Ok(outcomes)
}

/// The new log's serial, unless its id is taken.
async fn create(
    transaction: &mut Transaction<'_>,
    digests: &mut Digests,
    append: &Append,
    header: &Header,
) -> Result<Option<i64>, Problem> {
    let (digest, summary) = (digests.of(&header.source), &append.summary);
    let insert = statement!(
        CREATE_LOG,
        append.kind,
        &*append.id,
        &header.name,
        digest.as_ref(),
        append.at.as_microsecond(),
        append.version(),
        &summary.status,
        &summary.position,
        summary.outcome.as_deref(),
    );
    let Some(created) = transaction.run(&insert).await?.pop() else { return Ok(None) };
    let (log, copies_of_source) = (created.number(0)?, created.count(1)?);
    if copies_of_source == 0 {
        transaction.run(&statement!(ADD_SOURCE, digest.as_ref(), &*header.source)).await?;
    }
    Ok(Some(log))
}

/// The log's serial, if it was at the version that `append` follows.
async fn advance(transaction: &mut Transaction<'_>, append: &Append) -> Result<Option<i64>, Problem> {
    let summary = &append.summary;
    let update = statement!(
        ADVANCE_LOG,
        append.version(),
        append.at.as_microsecond(),
        &summary.position,
        summary.outcome.as_deref(),
        append.kind,
        &*append.id,
        append.after,
    );
    let Some(advanced) = transaction.run(&update).await?.pop() else { return Ok(None) };
    let (log, status) = (advanced.number(0)?, advanced.text(1)?);
    // Setting the status rewrites its indexes even when it is unchanged, as it nearly always is.
    if status != summary.status {
        transaction.run(&statement!(SET_STATUS, &summary.status, log)).await?;
    }
    Ok(Some(log))
}

/// Does what an append that fits means for its vault, and for the jobs that await its log.
async fn settle(transaction: &mut Transaction<'_>, log: i64, append: &Append) -> Result<Outcome, Problem> {
    let erased = match &append.vault {
        VaultChange::Keep => false,
        VaultChange::Set(body) => transaction.run(&statement!(SET_VAULT, log, body)).await.map(|_| false)?,
        VaultChange::Erase => !transaction.run(&statement!(DELETE_VAULT, log)).await?.is_empty(),
    };
    let released_jobs =
        append.summary.outcome.is_some() && queue::release(transaction, append.kind, &append.id).await?;
    Ok(Outcome { erased, released_jobs, ..Outcome::default() })
}

/// Leaves `events` empty.
async fn add_events(
    transaction: &mut Transaction<'_>,
    events: &mut Vec<EventRow<'_>>,
) -> Result<(), Problem> {
    for rows in events.chunks(EVENTS_PER_INSERT) {
        let mut insert = statement!(ADD_EVENTS);
        for (index, &(log, version, body)) in rows.iter().enumerate() {
            insert.push(if index == 0 { "(" } else { "), (" }, log);
            insert.push(", ", version);
            insert.push(", ", body);
        }
        insert.sql.to_mut().push(')');
        transaction.run(&insert).await?;
    }
    events.clear();
    Ok(())
}
