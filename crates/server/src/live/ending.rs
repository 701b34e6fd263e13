//! Ending a conversation that has no caller to end it.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use playcall_engine::{Event, Record};
use playcall_store::{Append, Kind, Summary, VaultChange};

use super::hub::Claim;
use super::{Held, Snapshot, Target, cluster, release_everywhere};
use crate::access::Access;
use crate::node::Node;
use crate::problem::{Answer, Problem};

const ABANDONED: &str = "abandoned";

/// Takes the conversation from whoever has it, and ends it.
pub(crate) async fn end(node: &Arc<Node>, access: &Access, id: &str) -> Answer<()> {
    if let Some(target) = served(node, access, id).await? {
        return Held::for_caller(node, target, Duration::ZERO).await?.wind_up().await;
    }
    Snapshot::read(node, access, id).await?;
    release_everywhere(node, id).await;
    end_unserved(node, id, Snapshot::read(node, access, id).await?).await
}

/// Ends the conversation, unless some node holds it or it has gone on since it was `found`.
pub(crate) async fn end_if_unattended(node: &Arc<Node>, id: &str, found: Snapshot) -> Answer<()> {
    if node.config.clustered && cluster::is_held_elsewhere(node, id, false).await {
        return Ok(());
    }
    let (_, Some(claim)) = Claim::try_take(node, id, false)? else { return Ok(()) };
    let Some(target) = served(node, &Access::Operator, id).await? else {
        return end_unserved(node, id, found).await;
    };
    let held = Held::open(claim, target, None).await.map_err(|(_, problem)| problem)?;
    if held.version() == found.metadata.version {
        return held.wind_up().await;
    }
    held.close().await;
    Ok(())
}

async fn served(node: &Node, access: &Access, id: &str) -> Answer<Option<Target>> {
    match Target::at(node, access, id).await {
        Err(problem) if problem.status.is_client_error() => Ok(None),
        found => found.map(Some),
    }
}

/// Its run was cancelled or its playbook is gone, so no session can open it.
async fn end_unserved(node: &Node, id: &str, Snapshot { metadata, .. }: Snapshot) -> Answer<()> {
    if metadata.ended {
        return Ok(());
    }
    let (at, event) = (Timestamp::now(), Event::Ended { outcome: ABANDONED.to_owned() });
    let record = Record { version: metadata.version + 1, at, event };
    let append = Append {
        kind: Kind::Conversation,
        id: id.into(),
        header: None,
        after: metadata.version,
        events: vec![serde_json::to_string(&record).map_err(Problem::fault)?],
        at,
        summary: Summary {
            status: "ended".to_owned(),
            position: metadata.checkpoint,
            outcome: Some(ABANDONED.to_owned()),
        },
        vault: VaultChange::Erase,
    };
    Ok(node.store.append(append).await?)
}
