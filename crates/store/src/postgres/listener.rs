//! Carries signals between nodes, by LISTEN and NOTIFY.

use std::time::Duration;

use sqlx::Executor as _;
use sqlx::postgres::{PgConnectOptions, PgListener, PgPoolOptions};
use tokio::sync::broadcast;
use tokio::task::AbortHandle;
use tokio::time::{sleep, timeout};

use super::connection::{ANSWER_PATIENCE, within};
use super::{CONNECT_PATIENCE, unescape};
use crate::Signal;
use crate::error::Problem;
use crate::sql::{Statement, statement};

const CHANNEL: &str = "playcall";
const RESUBSCRIBE_PAUSE: Duration = Duration::from_millis(250);
/// A connection that died without a word looks like a quiet one until something is sent on it.
const LONGEST_QUIET: Duration = Duration::from_secs(15);

pub(super) fn notification(node: i64, Signal { topic, payload }: &Signal) -> Statement<'static> {
    statement!("SELECT pg_notify($1, $2)", CHANNEL, format!("{node} {} {topic}{payload}", topic.len()))
}

/// The signal, unless `node` sent it and so has it already.
fn decode(node: i64, notification: &str) -> Option<Signal> {
    let (sender, rest) = notification.split_once(' ')?;
    let (topic_bytes, rest) = rest.split_once(' ')?;
    let (topic, payload) = rest.split_at_checked(topic_bytes.parse().ok()?)?;
    (sender.parse() != Ok(node)).then(|| Signal { topic: topic.into(), payload: payload.into() })
}

/// Subscribes, then passes on other nodes' signals until it is aborted.
pub(super) async fn start(
    options: PgConnectOptions,
    node: i64,
    signals: broadcast::Sender<Signal>,
) -> Result<AbortHandle, Problem> {
    let first = within(ANSWER_PATIENCE, subscribe(&options)).await?;
    let task = tokio::spawn(async move {
        relay(first, node, &signals).await;
        loop {
            sleep(RESUBSCRIBE_PAUSE).await;
            if let Ok(listener) = within(ANSWER_PATIENCE, subscribe(&options)).await {
                relay(listener, node, &signals).await;
            }
        }
    });
    Ok(task.abort_handle())
}

async fn subscribe(options: &PgConnectOptions) -> sqlx::Result<PgListener> {
    // A new pool each time, as a dead connection can keep its place in the old one for minutes.
    let pool = PgPoolOptions::new().acquire_timeout(CONNECT_PATIENCE).connect_lazy_with(options.clone());
    let mut listener = PgListener::connect_with(&pool).await?;
    listener.eager_reconnect(false);
    listener.listen(CHANNEL).await?;
    Ok(listener)
}

/// Returns when the connection is lost.
async fn relay(mut listener: PgListener, node: i64, signals: &broadcast::Sender<Signal>) {
    loop {
        match timeout(LONGEST_QUIET, listener.try_recv()).await {
            Ok(Ok(Some(notification))) => {
                if let Some(signal) = decode(node, &unescape(notification.payload().to_owned())) {
                    signals.send(signal).ok();
                }
            }
            Ok(_) => return,
            Err(_) => {
                if within(ANSWER_PATIENCE, listener.execute("SELECT 1")).await.is_err() {
                    return;
                }
            }
        }
    }
}
