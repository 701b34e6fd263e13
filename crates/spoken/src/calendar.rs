//! Works out the parts of a date that the speaker left unsaid.

use jiff::Span;
use jiff::civil::{Date, Weekday};

/// How far ahead a two-digit year may reach under [`Lean::Future`].
const YEARS_AHEAD: i32 = 10;

/// What a date is read against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Calendar {
    /// The speaker's today.
    pub today: Date,
    /// Whether 3/4/2027 is the third of April. With `None` it is unclear, unless only one reading is possible.
    pub day_first: Option<bool>,
    /// Which way a missing year, century or week goes.
    pub lean: Lean,
}

/// Which way a missing year, century or week goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lean {
    /// Today or later, as for a booking. A two-digit year is at most ten years ahead.
    Future,
    /// Today or earlier, as for a date of birth.
    Past,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Year {
    Full(i32),
    TwoDigit(i32),
    Unsaid,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Day,
    Week,
    Month,
    Year,
}

impl Calendar {
    pub(crate) fn resolve(&self, year: Year, month: i32, day: i32) -> Option<Date> {
        let this_year = i32::from(self.today.year());
        match year {
            Year::Full(year) => civil(year, month, day),
            Year::TwoDigit(digits) => {
                let latest = this_year + if self.lean == Lean::Future { YEARS_AHEAD } else { 0 };
                let year = latest - (latest - digits).rem_euclid(100);
                let date = civil(year, month, day)?;
                if self.lean == Lean::Past && date > self.today {
                    civil(year - 100, month, day)
                } else {
                    Some(date)
                }
            }
            Year::Unsaid => {
                let has_gone =
                    self.is_wrong_way((month, day), (self.today.month().into(), self.today.day().into()));
                civil(this_year + if has_gone { self.step() } else { 0 }, month, day)
            }
        }
    }

    /// "The 9th". A month without that day gives nothing, since skipping to another month would be a guess.
    pub(crate) fn day_of_month(&self, day: i32) -> Option<Date> {
        let has_gone = self.is_wrong_way(day, self.today.day().into());
        with_day(self.month_start(if has_gone { self.step() } else { 0 })?, day)
    }

    /// The first day of the month that is `months` from this one.
    pub(crate) fn month_start(&self, months: i32) -> Option<Date> {
        shift(self.today.first_of_month(), months, Unit::Month)
    }

    /// The first day of the nearest month of that name, this one included.
    pub(crate) fn named_month_start(&self, year: Year, month: i32) -> Option<Date> {
        Self { today: self.today.first_of_month(), ..*self }.resolve(year, month, 1)
    }

    /// The nearest such weekday in the direction of `lean`.
    pub(crate) fn nearest(&self, weekday: Weekday, lean: Lean, counts_today: bool) -> Option<Date> {
        let sign = if lean == Lean::Future { 1 } else { -1 };
        let days = (sign * days_between(self.today.weekday(), weekday)).rem_euclid(7);
        shift(self.today, sign * if days == 0 && !counts_today { 7 } else { days }, Unit::Day)
    }

    /// "3/4", in whichever order is set or alone possible.
    pub(crate) fn either_order(&self, first: i32, second: i32, year: Year) -> Option<Date> {
        let day_first = match (first > 12, second > 12) {
            (false, false) if first != second => self.day_first?,
            (is_day, _) => is_day,
        };
        if day_first { self.resolve(year, second, first) } else { self.resolve(year, first, second) }
    }

    fn is_wrong_way<T: Ord>(&self, said: T, today: T) -> bool {
        if self.lean == Lean::Future { said < today } else { said > today }
    }

    fn step(&self) -> i32 {
        if self.lean == Lean::Future { 1 } else { -1 }
    }
}

pub(crate) fn civil(year: i32, month: i32, day: i32) -> Option<Date> {
    Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?).ok()
}

pub(crate) fn with_day(month: Date, day: i32) -> Option<Date> {
    civil(month.year().into(), month.month().into(), day)
}

/// That weekday in the Monday-to-Sunday week of `date`.
pub(crate) fn in_week_of(date: Date, weekday: Weekday) -> Option<Date> {
    shift(date, days_between(date.weekday(), weekday), Unit::Day)
}

pub(crate) fn shift(date: Date, count: i32, unit: Unit) -> Option<Date> {
    let span = match unit {
        Unit::Day => Span::new().try_days(count),
        Unit::Week => Span::new().try_weeks(count),
        Unit::Month => Span::new().try_months(count),
        Unit::Year => Span::new().try_years(count),
    };
    date.checked_add(span.ok()?).ok()
}

fn days_between(from: Weekday, to: Weekday) -> i32 {
    i32::from(to.to_monday_zero_offset() - from.to_monday_zero_offset())
}
