//! The grammar of times of day.

use jiff::civil::Time;

use crate::cardinal::{below_hundred, digit_pair, digit_word, is_multiplier, skip_hyphen};
use crate::date::{date_tokens, is_iso_joint};
use crate::number::is_pronoun_one;
use crate::phrases::Phrases;
use crate::quote::{Parsed, Setting, Spoken, coverage, finds, scan, settle};
use crate::token::Tokens;
use crate::vocabulary::{CORRECTION, ends_value, is_currency_sign};
use crate::{Found, Reading};

static AM: Phrases = Phrases::new("am, a m, a . m, a . m .");
static PM: Phrases = Phrases::new("pm, p m, p . m, p . m .");
static OCLOCK: Phrases = Phrases::new("oclock, o clock, o ' clock, o \" clock, o - clock, o . clock");
static TIME_LEADS: Phrases = Phrases::new("at, @, around, until, till, by");
static AFTER_I: Phrases = Phrases::new(
    "think, guess, suppose, believe, hope, mean, said, need, want, would, will, can, could, have, am, was, prefer",
);
const DAY: i32 = 24 * 60;
const HALF_DAY: i32 = 12 * 60;

/// A time of day as it was said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Clock {
    /// The time. If the half of the day is open this has the literal hour, from 1 to 12.
    pub time: Time,
    /// False for "at 4" and "four thirty"; true for "16:00", "08:45", "noon" and "7 in the evening".
    pub half_day_known: bool,
}

/// Reads one time of day from a quote, such as "quarter to 5 in the evening".
pub fn time(text: &str) -> Reading<Clock> {
    let t = &Tokens::new(text);
    let is_date = date_tokens(t);
    let mut periods = (0..t.len()).filter_map(|i| period_word(t, i));
    let first = periods.next();
    let is_mixed = periods.any(|period| Some(period) != first);
    // The part of the day may stand apart from the hour, as in "7 on Friday evening".
    let ambient = first.filter(|_| !is_mixed);
    let matches = scan(t, |i| {
        if is_date[i] && period_word(t, i).is_none() { None } else { clock(t, i, Setting::Quote, ambient) }
    });
    settle(t, matches, |i| {
        let is_period = ambient.is_some() && period_word(t, i).is_some();
        let is_date = is_date[i] && period_word(t, i).is_none();
        (is_date || is_period || is_iso_joint(t, i) || matches!(t.at(i), "@" | "~" | "early" | "late"))
            .then_some(i + 1)
    })
}

/// Finds every time of day in running text. A bare number counts only after a word such as "at".
pub fn times(text: &str) -> Vec<Found<Clock>> {
    let t = &Tokens::new(text);
    finds(t, scan(t, |i| clock(t, i, Setting::Running, None)))
}

/// For each token, whether it is part of a time of day.
pub(crate) fn time_tokens(t: &Tokens) -> Vec<bool> {
    coverage(t, &scan(t, |i| clock(t, i, Setting::Running, None)))
}

/// Whether the number before `i` is marked as a time.
pub(crate) fn has_time_suffix(t: &Tokens, i: usize) -> bool {
    meridiem(t, i).is_some() || OCLOCK.starts_at(t, i) || matches!(t.at(i), "hours" | "hrs")
}

impl Spoken for Clock {
    fn repeats(&self, earlier: &Self) -> bool {
        self == earlier
    }

