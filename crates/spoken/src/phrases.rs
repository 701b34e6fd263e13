//! Word classes for the grammars.

use std::collections::HashMap;
use std::sync::OnceLock;

use crate::token::Tokens;

type Phrase = Vec<&'static str>;

/// A class of words and short phrases, written with commas between them and spelt as [`Tokens`] spells them.
pub(crate) struct Phrases {
    source: &'static str,
    by_first_word: OnceLock<HashMap<&'static str, Vec<Phrase>>>,
}

impl Phrases {
    pub(crate) const fn new(source: &'static str) -> Self {
        Self { source, by_first_word: OnceLock::new() }
    }

    /// The index after the longest phrase that starts at `i`.
    pub(crate) fn take(&self, t: &Tokens, i: usize) -> Option<usize> {
        self.index().get(t.at(i))?.iter().filter_map(|phrase| t.sequence(i, phrase)).max()
    }

    /// Steps over a phrase if one starts at `i`.
    pub(crate) fn skip(&self, t: &Tokens, i: usize) -> usize {
        self.take(t, i).unwrap_or(i)
    }

    pub(crate) fn starts_at(&self, t: &Tokens, i: usize) -> bool {
        self.take(t, i).is_some()
    }

    pub(crate) fn occurs_in(&self, t: &Tokens) -> bool {
        (0..t.len()).any(|i| self.starts_at(t, i))
    }

    /// Whether this single word is in the class.
    pub(crate) fn has(&self, word: &str) -> bool {
        self.index().get(word).is_some_and(|phrases| phrases.iter().any(|phrase| phrase.len() == 1))
    }

    fn index(&self) -> &HashMap<&'static str, Vec<Phrase>> {
        self.by_first_word.get_or_init(|| {
            let mut index: HashMap<_, Vec<Phrase>> = HashMap::new();
            for phrase in self.source.split(',').map(|phrase| phrase.split_whitespace().collect::<Phrase>()) {
                if let Some(first) = phrase.first() {
                    index.entry(*first).or_default().push(phrase);
                }
            }
            index
        })
    }
}

/// The index after the longest phrase of any of these classes.
pub(crate) fn longest(classes: &[&Phrases], t: &Tokens, i: usize) -> Option<usize> {
    classes.iter().filter_map(|class| class.take(t, i)).max()
}
