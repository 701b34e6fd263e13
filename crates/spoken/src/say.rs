//! Wording for read-backs.

use jiff::civil::{Date, Time};

use crate::calendar::{Unit, shift};
use crate::date_words::{LIKELY_YEARS, MONTHS, WEEKDAYS};

/// Words a date as "Friday, January 8".
///
/// The year is added unless the date is still to come, either this year or within six months.
pub fn say_date(date: Date, today: Date) -> String {
    let weekday = WEEKDAYS[usize::from(date.weekday().to_monday_zero_offset().unsigned_abs())];
    let month = MONTHS[usize::from(date.month().unsigned_abs()) - 1];
    let is_near =
        date.year() == today.year() || shift(today, 6, Unit::Month).is_some_and(|limit| date <= limit);
    if date >= today && is_near {
        format!("{weekday}, {month} {}", date.day())
    } else if LIKELY_YEARS.contains(&date.year().into()) {
        format!("{weekday}, {month} {}, {}", date.day(), date.year())
    } else {
        format!("{weekday}, {date}")
    }
}

/// Words a time as "4:30 PM". Seconds are said only if there are any.
pub fn say_time(time: Time) -> String {
    let hour = (time.hour() + 11) % 12 + 1;
    let half = if time.hour() < 12 { "AM" } else { "PM" };
    match (time.minute(), time.second()) {
        (minute, 0) => format!("{hour}:{minute:02} {half}"),
        (minute, second) => format!("{hour}:{minute:02}:{second:02} {half}"),
    }
}
