//! Values in quotes and in running text. Today is Wednesday, 6 January 2027.

use std::fmt::Display;

use jiff::civil::Date;
use playcall_spoken::*;

use crate::{calendar, check};

const TODAY: Date = Date::constant(2027, 1, 6);

fn show<T>(reading: Reading<T>, word: impl Fn(T) -> String) -> String {
    match reading {
        Reading::Value(value) => word(value),
        Reading::Unclear => "unclear".into(),
        Reading::Unknown => "unknown".into(),
    }
}

fn plain<T: Display>(reading: Reading<T>) -> String {
    show(reading, |value| value.to_string())
}

/// A "?" marks an open half of the day.
fn clock(clock: Clock) -> String {
    format!(
        "{:02}:{:02}{}",
        clock.time.hour(),
        clock.time.minute(),
        if clock.half_day_known { "" } else { "?" }
    )
}

fn list<T>(found: Vec<Found<T>>, word: impl Fn(T) -> String) -> String {
    found.into_iter().map(|found| word(found.value)).collect::<Vec<_>>().join(" ")
}

#[test]
fn reads_dates() {
    let table = "
        2027-01-06 <- tonight | later on today | Wednesday | this Wednesday | this evening at 7 | the sixth
        2027-01-07 <- tomorrow at 4pm | tomorrow, Thursday | Tuesday, no, Thursday | not today but tomorrow
        2027-01-08 <- on Friday please | Fri. | Friday, January 8th at 4pm | 2027-01-08 | 2027-01-08T16:00
        2027-01-08 <- the day after tomorrow | in two days | Friday the eighth | 8 Jan | Jan. 8, 2027 | ８th
        2027-01-08 <- we'd like Friday | Friday instead of Monday | Friday, not Monday | 8-Jan-27 | Jan 8 10:30
        2027-01-07 <- two days before the 9th | the day before Friday
        2027-01-13 <- next Wednesday | in a week's time | a week today | 13/1/2027 | 1/13/27 | 1/13
        2027-01-14 <- Thursday next week | next week on Thursday | Tuesday next week, sorry, Thursday
        2027-01-19 <- a week from Tuesday | a week on Tuesday | Tuesday the week after next
        2027-01-20 <- in two weeks | in a fortnight | 2 weeks from now | the twentieth of this month
        2027-01-31 <- end of the month | the thirty-first | the last day of January
        2027-02-03 <- the 3rd | 3rd of next month | next month on the third | the first Wednesday of February
        2027-03-06 <- March 5th, no, the 6th | march six | the sixth of March twenty twenty-seven
        2027-05-21 <- May twenty first | twenty-first of May | May the 21st
        2028-01-02 <- January 2nd | 2 January next year
        1990-05-15 <- May fifteenth, ninety | 15 May '90 | fifteenth of May nineteen ninety | 5 15 1990
        2005-05-15 <- May 15 two thousand and five | May fifteenth oh five
        2027-01-01 <- last Friday | five days ago
        unclear <- February 30 | Thursday, January 8 | 3/4/2027 | Monday or Tuesday | the 32nd | 2027-13-01
        unclear <- not Friday | Friday, no | May nineteen ninety | January 8, Saturday | the 8th to the 10th
        unclear <- Monday or actually Tuesday | Friday the 15th, no, Thursday | for three days from Friday
        unknown <- the Friday after Easter | next week | mañana | soon | before Friday | every Monday | March
        unknown <- in a couple of days | the second option | Friday week | in 3 business days | Friday after next
        unknown <- I can't do Friday | any day except Monday | any day but Monday | a Friday in March
        unknown <- anytime but Friday | the Friday of the booking | a week after Easter | that Friday
    ";
    check(table, |text| plain(date(text, &calendar(TODAY, Lean::Future))));
}

#[test]
fn reads_dates_of_birth() {
    let table = "
        2026-05-15 <- May 15
        2012-05-15 <- May fifteenth twelve | 15/5/12
        1930-05-15 <- 15 May 30
        1927-05-15 <- 5/15/27
        2027-01-01 <- Friday
    ";
    check(table, |text| plain(date(text, &calendar(TODAY, Lean::Past))));
}

