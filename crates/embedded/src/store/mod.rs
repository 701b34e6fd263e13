//! The cache folder.
//!
//! ```text
//! models/NAME/model.gguf   the quantised weights, with the config and the tokenizer
//! models/NAME/download/    the originals, until they are converted
//! models/NAME/lock         held while downloading and converting
//! prefixes/HASH.kv         a warmed prefix
//! ```
//!
//! A file gets its final name only when it is whole, and is never changed after that. Readers take no lock.

mod checkpoint;
mod converted;
mod files;
mod hub;
mod prefixes;

use std::fs::{self, File, TryLockError};
use std::path::Path;

pub(crate) use converted::Converted;
pub(crate) use prefixes::PrefixFiles;

use crate::error::{AtPath, Cancel, Result};
use crate::options::split_repo;
use crate::{Options, Phase, Progress, Source};
use checkpoint::Checkpoint;

/// Whoever is waiting for a load.
#[derive(Clone, Copy)]
pub(crate) struct Watcher<'a> {
    pub(crate) on_progress: &'a (dyn Fn(Progress) + Sync),
    pub(crate) cancel: Cancel<'a>,
}

impl Watcher<'_> {
    /// Fails if nobody is waiting any more.
    fn report(self, phase: Phase, done: u64, total: u64) -> Result<()> {
        (self.on_progress)(Progress { phase, done, total });
        self.cancel.check()
    }
}

/// Opens the converted model, making it first if it is missing, damaged or out of date.
pub(crate) fn open(options: &Options, watcher: Watcher) -> Result<Converted> {
    let (name, origin) = name_and_origin(&options.source)?;
    let folder = options.cache.join("models").join(name);
    let (file, download) = (folder.join("model.gguf"), folder.join("download"));
    let model = Converted::open(&file, &origin).or_else(|_| {
        let _lock = lock(&folder, watcher)?;
        // Another process may have made it while this one waited.
        Converted::open(&file, &origin).or_else(|_| {
            let originals = match &options.source {
                Source::Folder(originals) => originals,
                Source::Repo(repo) => hub::download(repo, options, &download, watcher).map(|()| &download)?,
            };
            converted::write(&Checkpoint::open(originals)?, &origin, &file, watcher)?;
            Converted::open(&file, &origin)
        })
    })?;
    // Done on every start, in case the process that converted them was killed just before this line.
    let _ = fs::remove_dir_all(download);
    Ok(model)
}

/// The source's folder in the cache, and a text that changes when it must be converted again.
fn name_and_origin(source: &Source) -> Result<(String, String)> {
    match source {
        Source::Repo(repo) => {
            split_repo(repo).map(|(owner, name)| (format!("{owner}--{name}"), repo.clone()))
        }
        Source::Folder(folder) => {
            let path = folder.canonicalize().at(folder)?;
            let name = format!("folder-{}", files::short_hash(path.as_os_str().as_encoded_bytes()));
            Ok((name, Checkpoint::open(folder)?.version()?))
        }
    }
}

/// The system releases the lock when the file is closed, however the process ends.
fn lock(folder: &Path, watcher: Watcher) -> Result<File> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join("lock");
    let file = File::options().create(true).write(true).truncate(false).open(&path).at(&path)?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            watcher.report(Phase::Waiting, 0, 0)?;
            file.lock().at(&path)?;
        }
        Err(TryLockError::Error(error)) => return Err(error).at(&path),
    }
    Ok(file)
}
