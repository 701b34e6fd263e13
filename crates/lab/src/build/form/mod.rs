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
mod wording;

use playcall_format::document;
use playcall_runtime::Mind;

use self::description::Description;
use self::details::Detail;
use self::jobs::Job;
use super::Draft;
use crate::Error;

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
    /// The verb that tells it from the other paths.
    action: &'a str,
    job: &'static Job,
    details: Vec<Detail>,
}

pub(super) async fn playbook(mind: &Mind, brief: &str) -> Result<Draft, Error> {
    let description = Description::read(brief);
    let is_outbound = direction::is_outbound(&description.goal);
    let mut authored = Vec::new();
    for choice in &description.choices {
        authored.push(wording::choice(mind, choice).await?);
    }
    for asked in &description.asked {
        let mut details = Detail::named(&asked.phrase);
        if details.is_empty() {
            details.push(wording::detail(mind, &description.job, &asked.phrase, brief).await?);
        }
        details.iter_mut().for_each(|detail| detail.is_checked = asked.is_checked && !is_outbound);
        authored.extend(details);
    }

    let mut paths = Vec::new();
    for (action, job) in description.alternatives() {
        let jobs = jobs::likeliest(mind, &job, is_outbound).await?;
        let details = details::complete(authored.clone(), &jobs, &description, is_outbound);
        paths.push(Path { action, job: jobs[0], details });
    }
    let reason = match is_outbound {
        true => Some(wording::reason(mind, &description.goal, brief).await?),
        false => None,
    };

    let any_path = |is: &str| paths.iter().any(|path| path.job.is(is));
    let gaps =
        [(any_path("lookup"), NO_LOOKUP), (any_path("answers") && description.facts.is_empty(), NO_FACTS)];
    let warnings = gaps.iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap.to_string()).collect();
    let form = Form { description: &description, reason, paths };
    Ok(Draft { text: document::emit(&assemble::playbook(&form)), warnings })
}
