//! Creates the database file, so that it is private before SQLite writes a byte.
//! SQLite gives the `-wal` and `-shm` files the mode of this one.

use std::fs::{self, DirBuilder, File};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::error::Problem;

/// Closing a file drops every lock that this process holds on it, so no connection may reach a new file
/// until the handle that created it is closed.
static CREATING: Mutex<()> = Mutex::new(());

/// Makes sure that there is a file at `path`. The result is absolute, so SQLite cannot take it for a URI.
pub(super) fn prepare(path: &Path) -> Result<PathBuf, Problem> {
    let _creating = CREATING.lock();
    if !path.try_exists()? {
        create(path)?;
    }
    let metadata = fs::metadata(path)?;
    match metadata.len() {
        _ if !metadata.is_file() => return Err(Problem::NotAFile),
        // Someone else may have made it, with `touch` for instance.
        #[cfg(unix)]
        0 if metadata.permissions().mode() & 0o077 != 0 => {
            fs::set_permissions(path, PermissionsExt::from_mode(0o600))?
        }
        // SQLite would take a file of one byte for an empty one, and overwrite it.
        1 => return Err(Problem::NotADatabase),
        _ => {}
    }
    Ok(fs::canonicalize(path)?)
}

fn create(path: &Path) -> io::Result<()> {
    let (mut folder, mut file) = (DirBuilder::new(), File::options());
    #[cfg(unix)]
    {
        folder.mode(0o700);
        file.mode(0o600);
    }
    if let Some(parent) = path.parent() {
        folder.recursive(true).create(parent)?;
    }
    file.append(true).create(true).open(path).map(drop)
}

pub(super) fn has_write_ahead_log(path: &Path) -> bool {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    fs::metadata(log).is_ok_and(|metadata| metadata.len() > 0)
}
