//! One request to a conversation, and its answer.

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use playcall_engine::Metadata;
use playcall_runtime::{Inbound, Outbound};
use tokio::sync::mpsc;

use super::hub::{Claim, Command, MOST_WAITING};
use super::{Held, Stop, Target};
use crate::node::Node;
use crate::problem::{Answer, Problem};
use crate::telemetry::Parent;

const MOST_TURN_BYTES: usize = 32 << 10;
const MOST_ATTEMPTS: u8 = 6;

#[derive(Clone)]
pub(crate) struct Ask {
    pub message: Inbound,
    /// What the host played of the reply before this turn.
    pub heard: Option<String>,
    /// The host may yet revise the turn, so a write has to wait this long.
    pub settle: Duration,
    pub parent: Option<Box<Parent>>,
}

impl From<Inbound> for Ask {
    fn from(message: Inbound) -> Self {
        Ask { message, heard: None, settle: Duration::ZERO, parent: None }
    }
}

impl Ask {
    pub(super) fn turn_id(&self) -> Option<&String> {
        if let Inbound::UserText { turn, .. } = &self.message { turn.as_ref() } else { None }
    }
}

pub(crate) enum Piece {
    Text(String),
    /// It is stored.
    Done(Option<Metadata>),
}

#[derive(Default)]
pub(crate) struct Whole {
    pub text: String,
    pub metadata: Option<Metadata>,
}

/// An answer on its way. Dropping it cuts the turn short.
pub(crate) struct Reply {
    node: Arc<Node>,
    target: Target,
    ask: Ask,
    holder: mpsc::Sender<Command>,
    /// Unbounded, so that a slow client never holds up the session. It holds one reply at most.
    messages: mpsc::UnboundedReceiver<Outbound>,
    attempts: u8,
    has_begun: bool,
    is_over: bool,
}

impl Reply {
    /// Hands `ask` to the conversation's session on this node, which is opened if need be.
    pub(crate) fn to(node: &Arc<Node>, target: Target, ask: Ask) -> Answer<Self> {
        if matches!(&ask.message, Inbound::UserText { text, .. } if text.len() > MOST_TURN_BYTES) {
            let message = "a caller's turn cannot be longer than the limit of 32 KiB";
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, message));
        }
        let (holder, messages) = post(node, &target, &ask)?;
        let node = node.clone();
        Ok(Reply { node, target, ask, holder, messages, attempts: 1, has_begun: false, is_over: false })
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_over
    }

    /// Cancelling it loses nothing.
    pub(crate) async fn next(&mut self) -> Answer<Piece> {
        let piece = self.receive().await;
        (self.has_begun, self.is_over) = (true, !matches!(piece, Ok(Piece::Text(_))));
        piece
    }

    async fn receive(&mut self) -> Answer<Piece> {
        loop {
            let (may_repeat, why) = match self.messages.recv().await {
                Some(Outbound::AgentChunk { text, done: false, .. }) => return Ok(Piece::Text(text)),
                Some(Outbound::AgentChunk { metadata, .. }) => return Ok(Piece::Done(metadata)),
                Some(Outbound::EventAck { metadata } | Outbound::ContextAck { metadata }) => {
                    return Ok(Piece::Done(Some(metadata)));
                }
                Some(Outbound::Error { message, .. }) if message == Stop::Flooded.reason() => {
                    return Err(Problem::too_many(message));
                }
                Some(Outbound::Error { message, fatal: false }) => return Err(Problem::conflict(message)),
                // Most often another node got there first. A turn with an id is safe to take again.
                Some(Outbound::Error { message, fatal: true }) => (self.ask.turn_id().is_some(), message),
                Some(_) => return Ok(Piece::Done(None)),
                // The session closed before it came to this request.
                None => (true, "the conversation is changing hands; try again".to_owned()),
            };
            if !may_repeat || self.has_begun || self.attempts >= MOST_ATTEMPTS {
                return Err(Problem::unavailable(why));
            }
            self.attempts += 1;
            (self.holder, self.messages) = post(&self.node, &self.target, &self.ask)?;
        }
    }

    pub(crate) async fn whole(mut self) -> Answer<Whole> {
        let mut text = String::new();
        loop {
            match self.next().await? {
                Piece::Text(more) => text += &more,
                Piece::Done(metadata) => return Ok(Whole { text, metadata }),
            }
        }
    }
}

fn post(
    node: &Arc<Node>,
    target: &Target,
    ask: &Ask,
) -> Answer<(mpsc::Sender<Command>, mpsc::UnboundedReceiver<Outbound>)> {
    let (holder, claim) = Claim::try_take(node, &target.id, false)?;
    let (answer, messages) = mpsc::unbounded_channel();
    let sent = holder.try_send(Command::Ask(Box::new(ask.clone()), answer));
    if let Some(claim) = claim {
        tokio::spawn(Held::for_requests(claim, target.clone()));
    }
    if let Err(mpsc::error::TrySendError::Full(_)) = sent {
        return Err(Problem::too_many(format!("this conversation has {MOST_WAITING} requests waiting")));
    }
    Ok((holder, messages))
}

impl Drop for Reply {
    fn drop(&mut self) {
        if !self.is_over {
            self.messages.close();
            _ = self.holder.try_send(Command::Gone);
        }
    }
}
