//! Whether the model's words keep to the description.

use playcall_format::text::{mentions, stem, words};

use crate::score::new_figures;

const CURRENCIES: [char; 5] = ['$', '£', '€', '₹', '¥'];

/// A statement has no figure or name that the description lacks.
pub(super) fn is_statement_sound(line: &str, description: &str) -> bool {
    let later_words =
        playcall_engine::sentences(line).flat_map(|sentence| sentence.split_whitespace().skip(1));
    // "I" and "ID" are no names.
    let is_a_name = |word: &&str| {
        word.starts_with(char::is_uppercase) && word.chars().nth(1).is_some_and(char::is_lowercase)
    };
    let mut names = later_words.filter(is_a_name).filter_map(|name| words(name).into_iter().next());
    line.ends_with(['.', '!', '?'])
        && new_figures(line, description).is_empty()
        && names.all(|name| is_offered(&name, description))
}

/// A question may bring a scale or "the last four digits", but no other figure.
pub(super) fn is_question_sound(ask: &str, kind: &str, description: &str) -> bool {
    let is_a_scale = kind == "int" && !has_a_price(ask);
    let in_digits =
        ask.split_whitespace().filter(|word| word.contains(char::is_numeric)).collect::<Vec<_>>().join(" ");
    is_a_scale || mentions(ask, "digits") || new_figures(&in_digits, description).is_empty()
}

/// No one should say a password aloud, nor a PIN unless the author asks for it.
pub(super) fn asks_for_a_secret(label: &str, description: &str) -> bool {
    mentions(label, "password") || mentions(label, "pin") && !mentions(description, "pin")
}

/// Whether the description has each of an option's words, in any form.
pub(super) fn is_offered(option: &str, description: &str) -> bool {
    let given = words(description);
    let is_given = |word: &String| {
        given
            .iter()
            .any(|other| stem(other).trim_end_matches(['i', 'y']) == stem(word).trim_end_matches(['i', 'y']))
    };
    words(option).iter().all(is_given)
}

pub(super) fn has_a_price(text: &str) -> bool {
    text.contains(CURRENCIES)
}
