//! The form for a job, in the lines that `training/README.md` describes.

mod direction;
mod library;
mod writing;

use std::sync::LazyLock;

use playcall_embedded::{Adapter, Embedded};

use self::direction::Directions;
use self::library::Library;
use crate::oracle::Result;

const ADAPTER: &[u8] = include_bytes!("adapter.safetensors");

static EXAMPLES: LazyLock<(Directions, Library)> = LazyLock::new(|| {
    let library = Library::read();
    (Directions::fit(&library.examples), library)
});

/// `job` is one line.
pub(crate) async fn draft(model: &Embedded, job: &str) -> Result<String> {
    // Indexing them would hold up every other task on this thread.
    _ = tokio::task::spawn_blocking(|| LazyLock::force(&EXAMPLES)).await;
    let (directions, library) = &*EXAMPLES;
    let direction = directions.of(job);
    let prompt = library.prompt(job, direction, library.examples.iter());
    let adapted = model.adapted(Adapter::parse(ADAPTER)?).await?;
    let rest = writing::rest_of_form(adapted.as_ref().unwrap_or(model), &prompt).await?;
    Ok(format!("{direction}{rest}"))
}
