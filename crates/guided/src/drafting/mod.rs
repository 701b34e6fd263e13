//! The form for a job, in the lines that `training/README.md` describes.

mod direction;
mod library;

use std::ops::ControlFlow;
use std::sync::Arc;

use playcall_embedded::{Adapter, Embedded, Prompt};

use self::library::Library;
use crate::oracle::Result;

const ADAPTER: &[u8] = include_bytes!("adapter.safetensors");
const MOST_TOKENS: usize = 400;

/// `job` is one line.
pub(crate) async fn draft(model: &Embedded, job: &str) -> Result<String> {
    let library = Library::read();
    let direction = direction::direction(job, &library.examples);
    let prompt = Prompt::new().text(&library.prompt(job, direction, library.examples.iter()));
    let mut written = String::new();
    let until_a_blank_line = move |piece: &str| {
        written.push_str(piece);
        if written.contains("\n\n") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let adapter = Arc::new(Adapter::parse(ADAPTER)?);
    let rest = match model.takes(&adapter).await? {
        true => model.generate_adapted(&adapter, &prompt, MOST_TOKENS, until_a_blank_line).await?.text,
        false => model.generate(&prompt, MOST_TOKENS, until_a_blank_line).await?.text,
    };
    Ok(format!("{direction}{rest}"))
}
