//! The stretches of a turn that could be an untyped value.

use std::ops::Range;

use crate::words::{Word, among, is_content, is_filler, mentions, overlap, words};

const MOST_WORDS: usize = 5;
const MOST_BYTES: usize = 200;
const MOST_SPANS: usize = 60;
/// Function words that are also names.
const ALSO_NAMES: &str = "will may an do he";

/// The words that could be part of a value: not `taken`, not denied, and not the name of a slot.
pub(super) fn telling_words(text: &str, taken: &[Range<usize>], labels: &str) -> Vec<Word> {
    let all = words(text);
    let tells = |(index, word): &(usize, &Word)| {
        let before = text[..word.span.start].trim_end();
        let after = text[word.span.end..].trim_start();
        let opens = before.is_empty() || before.ends_with(['.', '!', '?']);
        let closes = after.is_empty() || after.starts_with(['.', ',', '!']);
        let is_proper = !opens
            && text[word.span.clone()].starts_with(char::is_uppercase)
            && text.contains(char::is_lowercase);
        let is_name = among(ALSO_NAMES, &word.text)
            && closes
            && (*index == 0 || among("is it's i'm", &all[index - 1].text));
        let greets =
            *index > 0 && all[index - 1].text == "good" && among("morning afternoon evening day", &word.text);
        let is_letter = word.text.trim_end_matches("'s").chars().count() == 1 && word.text.ends_with("'s");
        (is_content(&word.text) || is_proper && !is_filler(&word.text) || is_name) && !greets && !is_letter
    };
    let is_free = |word: &&Word| {
        !taken.iter().any(|span| overlap(span, &word.span))
            && !is_denied(text, &word.span)
            && !mentions(labels, &word.text)
    };
    all.iter().enumerate().filter(tells).map(|(_, word)| word).filter(is_free).cloned().collect()
}

/// Short runs that begin and end with a telling word, and long ones that reach the end of their sentence.
pub(super) fn spans(text: &str, telling: &[Word], taken: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (index, first) in telling.iter().enumerate() {
        let runs = telling[index..].iter().map(|last| first.span.start..last.span.end);
        let is_whole = |span: &Range<usize>| {
            let inside = &text[span.clone()];
            playcall_engine::sentences(inside).count() == 1
                && !inside.contains("   ")
                && !taken.iter().any(|other| overlap(other, span))
        };
        let runs: Vec<_> = runs.take_while(is_whole).collect();
        let is_short = |span: &Range<usize>| words(&text[span.clone()]).len() <= MOST_WORDS;
        let longest = runs.last().filter(|span| !is_short(span)).cloned();
        found.extend(runs.into_iter().filter(is_short).chain(longest));
    }
    // A description may end in words that say little alone: "brakes don't work at all".
    let to_the_end = telling.first().and_then(|first| {
        let clause = text[first.span.start..].split([',', '.', ';', '!', '?']).next()?.split("   ").next()?;
        let last = words(clause).into_iter().rfind(|word| !is_filler(&word.text))?;
        Some(first.span.start..first.span.start + last.span.end)
    });
    found.truncate(MOST_SPANS);
    let is_new =
        |span: &Range<usize>| !found.contains(span) && !taken.iter().any(|other| overlap(other, span));
    found.extend(to_the_end.filter(is_new));
    found.retain(|span| span.len() <= MOST_BYTES);
    found
}

/// Whether the words are named only to be ruled out: "not a perm", "instead of Friday".
pub(super) fn is_denied(text: &str, span: &Range<usize>) -> bool {
    let clause = text[..span.start].rsplit([',', '.', ';', '!']).next().unwrap_or_default();
    let mut before = words(clause).into_iter().rev().map(|word| word.text);
    match before.find(|word| !among("a an the on at for do make want need", word)).as_deref() {
        Some("not" | "than" | "don't" | "can't" | "cannot" | "isn't" | "forget" | "except") => true,
        Some("of") => before.next().is_some_and(|word| word == "instead"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn candidates(text: &str) -> Vec<&str> {
        spans(text, &telling_words(text, &[], "name dish"), &[]).into_iter().map(|span| &text[span]).collect()
    }

    #[test]
    fn greetings_and_fillers_are_never_values() {
        for text in ["Hello", "um, okay", "Good morning!", "I'd like to make a booking", "the dish is wrong"]
        {
            assert_eq!(candidates(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn spans_begin_and_end_with_a_telling_word() {
        assert_eq!(candidates("I'd like fish and chips"), ["fish", "fish and chips", "chips"]);
        assert_eq!(candidates("It's Will"), ["Will"]);
        assert_eq!(candidates("not the soup, the salad"), ["salad"]);
    }
}
