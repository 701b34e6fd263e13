//! Where sentences end.

const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];
const CLOSERS: [char; 5] = ['"', '\'', '”', '’', ')'];
const ABBREVIATIONS: [&str; 11] = ["dr", "mr", "mrs", "ms", "st", "prof", "rs", "vs", "approx", "ave", "jr"];

/// The sentences of a whole text.
pub fn sentences(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let (sentence, rest) = text.split_at(first_end(text, 0).unwrap_or(text.len()));
        text = rest;
        Some(sentence.trim_end()).filter(|sentence| !sentence.is_empty())
    })
}

/// The first place at or after `from` where a sentence has surely ended.
pub(super) fn first_end(text: &str, from: usize) -> Option<usize> {
    text[from..].char_indices().map(|(at, next)| (from + at, next)).find_map(|(at, next)| match next {
        '。' | '！' | '？' | '।' => Some(at + next.len_utf8()),
        '\n' if !text[from..at].trim().is_empty() => Some(at),
        _ => (next.is_whitespace() && is_whole(&text[..at])).then_some(at),
    })
}

/// Whether the text, if a blank follows it, stops at the end of a sentence.
pub(super) fn is_whole(text: &str) -> bool {
    let text = text.trim_end_matches(CLOSERS);
    let Some(before) = text.strip_suffix('.') else {
        return text.ends_with(['!', '?', '؟', '。', '！', '？', '।']);
    };
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let initial = word.len() == 1 && word.starts_with(char::is_uppercase) && word != "I";
    let short_for = |abbreviation: &&str| word.eq_ignore_ascii_case(abbreviation);
    !initial && !word.ends_with("e.g") && !word.ends_with("i.e") && !ABBREVIATIONS.iter().any(short_for)
}

/// The text without each sentence that says to call something with a `snake_case` name.
pub(crate) fn without_tool_orders(text: &str) -> String {
    const REACH: usize = 60;
    let orders = |sentence: &&str| {
        let lower = sentence.to_lowercase();
        let verbs =
            ["call ", "invoke ", "fire ", "emit "].into_iter().flat_map(|verb| lower.match_indices(verb));
        let mut whole_words = verbs.filter(|(at, _)| !lower[..*at].ends_with(char::is_alphabetic));
        whole_words.any(|(at, _)| lower[at..lower.floor_char_boundary(at + REACH)].contains('_'))
    };
    if !text.contains('_') {
        return text.to_owned();
    }
    let kept = |line: &str| {
        if orders(&line) {
            sentences(line).filter(|sentence| !orders(sentence)).collect::<Vec<_>>().join(" ")
        } else {
            line.to_owned()
        }
    };
    text.lines().map(kept).collect::<Vec<_>>().join("\n")
}

pub(crate) fn asks(text: &str) -> bool {
    text.contains(QUESTION_MARKS)
}

pub(crate) fn ends_by_asking(text: &str) -> bool {
    text.trim_end().trim_end_matches(CLOSERS).ends_with(QUESTION_MARKS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn titles_and_decimals_do_not_end_a_sentence() {
        let found: Vec<_> = super::sentences("Dr. Lee charges $4.50. \"OK?\" No. ठीक है।Bye\nnow").collect();
        assert_eq!(found, ["Dr. Lee charges $4.50.", "\"OK?\"", "No.", "ठीक है।", "Bye", "now"]);
    }
}
