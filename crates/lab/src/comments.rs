//! Comparing two versions of a file, and carrying its comments from one to the other.

use playcall_format::document::parse;
use similar::{Algorithm, DiffTag, TextDiff, capture_diff_slices};

/// A unified diff, which is empty if nothing changed.
pub fn diff(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    TextDiff::from_lines(old, new).unified_diff().header(old_name, new_name).to_string()
}

/// `new`, with each comment of `old` that it lacks put back as near to its place as changes no value.
pub(crate) fn keep_comments(old: &str, new: &str) -> String {
    let (before, after): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let mut lines: Vec<_> = after.iter().map(|line| (*line).to_owned()).collect();
    let (old_data, new_data) = (parse(&before.join("\n")), parse(&after.join("\n")));
    let edits = capture_diff_slices(Algorithm::Patience, &before, &after);
    // From the end, so that an insertion moves no line that is still to be looked at.
    for (tag, gone, came) in edits.iter().rev().map(|edit| edit.as_tag_tuple()) {
        for index in gone.clone().rev().filter(|_| tag != DiffTag::Equal) {
            let starts_a_comment = |at: &usize| {
                let mut without = before.clone();
                without[index] = &before[index][..*at];
                parse(&without.join("\n")) == old_data
            };
            let Some(at) = before[index].match_indices('#').map(|(at, _)| at).find(starts_a_comment) else {
                continue;
            };
            let (code, comment) = before[index].split_at(at);
            if after.iter().any(|line| line.trim_end().ends_with(comment.trim_end())) {
                continue;
            }
            let above = before[gone.start..index].iter().filter(|line| !line.trim_start().starts_with('#'));
            let place = came.end.min(came.start + above.count());
            let (mut beside, mut own_line, mut last) = (lines.clone(), lines.clone(), lines.clone());
            own_line.insert(place, format!("{}{comment}", &code[..code.len() - code.trim_start().len()]));
            last.push(comment.to_owned());
            let trailing = beside.get_mut(place).filter(|_| place < came.end && !code.trim().is_empty());
            let beside = trailing.map(|line| line.extend(["  ", comment])).map(|()| beside);
            let mut tries = beside.into_iter().chain([own_line, last]);
            lines = tries.find(|tried| parse(&tried.join("\n")) == new_data).unwrap_or(lines);
        }
    }
    let ending = if old.contains("\r\n") { "\r\n" } else { "\n" };
    lines.join(ending) + ending
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_come_back_and_text_with_a_hash_does_not() {
        let old = "# Top\na: 1  # one\nb: \"no # comment\"\nc: 3\n# On d\nd: |\n  # text\n";
        let new = "a: 2\nb: other\nc: 3\nd: short\n";
        assert_eq!(keep_comments(old, new), "# Top\na: 2  # one\nb: other\nc: 3\n# On d\nd: short\n");
    }
}
