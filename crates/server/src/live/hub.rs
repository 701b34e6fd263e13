//! Which conversations this node holds, and how to reach each.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use playcall_runtime::Outbound;
use tokio::sync::{mpsc, watch};

use super::Ask;
use crate::node::{Node, unpoisoned};
use crate::problem::{Answer, Problem};

/// How many requests may wait on one conversation.
pub(super) const MOST_WAITING: usize = 16;

pub(super) enum Command {
    Ask(Box<Ask>, mpsc::UnboundedSender<Outbound>),
    /// A client has stopped waiting for its answer.
    Gone,
    /// Another node has posted a message for the caller.
    Mail,
    /// Someone else needs the conversation.
    Release,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub commands: mpsc::Sender<Command>,
    pub has_caller: bool,
    /// Its session has opened, so a write may be in flight.
    pub is_open: bool,
}

#[derive(Default)]
pub(crate) struct Hub(Mutex<HashMap<String, Entry>>);

/// The sole right to a conversation on this node. Requests that still wait when it is dropped try again.
pub(super) struct Claim {
    pub node: Arc<Node>,
    pub id: String,
    pub has_caller: bool,
    pub commands: mpsc::Receiver<Command>,
    pub draining: watch::Receiver<bool>,
}

impl Hub {
    pub(crate) fn len(&self) -> usize {
        unpoisoned(self.0.lock()).len()
    }

    pub(super) fn get(&self, id: &str) -> Option<Entry> {
        unpoisoned(self.0.lock()).get(id).cloned()
    }

    pub(crate) fn holds(&self, id: &str) -> bool {
        self.get(id).is_some()
    }

    /// Makes the holder, if there is one, let go, and waits until all that it did is stored.
    pub(crate) async fn release(&self, id: &str) {
        if let Some(Entry { commands, .. }) = self.get(id) {
            _ = commands.send(Command::Release).await;
            commands.closed().await;
        }
    }
}

impl Claim {
    /// The way to reach the conversation's holder, and the claim if that is now the one who asked.
    pub(super) fn try_take(
        node: &Arc<Node>,
        id: &str,
        has_caller: bool,
    ) -> Answer<(mpsc::Sender<Command>, Option<Claim>)> {
        let mut entries = unpoisoned(node.hub.0.lock());
        if let Some(entry) = entries.get(id) {
            return Ok((entry.commands.clone(), None));
        }
        if node.is_draining() {
            return Err(Problem::unavailable("this node is stopping"));
        }
        if entries.len() >= node.config.max_connections {
            node.metrics.refused("conversations");
            return Err(Problem::unavailable(
                "the server is at its limit of conversations (--max-connections)",
            ));
        }
        let (sender, commands) = mpsc::channel(MOST_WAITING);
        entries.insert(id.to_owned(), Entry { commands: sender.clone(), has_caller, is_open: false });
        let draining = node.draining.subscribe();
        Ok((sender, Some(Claim { node: node.clone(), id: id.to_owned(), has_caller, commands, draining })))
    }

    /// Takes the conversation from whoever has it on this node.
    pub(super) async fn take(node: &Arc<Node>, id: &str, has_caller: bool) -> Answer<Claim> {
        loop {
            match Self::try_take(node, id, has_caller)? {
                (_, Some(claim)) => return Ok(claim),
                (_, None) => node.hub.release(id).await,
            }
        }
    }

    pub(super) fn mark_open(&self) {
        unpoisoned(self.node.hub.0.lock()).entry(self.id.clone()).and_modify(|entry| entry.is_open = true);
    }
}

impl Drop for Claim {
    /// This runs before `commands` closes, so whoever sees that finds the place free.
    fn drop(&mut self) {
        unpoisoned(self.node.hub.0.lock()).remove(&self.id);
    }
}
