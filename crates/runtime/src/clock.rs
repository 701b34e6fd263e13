use std::time::Duration;

use jiff::Timestamp;
use tokio::time::Instant;

/// Calendar time that runs on Tokio's clock from a chosen start.
#[derive(Clone, Copy)]
pub(crate) struct Clock {
    start: Timestamp,
    started: Instant,
}

impl Clock {
    pub(crate) fn starting_at(start: Option<Timestamp>) -> Self {
        Clock { start: start.unwrap_or_else(Timestamp::now), started: Instant::now() }
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.start.checked_add(self.started.elapsed()).unwrap_or(self.start)
    }

    pub(crate) fn instant(&self, at: Timestamp) -> Instant {
        self.started + Duration::try_from(at.duration_since(self.start)).unwrap_or_default()
    }
}
