//! Ties together appends that were queued on the strength of one another.
//!
//! The version check alone is not enough. If an append of versions 6 and 7 loses to another process that
//! also wrote 6 and 7, the append queued behind it would fit, and would splice two histories together.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::{Append, Kind};

/// Unresolved appends to one log, each following on from the last. Once one fails, the rest must.
#[derive(Default)]
pub(crate) struct Chain {
    broken: AtomicBool,
}

impl Chain {
    pub(crate) fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    pub(crate) fn set_broken(&self) {
        self.broken.store(true, Ordering::Relaxed);
    }
}

/// A log, and the version that an append would bring it to.
type End = (Kind, Arc<str>, u64);

#[derive(Default)]
pub(crate) struct Chains(Mutex<HashMap<End, Weak<Chain>>>);

impl Chains {
    /// The chain that `append` continues, or a new one. It lasts for as long as someone holds it.
    pub(crate) fn join(&self, append: &Append) -> Arc<Chain> {
        let mut ends = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if ends.len() == ends.capacity() {
            ends.retain(|_, chain| chain.strong_count() > 0);
            // Leaving as much room again keeps the sweeps rare.
            let live = ends.len();
            ends.reserve(live);
        }
        let previous = ends.get(&(append.kind, append.id.clone(), append.after));
        let chain = previous.and_then(Weak::upgrade).unwrap_or_default();
        ends.insert((append.kind, append.id.clone(), append.version()), Arc::downgrade(&chain));
        chain
    }
}