#[test]
fn follows_the_order_of_day_and_month() {
    for (day_first, table) in
        [(true, "2027-04-03 <- 3/4/2027 | 3.4.27"), (false, "2027-03-04 <- 3/4/2027 | 3/4")]
    {
        let calendar = Calendar { day_first: Some(day_first), ..calendar(TODAY, Lean::Future) };
        check(table, |text| plain(date(text, &calendar)));
    }
}

#[test]
fn reads_times() {
    let table = r#"
        04:00? <- at 4 | four o'clock | 4 o’clock | 4 o clock | 4ish | January 8th at 4 | good morning, 4 please
        04:30? <- four thirty | 4:30 | half four | half past four | four-thirty | the one at 4:30 | ४:३० | ４：３０
        12:45? <- quarter to one
        04:05? <- four oh five | five past four
        04:50? <- ten to five | 10 minutes to 5
        16:00 <- 16:00 | 4 p.m. | 4PM | Friday at 4 p m | sixteen hundred hours | 1600 hrs | 2027-01-08T16:00:00
        16:45 <- a quarter to five in the evening | sixteen forty-five
        19:30 <- 7.30pm | 730 pm | evening 7:30 | 7:30 on Friday evening | tonight at 7:30 | 7 30 at night
        20:00 <- 7 pm, no, 8 | not 7 but 8 pm | 8 tonight | tomorrow night around eight | 8 o"clock pm
        08:00 <- oh eight hundred | 0800 | 08:00 | 8 am I think | eight am I think | this morning at 8
        12:00 <- noon | 12 noon | midday | 12 pm
        00:00 <- midnight | 12 am | twelve at night | 24:00
        23:45 <- quarter to midnight | quarter to 12 in the night
        02:00 <- 2 in the night
        unclear <- 25:00 | 4:75 | 13 am | 4 or 5 | 2 to 4 pm | ten past | half past | 12 in the morning
        unclear <- 9 am in the evening | quarter to 12 pm | between 3 and 4 | 10 to 5
        unclear <- four thirty, no, fifteen
        unknown <- in the morning | after 5 | 4pm Eastern | a las cuatro | 4 de la tarde | in 2 hours | in ten
        unknown <- an hour before noon | anytime but 4
    "#;
    check(table, |text| show(time(text), clock));
}

#[test]
fn reads_numbers() {
    let table = "
        4 <- um, for about 4 people | four pizzas | 5, no, 4 | not 5 but 4 | ४ | a table for four | four of us
        1 <- just one | one ticket | two, sorry, one
        2 <- a couple | a couple of tickets
        12 <- a dozen
        6 <- half a dozen
        2.5 <- two and a half | two point five | 2½ | $2.50
        0.5 <- .5 | point five | fifty cents | a half
        1490 <- 1,490 | ₹1490 | Rs. 1,490 | fourteen hundred and ninety | one thousand, four hundred ninety
        1200 <- twelve hundred | 1.2k | a thousand two hundred
        250000 <- 2,50,000 | 2.5 lakh | two lakh fifty thousand | a quarter of a million
        15000000 <- 1.5 crore | one and a half crore | fifteen million | $15m
        1500000 <- a million and a half
        1234.5 <- 1.234,5 | 1,234.50
        12.5 <- twelve dollars fifty
        40.05 <- forty dollars and five cents
        -3 <- minus 3 | -3 | negative three | -$3
        unclear <- twelve fifty | 4 or 5 | 3-4 | 1,5 | 2 adults and 2 children | twelve dollars five | two lakh fifty
        unclear <- two hundred fifty, no, sixty | 4111111111111111 | between two hundred and three hundred
        unclear <- two hours and a half
        unknown <- a few | a few hundred | cuatro | 4 mil | 2 millones | more than 4 | 5万 | one moment | 5m
        unknown <- two thirds | 3 pairs 
    ";
    check(table, |text| plain(number(text)));
}

#[test]
fn reads_digits() {
    let table = "
        4155550122 <- four one five, five five five, oh one double two | (415) 555-0122 | it's 415.555.0122
        4155550122 <- 415 and then 555 um 0122 | oh, 415 triple five 0122
        777 <- triple 7 | ७७७
        4242 <- forty-two forty-two | the one ending in 4242 | 4241, no, 4242 | 4242, not 4241 | not 4241 but 4242
        800 <- eight hundred
        1800555 <- one eight hundred five five five
        512 <- five hundred and twelve
        0122 <- oh one two two
        +4420 <- plus four four two oh | +44 (20)
        none <- hello | oh | one moment | 415 555, no, 6 | 555 0122 extension 4 | four one to five | 415, no wait
    ";
    check(table, |text| digits(text).unwrap_or("none".into()));
}

