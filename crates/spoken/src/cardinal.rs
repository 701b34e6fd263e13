//! The grammar of counting: number words, numerals and their scales.

use crate::quote::Parsed;
use crate::token::Tokens;

/// Past this an `f64` no longer holds every digit.
const LARGEST: f64 = 1e15;
/// Bounds the look-ahead, which keeps a scan linear.
const MOST_GROUPS: usize = 8;

/// The value of one number word below a hundred.
pub(crate) fn number_word(word: &str) -> Option<i32> {
    const SMALL: [&str; 20] = [
        "zero",
        "one",
        "two",
        "three",
        "four",
        "five",
        "six",
        "seven",
        "eight",
        "nine",
        "ten",
        "eleven",
        "twelve",
        "thirteen",
        "fourteen",
        "fifteen",
        "sixteen",
        "seventeen",
        "eighteen",
        "nineteen",
    ];
    const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
    let word = if word == "fourty" { "forty" } else { word };
    let values = SMALL.iter().zip(0..).chain(TENS.iter().zip((20..).step_by(10)));
    values.into_iter().find_map(|(name, value)| (*name == word).then_some(value))
}

/// One spoken digit, where "oh" is zero.
pub(crate) fn digit_word(word: &str) -> Option<i32> {
    match word {
        "oh" | "o" | "nought" | "naught" => Some(0),
        "niner" => Some(9),
        _ => number_word(word).filter(|value| *value < 10),
    }
}

/// Steps over the hyphen of "forty-two".
pub(crate) fn skip_hyphen(t: &Tokens, i: usize) -> usize {
    if t.at(i) == "-" && t.is_joined(i) && t.is_joined(i + 1) { i + 1 } else { i }
}

/// "seven", "nineteen", "forty-two".
pub(crate) fn words_below_hundred(t: &Tokens, i: usize) -> Option<(i32, usize)> {
    let value = number_word(t.at(i))?;
    let next = skip_hyphen(t, i + 1);
    match number_word(t.at(next)) {
        Some(unit @ 1..=9) if value >= 20 => Some((value + unit, next + 1)),
        _ => Some((value, i + 1)),
    }
}

/// A number below a hundred, in words or digits.
pub(crate) fn below_hundred(t: &Tokens, i: usize) -> Option<(i32, usize)> {
    t.integer(i, 1..=2).map(|value| (value, i + 1)).or_else(|| words_below_hundred(t, i))
}

/// The two digits that end a time or a year: "05", "oh five", "thirty".
pub(crate) fn digit_pair(t: &Tokens, i: usize) -> Option<(i32, usize)> {
    if digit_word(t.at(i)) == Some(0) {
        let next = skip_hyphen(t, i + 1);
        return Some((digit_word(t.at(next)).or(t.integer(next, 1..=1))?, next + 1));
    }
    let in_words = || words_below_hundred(t, i).filter(|(value, _)| *value >= 10);
    t.integer(i, 2..=2).map(|value| (value, i + 1)).or_else(in_words)
}

fn scale(word: &str) -> Option<f64> {
    Some(match word {
        "dozen" => 12.0,
        "thousand" | "k" | "grand" => 1e3,
        "lakh" | "lakhs" | "lac" | "lacs" => 1e5,
        "million" | "millions" | "mn" => 1e6,
        "crore" | "crores" | "cr" => 1e7,
        "billion" | "bn" => 1e9,
        "trillion" => 1e12,
        _ => return None,
    })
}

pub(crate) fn is_multiplier(word: &str) -> bool {
    word == "hundred" || scale(word).is_some()
}

/// A whole unsigned quantity: "1,490", "two lakh fifty thousand", "half a dozen".
pub(crate) fn quantity(t: &Tokens, i: usize) -> Parsed<f64> {
    let (first, mut end) = group(t, i)?;
    let Some(mut pending) = first else { return Some((None, end)) };
    let (mut total, mut last_scale) = (0.0, f64::INFINITY);
    for _ in 0..MOST_GROUPS {
        let Some(factor) = scale(t.at(skip_hyphen(t, end))) else { break };
        total = if factor < last_scale { total + pending * factor } else { (total + pending) * factor };
        (pending, last_scale, end) = (0.0, factor, skip_hyphen(t, end) + 1);
        if let Some((part, after)) = added_fraction(t, end) {
            (total, end) = (total + part * factor, after);
            break;
        }
        let start = t.skip(t.skip(end, &[","]), &["and"]);
        if t.is_word(start) && number_word(t.at(start)).is_none() || factor < 1e3 {
            continue;
        }
        let Some((Some(rest), after)) = group(t, start) else { continue };
        let next_scale = scale(t.at(after));
        // "One thousand and two thousand" is two numbers, and so is "two thousand, five people".
        let is_separate = t.at(end) == "," && next_scale.is_none() && rest < 100.0;
        if rest >= factor || next_scale == Some(factor) || is_separate {
            break;
        }
        // "Two lakh fifty" usually leaves out a "thousand".
        if factor > 1e3 && rest < 100.0 && next_scale.is_none() && start == end {
            return Some((None, after));
        }
        (pending, end) = (rest, after);
    }
    let value = total + pending;
    Some(((value < LARGEST).then(|| without_float_noise(value)), end))
}

