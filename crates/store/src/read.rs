//! The queries that read. Their SQL suits both SQLite and PostgreSQL.

use jiff::Timestamp;
use sqlx::{Connection as _, QueryBuilder, Row as _, query_as, query_scalar};

use crate::log::signed;
use crate::sqlite::{Connection, Row};
use crate::{Filter, Kind, Listing, Log, Summary};

const HEAD: &str = "SELECT name, sources.body, vaults.body FROM logs
    JOIN sources ON digest = source LEFT JOIN vaults ON log = serial WHERE kind = $1 AND id = $2";
const EVENTS: &str = "SELECT body FROM events
    WHERE log = (SELECT serial FROM logs WHERE kind = $1 AND id = $2) AND version > $3 ORDER BY version";
const LISTINGS: &str =
    "SELECT serial, id, name, started, updated, version, status, position, outcome FROM logs";

pub(crate) async fn load(connection: &mut Connection, kind: Kind, id: &str) -> sqlx::Result<Option<Log>> {
    // One snapshot, so that the vault belongs with the events.
    let mut snapshot = connection.begin().await?;
    let head = query_as(HEAD).bind(kind.as_str()).bind(id).fetch_optional(&mut *snapshot).await?;
    let events = events_after(&mut snapshot, kind, id, 0).await?;
    snapshot.commit().await?;
    Ok(head.map(|(name, source, vault)| Log { name, source, events, vault }))
}

pub(crate) async fn events_after(
    connection: &mut Connection,
    kind: Kind,
    id: &str,
    version: u64,
) -> sqlx::Result<Vec<String>> {
    query_scalar(EVENTS).bind(kind.as_str()).bind(id).bind(signed(version)).fetch_all(connection).await
}

pub(crate) async fn list(
    connection: &mut Connection,
    kind: Kind,
    filter: &Filter,
) -> sqlx::Result<Vec<Listing>> {
    // A condition that is left out, rather than made always true, lets each filter use its own index.
    let mut sql = QueryBuilder::new(LISTINGS);
    sql.push(" WHERE kind = ").push_bind(kind.as_str());
    if let Some(name) = &filter.name {
        sql.push(" AND name = ").push_bind(name);
    }
    if let Some(status) = &filter.status {
        sql.push(" AND status = ").push_bind(status);
    }
    if let Some(cursor) = filter.before {
        sql.push(" AND serial < ").push_bind(signed(cursor));
    }
    sql.push(" ORDER BY serial DESC LIMIT ").push_bind(i64::from(filter.limit));
    sql.build().try_map(listing).fetch_all(connection).await
}

fn listing(row: Row) -> sqlx::Result<Listing> {
    let count = |column| row.try_get(column).map(i64::unsigned_abs);
    let time = |column| {
        Timestamp::from_microsecond(row.try_get(column)?).map_err(|error| sqlx::Error::Decode(error.into()))
    };
    Ok(Listing {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        started: time("started")?,
        updated: time("updated")?,
        version: count("version")?,
        summary: Summary {
            status: row.try_get("status")?,
            position: row.try_get("position")?,
            outcome: row.try_get("outcome")?,
        },
        cursor: count("serial")?,
    })
}
