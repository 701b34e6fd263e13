//! Questions that the model left out, though an example that it was shown asks them and the description calls for them.

use std::collections::BTreeSet;

use playcall_format::text::{among, words};

use super::description::Description;
use super::grounding::is_offered;
use super::reading::question;
use super::{Form, Question};

/// Words that any question may have. All its others must be the description's.
const ASKING: &str = "a an and any are be can coming do does for from have how in is it like many much need of on or \
    should suit suits the to what when where which will with work works would you your";

pub(super) fn add_missing_questions(form: &mut Form, examples: &[&str], description: &Description) {
    if !form.paths.is_empty() || form.questions.is_empty() {
        return;
    }
    // The first sentence names the job, and a boundary names what to stay away from.
    let details = description.sentences.iter().enumerate().skip(1);
    let details = details.filter(|(place, _)| !form.boundaries.contains(place));
    let details = details.map(|(_, sentence)| sentence.as_str()).collect::<Vec<_>>().join(" ");
    for line in examples.iter().flat_map(|example| example.lines()).filter(|line| is_a_plain_question(line)) {
        // A description has "time", "day" or "adults" in too many senses for the word to call for a date or a count.
        let is_untyped = |it: &Question| ["str", "bool"].contains(&it.kind);
        let Some(new) = question(line, &description.line).filter(is_untyped) else { continue };
        let own_words = line.split_once(": ").unwrap_or_default().1;
        let topic = if new.options.is_empty() { new.label.clone() } else { new.options.join(" ") };
        let is_named = is_offered(&topic, &details) && is_offered(&telling(own_words), &description.line);
        if is_named && !form.covers(&topic) {
            let Some(new) = form.new_question(line, &description.line) else { continue };
            let contact =
                form.questions.iter().skip(1).position(|it| it.label == "name" || it.kind == "phone");
            form.questions.insert(contact.map_or(form.questions.len(), |place| place + 1), new);
        }
    }
}

fn is_a_plain_question(line: &str) -> bool {
    line.ends_with('?') && !line.starts_with("verify ") && !line.contains('>')
}

fn telling(text: &str) -> String {
    words(text).into_iter().filter(|word| !among(ASKING, word)).collect::<Vec<_>>().join(" ")
}

impl Form {
    /// Whether the questions and rules have half of the topic's words or more.
    fn covers(&self, topic: &str) -> bool {
        let asked = self.asked().flat_map(|it| [&it.label, &it.ask].into_iter().chain(&it.options));
        let said =
            asked.chain(self.rules.iter().map(|rule| &rule.case)).cloned().collect::<Vec<_>>().join(" ");
        let topic: BTreeSet<_> = words(&telling(topic)).into_iter().collect();
        2 * topic.iter().filter(|word| is_offered(word, &said)).count() >= topic.len()
    }
}
