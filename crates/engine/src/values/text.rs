//! Untyped values. The model may tidy the caller's words, but may not add to them.

use playcall_spoken as spoken;
use serde_json::Value;

use super::cast::{Reader, known};
use super::words::{mentions, normalised, words};
use crate::Refusal;

const MOST_CHARACTERS: usize = 200;
const FEWEST_CARD_DIGITS: f64 = 12.0;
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
        let is_date = guess.len() == 10 && guess.parse::<jiff::civil::Date>().is_ok();
        let date = || known(spoken::date(self.heard, &self.scene.calendar(Some(self.slot))));
        let is_digits =
            !guess.contains(|character: char| character.is_alphabetic() || ".,:/".contains(character));
        let fewest = self.slot.min.or(self.slot.is_card_number().then_some(FEWEST_CARD_DIGITS));
        let text = match (spoken::digits(self.heard).filter(|_| is_digits), fewest) {
            // Untyped or not, a date is code's to work out.
            _ if is_date && let Some(date) = date() => date.to_string(),
            (Some(digits), Some(fewest)) => self.complete(digits, fewest, guess)?,
            (Some(digits), None) if self.slot.sensitive => digits,
            _ if self.supports(guess) => guess.to_owned(),
            (Some(digits), None) => known(spoken::number(self.heard))
                .filter(|_| digits.len() < 5)
                .map_or(digits, |number| number.to_string()),
            (None, _) => self.heard.to_owned(),
        };
        let text = self.in_pattern(text.split_whitespace().collect::<Vec<_>>().join(" "));
        let limit = self.slot.max.map_or(MOST_CHARACTERS, |max| max as usize).max(self.heard.chars().count());
        // Cutting it short would store something that was not said.
        if text.chars().count() > limit { Err(Refusal::Invalid) } else { Ok(Some(text.into())) }
    }

    /// Speech has no spacing or letter case, so a code is put in the spelling that the slot's pattern takes.
    fn in_pattern(&self, text: String) -> String {
        let Some(pattern) = self.slot.pattern.as_ref().filter(|pattern| !pattern.is_match(&text)) else {
            return text;
        };
        let joined = text.replace([' ', '-'], "");
        let spellings = [Some(joined.to_uppercase()), Some(joined), spoken::digits(&text)];
        spellings.into_iter().flatten().find(|spelling| pattern.is_match(spelling)).unwrap_or(text)
    }

    /// Whether `value` says no more than the caller's words, or a tool's result, do.
    pub(super) fn supports(&self, value: &str) -> bool {
        let is_summary = SUMMARIES.contains(&normalised(value).as_str()) && !self.names_someone();
        let said_before = !value.contains(char::is_numeric)
            && self.grounds.earlier_words().any(|earlier| mentions(earlier, value));
        self.slot.derived
            || is_summary
            || said_before
            || self.is_spelt_out(value)
            || self.reads_as(value)
            || self.is_made_of_known_words(value)
            || self.scene.results_hold(&value.into())
    }

    /// Whether some run of the words, joined up, is the value: "M I R A" is "Mira".
    fn is_spelt_out(&self, value: &str) -> bool {
        let (heard, joined) = (words(self.heard), normalised(value).replace(' ', ""));
        let starts_it = |from: usize| {
            let rests = heard[from..].iter().scan(joined.as_str(), |rest, word| {
                rest.strip_prefix(&word.text).inspect(|after| *rest = after)
            });
            rests.last().is_some_and(str::is_empty)
        };
        // A decimal point is lost in the joining, and 4.50 is not 450.
        let same_figures = !value.contains(char::is_numeric)
            || value.contains('.') == self.heard.trim_end_matches('.').contains('.');
        same_figures && (0..heard.len()).any(starts_it)
    }

    fn is_made_of_known_words(&self, value: &str) -> bool {
        let figures: Vec<_> = spoken::numbers(self.heard).into_iter().map(|found| found.value).collect();
        // Only a model can put another script or language into this one.
        let translated = self.is_foreign()
            || self.heard.chars().any(|letter| letter.is_alphabetic() && letter > '\u{24f}');
        let figures_hold = !value.contains(char::is_numeric)
            || translated && figures.is_empty()
            || !figures.is_empty()
                && spoken::numbers(value).iter().all(|figure| figures.contains(&figure.value));
        // A name has no other spelling, and the playbook's words name its persona, not the caller.
        let is_loose = |word: &str| {
            let alike =
                |said: &str| word.len() > 3 && strsim::normalized_levenshtein(said, word) >= SAME_WORD;
            !self.names_someone()
                && (self.scene.program.vocabulary.contains(word) || self.grounds.has_word(alike))
        };
        let is_known = |word: &str| {
            translated
                || JOINING_WORDS.contains(&word)
                || self.grounds.has_word(|said| said == word)
                || is_loose(word)
        };
        let all = words(value);
        !all.is_empty()
            && figures_hold
            && all.iter().all(|word| word.text.starts_with(char::is_numeric) || is_known(&word.text))
    }

    /// Whether code reads the words as this same time, digits or address.
    fn reads_as(&self, value: &str) -> bool {
        let same_time =
            known(spoken::time(self.heard)).zip(known(spoken::time(value))).is_some_and(|(heard, value)| {
                let face = |clock: spoken::Clock| (clock.time.hour() % 12, clock.time.minute());
                if heard.half_day_known { heard.time == value.time } else { face(heard) == face(value) }
            });
        let only_digits =
            !value.contains(|character: char| character.is_alphabetic() || ".:".contains(character));
        let same_digits =
            spoken::digits(self.heard).is_some_and(|digits| Some(digits) == spoken::digits(value));
        value.contains(':') && same_time
            || only_digits && same_digits
            || known(spoken::email(self.heard)) == Some(value.to_lowercase())
    }

    fn names_someone(&self) -> bool {
        self.slot.label().ends_with("name")
    }
}
