//! Digit strings: phone, card and reference numbers.

use crate::Found;
use crate::cardinal::{digit_word, quantity, skip_hyphen, words_below_hundred};
use crate::number::is_pronoun_one;
use crate::phrases::{Phrases, longest};
use crate::quote::{Match, Parsed, finds, scan};
use crate::token::Tokens;
use crate::vocabulary::{CORRECTION, HESITATION, is_punctuation};

static SEPARATOR: Phrases = Phrases::new("-, ., /, (, ), _, dash, hyphen, dot, space, um, umm, uh, er, erm");
static CONTINUATION: Phrases =
    Phrases::new("followed by, after that, next, area code, the number is, the rest is, its, okay, ok");
const MOST_SEPARATORS: usize = 4;

/// Reads the digit string in a quote, such as "four one five, oh one double two". A leading `+` is kept.
///
/// A fragment is returned as it is. There is `None` if the quote has no digits, or has several runs of them
/// that neither continue nor wholly replace one another.
pub fn digits(text: &str) -> Option<String> {
    let t = &Tokens::new(text);
    let mut spoken = String::new();
    let mut position = 0;
    for Match { value, tokens } in scan(t, |i| run(t, i)) {
        let (run, mut gap) = (value?, position..tokens.start);
        position = tokens.end;
        if t.before(tokens.start) == "not" {
            continue;
        }
        if gap.clone().any(|i| CORRECTION.starts_at(t, i)) {
            // A shorter run replaces some part of the number, and nothing says which.
            if run.len() < spoken.len() {
                return None;
            }
            spoken.clear();
        } else if !spoken.is_empty() {
            while !gap.is_empty() {
                let mark = is_punctuation(t.at(gap.start)).then_some(gap.start + 1);
                gap.start = mark.or(longest(&[&HESITATION, &CONTINUATION], t, gap.start))?;
            }
            if run.starts_with('+') {
                return None;
            }
        }
        spoken.push_str(&run);
    }
    let is_taken_back = (position..t.len()).any(|i| CORRECTION.starts_at(t, i));
    (!spoken.is_empty() && !is_taken_back).then_some(spoken)
}

/// Finds every run of written or spoken digits. The span takes in the separators; the value leaves them out.
pub fn digit_runs(text: &str) -> Vec<Found<String>> {
    let t = &Tokens::new(text);
    finds(t, scan(t, |i| run(t, i)))
}

fn run(t: &Tokens, i: usize) -> Parsed<String> {
    let after_plus = t.take(i, &["+", "plus"]);
    let mut start = after_plus.unwrap_or(i);
    if t.at(start) == "(" && t.at(start + 2) == ")" {
        start += 1;
    }
    // "Oh" opens a number only if a digit comes straight after it.
    let is_interjection = matches!(t.at(start), "oh" | "o") && chunk(t, skip_hyphen(t, start + 1)).is_none();
    if is_interjection || is_pronoun_one(t, start) {
        return None;
    }
    let (first, mut end) = chunk(t, start)?;
    let mut digits = if after_plus.is_some() { format!("+{first}") } else { first };
    while let Some((more, after)) = next_chunk(t, end) {
        digits.push_str(&more);
        end = after;
    }
    Some((Some(digits), end))
}

fn next_chunk(t: &Tokens, mut i: usize) -> Option<(String, usize)> {
    for _ in 0..=MOST_SEPARATORS {
        let is_exclamation = t.at(i) == "oh" && {
            let next = t.skip(i + 1, &[","]);
            CORRECTION.starts_at(t, next)
                || (t.starts_clause(i) && t.is_word(next) && chunk(t, next).is_none())
        };
        if is_exclamation || is_pronoun_one(t, i) {
            return None;
        }
        if let Some(found) = chunk(t, i) {
            return Some(found);
        }
        i = SEPARATOR.take(t, i).or(t.take(i, &[","]))?;
    }
    None
}

/// Digits said in one breath: "415", "oh", "double two", "forty-two", "eight hundred".
pub(crate) fn chunk(t: &Tokens, i: usize) -> Option<(String, usize)> {
    let repeats = match t.at(i) {
        "double" => 2,
        "triple" | "treble" => 3,
        "quadruple" => 4,
        _ => return plain_chunk(t, i),
    };
    let (digits, end) = plain_chunk(t, skip_hyphen(t, i + 1))?;
    // A recogniser may write "double two five" as "double 25".
    let (first, rest) = digits.split_at_checked(1)?;
    Some((first.repeat(repeats) + rest, end))
}

fn plain_chunk(t: &Tokens, i: usize) -> Option<(String, usize)> {
    let (digits, end) = if t.is_digits(i) {
        (t.at(i).to_owned(), i + 1)
    } else {
        let (value, end) = words_below_hundred(t, i).or(digit_word(t.at(i)).zip(Some(i + 1)))?;
        (value.to_string(), end)
    };
    let multiplier = skip_hyphen(t, end);
    let zeros = match t.at(multiplier) {
        "hundred" => "00",
        "thousand" => "000",
        _ => return Some((digits, end)),
    };
    // "Five hundred twelve" is one number, but "eight hundred five five five" goes on digit by digit.
    let rest = multiplier + 1;
    let is_one_number = t.at(rest) == "and"
        || words_below_hundred(t, rest)
            .is_some_and(|(value, after)| value >= 10 || (zeros == "000" && t.at(after) == "hundred"));
    match is_one_number.then(|| quantity(t, i)).flatten() {
        Some((Some(value), end)) if value.fract() == 0.0 => Some((value.to_string(), end)),
        Some((_, end)) => Some((digits + zeros, end)),
        None => Some((digits + zeros, rest)),
    }
}
