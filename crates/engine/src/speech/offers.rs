//! What the Talker's own words commit the agent to. Only English is recognised.

use super::sentence::{asks, sentences};
use crate::values::normalised;

/// Words in a question that ask for a go-ahead.
const CONFIRMING: [&str; 18] = [
    "right", "correct", "confirm", "ok", "okay", "alright", "proceed", "ahead", "good", "sound", "sounds",
    "work", "suit", "shall", "should", "book", "ready", "agree",
];
/// Words in a question that make a yes mean something else.
const DIVERTING: [&str; 8] = ["cancel", "stop", "end", "hang", "instead", "change", "else", "question"];
const DONE: [&str; 11] = [
    "booked",
    "charged",
    "paid",
    "sent",
    "processed",
    "placed",
    "transferred",
    "reserved",
    "cancelled",
    "submitted",
    "successful",
];
const HAVING: [&str; 8] = ["been", "was", "were", "is", "are", "s", "ve", "re"];
const NOT_YET: [&str; 10] = ["not", "t", "nothing", "no", "once", "when", "after", "before", "if", "until"];

/// Whether a yes to this reply is a yes to the values in it.
///
/// `carries` tells whether a sentence says any of them, and `is_the_job` whether the step itself uses a word.
pub(crate) fn invites_a_yes(
    reply: &str,
    carries: impl Fn(&str) -> bool,
    is_the_job: impl Fn(&str) -> bool,
) -> bool {
    let Some(question) = sentences(reply).filter(|sentence| asks(sentence)).last() else { return true };
    let said = normalised(question);
    let has = |cues: &[&str], counts: &dyn Fn(&str) -> bool| {
        said.split(' ').any(|word| cues.contains(&word) && counts(word))
    };
    !has(&DIVERTING, &|word| !is_the_job(word))
        && (has(&CONFIRMING, &|_| true) || carries(question) || !said.is_ascii())
}

/// Whether a sentence says that something has been carried out.
pub(super) fn claims_success(sentence: &str) -> bool {
    let said = normalised(sentence);
    let words: Vec<_> = said.split(' ').collect();
    let is_done = |at: usize| {
        DONE.contains(&words[at])
            && words[at.saturating_sub(2)..at].iter().any(|word| HAVING.contains(word) || *word == "have")
    };
    let idiom = ["went through", "gone through", "all set"].iter().any(|idiom| said.contains(idiom));
    !asks(sentence)
        && !words.iter().any(|word| NOT_YET.contains(word))
        && (idiom || (0..words.len()).any(is_done))
}
