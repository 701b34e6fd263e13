//! Expiries in conversations that no node has open.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use playcall_store::{Due, Error, Handled, Job};

use crate::access::Access;
use crate::live::{Held, Snapshot, Target};
use crate::node::Node;
use crate::problem::Answer;

pub(super) const QUEUE: &str = "timers";
/// An open session, on whichever node, has this long to deal with its own timer.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) async fn wake_at(node: &Node, id: &str, at: Timestamp) -> Result<(), Error> {
    super::enqueue(node, QUEUE, id, "", Due::At(at.checked_add(GRACE).unwrap_or(at))).await
}

pub(super) async fn wake(node: Arc<Node>, job: Job, _: u32) -> Answer<Handled> {
    let found = Snapshot::load(&node, &job.key).await?.filter(|found| !found.metadata.ended);
    let Some(at) = found.and_then(|found| found.metadata.wakes_at) else { return Ok(Handled::Done) };
    let left = Duration::try_from(at.duration_since(Timestamp::now()));
    if left.is_err() && !node.hub.holds(&job.key) {
        Held::wake(&node, Target::at(&node, &Access::Operator, &job.key).await?).await?;
    }
    // The next look finds the next expiry, or none.
    Ok(Handled::RetryIn(left.unwrap_or_default() + GRACE))
}
