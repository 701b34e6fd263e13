//! The form for a job, in the lines that `training/README.md` describes.

use std::ops::ControlFlow;
use std::sync::Arc;

use playcall_embedded::{Adapter, Embedded, Prompt};

use crate::oracle::Result;
use crate::shots;

const ADAPTER: &[u8] = include_bytes!("drafting.safetensors");
const MOST_TOKENS: usize = 400;

/// `job` is one line.
pub(crate) async fn draft(model: &Embedded, job: &str) -> Result<String> {
    let (adapter, case) = (Arc::new(Adapter::parse(ADAPTER)?), format!("Job: {job}\n"));
    if model.takes(&adapter).await? {
        return Ok(model.generate_adapted(&adapter, &case.as_str().into(), MOST_TOKENS).await?.text);
    }
    let mut written = String::new();
    let until_a_blank_line = move |piece: &str| {
        written.push_str(piece);
        if written.contains("\n\n") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let prompt = Prompt::from(shots::FORM).text("\n").text(&case);
    Ok(model.generate(&prompt, MOST_TOKENS, until_a_blank_line).await?.text)
}
