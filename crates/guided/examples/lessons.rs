//! Prints what `training/train.py` learns from: example forms, each after the prompt that its job would get without it.

#[path = "../src/drafting/library.rs"]
mod library;

use std::io::{self, Write};

const LESSONS: usize = 1000;

fn main() -> io::Result<()> {
    let library = library::Library::read();
    let mut shuffled: Vec<_> = library.examples.iter().collect();
    fastrand::Rng::with_seed(0).shuffle(&mut shuffled);
    shuffled.iter().take(LESSONS).try_for_each(|example| {
        let others = library.examples.iter().filter(|other| other.job != example.job);
        writeln!(io::stdout(), "{}", serde_json::json!(library.prompt(example.job, example.form, others)))
    })
}
