//! The builder: a new playbook from a description, or an edit to one on request. What it returns passes `check`.

mod form;
mod outline;
mod plays;
mod stakes;

use futures_util::future::BoxFuture;
use playcall_format::document::restore_secrets;
use playcall_format::text::words;
use playcall_format::{Checked, Diagnostic, Playbook, Severity, check};
use playcall_runtime::Mind;
use serde::Serialize;

pub use self::plays::generate_plays;
use crate::Error;
use crate::ask::ask_until;
use crate::comments::keep_comments;

const SYSTEM: &str = include_str!("playbook.txt");

#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Draft {
    pub text: String,
    /// What is left for the author to put right.
    pub warnings: Vec<String>,
}

/// Writes a simple-format playbook for a description.
pub fn generate<'a>(mind: &'a Mind, brief: &'a str) -> BoxFuture<'a, Result<Draft, Error>> {
    Box::pin(async move {
        let review = |text: &str| {
            let (mut draft, playbook) = checked(text.to_owned(), None)?;
            draft.warnings.extend(stakes::shortcomings(&playbook));
            Ok(draft)
        };
        if mind.is_guided() {
            let form = form::playbook(mind, brief).await?;
            let mut draft = review(&form.text).map_err(Error::Setup)?;
            draft.warnings.extend(form.warnings);
            return Ok(draft);
        }
        write(mind, &format!("Write a playbook for this job.\n\n{brief}"), review).await
    })
}

/// Changes a playbook as asked, and keeps its comments. `source` need not pass `check`.
/// The model does not see its literal secrets.
pub fn edit<'a>(mind: &'a Mind, source: &'a str, request: &'a str) -> BoxFuture<'a, Result<Draft, Error>> {
    Box::pin(async move {
        if mind.is_guided() {
            return Err(Error::Usage(
                "the embedded model is too small to edit a file: name a hosted one".to_owned(),
            ));
        }
        let shown = without_secrets(source)?;
        let before = Playbook::parse(&shown).ok();
        let question = format!(
            "Change this file as asked below. Keep its format, its comments and every other line as they are.\n\n\
         ```yaml\n{shown}\n```\n\n{request}"
        );
        // The secrets go back last, as a finding quotes its line to the model.
        let review = |text: &str| Ok(checked(keep_comments(&shown, text), before.as_ref())?.0);
        let draft = write(mind, &question, review).await?;
        Ok(Draft { text: restore_secrets(source, &shown, &draft.text), ..draft })
    })
}

/// Secrets cannot be found in a file whose steps cannot be read, or under a key that is itself at fault.
fn without_secrets(source: &str) -> Result<String, Error> {
    let names_secrets = |text: &str| {
        words(text).iter().any(|word| word.starts_with("env") || word == "headers" || word == "mcpservers")
    };
    let Checked { public_source, diagnostics, .. } = check("playbook.yaml", source);
    let mut errors = diagnostics.iter().filter(|found| found.severity == Severity::Error);
    match public_source {
        Some(public) if !errors.any(|error| names_secrets(&error.message) || names_secrets(&error.fix)) => {
            Ok(public)
        }
        None if !names_secrets(source) => Ok(source.to_owned()),
        _ => Err(Error::Usage(
            "the file's errors keep its secrets from being found, so no model may see it: fix them first"
                .to_owned(),
        )),
    }
}

/// Errors go back to the model until there are none. Warnings go back once.
async fn write(
    mind: &Mind,
    question: &str,
    review: impl Fn(&str) -> Result<Draft, String>,
) -> Result<Draft, Error> {
    let mut passing = None::<Draft>;
    let accept = |text: &str| match (review(text), &passing) {
        (Ok(draft), None) if !draft.warnings.is_empty() => Err(passing.insert(draft).warnings.join("\n\n")),
        (Ok(draft), Some(earlier)) if earlier.warnings.len() < draft.warnings.len() => Ok(earlier.clone()),
        (reviewed, _) => reviewed,
    };
    let written = ask_until(mind.model(), SYSTEM, question, accept).await;
    written.or_else(|error| passing.ok_or(error))
}

fn checked(text: String, before: Option<&Playbook>) -> Result<(Draft, Playbook), String> {
    let checked = check("playbook.yaml", &text);
    let findings: Vec<_> = checked.diagnostics.iter().map(|found| Diagnostic::render(found, false)).collect();
    let playbook = checked.playbook.ok_or_else(|| findings.join("\n\n"))?;
    // A server is a command that runs when the file is used, so only a person may add one.
    let servers = |playbook: &Playbook| playbook.to_document().get("mcpServers").cloned();
    if !playbook.mcp_servers.is_empty() && before.is_none_or(|before| servers(before) != servers(&playbook)) {
        return Err("Do not add or change `mcpServers`.".to_owned());
    }
    Ok((Draft { text, warnings: findings }, playbook))
}