    /// "7 pm, no, 8" stays in the evening, and "11 am, no, 1" moves on to the afternoon.
    fn correcting(self, earlier: &Self) -> Option<Self> {
        let hour = self.time.hour() % 12;
        match [hour, hour + 12].into_iter().find(|hour| (hour - earlier.time.hour()).abs() <= 3) {
            Some(hour) if earlier.half_day_known && !self.half_day_known => {
                Some(Self { time: Time::new(hour, self.time.minute(), 0, 0).ok()?, half_day_known: true })
            }
            _ => Some(self),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Period {
    Am,
    Pm,
    Morning,
    Afternoon,
    Evening,
    Night,
}

/// What a clock's face shows, before the part of the day is applied.
#[derive(Clone, Copy, Default)]
struct Face {
    hour: i32,
    minute: i32,
    second: i32,
    /// Minutes past the hour, or to it if negative.
    offset: i32,
    is_24_hour: bool,
    /// Whether the words can only be a time, as "4:30" can but "4" cannot.
    is_evident: bool,
    end: usize,
}

impl Face {
    fn clock(self, periods: [Option<Period>; 3]) -> Option<Clock> {
        let is_end_of_day = self.hour == 24 && self.minute == 0;
        if (self.hour > 23 && !is_end_of_day) || self.minute > 59 || self.offset.abs() > 59 {
            return None;
        }
        let mut hours = periods.into_iter().flatten().map(|period| self.hour_in(period));
        let stated = match hours.next() {
            Some(first) => Some(first.filter(|_| hours.all(|other| other == first))?),
            None => None,
        };
        let half_day_known = stated.is_some() || self.is_24_hour || !(1..=12).contains(&self.hour);
        let mut minutes = (stated.unwrap_or(self.hour) * 60 + self.minute + self.offset).rem_euclid(DAY);
        if !half_day_known && minutes < 60 {
            minutes += HALF_DAY;
        }
        let part = |value: i32| i8::try_from(value).ok();
        let time = Time::new(part(minutes / 60)?, part(minutes % 60)?, part(self.second)?, 0).ok()?;
        Some(Clock { time, half_day_known })
    }

    /// The hour out of 24, if this period has such an hour.
    fn hour_in(self, period: Period) -> Option<i32> {
        use Period::*;
        match (period, self.hour) {
            // "Quarter to 12 pm" is said for both 11:45 and 23:45.
            (Am | Pm, 12) if self.offset < 0 => None,
            (Morning, 12) if self.offset < 0 => Some(12),
            (Morning, 12) if self.minute + self.offset == 0 => None,
            (Am | Morning | Evening | Night, 12) | (Evening | Night, 24) => Some(0),
            (Am | Morning, 0..=11) | (Night, 0..=5 | 18..=23) => Some(self.hour),
            (Pm, 12..=23) | (Afternoon, 12..=19) | (Evening, 15..=23) => Some(self.hour),
            (Pm, 1..=11) | (Afternoon, 1..=7) | (Evening, 3..=11) | (Night, 6..=11) => Some(self.hour + 12),
            _ => None,
        }
    }
}

fn clock(t: &Tokens, i: usize, setting: Setting, ambient: Option<Period>) -> Parsed<Clock> {
    let leading = period_word(t, i);
    let start = if leading.is_some() { t.skip(i + 1, &["at", "around", "about"]) } else { i };
    if is_currency_sign(t.before(start))
        || (is_pronoun_one(t, start) && !has_time_suffix(t, start + 1))
        || (t.links_digits(start.wrapping_sub(1)) && matches!(t.before(start), ":" | "." | ","))
    {
        return None;
    }
    let is_cued = setting == Setting::Quote || leading.is_some() || TIME_LEADS.has(t.before(i));
    let face = match minutes_from_hour(t, start, is_cued) {
        Some((Some(face), _)) => face,
        Some((None, end)) => return Some((None, end)),
        None => named_hour(t, start).or_else(|| figures(t, start, is_cued))?,
    };
    let after_oclock = OCLOCK.skip(t, face.end);
    let (half, after_half) = meridiem(t, after_oclock).unzip();
    let marked_end = after_half.unwrap_or(after_oclock);
    let (trailing, after_period) = trailing_period(t, marked_end).unzip();
    let is_marked = face.is_evident || marked_end > face.end;
    let is_time = match setting {
        // "In ten" is a wait, not an hour.
        Setting::Quote => is_marked || t.before(start) != "in",
        Setting::Running => {
            let is_head_count = matches!(t.before(start), "for" | "of") && face.end == start + 1;
            is_marked || (trailing.is_some() && !is_head_count) || (is_cued && ends_value(t, face.end))
        }
    };
    // In "four thirty, no, fifteen" the correction may be to the minutes.
    let is_correction = (i.saturating_sub(3)..i).any(|j| CORRECTION.starts_at(t, j));
    if is_time && is_correction && !is_marked && face.end == i + 1 && matches!(face.hour, 15 | 20) {
        return Some((None, face.end));
    }
    let periods = [half, leading.or(ambient), trailing];
    is_time.then(|| (face.clock(periods), after_period.unwrap_or(marked_end)))
}

/// "noon", "midnight", "twelve noon".
fn named_hour(t: &Tokens, i: usize) -> Option<Face> {
    let name = match t.take(i, &["12", "twelve"]) {
        Some(end) => OCLOCK.skip(t, t.sequence(end, &[":", "00"]).unwrap_or(end)),
        None => i,
    };
    let hour = match t.at(name) {
        "noon" | "midday" => 12,
        "midnight" => 0,
        _ => return None,
    };
    Some(Face { hour, is_24_hour: true, is_evident: true, end: name + 1, ..Face::default() })
}

/// "quarter to 5", "ten past six", "half four". There is no value if the hour is missing.
fn minutes_from_hour(t: &Tokens, i: usize, is_cued: bool) -> Parsed<Face> {
    let fraction = t.skip(i, &["a"]);
    let (minutes, end) = match t.at(fraction) {
        "quarter" => (15, fraction + 1),
        "half" => (30, fraction + 1),
        _ => below_hundred(t, i)?,
    };
    let link = skip_hyphen(t, t.skip(end, &["minute", "minutes", "min", "mins"]));
    let is_explicit = link > end || matches!(t.at(fraction), "quarter" | "half");
    // "2 to 4" and "from ten to five" are ranges.
    let is_round = matches!(minutes, 20 | 25) || (matches!(minutes, 5 | 10) && t.is_word(i));
    let reads_as_minutes = is_explicit || (is_round && !matches!(t.before(i), "from" | "between" | "open"));
    let (offset, hour_start) = match t.at(link) {
        "past" => (minutes, link + 1),
        "after" if reads_as_minutes || minutes % 5 == 0 => (minutes, link + 1),
        "to" | "till" | "til" | "before" if reads_as_minutes => (-minutes, link + 1),
        "of" if t.at(fraction) == "quarter" && is_cued => (-minutes, link + 1),
        _ if t.at(i) == "half" && is_cued => (minutes, link),
        _ => return None,
    };
    let hour_start = skip_hyphen(t, hour_start);
    let numbered = || {
        let (hour, end) = below_hundred(t, hour_start)?;
        Some(Face { hour, end: t.sequence(end, &[":", "00"]).unwrap_or(end), ..Face::default() })
    };
    match named_hour(t, hour_start).or_else(numbered) {
        Some(face) if t.links_digits(face.end) || is_multiplier(t.at(face.end)) => None,
        Some(face) => {
            let is_evident = face.is_evident || t.at(link) == "past" || ends_value(t, face.end);
            Some((Some(Face { offset, is_evident, ..face }), face.end))
        }
        None => (t.at(link) == "past" || t.at(fraction) == "quarter").then_some((None, link + 1)),
    }
}

/// "4", "4:30", "7.30", "730", "four oh five", "fourteen hundred hours".
fn figures(t: &Tokens, i: usize, is_cued: bool) -> Option<Face> {
    let spoken_zero = digit_word(t.at(i)) == Some(0) && digit_word(t.at(i + 1)).is_some();
    let mut face = Face { is_24_hour: t.at(i).starts_with('0'), ..Face::default() };
    if let Some(value) = t.integer(i, 3..=4) {
        (face.hour, face.minute, face.end) = (value / 100, value % 100, i + 1);
        // "At 1450" is as likely a price or an address.
        let is_marked = has_time_suffix(t, face.end) || trailing_period(t, face.end).is_some();
        return (is_marked || (is_cued && ends_value(t, face.end))).then(|| with_hours_word(t, face));
    }
    (face.hour, face.end) = below_hundred(t, i + usize::from(spoken_zero))?;
    let mark = face.end;
    if t.links_digits(mark) && matches!(t.at(mark), ":" | "." | "h") {
        (face.minute, face.end) = (t.integer(mark + 1, 2..=2)?, mark + 2);
        face.is_evident = t.at(mark) != ".";
        if t.at(face.end) == ":" && t.links_digits(face.end) {
            (face.second, face.end) = (t.integer(face.end + 1, 2..=2)?, face.end + 2);
        }
    } else if t.at(mark) == "hundred" {
        (face.minute, face.end) = digit_pair(t, t.skip(mark + 1, &["and"])).unwrap_or((0, mark + 1));
        face.is_24_hour |= spoken_zero || face.hour >= 10;
    } else if let Some((minute, end)) = digit_pair(t, if t.is_word(i) { skip_hyphen(t, mark) } else { mark })
    {
        (face.minute, face.end) = (minute, end);
        face.is_24_hour |= spoken_zero;
        face.is_evident = t.is_word(i) && face.hour <= 12 && minute % 15 == 0 && t.before(i) == "for";
    } else {
        return Some(face);
    }
    Some(with_hours_word(t, face))
}

fn with_hours_word(t: &Tokens, face: Face) -> Face {
    match t.take(face.end, &["hours", "hrs", "h"]) {
        // "2.50 hours" is a length of time.
        Some(end) if t.at(face.end.wrapping_sub(2)) != "." => {
            Face { is_24_hour: true, is_evident: true, end, ..face }
        }
        _ => face,
    }
}

fn meridiem(t: &Tokens, i: usize) -> Option<(Period, usize)> {
    // "Which one am I booked for", against "9 am I think".
    let is_verb = t
        .sequence(i, &["am", "i"])
        .is_some_and(|end| t.is_word(i.wrapping_sub(1)) && !AFTER_I.starts_at(t, end));
    let am = AM.take(t, i).filter(|_| !is_verb).map(|end| (Period::Am, end));
    am.or_else(|| PM.take(t, i).map(|end| (Period::Pm, end)))
}

/// "in the evening", "at night", "tonight".
fn trailing_period(t: &Tokens, i: usize) -> Option<(Period, usize)> {
    let word = t.skip(t.skip(i, &["in", "at", "this"]), &["the"]);
    Some((period_word(t, word).filter(|_| word > i || t.at(word) == "tonight")?, word + 1))
}

fn period_word(t: &Tokens, i: usize) -> Option<Period> {
    let period = match t.at(i) {
        "morning" => Period::Morning,
        "afternoon" => Period::Afternoon,
        "evening" => Period::Evening,
        "night" | "tonight" => Period::Night,
        _ => return None,
    };
    (t.before(i) != "good").then_some(period)
}
