//! Outcomes and handovers, posted and signed as Standard Webhooks describes.

use std::sync::Arc;
use std::time::Duration;

use axum::http::Uri;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use playcall_engine::{Outcome, ToolCall};
use playcall_store::{Due, Error, Handled, Job, Kind};
use ring::{digest, hmac};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Config;
use crate::live::Snapshot;
use crate::node::Node;
use crate::problem::{Answer, Problem};

pub(super) const QUEUE: &str = "webhooks";
/// About a day of them.
const MOST_ATTEMPTS: u32 = 36;
const TIMEOUT: Duration = Duration::from_secs(15);
const MOST_REPLY_BYTES: usize = 4096;
const MOST_URL_BYTES: usize = 2048;

#[derive(Serialize, Deserialize)]
struct Delivery {
    conversation: String,
    /// With none, it goes to the operator's address.
    url: Option<String>,
    /// The log's version at a handover. With none, this is the outcome.
    handover: Option<u64>,
}

pub(crate) fn check_webhook(config: &Config, url: &str) -> Answer<()> {
    let is_web = |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https"));
    if url.len() > MOST_URL_BYTES || !url.parse().is_ok_and(is_web) {
        return Err(Problem::invalid(format!(
            "a webhook is an http(s) address of up to {MOST_URL_BYTES} bytes"
        )));
    }
    let unsigned = || Problem::invalid("webhooks are signed: start the server with PLAYCALL_WEBHOOK_SECRET");
    config.webhook_secret.as_ref().map(drop).ok_or_else(unsigned)
}

/// Has the outcome posted when the conversation ends.
pub(crate) async fn report_outcome(node: &Node, id: &str, url: Option<String>) -> Result<(), Error> {
    let delivery = Delivery { conversation: id.to_owned(), url, handover: None };
    schedule(node, delivery, Due::WhenEnded(Kind::Conversation, id.into())).await
}

pub(crate) async fn report_to_operator(node: &Node, id: &str) -> Result<(), Error> {
    if node.config.webhook.is_none() {
        return Ok(());
    }
    report_outcome(node, id, None).await
}

pub(crate) async fn report_handover(node: &Node, id: &str, version: u64) -> Result<(), Error> {
    if node.config.webhook.is_none() {
        return Ok(());
    }
    schedule(node, Delivery { conversation: id.to_owned(), url: None, handover: Some(version) }, Due::Now)
        .await
}

async fn schedule(node: &Node, delivery: Delivery, due: Due) -> Result<(), Error> {
    let payload = json!(delivery).to_string();
    super::enqueue(node, QUEUE, &short_digest(&payload), &payload, due).await
}

fn short_digest(text: &str) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(&digest::digest(&digest::SHA256, text.as_bytes()).as_ref()[..18])
}

pub(super) async fn deliver(node: Arc<Node>, job: Job, attempt: u32) -> Answer<Handled> {
    let Delivery { conversation, url, handover } =
        serde_json::from_str(&job.payload).map_err(Problem::fault)?;
    let authored_host = url.is_none();
    // After a deletion the id is free, and may be another conversation's by now.
    let found = Snapshot::load(&node, &conversation)
        .await?
        .filter(|found| found.metadata.ended || handover.is_some());
    let (Some(url), Some(found)) = (url.or_else(|| node.config.webhook.clone()), found) else {
        return Ok(Handled::Done);
    };
    let secret = node.config.webhook_secret.as_deref();
    let secret =
        secret.ok_or_else(|| Problem::fault("a webhook waits for PLAYCALL_WEBHOOK_SECRET to be set"))?;
    let Snapshot { stored, metadata } = &found;
    let mut body = json!({
        "type": if handover.is_some() { "conversation.handover" } else { "conversation.ended" },
        "conversation": conversation,
        "playbook": stored.name,
        "outcome": metadata.outcome,
        "checkpoint": metadata.checkpoint,
        "slots": metadata.slots,
        "unknown": metadata.unknown,
    });
    if metadata.handover || handover.is_some() {
        body["handover"] = json!(found.handover(&node, &conversation).await);
    }
    // An id may be used again after a deletion, and a receiver must not take that outcome for a repeat.
    let id = short_digest(&format!("{} {:?}", job.key, stored.records.first().map(|record| record.at)));
    let (id, timestamp) = (format!("msg_{id}"), Timestamp::now().as_second().to_string());
    let signature = sign(secret, &format!("{id}.{timestamp}.{body}"));
    let headers =
        [("webhook-id", id.clone()), ("webhook-timestamp", timestamp), ("webhook-signature", signature)];
    let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
    let call = ToolCall { tool: 0, key: Some(id), url, authored_host, headers, body: Some(body) };
    let result = node.http.call("POST", call, true, TIMEOUT, MOST_REPLY_BYTES).await;
    if result.outcome == Outcome::Ok {
        return Ok(Handled::Done);
    }
    let (why, is_last) =
        (result.error.unwrap_or_default(), attempt >= MOST_ATTEMPTS || result.status == Some(410));
    let next = if is_last { "it is given up" } else { "it will be sent again" };
    eprintln!("warning: the webhook for {conversation} was not taken, and {next}: {why}");
    Ok(if is_last { Handled::Done } else { Handled::RetryIn(super::pause(attempt)) })
}

fn sign(secret: &str, message: &str) -> String {
    let decoded = secret.strip_prefix("whsec_").and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    let key = hmac::Key::new(hmac::HMAC_SHA256, decoded.as_deref().unwrap_or(secret.as_bytes()));
    format!("v1,{}", BASE64_STANDARD.encode(hmac::sign(&key, message.as_bytes())))
}
