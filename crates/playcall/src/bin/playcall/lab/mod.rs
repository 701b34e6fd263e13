//! The commands that write and try out playbooks.

mod callers;
pub(crate) mod eval;
pub(crate) mod generate;
pub(crate) mod optimize;
pub(crate) mod replay;
mod sgd;
pub(crate) mod test;

use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use playcall::Playbook;
use playcall_format::document::read_text;
use playcall_lab::{Estimate, Job, Progress};

use crate::failure::Failure;

/// A job that shows its progress, and that Ctrl-C stops.
fn job() -> Job {
    let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}").expect("the template is valid");
    let bar =
        ProgressBar::new(0).with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    let job = Job::new(move |Progress { doing, done, total }| {
        if bar.is_hidden() {
            eprintln!("{doing}: {done}/{total}");
        }
        if done == 0 {
            bar.reset();
            bar.set_length(total as u64);
            bar.set_message(doing);
        }
        bar.set_position(done as u64);
        if done == total {
            bar.finish_and_clear();
        }
    });
    let stopper = job.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.map(|()| stopper.stop()) });
    job
}

/// A playbook's text, once it is known to load.
fn source(path: &Path) -> Result<(String, Playbook), Failure> {
    let text = read_text(path)?;
    let playbook = playcall_format::check(&path.display().to_string(), &text).into_playbook()?;
    Ok((text, playbook))
}

/// Writes a file whole or not at all.
fn save(path: &Path, text: &str) -> Result<(), Failure> {
    let write = || {
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let mut draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.persist(path).map(drop).map_err(std::io::Error::from)
    };
    write().map_err(|error| Failure::failed(format!("cannot write {}: {error}", path.display())))
}

/// "0.80 (0.49-0.94, n=10)"
fn figure(estimate: Option<Estimate>) -> String {
    estimate
        .map_or("-".to_owned(), |it| format!("{:.2} ({:.2}-{:.2}, n={})", it.value, it.low, it.high, it.n))
}