#[test]
fn reads_emails() {
    let table = "
        mira.k@example.com <- Mira.K@Example.com | it's mira dot k at example dot com, thanks | <mira.k@example.com>
        mira.k@example.com <- my email is m i r a dot k at example dot com I think | mira.k at example.com.
        mira@example.com <- M-I-R-A at example dot com | m, i, r, a, at example dot c o m
        mira@example.com <- m as in mike i r a at the rate example dot com | reach me at mira@example.com
        mira@example.com <- mia at example dot com, sorry, mira at example dot com | mira m i r a at example dot com
        anna_92+x@my-mail.example.org <- a double n a underscore ninety two plus x at my dash mail dot example dot org
        o'neil@example.com <- O'Neil@example.com
        unclear <- mira at example | john smith at example dot com | a@example.com or b@example.com | mira@@example.com
        unknown <- I have none | mira arroba example punto com
    ";
    check(table, |text| plain(email(text)));
}

#[test]
fn reads_booleans() {
    let table = "
        true <- yes please | true | I do | yes, I have | no, wait, yes | sí
        false <- no thanks | false | no, I don't | absolutely not | yes, actually no | nahi | I don't
        unclear <- maybe | yes? | yes and no | I don't know
        unknown <- I have a question | no problem | wait | only on Fridays | yes if it's free
    ";
    check(table, |text| plain(boolean(text)));
}

#[test]
fn finds_dates() {
    let table = "
        2027-01-08 <- Mira, a haircut on Friday, January 8th at 4pm. Right? | January 8, 45 dollars | on 2027-01-08.
        2027-01-08 <- January 8, 4:30 PM | at 4:30 January 8 | January 8, 10 people | for 2 on the 8th at noon
        2027-01-09 2027-01-12 <- We have Sat the 9th or Tuesday.
        <- May I help? | the second option | one moment | I sat down in the sun | the 2nd floor | open 24/7
        <- these 2 may work | may one of us come | I'll take the first. | call 415-555-0122 | we'd love to
    ";
    check(table, |text| list(dates(text, &calendar(TODAY, Lean::Future)), |date| date.to_string()));
}

#[test]
fn finds_times() {
    let table = "
        16:00 <- Friday, January 8th at 4pm for 2 people | 2027-01-08 16:00 | January 8 4 p.m.
        04:00? 05:30? <- at four or at five thirty
        <- I am one of 3 | which one am I booked for | it's $4.30 | a table for 4 tonight | at 12 Main Street
        <- one moment | 2027-01-08 | good morning 2 you | around 20 dollars | a 2 night stay
    ";
    check(table, |text| list(times(text), clock));
}

#[test]
fn finds_figures_and_addresses() {
    check("1490 2 20 <- It is $1,490 for two, 20% off.\n3 4 5 <- 3,4,5\n<- one moment", |text| {
        list(numbers(text), |number| number.to_string())
    });
    check("4242424242424242 123 <- card 4242 4242-4242, four two four two and code 123", |text| {
        list(digit_runs(text), |run| run)
    });
    check(
        "a@example.com bo@example.org <- Write a@example.com, or bo at example dot org.\n<- book online at example.com",
        |text| list(emails(text), |address| address),
    );
}

#[test]
fn spans_are_bytes_of_the_text() {
    let text = "Très bien: Friday, January 8th at ４pm, (415) 555-0122.";
    assert_eq!(&text[dates(text, &calendar(TODAY, Lean::Future))[0].span.clone()], "Friday, January 8th");
    assert_eq!(&text[times(text)[0].span.clone()], "４pm");
    assert_eq!(&text[digit_runs(text)[2].span.clone()], "(415) 555-0122");
}

#[test]
fn words_read_backs() {
    assert_eq!(say_date(Date::constant(2027, 1, 8), TODAY), "Friday, January 8");
    assert_eq!(say_date(Date::constant(1990, 5, 15), TODAY), "Tuesday, May 15, 1990");
    assert_eq!(say_time(jiff::civil::time(16, 30, 0, 0)), "4:30 PM");
    assert_eq!(say_time(jiff::civil::time(0, 0, 0, 0)), "12:00 AM");
}
