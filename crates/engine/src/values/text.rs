//! Untyped values. The model may tidy the caller's words, but may not add to them.

use playcall_spoken as spoken;
use serde_json::Value;

use super::cast::{Reader, known};
use super::words::{normalised, words};
use crate::Refusal;

const MOST_CHARACTERS: usize = 200;
/// How alike two words must be to count as spellings of one.
const SAME_WORD: f64 = 0.8;
/// Values that sum an answer up instead of quoting it.
const SUMMARIES: [&str; 10] =
    ["yes", "no", "true", "false", "none", "ok", "maybe", "accepted", "declined", "confirmed"];
const JOINING_WORDS: [&str; 8] = ["a", "an", "the", "and", "of", "at", "in", "for"];

impl Reader<'_> {
    pub(super) fn text(&self, guess: &str) -> Result<Option<Value>, Refusal> {
        if guess.is_empty() {
            return Ok(None);
        }
        // Untyped or not, a date is code's to work out.
        let is_date = guess.len() == 10 && guess.parse::<jiff::civil::Date>().is_ok();
        if let Some(date) =
            known(spoken::date(self.heard, &self.scene.calendar(Some(self.slot)))).filter(|_| is_date)
        {
            return Ok(Some(date.to_string().into()));
        }
        let is_digits = guess.chars().all(|character| character.is_ascii_digit() || " -".contains(character));
        let text = match (spoken::digits(self.heard).filter(|_| is_digits), self.slot.min) {
            (Some(digits), Some(fewest)) => self.complete(digits, fewest)?,
            (Some(digits), None) if self.slot.sensitive => digits,
            _ if self.supports(guess) => guess.to_owned(),
            (Some(digits), None) => known(spoken::number(self.heard))
                .filter(|_| digits.len() < 5)
                .map_or(digits, |number| number.to_string()),
            (None, _) => self.heard.to_owned(),
        };
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let limit = self.slot.max.map_or(MOST_CHARACTERS, |max| max as usize);
        // Cutting it short would store something that was not said.
        if text.chars().count() > limit.max(self.heard.chars().count()) {
            Err(Refusal::Invalid)
        } else {
            Ok(Some(text.into()))
        }
    }

    /// Whether `value` says no more than the words, or a tool's result, do.
    pub(super) fn supports(&self, value: &str) -> bool {
        if self.slot.derived || self.scene.results_hold(&value.into()) {
            return true;
        }
        let squashed = |text: &str| normalised(text).replace(' ', "");
        let has_digits = value.contains(|character: char| character.is_numeric());
        let spelt_out = !has_digits && value.len() > 2 && squashed(self.heard).contains(&squashed(value));
        if SUMMARIES.contains(&normalised(value).as_str())
            || spelt_out
            || squashed(self.heard) == squashed(value)
            || self.reads_as(value)
        {
            return !squashed(value).is_empty();
        }
        let figures: Vec<_> = spoken::numbers(self.heard).into_iter().map(|found| found.value).collect();
        let figure_was_said = |figure: spoken::Found<f64>| figures.contains(&figure.value);
        let figures_hold = !has_digits
            || super::words::mentions(self.heard, value)
            || spoken::numbers(value).into_iter().all(figure_was_said);
        // Another script or language can be put into this one only by a model.
        let translated = !self.heard.is_ascii() && value.is_ascii() || self.is_foreign();
        let is_known = |word: &str| {
            JOINING_WORDS.contains(&word)
                || self.scene.program.vocabulary.contains(word) && !self.names_someone()
                || self.grounds.has_word(|said| {
                    said == word || word.len() > 3 && strsim::normalized_levenshtein(said, word) >= SAME_WORD
                })
        };
        let value_words = words(value);
        let mut lettered = value_words.iter().filter(|word| !word.text.starts_with(char::is_numeric));
        let digits_hold = |word: &super::words::Word| {
            !word.text.starts_with(char::is_numeric)
                || !figures.is_empty()
                || self.grounds.has_word(|said| said == word.text)
        };
        !value_words.is_empty()
            && (translated && figures.is_empty()
                || figures_hold
                    && value_words.iter().all(digits_hold)
                    && (translated || lettered.all(|word| is_known(&word.text))))
    }

    /// Whether code reads the words as this same time, digits or address.
    fn reads_as(&self, value: &str) -> bool {
        fn same<T: PartialEq>(heard: Option<T>, value: Option<T>) -> bool {
            heard.is_some() && heard == value
        }
        let face = |text| {
            known(spoken::time(text))
                .filter(|_| value.len() <= 8)
                .map(|clock| (clock.time.hour() % 12, clock.time.minute()))
        };
        let half_day =
            |text| known(spoken::time(text)).filter(|clock| clock.half_day_known).map(|clock| clock.time);
        value.contains(':')
            && same(face(self.heard), face(value))
            && half_day(self.heard)
                .is_none_or(|time| known(spoken::time(value)).is_some_and(|clock| clock.time == time))
            || !value.contains(char::is_alphabetic)
                && !value.contains(['.', ':'])
                && same(spoken::digits(self.heard), spoken::digits(value))
            || same(known(spoken::email(self.heard)), Some(value.to_lowercase()))
    }

    /// The playbook's own words name its persona, never the caller.
    fn names_someone(&self) -> bool {
        self.slot.label().ends_with("name")
    }
}
