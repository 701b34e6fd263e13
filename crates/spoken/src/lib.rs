//! Reads values from what an English-speaking caller said or a speech recogniser wrote.
//!
//! These values book and charge real people, so no value is better than a wrong one. Nothing here does I/O
//! or reads a clock, and every function is linear in the length of its text.
//!
//! - [`date`], [`time`], [`number`], [`digits`], [`email`] and [`boolean`] read one value from a quote.
//! - [`dates`], [`times`], [`numbers`], [`digit_runs`] and [`emails`] find every value in running text.
//! - [`assent`], [`is_farewell`], [`is_question`] and [`asks_to_repeat`] judge a whole turn.
//! - [`say_date`] and [`say_time`] word a value for a read-back.
//!
//! ```
//! use playcall_spoken::{Reading, number};
//!
//! assert_eq!(number("um, not 4 but five people"), Reading::Value(5.0));
//! assert_eq!(number("four or five"), Reading::Unclear);
//! assert_eq!(number("a handful"), Reading::Unknown);
//! ```

#![deny(missing_docs)]

mod assent;
mod boolean;
mod calendar;
mod cardinal;
mod date;
mod date_words;
mod digits;
mod email;
mod figures;
mod number;
mod phrases;
mod quote;
mod say;
mod time;
mod token;
mod turn;
mod vocabulary;

use std::ops::Range;

pub use assent::{Assent, assent};
pub use boolean::boolean;
pub use calendar::{Calendar, Lean};
pub use date::{date, dates};
pub use digits::{digit_runs, digits};
pub use email::{email, emails};
pub use figures::figures;
pub use number::{number, numbers};
pub use say::{say_date, say_time};
pub use time::{Clock, time, times};
pub use turn::{asks_to_repeat, is_farewell, is_question};

/// What a quote says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading<T> {
    /// Exactly one value, with every word around it accounted for.
    Value(T),
    /// The words are of this kind, but impossible, ambiguous or name several values. Ask again; never let a
    /// model guess.
    Unclear,
    /// Code cannot read the words (another language, a vague phrase). A model's value may be used.
    Unknown,
}

/// A value found in running text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Found<T> {
    /// What the words mean.
    pub value: T,
    /// Where they are, as a byte range in the text.
    pub span: Range<usize>,
}
