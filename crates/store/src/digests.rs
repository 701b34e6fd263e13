//! Hashes each loaded playbook once, however many logs begin on it.

use std::sync::{Arc, Weak};

use ring::digest::{Digest, SHA256, digest};

/// Sources are known by address: a `Weak` keeps its address from being given to another.
#[derive(Default)]
pub(crate) struct Digests(Vec<(Weak<str>, Digest)>);

impl Digests {
    pub(crate) fn of(&mut self, source: &Arc<str>) -> Digest {
        let address = Arc::downgrade(source);
        if let Some((_, known)) = self.0.iter().find(|(seen, _)| seen.ptr_eq(&address)) {
            return *known;
        }
        self.0.retain(|(seen, _)| seen.strong_count() > 0);
        let new = digest(&SHA256, source.as_bytes());
        self.0.push((address, new));
        new
    }
}
