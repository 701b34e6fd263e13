//! A playbook from a small model. It cannot write one, so code builds a form and asks it only small questions.

mod asked;
mod assemble;
mod choices;
mod clauses;
mod description;
mod details;
mod direction;
mod jobs;
mod likeness;
mod phrases;
mod prose;
mod requests;
#[cfg(test)]
mod tests;
mod wording;

use playcall_format::document;
use playcall_runtime::Mind;

use self::description::Description;
use self::details::Detail;
use self::jobs::Job;
use super::Draft;
use super::stakes::{is_about_identity, mentions_any};
use crate::Error;

/// The model reads slowly, so it looks for details in only this many sentences.
const MOST_READ: usize = 12;
const A_GUESS: &str =
    "The details to ask for are a guess. To set them, name them in the description: \"Ask for …\".";
const CUT: &str = "The description is too long for the embedded model, and some of it was left out. \
    Add the rest to the playbook, or name a hosted model with --llm.";
const NO_LOOKUP: &str = "This job needs a look-up, and the playbook has no tool for one: it takes the enquiry for \
    someone to answer. To answer on the call, add a tool (docs/tools.md).";
const NO_FACTS: &str = "The description gives nothing to answer questions from: add `facts` to the playbook.";

/// All that is decided about a playbook before it is written down.
struct Form<'a> {
    description: &'a Description,
    /// What the agent says that it is ringing about, if it makes the call.
    reason: Option<String>,
    /// One for each thing that a caller may want.
    paths: Vec<Path<'a>>,
}

struct Path<'a> {
    /// What the caller wants to do, if there are other paths.
    action: &'a str,
    /// What the ids of its steps begin with.
    name: String,
    job: &'static Job,
    details: Vec<Detail>,
}

/// What is asked of the model. Each `case` follows the examples in `shots`.
pub(super) trait SmallModel {
    async fn score_labels(&self, shots: &str, case: &str, labels: &[&str]) -> Result<Vec<f32>, Error>;
    async fn write_line(&self, shots: &str, case: &str) -> Result<String, Error>;
}

impl SmallModel for Mind {
    async fn score_labels(&self, shots: &str, case: &str, labels: &[&str]) -> Result<Vec<f32>, Error> {
        Mind::score_labels(self, shots, case, labels).await
    }

    async fn write_line(&self, shots: &str, case: &str) -> Result<String, Error> {
        Mind::write_line(self, shots, case).await
    }
}

pub(super) async fn playbook(mind: &impl SmallModel, brief: &str) -> Result<Draft, Error> {
    let brief = &prose::plain(brief);
    let mut sentences = Vec::new();
    for (place, sentence) in prose::sentences_of(brief).enumerate() {
        let is_a_rule = place > 0 && description::rule(sentence).is_some();
        let is_read = place < MOST_READ && !is_a_rule && asked::may_list(sentence, place == 0);
        sentences
            .push((sentence, if is_read { wording::listed(mind, sentence).await? } else { String::new() }));
    }
    let description = Description::read(&sentences);
    let is_cut = prose::is_cut(brief);
    let mut is_outbound = direction::is_outbound(&description.goal);
    // On a call that the agent makes, "confirm their address" is its purpose and no check on who has answered.
    let checks_identity = !is_outbound || is_about_identity(brief) || mentions_any(brief, "first, before");
    let mut authored = Vec::new();
    for choice in &description.choices {
        authored.push(wording::choice(mind, choice).await?);
    }
    for asked in &description.asked {
        let mut details = Detail::named(&asked.phrase);
        if details.is_empty() {
            details.push(wording::detail(mind, &description.job, &asked.phrase, brief).await?);
        }
        details.iter_mut().for_each(|detail| detail.is_checked = asked.is_checked && checks_identity);
        authored.extend(details);
    }

    let requests: Vec<_> =
        description.requests.iter().map(|it| (it.action.as_str(), it.job.as_str())).collect();
    let (mut paths, mut is_a_guess) = (Vec::<Path>::new(), false);
    for (action, job) in if requests.is_empty() { vec![("", description.job.as_str())] } else { requests } {
        // A bare verb says too little.
        let job =
            if job.trim().contains(' ') { job.to_owned() } else { format!("{job} {}", description.job) };
        let jobs = jobs::likeliest(mind, &job, is_outbound).await?;
        is_outbound |= description.requests.is_empty() && jobs[0].is("outbound");
        is_a_guess |= jobs.len() > 1 && description.asked.is_empty() && !jobs[0].details.is_empty();
        let mut own = authored.clone();
        own.retain(|detail| paths.is_empty() || detail.options.is_empty() && !jobs[0].is("answers"));
        let details = details::complete(own, &jobs, &description, is_outbound);
        let mut name = action.split(' ').next().unwrap_or_default().to_owned();
        if paths.iter().any(|path| path.name == name) {
            name = format!("{name} {}", paths.len() + 1);
        }
        paths.push(Path { action, name, job: jobs[0], details });
    }
    let reason = match is_outbound {
        true => Some(wording::reason(mind, &description.goal, brief).await?),
        false => None,
    };

    let any_path = |is: &str| paths.iter().any(|path| path.job.is(is));
    let gaps = [
        (is_cut, CUT),
        (is_a_guess, A_GUESS),
        (any_path("lookup"), NO_LOOKUP),
        (any_path("answers") && description.facts.is_empty(), NO_FACTS),
    ];
    let warnings = gaps.iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap.to_string()).collect();
    let form = Form { description: &description, reason, paths };
    Ok(Draft { text: document::emit(&assemble::playbook(&form)), warnings })
}
