//! Prints what `training/train.py` learns from: the example forms that show mistakes, each after the prompt that its job would get without it.

#[path = "../src/drafting/library.rs"]
mod library;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let library = library::Library::read();
    let mut shuffled: Vec<_> =
        library.examples.iter().filter(|it| it.form.contains(library::MISTAKE)).collect();
    fastrand::Rng::with_seed(0).shuffle(&mut shuffled);
    shuffled.iter().try_for_each(|example| {
        let others = library.examples.iter().filter(|other| other.job != example.job);
        writeln!(io::stdout(), "{}", serde_json::json!(library.prompt(example.job, example.form, others)))
    })
}
