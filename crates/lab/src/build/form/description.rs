//! A description as plain sentences, however it was laid out.

use playcall_engine::sentences;

/// The model was trained on a few sentences.
const MOST_READ_BYTES: usize = 1000;

pub(super) struct Description {
    pub sentences: Vec<String>,
    /// As much of it as the model reads, on one line.
    pub line: String,
    pub is_cut: bool,
}

impl Description {
    pub(super) fn read(brief: &str) -> Self {
        let text = plain(brief);
        let tidy = |sentence: &str| sentence.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut sentences: Vec<_> = sentences(&text).map(tidy).collect();
        // A title or a list has no full stop to part it from what follows.
        let earlier = sentences.iter_mut().rev().skip(1);
        earlier
            .filter(|sentence| sentence.ends_with(char::is_alphanumeric))
            .for_each(|sentence| sentence.push('.'));
        let mut line = sentences.join(" ");
        let is_cut = line.len() > MOST_READ_BYTES;
        line.truncate(line.floor_char_boundary(MOST_READ_BYTES));
        Description { sentences, line, is_cut }
    }
}

/// Joins wrapped lines, and puts the points of a list after the colon that announces them.
fn plain(brief: &str) -> String {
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
