//! Small readings and writings of text that several crates need alike.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Runs of letters and digits, in lower case.
pub fn words(text: &str) -> Vec<String> {
    let runs = text.split(|character: char| !character.is_alphanumeric());
    runs.filter(|run| !run.is_empty()).map(str::to_lowercase).collect()
}

/// Whether the text has the phrase's words, whole and in a row.
pub fn mentions(text: &str, phrase: &str) -> bool {
    let spaced = |text: &str| format!(" {} ", words(text).join(" "));
    spaced(text).contains(&spaced(phrase))
}

/// Whether `word` is in a list that blanks divide.
pub fn among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

/// The text with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// An English word in lower case without its ending, so that forms of one word are equal.
pub fn stem(word: &str) -> &str {
    let cut = |word, ending| str::strip_suffix(word, ending).filter(|rest| rest.len() >= 3).unwrap_or(word);
    ["'s", "s", "ing", "ed", "e"].into_iter().fold(word, cut)
}

/// A time with its units, such as `800ms`, `1m 30s` or `30d`. Zero needs none.
pub fn duration(text: &str) -> Option<Duration> {
    let span: Span = if text == "0" { "0s" } else { text }.to_lowercase().parse().ok()?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
}

/// Text for an XML element or a double-quoted attribute. What XML cannot hold becomes a blank.
pub fn xml_escaped(text: &str) -> String {
    let is_forbidden = |it: char| it.is_control() && it != '\n' || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.replace(is_forbidden, " ")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_needs_its_unit() {
        for (text, milliseconds) in
            [("800ms", 800), ("1M 30S", 90_000), ("1.5s", 1500), ("1d", 86_400_000), ("0", 0)]
        {
            assert_eq!(duration(text), Some(Duration::from_millis(milliseconds)), "{text}");
        }
        assert_eq!(["5", "-1s", "1 month", ""].map(duration), [None; 4]);
    }

    #[test]
    fn escaped_text_is_well_formed_xml() {
        assert_eq!(xml_escaped("<a b=\"&\">\0\u{ffff}\n"), "&lt;a b=&quot;&amp;&quot;&gt;  \n");
    }
}
