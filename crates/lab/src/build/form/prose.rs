//! A description as plain sentences, however it was laid out.

use playcall_engine::sentences;

const MOST_SENTENCES: usize = 60;
const MOST_SENTENCE_BYTES: usize = 700;

/// Joins wrapped lines, and puts the points of a list after the colon that announces them.
pub(super) fn plain(brief: &str) -> String {
    let (mut text, mut is_in_a_list) = (String::new(), false);
    for line in brief.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let numbered = line.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok());
        let point = line.strip_prefix(['-', '*', '•']).or(numbered.map(|(_, point)| point));
        let words = point.unwrap_or(line).trim_start_matches(['#', ' ']);
        let is_an_item = point.is_some() && !words.ends_with(['.', '!', '?']);
        text.push_str(match () {
            _ if is_an_item && text.ends_with(':') => " ",
            _ if is_an_item && is_in_a_list => ", ",
            _ if point.is_none() && !is_in_a_list && line.starts_with(char::is_lowercase) => " ",
            _ => "\n",
        });
        is_in_a_list = is_an_item && !text.ends_with('\n');
        text.push_str(words);
    }
    // The author's words go into templates, where braces would be code.
    text.replace('{', "(").replace('}', ")")
}

/// The sentences, as far as they are read.
pub(super) fn sentences_of(text: &str) -> impl Iterator<Item = &str> {
    sentences(text).take(MOST_SENTENCES).map(|it| &it[..it.floor_char_boundary(MOST_SENTENCE_BYTES)])
}

pub(super) fn is_cut(text: &str) -> bool {
    !sentences(text).eq(sentences_of(text))
}
