//! One test binary, so that the crate is linked once.

mod data_set;
mod properties;
mod turns;
mod values;

use jiff::civil::Date;
use playcall_spoken::{Calendar, Lean};

fn calendar(today: Date, lean: Lean) -> Calendar {
    Calendar { today, day_first: None, lean }
}

/// Checks a table whose lines are `expected <- phrase | phrase`, and reports every miss at once.
#[track_caller]
fn check(table: &str, read: impl Fn(&str) -> String) {
    let mut misses = Vec::new();
    for line in table.lines().filter(|line| !line.trim().is_empty()) {
        let (expected, phrases) = line.split_once("<-").expect("a line has an arrow");
        for phrase in phrases.split('|').map(str::trim) {
            let actual = read(phrase);
            if actual != expected.trim() {
                misses.push(format!("{phrase:?}: {actual}, expected {}", expected.trim()));
            }
        }
    }
    assert!(misses.is_empty(), "\n{}", misses.join("\n"));
}
