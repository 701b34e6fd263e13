//! What a small model is asked in place of a whole play folder: a heading and a short list, which code reads.

use playcall_format::text::words;
use playcall_models::Model;

use crate::Error;
use crate::ask::{ask, request};

const MOST_ITEMS: usize = 6;
const MOST_ALIKE: usize = 3;
const MOST_LABEL_WORDS: usize = 5;
const MOST_TOKENS: u32 = 110;
/// The model reads slowly, and a brief says what the job is at its start.
const MOST_BRIEF_BYTES: usize = 700;

pub(super) struct Outline {
    /// What follows the first line's colon, as lower-case words.
    pub subject: Option<String>,
    pub items: Vec<Item>,
}

/// `- label: text`
pub(super) struct Item {
    pub label: Vec<String>,
    pub text: String,
}

impl Outline {
    /// `examples` holds briefs and their outlines in turn, with `--` lines between.
    pub(super) async fn ask(
        model: &dyn Model,
        task: &str,
        examples: &str,
        brief: &str,
    ) -> Result<Self, Error> {
        let brief = opening(brief);
        let turns: Vec<_> = examples.split("\n--").map(str::trim).chain([brief.as_str()]).collect();
        let outline = Outline::read(&ask(model, request(task, &turns, MOST_TOKENS)).await?);
        if outline.items.is_empty() {
            let fix =
                "say in one sentence what the job is and what it needs, or name a hosted model with --llm";
            return Err(Error::Setup(format!("{} could not outline this: {fix}", model.name())));
        }
        Ok(outline)
    }

    fn read(answer: &str) -> Self {
        let heading =
            answer.lines().next().filter(|line| !line.starts_with('-')).and_then(|line| line.split_once(':'));
        let subject = heading.map(|(_, subject)| words(subject)).filter(|subject| is_a_label(subject));
        let mut items = Vec::<Item>::new();
        for item in answer.lines().filter_map(Item::read) {
            // A small model that starts four labels alike has got stuck.
            let is_stuck =
                items.iter().filter(|earlier| earlier.label[0] == item.label[0]).count() >= MOST_ALIKE;
            if items.len() < MOST_ITEMS
                && !is_stuck
                && items.iter().all(|earlier| earlier.label != item.label)
            {
                items.push(item);
            }
        }
        Outline { subject: subject.map(|subject| subject.join(" ")), items }
    }
}

impl Item {
    fn read(line: &str) -> Option<Self> {
        let (head, text) = line.trim().strip_prefix(['-', '*'])?.split_once(':')?;
        let label = head.split_once('(').map_or(head, |(label, _aside)| label);
        let item = Item { label: words(&label.replace("'s", "")), text: text.trim().to_owned() };
        // A line with no full stop was cut off at the token limit.
        (is_a_label(&item.label) && item.text.ends_with(['.', '?', '!'])).then_some(item)
    }
}

/// As much of a brief as the model reads, on one line.
fn opening(brief: &str) -> String {
    brief[..brief.floor_char_boundary(MOST_BRIEF_BYTES)].split_whitespace().collect::<Vec<_>>().join(" ")
}

fn is_a_label(words: &[String]) -> bool {
    (1..=MOST_LABEL_WORDS).contains(&words.len()) && words[0].starts_with(char::is_alphabetic)
}
