//! The model's lines, read into a form. `training/README.md` describes them. A line that breaks their grammar is refused.

use playcall_format::text::{mentions, words};
use playcall_format::{Line, Lines};

use super::description::Description;
use super::grounding::{asks_for_a_secret, is_offered, is_question_sound, is_statement_sound};
use super::verifying::add_missing_check;
use super::{Form, Path, Question, Response, Rule};
use crate::build::stakes::{mentions_any, needs_a_gate};

const MOST_LABEL_WORDS: usize = 5;
const AFTER_NO: &str = "no> ";
const KINDS: [(&str, &str); 7] = [
    ("date", "date"),
    ("time", "time"),
    ("number", "int"),
    ("amount", "float"),
    ("yes/no", "bool"),
    ("phone", "phone"),
    ("email", "email"),
];
/// What a bare word stands for.
const STOCK: [(&str, &str); 4] = [
    ("name", "name: What is your name?"),
    ("phone", "phone number (phone): What number can we reach you on?"),
    ("email", "email (email): What is your email address?"),
    ("date of birth", "date of birth (date): What is your date of birth?"),
];

/// There is none unless the first line gives the direction of the call.
pub(super) fn form(written: &str, description: &Description) -> Option<Form> {
    // These go into templates, where braces would be code.
    let written = written.replace(['{', '}'], "");
    let mut lines = written.trim().lines().map(str::trim).take_while(|line| !line.is_empty());
    let (direction, introduction) =
        lines.next()?.split_once(": ").filter(|(word, _)| ["in", "out"].contains(word))?;
    let mut form = Form {
        is_outbound: direction == "out",
        introduction: is_statement_sound(introduction, &description.line).then(|| introduction.to_owned()),
        is_at_stake: description.sentences.first().is_some_and(|job| needs_a_gate(job)),
        ..Form::default()
    };
    let lines: Vec<_> = lines.collect();
    for group in lines.chunk_by(|_, next| next.starts_with(AFTER_NO)) {
        form.read(group[0], &group[1..], description);
    }
    if let [only] = &mut form.paths[..] {
        form.questions.splice(..0, std::mem::take(&mut only.questions));
        form.paths.clear();
    }
    add_missing_check(&mut form, description);
    Some(form)
}

impl Form {
    fn read(&mut self, line: &str, follow_ups: &[&str], description: &Description) {
        let text = description.line.as_str();
        match line.split_once(' ').unwrap_or((line, "")) {
            ("lookup", "") => self.is_lookup = true,
            ("fact:", opening) => self.facts.extend(sentence(opening, description, &self.facts)),
            ("rule:", opening) => self.boundaries.extend(sentence(opening, description, &self.boundaries)),
            ("close:", close) if is_statement_sound(close, text) => self.close = Some(close.to_owned()),
            ("close:", close) => self.refused.push(close.to_owned()),
            ("if", rest) if rest.contains(" -> ") => self.read_rule(rest, text),
            ("to", heading) if heading.ends_with(':') => self
                .paths
                .push(Path { action: heading.trim_end_matches(':').to_owned(), questions: Vec::new() }),
            ("verify", check) => {
                let check = self.new_question(check, text);
                self.checks.extend(check);
            }
            _ => match self.new_question(line, text) {
                Some(fork) if fork.kind == "bool" && !follow_ups.is_empty() => {
                    return self.add_fork(fork, follow_ups, text);
                }
                question => self.open_list().extend(question),
            },
        }
        self.refused.extend(follow_ups.iter().map(|line| line.to_string()));
    }

    fn add_fork(&mut self, fork: Question, follow_ups: &[&str], description: &str) {
        self.open_list().push(Question { after_no: Some(Vec::new()), ..fork });
        for line in follow_ups.iter().map(|line| &line[AFTER_NO.len()..]).filter(|line| *line != "end") {
            let follow_up = self.new_question(line, description);
            if let Some(after_no) = self.open_list().last_mut().and_then(|fork| fork.after_no.as_mut()) {
                after_no.extend(follow_up);
            }
        }
    }

