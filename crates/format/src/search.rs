//! Keyword search over a text that is too long to show a model whole.

use std::collections::HashMap;

/// Okapi BM25's usual constants.
const SATURATION: f32 = 1.2;
const LENGTH_WEIGHT: f32 = 0.75;

/// A text cut into passages and indexed.
#[derive(Debug)]
pub struct Passages {
    passages: Vec<String>,
    bytes: usize,
    /// For each term, the passages that hold it and how often.
    postings: HashMap<String, Vec<(usize, u32)>>,
}

impl Passages {
    /// Cuts at paragraphs, then lines, then sentences, into passages of about `size` bytes at most.
    pub fn new(text: &str, size: usize) -> Self {
        let mut passages = Vec::new();
        cut(text, size, &["\n\n", "\n", ". ", " "], &mut passages);
        let mut postings = HashMap::<_, Vec<(usize, u32)>>::new();
        for (index, passage) in passages.iter().enumerate() {
            for term in terms(passage) {
                match postings.entry(term).or_default() {
                    list if list.last().is_none_or(|(last, _)| *last != index) => list.push((index, 1)),
                    list => list.iter_mut().rev().take(1).for_each(|(_, count)| *count += 1),
                }
            }
        }
        Passages { bytes: passages.iter().map(String::len).sum(), passages, postings }
    }

    /// The whole text if it fits in `budget` bytes, else the passages that best match `query`.
    pub fn within(&self, budget: usize, query: &str) -> String {
        if self.bytes <= budget { self.passages.join("\n") } else { self.search(query, budget).join("\n") }
    }

    /// The best matches that fit in `budget` bytes, best first.
    pub fn search(&self, query: &str, budget: usize) -> Vec<&str> {
        let total = self.passages.len() as f32;
        let mut query: Vec<_> = terms(query).collect();
        query.sort();
        query.dedup();
        let mut scores = HashMap::<usize, f32>::new();
        for list in query.iter().filter_map(|term| self.postings.get(term)) {
            let rarity = ((total - list.len() as f32 + 0.5) / (list.len() as f32 + 0.5)).ln_1p();
            for &(index, count) in list {
                let length = self.passages[index].len() as f32 * total / self.bytes as f32;
                let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length);
                *scores.entry(index).or_default() += rarity * count as f32 / (count as f32 + damping);
            }
        }
        let mut ranked: Vec<_> = scores.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let mut used = 0;
        let fits = |passage: &&str| {
            used += passage.len();
            used <= budget
        };
        ranked.into_iter().map(|(index, _)| self.passages[index].as_str()).take_while(fits).collect()
    }
}

fn cut(text: &str, size: usize, separators: &[&str], passages: &mut Vec<String>) {
    let Some((separator, finer)) = separators.split_first().filter(|_| text.len() > size) else {
        passages.extend(Some(text.trim_end()).filter(|text| !text.trim().is_empty()).map(str::to_owned));
        return;
    };
    let mut held = String::new();
    for piece in text.split_inclusive(separator) {
        // A short piece is probably a heading, and stays with what follows it.
        if held.len() + piece.len() > size && held.len() > size / 8 {
            cut(&std::mem::take(&mut held), size, finer, passages);
        }
        held.push_str(piece);
    }
    cut(&held, size, finer, passages);
}

/// Lower-case words without their common English endings. Scripts with no blanks give one term a character.
fn terms(text: &str) -> impl Iterator<Item = String> {
    let unspaced = |character: char| matches!(character, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{9fff}');
    let is_break = |character: char| character.is_whitespace() || character.is_ascii_punctuation();
    let words = text.split(is_break).flat_map(move |word| word.split_inclusive(unspaced));
    words.filter(|word| !word.is_empty()).map(|word| {
        let mut word = word.to_lowercase();
        for ending in ["s", "ing", "ed", "e"] {
            if word.ends_with(ending) && word.len() >= ending.len() + 3 {
                word.truncate(word.len() - ending.len());
            }
        }
        word
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_passage_at_the_end_of_a_long_text() {
        let mut text: String =
            (0..5000).map(|room| format!("Room {room} has a desk and a window.\n\n")).collect();
        text += "Parking\n\nGuests park behind the east wing.";
        let found = Passages::new(&text, 200).within(600, "where is the parking?");
        assert!(found.contains("east wing") && found.len() <= 610, "{found}");
    }

    #[test]
    fn gives_a_short_text_whole() {
        assert_eq!(Passages::new("Open at nine.", 200).within(600, "dogs"), "Open at nine.");
    }
}
