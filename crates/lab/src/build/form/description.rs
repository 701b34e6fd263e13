//! What a description says, sorted by where each sentence belongs in a playbook.

use playcall_engine::sentences;

use super::asked::{self, Asked};
use super::choices::{self, Choice};
use super::clauses::{among, clauses, is_a_price, is_a_verb, is_form_among};
use crate::build::stakes::mentions_any;

const MOST_SENTENCES: usize = 60;
const MOST_ASKED: usize = 12;
const MOST_CHOICES: usize = 3;
const TELLING: &str = "tell offer mention explain suggest remind quote thank reassure warn recommend";
/// What a caller may do to one and the same thing.
const ACTIONS: &str = "book schedule make reserve confirm cancel reschedule move change rebook pause renew upgrade \
    downgrade extend freeze skip start stop track return";

#[derive(Debug, Default)]
pub(super) struct Description {
    /// The sentence that names the job, and any before it that introduces the business.
    pub goal: String,
    /// The same without its lists of details.
    pub job: String,
    pub asked: Vec<Asked>,
    pub choices: Vec<Choice>,
    pub facts: Vec<String>,
    /// What the agent is to tell the caller.
    pub telling: Vec<String>,
    /// Its other instructions.
    pub boundaries: Vec<String>,
    /// What to do in some case: the case, and then the instruction.
    pub rules: Vec<(String, String)>,
}

impl Description {
    pub(super) fn read(brief: &str) -> Self {
        let lines = brief.lines().map(|line| line.trim_start_matches(['\u{feff}', '#', '-', '*', ' ']));
        let mut description = Description::default();
        let mut has_job = false;
        for (place, sentence) in lines.flat_map(sentences).take(MOST_SENTENCES).enumerate() {
            let names_the_job = place == 0 || place == 1 && !has_job;
            has_job = has_job || !introduces_the_business(sentence);
            description.sort(sentence, names_the_job, place == 0);
        }
        description.asked.truncate(MOST_ASKED);
        description.choices.truncate(MOST_CHOICES);
        if description.job.split(' ').count() < 2 {
            description.job.clone_from(&description.goal);
        }
        description
    }

    fn sort(&mut self, sentence: &str, names_the_job: bool, is_first: bool) {
        if let Some(rule) = rule(sentence).filter(|_| !is_first) {
            return self.rules.push(rule);
        }
        let clauses = clauses(sentence);
        let opening = clauses.first().map_or("", |clause| clause.words[0]);
        let forbids =
            !is_first && mentions_any(sentence, "never, don't ask, do not ask, don't give, do not give");
        if forbids || !is_first && among("don't do avoid", opening) {
            return self.boundaries.push(sentence.to_owned());
        }
        let (asked, rest) = asked::read(&clauses, is_first);
        let is_an_instruction = is_a_verb(opening) && !opening.ends_with('s');
        let is_goal = is_first
            || names_the_job && (is_an_instruction || mentions_any(sentence, "want, need, call, ring"));
        if is_goal {
            self.goal = format!("{} {sentence}", self.goal).trim().to_owned();
            self.job = format!("{} {rest}.", self.job).trim().to_owned();
        }
        if asked.is_empty() && alternatives(sentence).is_none() {
            self.choices.extend(choices::read(sentence));
        }
        let has_a_price = sentence.split(' ').any(is_a_price);
        let is_a_fact = has_a_price || !is_an_instruction && asked.is_empty();
        let has_hours = mentions_any(sentence, "open") && sentence.contains(char::is_numeric);
        let place = match () {
            _ if is_goal => (has_a_price || has_hours).then_some(&mut self.facts),
            _ if among(TELLING, opening) => Some(&mut self.telling),
            _ if is_a_fact => Some(&mut self.facts),
            _ => (!rest.is_empty()).then_some(&mut self.boundaries),
        };
        place.into_iter().for_each(|place| place.push(sentence.to_owned()));
        self.asked.extend(asked);
    }

    /// The job, once for each verb in a list such as "book, move or cancel".
    pub(super) fn alternatives(&self) -> Vec<(&str, String)> {
        match alternatives(&self.job) {
            Some((verbs, object)) => {
                verbs.into_iter().map(|verb| (verb, format!("{verb} {object}"))).collect()
            }
            None => vec![("", self.job.clone())],
        }
    }
}

fn introduces_the_business(sentence: &str) -> bool {
    let opening = sentence.split_whitespace().next().unwrap_or_default();
    among("we we're i i'm our my this", opening) && !mentions_any(sentence, "want, need, like")
}

fn rule(sentence: &str) -> Option<(String, String)> {
    let (opening, rest) = sentence.split_once(' ')?;
    let words: Vec<_> = rest.split_whitespace().collect();
    let opens_action =
        |at: &usize| words[at - 1].ends_with(',') && (is_a_verb(words[*at]) || among("then we", words[*at]));
    let unmarked =
        |at: &usize| is_a_verb(words[*at]) && words.get(at + 1).is_some_and(|next| among("them", next));
    let action = (1..words.len()).find(opens_action).or_else(|| (1..words.len()).find(unmarked))?;
    let case = words[..action].join(" ").trim_end_matches(',').to_owned();
    let action = words[action..].join(" ").trim_start_matches("then ").to_owned();
    among("if when", opening).then_some((case, action))
}

fn alternatives(job: &str) -> Option<(Vec<&str>, String)> {
    let words: Vec<_> = job.split_whitespace().map(|word| word.trim_end_matches([',', '.'])).collect();
    let in_list = |word: &&str| is_form_among(ACTIONS, word) || among("or and", word);
    let mut passed = 0;
    words.chunk_by(|a, b| in_list(a) && in_list(b)).find_map(|run| {
        passed += run.len();
        let last = run.iter().rposition(|word| among("or and", word))? + 1;
        let verbs: Vec<_> = run.get(..=last)?.iter().copied().filter(|word| !among("or and", word)).collect();
        let differ = run.contains(&"or") || verbs.iter().any(|verb| is_form_among("cancel reschedule", verb));
        let object = &words[passed - run.len() + last + 1..];
        let object = if object.is_empty() { &words[..passed - run.len()] } else { object };
        (verbs.len() > 1 && differ).then(|| (verbs, object.join(" ")))
    })
}
