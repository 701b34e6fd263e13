//! A playbook from a small model. It cannot write a file, so it drafts a short form, which code checks and writes down.

mod assemble;
mod borrowing;
mod description;
mod grounding;
mod reading;
mod steps;
#[cfg(test)]
mod tests;
mod verifying;

use playcall_format::document;
use playcall_format::text::words;
use playcall_runtime::Mind;

use self::description::Description;
use super::Draft;
use crate::Error;

const CUT: &str = "The description is too long for the embedded model, which read only its start. The rest is in \
    `goal` and `facts`: add what it asks for, or name a hosted model with --llm.";
const NO_LOOKUP: &str = "This job needs a look-up, and the playbook has no tool for one: it takes the enquiry for \
    someone to answer. To answer on the call, add a tool (docs/tools.md).";
const NO_FACTS: &str = "The description gives nothing to answer questions from: add `facts` to the playbook.";
const STOCK_CHECK: &str = "The description speaks of verifying, but the model found nothing to check, so the \
    playbook asks for a date of birth. Change the step `identify` if that is wrong.";

#[derive(Default)]
struct Form {
    /// The agent makes the call.
    is_outbound: bool,
    /// What the agent can help with, or why it rings.
    introduction: Option<String>,
    /// Who is on the line.
    checks: Vec<Question>,
    /// The model left out the check that the description asks for.
    has_a_stock_check: bool,
    /// Asked on every path.
    questions: Vec<Question>,
    /// One for each thing that a caller may want, if there are several.
    paths: Vec<Path>,
    rules: Vec<Rule>,
    /// What to say before the goodbye.
    close: Option<String>,
    /// The places of the description's sentences that a caller may be told.
    facts: Vec<usize>,
    /// The same for those that instruct the agent.
    boundaries: Vec<usize>,
    is_lookup: bool,
    /// The job is about money or identity.
    is_at_stake: bool,
    /// Lines that are garbled, unsafe, or say more than the description does.
    refused: Vec<String>,
}

struct Question {
    label: String,
    kind: &'static str,
    options: Vec<String>,
    ask: String,
    /// If a no ends the call, what is asked first.
    after_no: Option<Vec<Question>>,
}

struct Path {
    /// As it follows "Would you like to".
    action: String,
    questions: Vec<Question>,
}

struct Rule {
    /// "they smell gas"
    case: String,
    response: Response,
}

enum Response {
    Transfer,
    End(String),
    Say(String),
}

impl Form {
    fn asked(&self) -> impl Iterator<Item = &Question> {
        let on_paths = self.paths.iter().flat_map(|path| &path.questions);
        let asked = self.checks.iter().chain(&self.questions).chain(on_paths);
        asked.flat_map(|it| [it].into_iter().chain(it.after_no.iter().flatten()))
    }
}

impl Question {
    fn key(&self) -> String {
        words(&self.label).join("_")
    }
}

pub(super) async fn playbook(mind: &Mind, brief: &str) -> Result<Draft, Error> {
    let description = Description::read(brief);
    let (lines, examples) = mind.draft_form(&description.line).await?;
    written_down(&lines, &examples, &description).ok_or_else(|| {
        let fix = "say in one sentence what the job is and what it needs, or name a hosted model with --llm";
        Error::Setup(format!("{} could not draft this: {fix}", mind.model().name()))
    })
}

fn written_down(lines: &str, examples: &[&str], description: &Description) -> Option<Draft> {
    let mut form = reading::form(lines, description)?;
    borrowing::add_missing_questions(&mut form, examples, description);
    let playbook = assemble::playbook(&form, description);
    let only_answers =
        !form.is_outbound && form.checks.is_empty() && form.questions.is_empty() && form.paths.is_empty();
    let gaps = [
        (description.is_cut, CUT),
        (form.is_lookup, NO_LOOKUP),
        (only_answers && playbook.get("facts").is_none(), NO_FACTS),
        (form.has_a_stock_check, STOCK_CHECK),
    ];
    let gaps = gaps.iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap.to_string());
    let refused = form
        .refused
        .iter()
        .map(|line| format!("Left out, as it is garbled, unsafe or not in the description: {line}"));
    Some(Draft { text: document::emit(&playbook), warnings: gaps.chain(refused).collect() })
}
