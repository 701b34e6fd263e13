//! Prints what `training/train.py` learns from: every example once, in lessons of a few similar ones.

#[path = "../src/drafting/library.rs"]
mod library;

use std::io::{self, Write};

fn main() -> io::Result<()> {
    let library = library::Library::read();
    let mut left: Vec<_> = library.examples.iter().collect();
    let mut random = fastrand::Rng::with_seed(0);
    random.shuffle(&mut left);
    let mut lessons = Vec::new();
    while let Some(last) = left.pop() {
        let nearest = library.nearest(last.job, last.form, left.iter().copied());
        left.retain(|example| nearest.iter().all(|used| used.job != example.job));
        lessons.push(library::prompt(&nearest, last.job, last.form));
    }
    // The later ones are made of leftovers, so training must not end on them.
    random.shuffle(&mut lessons);
    lessons.iter().try_for_each(|lesson| writeln!(io::stdout(), "{}", serde_json::json!(lesson)))
}
