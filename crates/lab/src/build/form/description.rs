//! What a description says, sorted by where each sentence belongs in a playbook.

use playcall_format::text::mentions;

use super::asked::{self, Asked};
use super::choices::{self, Choice};
use super::clauses::{among, clauses, is_a_price, is_a_verb};
use super::requests::{self, Request};
use crate::build::stakes::mentions_any;

const MOST_ASKED: usize = 12;
const MOST_CHOICES: usize = 3;
const FORBIDDING: &str = "never, don't ask, do not ask, don't give, do not give";
const TELLING: &str = "tell offer mention explain suggest remind quote thank reassure warn recommend";

#[derive(Debug, Default)]
pub(super) struct Description {
    /// The sentence that names the job, and any before it that introduces the business.
    pub goal: String,
    /// The same without its lists of details.
    pub job: String,
    /// Who the agent is, if it says.
    pub role: Option<String>,
    /// Two or more, if a caller may want one of several things.
    pub requests: Vec<Request>,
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
    /// Each sentence comes with the details that the model found in it, if it was asked.
    pub(super) fn read(sentences: &[(&str, String)]) -> Self {
        let mut description = Description::default();
        let mut has_job = false;
        for (place, (sentence, listed)) in sentences.iter().enumerate() {
            let may_name_the_job = place == 0 || place == 1 && !has_job;
            let is_a_title = sentence.ends_with(char::is_alphanumeric);
            has_job = has_job || !is_a_title && !introduces_the_business(sentence);
            description.sort(sentence, listed, may_name_the_job, place == 0);
        }
        description.asked.truncate(MOST_ASKED);
        description.choices.truncate(MOST_CHOICES);
        if description.job.split(' ').count() < 2 {
            description.job.clone_from(&description.goal);
        }
        description
    }

    fn sort(&mut self, sentence: &str, listed: &str, may_name_the_job: bool, is_first: bool) {
        if let Some(rule) = rule(sentence).filter(|_| !is_first) {
            return self.rules.push(rule);
        }
        let opening = clauses(sentence).first().map_or("", |clause| clause.words[0]);
        if !is_first && (mentions_any(sentence, FORBIDDING) || among("don't do avoid", opening)) {
            return self.boundaries.push(sentence.to_owned());
        }
        let is_an_instruction = is_a_verb(opening) && !opening.ends_with('s');
        let is_goal = is_first
            || may_name_the_job && (is_an_instruction || mentions_any(sentence, "want, need, call, ring"));
        let requests = requests::read(sentence).filter(|_| is_goal || mentions_any(sentence, "can, may"));
        let (mut asked, rest) = asked::read(sentence, listed, is_first);
        let choice = choices::read(sentence).filter(|_| requests.is_none());
        // The model also lists what the caller chooses from, or may ask to do.
        let is_offered = |asked: &Asked| {
            let options = choice.iter().filter(|it| it.is_sure).flat_map(|it| &it.options);
            let actions = requests.iter().flatten().map(|it| &it.action);
            options.chain(actions).any(|it| mentions(&asked.phrase, it) || mentions(it, &asked.phrase))
        };
        asked.retain(|asked| !is_offered(asked));
        if is_goal {
            self.goal = format!("{} {sentence}", self.goal).trim().to_owned();
            let job = if asked.is_empty() { sentence.to_owned() } else { format!("{rest}.") };
            self.job = format!("{} {job}", self.job).trim().to_owned();
        }
        if is_first && mentions_any(&sentence[..sentence.floor_char_boundary(8)], "you are, you re") {
            self.role = Some(sentence.to_owned());
        }

        let has_a_price = sentence.split(' ').any(is_a_price);
        let has_hours = mentions(sentence, "open") && sentence.contains(char::is_numeric);
        let place = match () {
            _ if is_goal => (has_a_price || has_hours).then_some(&mut self.facts),
            _ if among(TELLING, opening) && asked.is_empty() => Some(&mut self.telling),
            _ if has_a_price || !is_an_instruction && asked.is_empty() => Some(&mut self.facts),
            _ => (asked.is_empty() || rest.split(' ').count() > 2).then_some(&mut self.boundaries),
        };
        place.into_iter().for_each(|place| place.push(sentence.to_owned()));
        self.choices.extend(choice.filter(|choice| choice.is_sure || asked.is_empty()));
        self.asked.extend(asked);
        if self.requests.is_empty() {
            self.requests = requests.unwrap_or_default();
        }
    }
}

fn introduces_the_business(sentence: &str) -> bool {
    let opening = sentence.split_whitespace().next().unwrap_or_default();
    among("we we're i i'm our my this you you're", opening) && !mentions_any(sentence, "want, need, like")
}

pub(super) fn rule(sentence: &str) -> Option<(String, String)> {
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
