//! Counts and amounts of money.

use crate::cardinal::{below_hundred, is_multiplier, quantity, without_float_noise};
use crate::phrases::Phrases;
use crate::quote::{Parsed, Spoken, coverage, finds, scan, settle};
use crate::token::Tokens;
use crate::vocabulary::{CURRENCY, ends_value, is_currency_sign};
use crate::{Found, Reading};

static CENTS: Phrases = Phrases::new("cent, cents, pence, penny, paise, paisa");
static UNITS: Phrases = Phrases::new(
    "people, person, adult, guest, child, children, men, women, pax, percent, per cent, %, ~, year, old, kg, km,
     cm, lb, feet, foot, bhk, bedroom, star, each, x",
);
/// Words that look like the thing counted but change the count.
static NOT_NOUNS: Phrases = Phrases::new(
    "times, thirds, halves, quarters, pairs, couples, dozens, tens, twos, cents, cientos, moins, menos, mais,
     more, fewer, extra, third, fourth, fifth, sixth, eighth, tenth, pair, couple, over, under, above, below,
     off, short, too, sau, hazaar, hazar, karod",
);

/// Reads one number from a quote, such as "um, for about 4 people" or "twelve dollars fifty".
pub fn number(text: &str) -> Reading<f64> {
    let t = &Tokens::new(text);
    let matches = scan(t, |i| amount(t, i));
    let covered = coverage(t, &matches);
    let is_one = matches!(&matches[..], [only] if only.value == Some(1.0));
    settle(t, matches, |i| {
        let follows_number = i > 0 && covered[i - 1] && !t.is_joined(i);
        let is_counted = follows_number && is_counted_noun(t.at(i), is_one);
        UNITS
            .take(t, i)
            .or(CURRENCY.take(t, i))
            .or((is_counted || is_currency_sign(t.at(i))).then_some(i + 1))
    })
}

/// Finds every number in running text. Digits that make no single number, as in "3,4,5", are found one by one.
pub fn numbers(text: &str) -> Vec<Found<f64>> {
    let t = &Tokens::new(text);
    let lone_digits =
        |i: usize| t.at(i).parse().ok().filter(|value: &f64| t.is_digits(i) && value.is_finite());
    let matches = scan(t, |i| match amount(t, i)? {
        (None, _) if t.is_digits(i) => Some((lone_digits(i), i + 1)),
        (None, end) if (i..end).any(|j| t.is_digits(j)) => None,
        found => Some(found),
    });
    finds(t, matches)
}

impl Spoken for f64 {
    /// "2 adults and 2 children" is not 2.
    fn repeats(&self, _earlier: &Self) -> bool {
        false
    }

    /// "Two hundred fifty, no, sixty" may be 60 or 260.
    fn correcting(self, earlier: &Self) -> Option<Self> {
        let may_be_part = (self < 100.0 && *earlier > 100.0) || (self < 1e3 && *earlier >= 1e4);
        (!may_be_part).then_some(self)
    }
}

fn is_counted_noun(word: &str, is_one: bool) -> bool {
    let is_plural = word.ends_with('s');
    let is_other_form = ["ss", "us", "ths"].iter().any(|ending| word.ends_with(ending));
    // A misspelt or foreign scale word, such as "hundered" or "millones".
    let is_like_scale =
        ["hun", "thou", "taus", "mill", "milh", "mili", "bill"].iter().any(|s| word.starts_with(s));
    let is_plain_word = word.len() > 3 && word.bytes().all(|b| b.is_ascii_lowercase());
    is_plain_word && (is_plural || is_one) && !is_other_form && !is_like_scale && !NOT_NOUNS.has(word)
}

/// Whether "one" is a word here, not a figure: "the one on Friday", "one moment".
pub(crate) fn is_pronoun_one(t: &Tokens, i: usize) -> bool {
    let is_pointed_at = matches!(t.before(i), "the" | "this" | "that" | "which" | "no" | "any" | "another");
    let is_bare = below_hundred(t, i + 1).is_none() && !is_multiplier(t.at(i + 1)) && t.at(i + 1) != "point";
    t.at(i) == "one" && (is_pointed_at && is_bare || matches!(t.at(i + 1), "moment" | "sec" | "second"))
}

/// A quantity with its sign and currency.
fn amount(t: &Tokens, i: usize) -> Parsed<f64> {
    if is_pronoun_one(t, i) {
        return None;
    }
    let after_sign = minus(t, i);
    let mut start = after_sign.unwrap_or(i);
    let has_currency = is_currency_sign(t.at(start)) || matches!(t.at(start), "rs" | "inr" | "usd");
    if has_currency {
        start = if t.is_word(start) { t.skip(start + 1, &["."]) } else { start + 1 };
    }
    let is_negative = after_sign.is_some() || (has_currency && t.at(start) == "-");
    start = if has_currency { t.skip(start, &["-"]) } else { start };
    let (value, end) = quantity(t, start)?;
    let Some(value) = value else { return Some((None, end)) };
    let (value, end) = if has_currency && t.at(end) == "m" && t.is_joined(end) {
        (Some(value * 1e6), end + 1)
    } else if let Some(after) = CENTS.take(t, end) {
        (Some(value / 100.0), after)
    } else if let Some(after) = CURRENCY.take(t, end).or(has_currency.then_some(end)) {
        let cents = small_change(t, after, after > end).filter(|_| value.fract() == 0.0);
        cents.map_or((Some(value), after), |(cents, end)| (cents.map(|cents| value + cents / 100.0), end))
    } else {
        (Some(value), end)
    };
    Some((value.map(|value| without_float_noise(if is_negative { -value } else { value })), end))
}

fn minus(t: &Tokens, i: usize) -> Option<usize> {
    let is_dash = t.at(i) == "-" && !t.is_joined(i) && t.is_joined(i + 1) && !t.is_word(i + 1);
    let is_sign = is_dash && !t.is_digits(i.wrapping_sub(1));
    (is_sign || matches!(t.at(i), "minus" | "negative")).then_some(i + 1)
}

/// The cents after a whole amount: "and five cents", or a bare "fifty" straight after the currency's name.
fn small_change(t: &Tokens, i: usize, follows_name: bool) -> Parsed<f64> {
    let start = t.skip(t.skip(i, &[","]), &["and"]);
    let (cents, end) = below_hundred(t, start)?;
    if let Some(end) = CENTS.take(t, end) {
        return Some((Some(f64::from(cents)), end));
    }
    // "Twelve dollars five" may be 12.05 or 12.50.
    (follows_name && start == i && ends_value(t, end))
        .then(|| ((cents >= 10).then_some(f64::from(cents)), end))
}
