//! The form for a job, in the lines that `training/README.md` describes.

mod direction;
mod library;

use std::ops::ControlFlow;
use std::sync::LazyLock;

use playcall_embedded::{Adapter, Embedded, Prompt};

use self::direction::Directions;
use self::library::Library;
use crate::oracle::Result;

const ADAPTER: &[u8] = include_bytes!("adapter.safetensors");
const MOST_TOKENS: usize = 400;

static EXAMPLES: LazyLock<(Directions, Library)> = LazyLock::new(|| {
    let library = Library::read();
    (Directions::fit(&library.examples), library)
});

/// `job` is one line.
pub(crate) async fn draft(model: &Embedded, job: &str) -> Result<(String, Vec<&'static str>)> {
    // Indexing them would hold up every other task on this thread.
    _ = tokio::task::spawn_blocking(|| LazyLock::force(&EXAMPLES)).await;
    let (directions, library) = &*EXAMPLES;
    let direction = directions.of(job);
    let nearest = library.nearest(job, direction, library.examples.iter());
    let prompt = Prompt::new().text(&library::prompt(&nearest, job, direction));
    let mut written = String::new();
    let until_a_blank_line = move |piece: &str| {
        written.push_str(piece);
        if written.contains("\n\n") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let adapted = model.adapted(Adapter::parse(ADAPTER)?).await?;
    let rest =
        adapted.as_ref().unwrap_or(model).generate(&prompt, MOST_TOKENS, until_a_blank_line).await?.text;
    Ok((format!("{direction}{rest}"), nearest.iter().map(|example| example.form).collect()))
}
