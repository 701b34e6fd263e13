//! Questions that only some answers lead to.

use super::Question;

pub(super) struct Fork {
    /// In words that the embedded Director decides in code.
    pub condition: String,
    /// The call ends after these questions.
    pub ends: bool,
    pub questions: Vec<Question>,
}

/// The two sides of `no> …` or `when ANSWER> …`.
pub(super) fn split(line: &str) -> Option<(&str, &str)> {
    line.split_once("> ").filter(|(head, _)| *head == "no" || head.starts_with("when "))
}

impl Question {
    /// There is none unless this question can have that answer.
    pub(super) fn condition(&self, head: &str) -> Option<String> {
        let answer = head.trim_start_matches("when ");
        let bound = answer.strip_suffix(" or less").or(answer.strip_suffix(" or more"));
        let compares = match self.kind {
            "bool" => return ["yes", "no"].contains(&answer).then(|| format!("The caller says {answer}.")),
            "int" | "float" => bound.is_some_and(|bound| bound.parse::<f64>().is_ok()),
            _ => self.options.iter().any(|option| option == answer),
        };
        compares.then(|| format!("The {} is {answer}.", self.label))
    }

    pub(super) fn add_fork(&mut self, condition: String, ends: bool, follow_up: Option<Question>) {
        let Some(fork) = self.forks.iter_mut().find(|fork| fork.condition == condition) else {
            return self.forks.push(Fork { condition, ends, questions: Vec::from_iter(follow_up) });
        };
        fork.ends |= ends;
        let new = follow_up.filter(|new| fork.questions.iter().all(|asked| asked.label != new.label));
        fork.questions.extend(new);
    }
}