    /// `CASE -> transfer`, `CASE -> end: Line.` or `CASE -> say: Line.`
    fn read_rule(&mut self, line: &str, description: &str) {
        let (case, response) = line.split_once(" -> ").unwrap_or_default();
        if !is_statement_sound(&format!("{case}."), description) {
            return self.refused.push(format!("if {line}"));
        }
        let response =
            match response.split_once(": ").filter(|(_, said)| is_statement_sound(said, description)) {
                Some(("end", said)) => Response::End(said.to_owned()),
                Some(("say", said)) => Response::Say(said.to_owned()),
                _ if response == "transfer" => Response::Transfer,
                // The case may be about someone's safety, so a person takes it.
                _ => {
                    self.refused.push(format!("{response} (if {case}, the call goes to a person instead)"));
                    Response::Transfer
                }
            };
        self.rules.push(Rule { case: case.to_owned(), response });
    }

    fn open_list(&mut self) -> &mut Vec<Question> {
        self.paths.last_mut().map_or(&mut self.questions, |path| &mut path.questions)
    }

    /// Nothing is asked twice in one call, and two questions never share a slot.
    pub(super) fn new_question(&mut self, line: &str, description: &str) -> Option<Question> {
        let Some(mut new) = question(line, description) else {
            self.refused.push(line.to_owned());
            return None;
        };
        let shared = || self.checks.iter().chain(&self.questions);
        let this_path = self.paths.last().into_iter().flat_map(|path| &path.questions);
        if shared().chain(this_path).any(|earlier| earlier.ask == new.ask || stands_for(line, earlier)) {
            return None;
        }
        let clashes = |new: &Question| {
            self.asked().any(|it| it.key() == new.key() && (&it.ask, it.kind) != (&new.ask, new.kind))
        };
        while clashes(&new) {
            new.label.insert_str(0, "other ");
        }
        Some(new)
    }
}

/// Whether a question is a stock one in other words.
fn stands_for(stock: &str, question: &Question) -> bool {
    match stock {
        "name" => question.label == "full name" && mentions(&question.ask, "your"),
        "phone" => question.kind == "phone" && mentions_any(&question.ask, "call, callback, reach, contact"),
        _ => false,
    }
}

/// `label (type): Question?`
pub(super) fn question(line: &str, description: &str) -> Option<Question> {
    let line = STOCK.iter().find(|(word, _)| *word == line).map_or(line, |(_, stock)| stock);
    // The model also writes a detail that the author names as if it were a stock one.
    let plain = format!("What is your {line}?");
    let (head, ask) = line.split_once(": ").or(is_offered(line, description).then_some((line, &plain)))?;
    let (label, written_kind) =
        head.strip_suffix(')').and_then(|head| head.split_once(" (")).unwrap_or((head, ""));
    let label = words(&label.replace("'s", ""));
    if !(1..=MOST_LABEL_WORDS).contains(&label.len())
        || !label[0].starts_with(char::is_alphabetic)
        || !ask.ends_with('?')
    {
        return None;
    }
    let kind = KINDS.iter().find(|(name, _)| *name == written_kind).map_or("str", |(_, kind)| kind);
    let listed: Vec<_> = written_kind.split(" / ").collect();
    let is_authored =
        |(at, option): &(usize, &&str)| is_offered(option, description) && !listed[..*at].contains(option);
    let mut options: Vec<_> =
        listed.iter().enumerate().filter(is_authored).map(|(_, it)| it.to_string()).collect();
    // Where the author gives no choices, the model's may stay in its question as hints, but they bind no one.
    if options.len() < 2 {
        options.clear();
    }
    let reworded = format!("Which would you like: {}?", Lines::default().list(&options, Line::Or));
    let ask = if options.is_empty() || options.len() == listed.len() { ask } else { &reworded };
    let label = label.join(" ");
    if asks_for_a_secret(&label, description) {
        return None;
    }
    Some(match is_question_sound(ask, kind, description) {
        true => Question { label, kind, options, ask: ask.to_owned(), after_no: None },
        // A condition with an invented limit is none of the author's.
        false if kind == "bool" => return None,
        false => Question { ask: format!("What is the {label}?"), label, kind, options, after_no: None },
    })
}

/// The first sentence not yet `taken` that begins with these words.
fn sentence(opening: &str, description: &Description, taken: &[usize]) -> Option<usize> {
    let opening = words(opening);
    let begins =
        |place: &usize| !taken.contains(place) && words(&description.sentences[*place]).starts_with(&opening);
    (0..description.sentences.len()).find(begins).filter(|_| !opening.is_empty())
}
