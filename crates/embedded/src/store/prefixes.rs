//! Warmed prefixes on disk: the exported slots, then their checksum.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::SystemTime;

use memmap2::Mmap;

use super::files;
use crate::Options;

/// Change this when the forward pass or the layout of its memory does.
const FORMAT: &[u8] = b"1";

pub(crate) struct PrefixFiles {
    folder: PathBuf,
    model_identity: String,
    limit: u64,
}

impl PrefixFiles {
    pub(crate) fn new(options: &Options, model_identity: String) -> Self {
        Self { folder: options.cache.join("prefixes"), model_identity, limit: options.prefix_disk_bytes }
    }

    pub(crate) fn contains(&self, tokens: &[u32]) -> bool {
        self.path(tokens).is_file()
    }

    /// The file for `tokens`, if it starts with `size` undamaged bytes.
    pub(crate) fn load(&self, tokens: &[u32], size: usize) -> Option<Mmap> {
        let file = File::open(self.path(tokens)).ok()?;
        // Marks it as lately used.
        let _ = file.set_modified(SystemTime::now());
        let mapped = files::map(&file).ok()?;
        let (contents, checksum) = mapped.split_at_checked(size)?;
        (checksum == crc32fast::hash(contents).to_le_bytes()).then_some(mapped)
    }

    pub(crate) fn save<'a>(
        &self,
        tokens: &[u32],
        size: usize,
        pieces: impl Iterator<Item = &'a [u8]>,
    ) -> io::Result<()> {
        let Some(room) = self.limit.checked_sub((size + size_of::<u32>()) as u64) else { return Ok(()) };
        fs::create_dir_all(&self.folder)?;
        let lock = File::create(self.folder.join("lock"))?;
        lock.lock()?;
        self.shrink_to(room)?;
        files::replace(&self.path(tokens), |writer| {
            let mut checksum = crc32fast::Hasher::new();
            for piece in pieces {
                checksum.update(piece);
                writer.write_all(piece)?;
            }
            writer.write_all(&checksum.finalize().to_le_bytes())
        })
    }

    /// Deletes the files used longest ago, and any that a killed process left unfinished.
    fn shrink_to(&self, room: u64) -> io::Result<()> {
        let mut saved = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let path = entry?.path();
            match path.extension().and_then(|extension| extension.to_str()) {
                Some("partial") => fs::remove_file(path)?,
                Some("kv") => {
                    let metadata = path.metadata()?;
                    saved.push((Reverse(metadata.modified()?), metadata.len(), path));
                }
                _ => {}
            }
        }
        saved.sort();
        let mut total = 0;
        for (_, size, path) in saved {
            total += size;
            if total > room {
                fs::remove_file(path)?;
            }
        }
        Ok(())
    }

    fn path(&self, tokens: &[u32]) -> PathBuf {
        let key = [FORMAT, self.model_identity.as_bytes(), bytemuck::cast_slice(tokens)].join(&0);
        self.folder.join(files::short_hash(&key)).with_extension("kv")
    }
}
