//! Seeded round trips, and input that must not panic or stall.

use std::time::{Duration, Instant};

use fastrand::Rng;
use jiff::Span;
use jiff::civil::{Date, Time};
use playcall_spoken::*;

use crate::calendar;

fn values<T>(found: Vec<Found<T>>) -> Vec<T> {
    found.into_iter().map(|found| found.value).collect()
}

#[test]
fn a_date_that_is_said_reads_back() {
    let mut rng = Rng::with_seed(1);
    let mut near = |date: Date, days: i32| date.checked_add(Span::new().days(rng.i32(-days..days))).unwrap();
    for reach in [400, 40_000, 300_000].repeat(500) {
        let today = near(Date::constant(2027, 1, 1), 2000);
        let day = near(today, reach);
        let said = say_date(day, today);
        assert_eq!(date(&said, &calendar(today, Lean::Future)), Reading::Value(day), "{said} on {today}");
        for lean in [Lean::Future, Lean::Past] {
            for line in [format!("On {said} at 4:30 PM. Right?"), format!("Mira, {said}, 45, is that right?")]
            {
                assert_eq!(values(dates(&line, &calendar(today, lean))), [day], "{line} on {today}");
            }
        }
    }
}

#[test]
fn every_time_that_is_said_reads_back() {
    for (hour, minute) in (0..24).flat_map(|hour| (0..60).map(move |minute| (hour, minute))) {
        let clock = Clock { time: Time::new(hour, minute, 0, 0).unwrap(), half_day_known: true };
        let said = say_time(clock.time);
        assert_eq!(time(&said), Reading::Value(clock), "{said}");
        assert_eq!(values(times(&format!("Friday, January 8, {said}, for 2."))), [clock], "{said}");
    }
}

fn in_words(number: u64, and: &str) -> String {
    let small = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen \
                 sixteen seventeen eighteen nineteen";
    let tens = "twenty thirty forty fifty sixty seventy eighty ninety";
    let nth = |words: &str, n: u64| words.split(' ').nth(n as usize).unwrap().to_owned();
    let (head, rest, joint) = match number {
        0..20 => return nth(small, number),
        20..100 => (nth(tens, number / 10 - 2), number % 10, "-"),
        100..1000 => (in_words(number / 100, and) + " hundred", number % 100, and),
        1000..1_000_000 => (in_words(number / 1000, and) + " thousand", number % 1000, " "),
        _ => (in_words(number / 1_000_000, and) + " million", number % 1_000_000, " and "),
    };
    if rest == 0 { head } else { format!("{head}{joint}{}", in_words(rest, and)) }
}

#[test]
fn a_number_in_words_reads_back() {
    let mut rng = Rng::with_seed(2);
    for limit in [1000, 100_000, 1_000_000_000].repeat(700) {
        let value = rng.u64(..limit);
        let said = in_words(value, if rng.bool() { " and " } else { " " });
        assert_eq!(number(&said), Reading::Value(value as f64), "{said}");
    }
}

fn read_in_every_way(text: &str, calendar: &Calendar) {
    fn check_spans<T>(text: &str, found: Vec<Found<T>>) {
        assert!(
            found.iter().all(|found| text.get(found.span.clone()).is_some_and(|s| !s.is_empty())),
            "{text:?}"
        );
        assert!(found.windows(2).all(|pair| pair[0].span.end <= pair[1].span.start), "{text:?}");
    }
    let _ = (date(text, calendar), time(text), number(text), digits(text), email(text), boolean(text));
    let _ = (assent(text), is_farewell(text), is_question(text), asks_to_repeat(text));
    check_spans(text, dates(text, calendar));
    check_spans(text, times(text));
    check_spans(text, numbers(text));
    check_spans(text, digit_runs(text));
    check_spans(text, emails(text));
}

#[test]
fn nothing_panics() {
    let words: Vec<_> = "0 1 12 31 99 730 2027 99999999999 one twenty oh hundred million half quarter point double \
        a the of at to past in and no not next last week days from before may feb friday th first am pm night \
        dot com example.com as yes bye see you $ @ : . , - / + ' \" ( ) _ ½ İ ४ हाँ \u{301} \u{200b}"
        .split(' ')
        .collect();
    let mut rng = Rng::with_seed(3);
    for today in [Date::MIN, Date::MAX, Date::constant(2028, 2, 29)].repeat(1500) {
        let mut text = String::new();
        for _ in 0..rng.usize(..12) {
            match rng.u8(..10) {
                0 => text.push(rng.char(..)),
                _ => text.push_str(words[rng.usize(..words.len())]),
            }
            text.push_str(if rng.u8(..3) == 0 { "" } else { " " });
        }
        read_in_every_way(&text, &calendar(today, if rng.bool() { Lean::Future } else { Lean::Past }));
        let _ = say_date(today, today);
    }
}

#[test]
fn long_repetitive_text_takes_linear_time() {
    let calendar = calendar(Date::constant(2027, 1, 6), Lean::Future);
    let cost = |unit: &str, bytes: usize| {
        let (text, start) = (unit.repeat(bytes / unit.len()), Instant::now());
        read_in_every_way(&text, &calendar);
        start.elapsed()
    };
    let units = [
        "1,",
        "1",
        "a.",
        ".",
        "a at ",
        "one thousand one million ",
        "point one ",
        "the day after ",
        "see you today ",
    ];
    for unit in units {
        // Sixteen times the text; a quadratic scan would cost 256 times as much.
        let allowed = cost(unit, 1024) * 80 + Duration::from_millis(500);
        assert!(cost(unit, 16 * 1024) < allowed, "{unit:?}");
    }
}
