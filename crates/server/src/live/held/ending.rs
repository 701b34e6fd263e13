//! Ending a conversation that has no caller to end it.

use std::sync::Arc;
use std::time::Duration;

use playcall_runtime::{Inbound, Outbound};

use super::Held;
use crate::live::hub::Claim;
use crate::live::{Snapshot, Target, cluster, writes};
use crate::node::Node;
use crate::problem::Answer;

impl Held {
    /// Takes the conversation from whoever has it, and ends it.
    pub(crate) async fn end(node: &Arc<Node>, target: Target) -> Answer<()> {
        Self::for_caller(node, target, Duration::ZERO).await?.wind_up().await
    }

    /// Ends the conversation, unless some node holds it or it has gone on from `version`.
    pub(crate) async fn end_if_unattended(node: &Arc<Node>, target: Target, version: u64) -> Answer<()> {
        if node.config.clustered && cluster::is_held_elsewhere(node, &target.id, false).await {
            return Ok(());
        }
        let (_, Some(claim)) = Claim::try_take(node, &target.id, false)? else { return Ok(()) };
        let held = Self::open(claim, target, None).await.map_err(|(_, problem)| problem)?;
        if held.version == version {
            return held.wind_up().await;
        }
        held.close().await;
        Ok(())
    }

    /// A caller who said yes and hung up has booked, so a turn that was cut off at a write is finished first.
    async fn wind_up(mut self) -> Answer<()> {
        let found = Snapshot::load(&self.claim.node, &self.claim.id).await?;
        if found.is_some_and(|found| !found.metadata.ended && writes::is_untold(&found.stored.records)) {
            self.session.send(Inbound::Start).await;
            while !matches!(self.session.next().await, None | Some(Outbound::AgentChunk { done: true, .. })) {
            }
        }
        self.abandon().await;
        Ok(())
    }

    /// Ends the conversation as abandoned. Nothing on this node opens it again until the result is dropped.
    pub(crate) async fn abandon(mut self) -> impl Send {
        self.session.send(Inbound::Reset).await;
        while !matches!(self.session.next().await, None | Some(Outbound::ResetAck { .. })) {}
        self.session.close().await;
        self.claim
    }
}
