//! English words, sorted by how much they say.

use std::ops::Range;

use playcall_engine::sentences;

/// The most of a text that goes into a prompt. Each token costs the caller a wait.
const MOST_PROMPT_BYTES: usize = 400;

/// Never a value, however they are written.
const FILLERS: &str = "hi hello hey hiya howdy um umm uh uhh er erm hm hmm mm ah oh well so ok okay alright yes yeah \
    yep yup no nope nah sure please thanks thank sorry pardon bye goodbye cheers great good fine perfect lovely cool \
    right correct wrong actually just maybe perhaps wait oops i i'm i'd i'll i've im what nothing";
const FUNCTION_WORDS: &str = "a an the and or but if then than because as of to for from in on at by with about into \
    under over up out off it it's its that that's thats this these those there there's here me my mine myself we we're \
    we'd we'll we've us our you you're you'd you'll you've your he he's him his she she's her they they're they'd them \
    their is isn't are aren't am was wasn't were be been being do does did don't doesn't didn't have has had haven't \
    can can't cannot could would wouldn't will won't shall should may might must not who which when where why how \
    what's whether some any all both each more very really quite too also only still again now instead rather though \
    let let's one something anything everything else";
/// What people say around a value in any line of business.
const CARRIER_WORDS: &str = "like love want wanted wanna need needed get getting got go going make put take give book \
    booked booking schedule reserve reservation appointment come coming call called calling speaking looking hoping \
    wondering thinking think guess suppose say said tell mean meant change switch prefer help done know see sounds \
    works work possible available name name's names spelled spelt last time usual second moment sec hang hold never mind forget";

/// A run of letters and digits, with the apostrophes and hyphens inside it.
#[derive(Debug, Clone)]
pub(crate) struct Word {
    /// In lower case.
    pub text: String,
    pub span: Range<usize>,
}

/// Keeps "don't" and "4pm" whole, as the lists of words need. The engine, which matches quotes, splits both.
pub(crate) fn english_words(text: &str) -> Vec<Word> {
    let is_break =
        |c: char| c.is_whitespace() || "…—–“”".contains(c) || c.is_ascii_punctuation() && !"'-".contains(c);
    let pieces = text.split(is_break).map(|piece| piece.trim_matches(['\'', '-', '‘', '’']));
    pieces
        .filter(|piece| !piece.is_empty())
        .map(|piece| {
            let start = piece.as_ptr().addr() - text.as_ptr().addr();
            Word { text: piece.to_lowercase().replace('’', "'"), span: start..start + piece.len() }
        })
        .collect()
}

/// Whether `text` has a word of such a list.
pub(crate) fn has_any(text: &str, list: &str) -> bool {
    english_words(text).iter().any(|word| among(list, &word.text))
}

pub(crate) fn is_filler(word: &str) -> bool {
    among(FILLERS, word)
}

pub(crate) fn is_function_word(word: &str) -> bool {
    is_filler(word) || among(FUNCTION_WORDS, word)
}

pub(crate) fn is_content(word: &str) -> bool {
    !is_function_word(word) && !among(CARRIER_WORDS, word)
}

/// Whether the word is written as a name is: with a capital, where no sentence begins.
pub(crate) fn is_proper(text: &str, word: &Word) -> bool {
    let before = text[..word.span.start].trim_end();
    let opens = before.is_empty()
        || before.ends_with(['.', '!', '?'])
            && sentences(&text[..word.span.end]).last().is_some_and(|last| last.len() <= word.span.len());
    !opens
        && !is_filler(&word.text)
        && text[word.span.clone()].starts_with(char::is_uppercase)
        && text.contains(char::is_lowercase)
}

/// The word without its ending, and a small number in digits, so that forms of one word are equal.
pub(crate) fn stem(word: &str) -> String {
    let numbers = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    if let Some(number) = numbers.iter().position(|number| *number == word) {
        return number.to_string();
    }
    playcall_format::text::stem(word).to_owned()
}

/// The stems of the words that say something.
pub(crate) fn terms(text: &str) -> Vec<String> {
    english_words(text).iter().filter(|word| is_content(&word.text)).map(|word| stem(&word.text)).collect()
}

/// Each place where `phrase` stands in `text`, in any form of its words.
pub(crate) fn places(text: &str, phrase: &str) -> Vec<Range<usize>> {
    let (text, phrase) = (english_words(text), english_words(phrase));
    let same = |run: &&[Word]| run.iter().zip(&phrase).all(|(a, b)| stem(&a.text) == stem(&b.text));
    let runs = text.windows(phrase.len().max(1)).filter(|run| !phrase.is_empty() && same(run));
    runs.map(|run| run[0].span.start..run[run.len() - 1].span.end).collect()
}

/// Whether `phrase` stands in `text`, in any form of its words.
pub(crate) fn has_form_of(text: &str, phrase: &str) -> bool {
    !places(text, phrase).is_empty()
}

pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The text as one short line of a prompt, so that it cannot pass for another.
pub(crate) fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line[..line.floor_char_boundary(MOST_PROMPT_BYTES)].to_owned()
}

pub(crate) use playcall_format::text::{among, capitalised};
pub(crate) use playcall_spoken::figures;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_their_apostrophes_and_hyphens() {
        let text = "It’s 'Zoë O'Neil-Ray'.";
        let found: Vec<_> = english_words(text).into_iter().map(|word| &text[word.span]).collect();
        assert_eq!(found, ["It’s", "Zoë", "O'Neil-Ray"]);
    }

    #[test]
    fn forms_of_a_word_match() {
        assert!(has_form_of("our pricing for two_bhk", "price for 2 BHK"));
        assert!(!has_form_of("a trimmer", "trim") && !has_form_of("anything", ""));
    }
}
