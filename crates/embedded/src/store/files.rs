//! What all the cache's files share.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::Path;

use memmap2::{Mmap, MmapOptions};
use ring::digest::{SHA256, digest};

/// Writes `path` whole or not at all. The caller's lock keeps others away from the temporary file.
pub(super) fn replace(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
) -> io::Result<()> {
    let temporary = path.with_extension("partial");
    let written = File::create(&temporary).and_then(|file| {
        let mut writer = BufWriter::with_capacity(1 << 20, file);
        write(&mut writer)?;
        drop(writer.into_inner()?);
        fs::rename(&temporary, path)
    });
    if written.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    written
}

/// Maps a file with all its pages ready, so that the first answer does not wait for them.
#[expect(unsafe_code, reason = "mapping lets a start skip copying gigabytes, and processes share them")]
pub(super) fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: files in the cache are replaced by renaming, never changed in place.
    unsafe { MmapOptions::new().populate().map(file) }
}

/// A text that changes when the file does.
pub(super) fn version(metadata: &fs::Metadata) -> io::Result<String> {
    let modified = metadata.modified()?.duration_since(std::time::UNIX_EPOCH).unwrap_or_default();
    Ok(format!("{}@{}", metadata.len(), modified.as_nanos()))
}

pub(super) fn short_hash(bytes: &[u8]) -> String {
    hex(&digest(&SHA256, bytes).as_ref()[..16])
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
