//! Making the nodes of a compiled document.

use crate::diagnostic::Span;
use crate::read::{Entry, Kind, Node};

pub(super) struct Map {
    span: Span,
    entries: Vec<Entry>,
}

impl Map {
    pub(super) fn at(span: &Span) -> Self {
        Map { span: span.clone(), entries: Vec::new() }
    }

    /// The first value for a key stands.
    pub(super) fn put(&mut self, key: &str, value: Node) {
        if !self.has(key) {
            self.entries.push(Entry { key: key.into(), key_span: value.span.clone(), value });
        }
    }

    pub(super) fn maybe(&mut self, key: &str, value: Option<&Node>) {
        value.into_iter().for_each(|value| self.put(key, value.clone()));
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| &*entry.key == key)
    }

    pub(super) fn text(&mut self, key: &str, value: &str) {
        self.put(key, text(value, &self.span));
    }

    /// Sets a flag that is false by default.
    pub(super) fn flag(&mut self, key: &str, value: bool) {
        if value {
            self.text(key, "true");
        }
    }

    pub(super) fn list(&mut self, key: &str, items: impl IntoIterator<Item = Node>) {
        self.put(key, Node::made(Kind::List(items.into_iter().collect()), &self.span));
    }

    pub(super) fn texts<'a>(&mut self, key: &str, items: impl IntoIterator<Item = &'a String>) {
        let span = self.span.clone();
        self.list(key, items.into_iter().map(|item| text(item, &span)));
    }
}

impl From<Map> for Node {
    fn from(map: Map) -> Node {
        Node::made(Kind::Map(map.entries.into()), &map.span)
    }
}

pub(super) fn text(value: &str, span: &Span) -> Node {
    Node::made(Kind::Scalar { text: value.into(), quoted: true }, span)
}

/// The first of these keys that has a value. A canonical name goes before its aliases.
pub(super) fn first<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().filter_map(|key| node.get(key)).find(|value| !value.is_null() && value.as_text() != Some(""))
}
