//! From the matches of one grammar to a list of finds, or to the single value of a quote.

use std::ops::Range;

use crate::phrases::{Phrases, longest};
use crate::token::Tokens;
use crate::vocabulary::{CORRECTION, COURTESY, HESITATION, NEUTRAL, is_punctuation};
use crate::{Found, Reading};

static REJECTION: Phrases = Phrases::new("not, instead of, rather than, isnt, wasnt");

/// How much evidence a grammar needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Setting {
    /// The words were picked out as a value of this kind, so a bare "4" may be a time.
    Quote,
    /// The words may be about anything.
    Running,
}

/// Tokens that a grammar recognised. There is no value if they are impossible or ambiguous.
pub(crate) struct Match<T> {
    pub(crate) value: Option<T>,
    pub(crate) tokens: Range<usize>,
}

/// What a grammar makes of the tokens at an index: the value, if it is clear, and the index after them.
pub(crate) type Parsed<T> = Option<(Option<T>, usize)>;

/// Applies a grammar from left to right, without overlaps.
pub(crate) fn scan<T>(t: &Tokens, grammar: impl Fn(usize) -> Parsed<T>) -> Vec<Match<T>> {
    let mut matches = Vec::new();
    let mut i = 0;
    while i < t.len() {
        match grammar(i) {
            Some((value, end)) if end > i => {
                matches.push(Match { value, tokens: i..end });
                i = end;
            }
            _ => i += 1,
        }
    }
    matches
}

pub(crate) fn finds<T>(t: &Tokens, matches: Vec<Match<T>>) -> Vec<Found<T>> {
    matches.into_iter().filter_map(|m| Some(Found { value: m.value?, span: t.span(m.tokens) })).collect()
}

/// For each token, whether one of the matches covers it.
pub(crate) fn coverage<T>(t: &Tokens, matches: &[Match<T>]) -> Vec<bool> {
    let mut covered = vec![false; t.len()];
    for i in matches.iter().flat_map(|m| m.tokens.clone()) {
        covered[i] = true;
    }
    covered
}

/// A kind of value that a speaker can repeat or correct.
pub(crate) trait Spoken: Sized {
    /// Whether saying `self` after `earlier` names nothing new.
    fn repeats(&self, earlier: &Self) -> bool;

    /// What `self` means when said to correct `earlier`, since a correction may give only the changed part.
    fn correcting(self, _earlier: &Self) -> Option<Self> {
        Some(self)
    }
}

/// The one value that a quote gives. `harmless` steps over further words that cannot change this kind of value.
pub(crate) fn settle<T: Spoken>(
    t: &Tokens,
    matches: Vec<Match<T>>,
    harmless: impl Fn(usize) -> Option<usize>,
) -> Reading<T> {
    if matches.is_empty() {
        return Reading::Unknown;
    }
    let mut standing: Vec<Option<T>> = Vec::new();
    let mut rejected = None;
    let mut has_unread_words = false;
    let mut position = 0;
    for Match { value, tokens } in matches {
        let gap = Gap::read(t, position..tokens.start, &harmless);
        position = tokens.end;
        has_unread_words |= gap.has_unread_words;
        if gap.rejects {
            standing.retain(|kept| !is_repeat(&value, kept));
            rejected = value;
        } else if gap.corrects || (standing.is_empty() && rejected.is_some()) {
            let earlier = standing.pop().flatten().or(rejected.take());
            standing.clear();
            standing.push(match earlier {
                Some(earlier) => value.and_then(|value| value.correcting(&earlier)),
                None => value,
            });
        } else if !standing.last().is_some_and(|last| is_repeat(&value, last)) {
            // Two values are as unclear as many, and keeping no more keeps this loop linear.
            standing.truncate(1);
            standing.push(value);
        }
    }
    let tail = Gap::read(t, position..t.len(), &harmless);
    match standing.pop() {
        Some(Some(value)) if standing.is_empty() && !tail.corrects && !tail.rejects => {
            if has_unread_words || tail.has_unread_words { Reading::Unknown } else { Reading::Value(value) }
        }
        _ => Reading::Unclear,
    }
}

fn is_repeat<T: Spoken>(later: &Option<T>, earlier: &Option<T>) -> bool {
    matches!((later, earlier), (Some(later), Some(earlier)) if later.repeats(earlier))
}

/// What the words between two values do.
#[derive(Default)]
struct Gap {
    corrects: bool,
    rejects: bool,
    has_unread_words: bool,
}

impl Gap {
    fn read(t: &Tokens, tokens: Range<usize>, harmless: &impl Fn(usize) -> Option<usize>) -> Self {
        let mut gap = Self::default();
        let mut offers_choice = false;
        let mut i = tokens.start;
        while i < tokens.end {
            i = if let Some(end) = REJECTION.take(t, i) {
                gap.rejects = true;
                end
            } else if let Some(end) = CORRECTION.take(t, i) {
                (gap.corrects, gap.rejects) = (!offers_choice, false);
                end
            } else if let Some(end) = harmless(i).max(longest(&[&NEUTRAL, &HESITATION, &COURTESY], t, i)) {
                end
            } else {
                offers_choice |= t.at(i) == "or";
                // "Not 4 but 5" turns to a value, where "anytime but 5" rules one out.
                let is_turn = t.at(i) == "but" && (i == tokens.start || t.starts_clause(i));
                gap.has_unread_words |= !is_turn && !is_punctuation(t.at(i));
                i + 1
            };
        }
        gap
    }
}