/// Makes 1.1 × 1000 equal to 1100.
pub(crate) fn without_float_noise(value: f64) -> f64 {
    if value.fract() == 0.0 { value } else { format!("{value:.14e}").parse().unwrap_or(value) }
}

/// What a scale word multiplies: "twelve hundred and five", "two point five", "two and a half".
fn group(t: &Tokens, i: usize) -> Parsed<f64> {
    let (value, mut end) = atom(t, i)?;
    let Some(mut value) = value else { return Some((None, end)) };
    if let Some(after) = t.take(skip_hyphen(t, end), &["hundred"]) {
        (value, end) = (value * 100.0, after);
        let rest = below_hundred(t, t.skip(skip_hyphen(t, end), &["and"]));
        if let Some((rest, after)) = rest.filter(|(_, at)| t.at(*at) != "hundred" && !t.links_digits(*at)) {
            (value, end) = (value + f64::from(rest), after);
        }
    }
    let (part, end) = added_fraction(t, end).or_else(|| spoken_decimals(t, end)).unwrap_or((0.0, end));
    Some((Some(value + part), end))
}

fn atom(t: &Tokens, i: usize) -> Parsed<f64> {
    if t.is_digits(i) {
        return Some(numeral(t, i));
    }
    if t.at(i) == "." && !t.is_joined(i) && t.is_joined(i + 1) && t.is_digits(i + 1) {
        return Some((format!("0.{}", t.at(i + 1)).parse().ok(), i + 2));
    }
    if let Some((value, end)) = words_below_hundred(t, i) {
        let (part, end) = denominator(t.at(end)).filter(|_| value < 4).map_or((1.0, end), |d| (d, end + 1));
        return Some((Some(f64::from(value) * part), end));
    }
    let word = t.skip(i, &["a"]);
    let multiplier_after =
        |at: usize| Some(t.skip(t.skip(at, &["of"]), &["a"])).filter(|j| is_multiplier(t.at(*j)));
    let (value, end) = match t.at(word) {
        "couple" => (2.0, t.skip(word + 1, &["of"])),
        "half" => (0.5, multiplier_after(word + 1).or((word > i || t.len() == 1).then_some(word + 1))?),
        "quarter" => (0.25, multiplier_after(word + 1)?),
        "hundred" | "thousand" | "dozen" => (1.0, word),
        other if word > i && scale(other).is_some() => (1.0, word),
        "point" if word == i => (spoken_decimals(t, i).map(|_| 0.0)?, i),
        "nought" | "oh" if word == i && t.at(i + 1) == "point" => (0.0, i + 1),
        _ => return None,
    };
    Some((Some(value), end))
}

fn denominator(word: &str) -> Option<f64> {
    match word {
        "half" => Some(0.5),
        "quarter" | "quarters" => Some(0.25),
        _ => None,
    }
}

/// "and a half", "and three quarters", "½".
fn added_fraction(t: &Tokens, i: usize) -> Option<(f64, usize)> {
    match t.at(i) {
        "½" => Some((0.5, i + 1)),
        "¼" => Some((0.25, i + 1)),
        "¾" => Some((0.75, i + 1)),
        "and" => {
            let count = if t.at(i + 1) == "three" { 3.0 } else { 1.0 };
            let word = t.skip(i + 1, &["a", "one", "three"]);
            Some((count * denominator(t.at(word))?, word + 1))
        }
        _ => None,
    }
}

/// "point oh five", "point twenty-five", "point 5".
fn spoken_decimals(t: &Tokens, i: usize) -> Option<(f64, usize)> {
    let start = t.take(i, &["point"])?;
    let (mut decimals, mut end) = (String::from("0."), start);
    if t.is_digits(start) {
        decimals.push_str(t.at(start));
        end += 1;
    } else {
        while let Some((value, after)) =
            words_below_hundred(t, end).or(digit_word(t.at(end)).zip(Some(end + 1)))
        {
            decimals.push_str(&value.to_string());
            end = after;
        }
    }
    decimals.parse().ok().filter(|_| end > start).map(|value| (value, end))
}

/// Digits with their grouping and decimal marks: "1,490.50", "12,34,567", "1.234,5".
fn numeral(t: &Tokens, i: usize) -> (Option<f64>, usize) {
    let (mut groups, mut marks, mut end) = (vec![t.at(i)], Vec::new(), i + 1);
    while matches!(t.at(end), "," | ".") && t.links_digits(end) && groups.len() < MOST_GROUPS {
        marks.push(t.at(end));
        groups.push(t.at(end + 1));
        end += 2;
    }
    let has_decimals = match marks[..] {
        [only] => only == ".",
        [first, .., last] => first != last,
        [] => false,
    };
    let decimals = if has_decimals { marks.pop().and(groups.pop()).unwrap_or("0") } else { "0" };
    let is_valid = marks.windows(2).all(|pair| pair[0] == pair[1]) && is_grouped(&groups);
    (format!("{}.{decimals}", groups.concat()).parse().ok().filter(|_| is_valid), end)
}

/// Whether the digits are grouped in threes, or in twos before the last three as in India.
fn is_grouped(groups: &[&str]) -> bool {
    let [first, middle @ .., last] = groups else { return true };
    let is_even = |size: usize| first.len() <= size && middle.iter().all(|group| group.len() == size);
    last.len() == 3 && !first.starts_with('0') && (is_even(3) || is_even(2))
}
