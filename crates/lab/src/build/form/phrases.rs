//! The words with which an author asks for a detail, and what the name of one looks like.

use super::clauses::{
    DETERMINERS, PREPOSITIONS, QUESTION_WORDS, among, is_a_price, is_a_verb, is_form_among,
};

const ASKING: &str = "ask get collect capture record note gather find obtain establish including";
pub(super) const CHECKING: &str = "verify verified check confirm validate authenticate sure match identify";
/// These have other senses too, and so have the joints among them.
const HINTING: &str = "take need require log want give given provide state say tell told know see rate cover written \
    with for using on by : questions";
/// What the name of a detail often ends with, or begins with before "of".
const DETAIL_NOUNS: &str = "name number date day time address id code postcode zip email phone reference size type \
    amount reason age location availability birth quantity model budget digit pin registration plate description \
    identity experience year surname destination rating score dob symptom allergies income weight height contact";
const SUBJECTS: &str = "they they're they've it it's we we're i there there's anything everything that this";
pub(super) const MOST_WORDS: usize = 14;

pub(super) fn is_a_request(word: &str) -> bool {
    is_form_among(ASKING, word) || is_form_among(CHECKING, word)
}

pub(super) fn is_a_cue(word: &str) -> bool {
    is_a_request(word) || is_form_among(HINTING, word)
}

pub(super) fn is_a_question(words: &[&str]) -> bool {
    words.first().is_some_and(|word| among(QUESTION_WORDS, word))
}

/// A noun phrase or an indirect question, and no new instruction or statement.
pub(super) fn is_an_item(words: &[&str]) -> bool {
    let Some(first) = words.first() else { return false };
    let takes_an_object = words.get(1).is_some_and(|next| among(DETERMINERS, next) || among("it them", next));
    let is_an_instruction = takes_an_object && !among(DETERMINERS, first)
        || (is_a_verb(first) || is_a_cue(first)) && !names_a_detail(words)
        || is_form_among("ask get verify check confirm", first);
    let is_a_statement =
        among(SUBJECTS, first) || words.iter().any(|word| among("is are must costs goes", word));
    words.len() <= MOST_WORDS
        && !words.iter().any(|word| is_a_price(word))
        && (is_a_question(words) || !is_an_instruction && !is_a_statement && !among(PREPOSITIONS, first))
}

pub(super) fn names_a_detail(words: &[&str]) -> bool {
    let ends_head = |pair: &[&str]| among("of", pair[1]);
    let end = words.windows(2).position(ends_head).map_or(words.len(), |at| at + 1);
    [end, words.len()]
        .iter()
        .any(|end| words[..*end].last().is_some_and(|head| is_form_among(DETAIL_NOUNS, head)))
}
