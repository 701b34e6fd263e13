//! Noticing a silence, for hosts that do not report one.

use std::time::Duration;

use playcall_engine::{Ack, Action};
use tokio::time::Instant;

/// Speech runs at about 15 characters a second.
const PER_CHARACTER: Duration = Duration::from_millis(65);
/// A playbook that never hangs up on silence is still not prompted for ever.
const MOST_IN_A_ROW: u32 = 10;

pub(crate) struct Quiet {
    after: Option<Duration>,
    /// When the host will have spoken all that it has been sent.
    spoken_by: Instant,
    due: Option<Instant>,
    in_a_row: u32,
}

impl Quiet {
    pub(crate) fn new(after: Option<Duration>) -> Self {
        Quiet { after, spoken_by: Instant::now(), due: None, in_a_row: 0 }
    }

    pub(crate) fn follow(&mut self, action: &Action) {
        let Some(after) = self.after else { return };
        match action {
            Action::Say(text) => {
                self.spoken_by =
                    self.spoken_by.max(Instant::now()) + PER_CHARACTER * text.chars().count() as u32;
                self.due = None;
            }
            Action::Ack(Ack::Done { metadata, .. }) => {
                let waits = !metadata.ended && !metadata.handover && self.in_a_row < MOST_IN_A_ROW;
                self.due = waits.then(|| self.spoken_by.max(Instant::now()) + after);
            }
            _ => {}
        }
    }

    pub(crate) fn on_caller_sound(&mut self) {
        self.spoken_by = Instant::now();
        self.due = self.due.and(self.after).map(|after| self.spoken_by + after);
    }

    pub(crate) fn on_caller_turn(&mut self) {
        *self = Quiet::new(self.after);
    }

    pub(crate) fn due(&self) -> Option<Instant> {
        self.due
    }

    /// Whether the caller has now been silent for long enough.
    pub(crate) fn take_due(&mut self) -> bool {
        let is_due = self.due.take_if(|due| *due <= Instant::now()).is_some();
        self.in_a_row += u32::from(is_due);
        is_due
    }
}
