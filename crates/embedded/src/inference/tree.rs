//! Which token is in which slot. Sequences that start alike share slots, so nothing is ever copied.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::llama::Slot;

pub(super) struct TokenTree {
    /// The adapter in use. What is read with one is wrong without it, so each has a root of its own.
    pub(super) variant: Option<u64>,
    children: HashMap<(Parent, u32), Slot>,
    /// By slot. A free slot's entry is stale.
    nodes: Vec<Node>,
    /// Highest first, so that a sequence gets neighbouring slots in rising order.
    free: Vec<Slot>,
    clock: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Parent {
    Root(Option<u64>),
    Slot(Slot),
}

/// A parent is favoured if its child is, and was held at least as lately, so it is never evicted first.
#[derive(Clone, Copy, Default)]
struct Node {
    favoured: bool,
    last_held: u64,
    depth: usize,
}

impl TokenTree {
    pub(super) fn new(capacity: usize) -> Self {
        let free = (0..capacity).rev().collect();
        Self {
            variant: None,
            children: HashMap::new(),
            nodes: vec![Node::default(); capacity],
            free,
            clock: 0,
        }
    }

    pub(super) fn capacity(&self) -> usize {
        self.nodes.len()
    }

    /// Lets every slot held so far be evicted.
    pub(super) fn release(&mut self) {
        self.clock += 1;
    }

    /// The slots of the longest known prefix of `tokens`, safe from eviction until the next release.
    pub(super) fn hold(&mut self, tokens: &[u32]) -> Vec<Slot> {
        let mut path = Vec::with_capacity(tokens.len());
        for token in tokens {
            let Some(slot) = self.child(path.last().copied(), *token) else { break };
            self.nodes[slot].last_held = self.clock;
            path.push(slot);
        }
        path
    }

    /// Makes a path the last to be evicted.
    pub(super) fn favour(&mut self, path: &[Slot]) {
        path.iter().for_each(|slot| self.nodes[*slot].favoured = true);
    }

    pub(super) fn child(&self, parent: Option<Slot>, token: u32) -> Option<Slot> {
        self.children.get(&self.edge(parent, token)).copied()
    }

    fn edge(&self, parent: Option<Slot>, token: u32) -> (Parent, u32) {
        (parent.map_or(Parent::Root(self.variant), Parent::Slot), token)
    }

    /// Adds and holds a new child of a held parent. Some slot must not be held.
    pub(super) fn insert(&mut self, parent: Option<Slot>, token: u32) -> Slot {
        if self.free.is_empty() {
            self.evict();
        }
        let slot = self.free.pop().expect("callers hold no more tokens than the context");
        let depth = parent.map_or(0, |parent| self.nodes[parent].depth + 1);
        self.nodes[slot] = Node { favoured: false, last_held: self.clock, depth };
        self.children.insert(self.edge(parent, token), slot);
        slot
    }

    /// Frees many slots at once, which keeps them in runs.
    fn evict(&mut self) {
        let mut idle: Vec<_> = (self.children.iter())
            .map(|(edge, slot)| (self.nodes[*slot], *edge))
            .filter(|(node, _)| node.last_held < self.clock)
            .collect();
        idle.sort_unstable_by_key(|(node, edge)| (node.favoured, node.last_held, Reverse(node.depth), *edge));
        let ordinary = idle.partition_point(|(node, _)| !node.favoured);
        let wanted = self.capacity().div_ceil(16);
        idle.truncate(if ordinary > 0 { wanted.min(ordinary) } else { wanted });
        self.free.extend(idle.iter().filter_map(|(_, edge)| self.children.remove(edge)));
        self.free.sort_unstable_by_key(|slot| Reverse(*slot));
    }
}
