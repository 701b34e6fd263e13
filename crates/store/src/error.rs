//! Why the store failed, in one line that gives the way out.

use std::io;

/// Why the store could not do what was asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The log is not at the version that the append follows, so nothing was stored.
    #[error("`{id}` was continued or deleted elsewhere; open it again to go on from where it stands")]
    Conflict {
        /// The log's id.
        id: String,
    },
    /// The location is not one that can hold a store. It is not repeated, as it may hold a password.
    #[error("{0}; give the path of a SQLite file instead")]
    Unsupported(&'static str),
    /// The location is a `postgres://` URL that cannot be read. It is not repeated either.
    #[error(
        "the store's URL is not valid; write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any @ / ? # within a part"
    )]
    InvalidUrl,
    /// The database stayed locked or out of reach for too long. A write may or may not have been stored.
    #[error("cannot use the store at {path} for now: {problem}")]
    Unavailable {
        /// The store's location, without a password.
        path: String,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The database cannot be opened, read or written.
    #[error("cannot use the store at {path}: {problem}")]
    Unusable {
        /// The store's location.
        path: String,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The change is stored, but what it removed may still lie in the files. The store keeps trying to
    /// clear it, and tries again when it is next opened.
    #[error("the change is stored, but erased data may remain in the store at {path} for now: {problem}")]
    NotErased {
        /// The store's location.
        path: String,
        /// What is wrong, and what to do about it.
        problem: String,
    },
    /// The store was used after [`Store::close`](crate::Store::close).
    #[error("the store has been closed")]
    Closed,
}

/// What is wrong with a store's database.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Problem {
    #[error(
        "a newer playcall wrote it (schema {found}; this one knows {known}); upgrade, or choose another path"
    )]
    Newer { found: i64, known: usize },
    #[error("it is not a database; choose another path")]
    NotADatabase,
    #[error("it is another program's database; choose another path")]
    Foreign,
    #[error("it is a folder or a device; give the path of a file")]
    NotAFile,
    #[error("it cannot be written; check the permissions of the file and its folder, or choose another path")]
    ReadOnly,
    #[error("the disk is full; free some space and try again")]
    Full,
    #[error("another program is keeping it locked; let that finish, or close it")]
    Locked,
    #[error("it is damaged; restore it from a backup, or choose another path")]
    Damaged,
    #[error("{0}; check the path and that its disk has room, or choose another path")]
    Other(String),
    #[error("{0}; check the URL, and that PostgreSQL is running")]
    Unreachable(String),
    /// A race with another node, which another try will settle.
    #[error("{0}; try again")]
    #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
    Contended(String),
    #[error("PostgreSQL refused: {0}")]
    #[cfg(feature = "postgres")]
    Refused(String),
    #[error(transparent)]
    Store(#[from] Error),
}

impl Problem {
    pub(crate) fn at(&self, path: &str) -> Error {
        let (path, problem) = (path.to_owned(), self.to_string());
        match self {
            Problem::Store(error) => error.clone(),
            Problem::Locked | Problem::Unreachable(_) | Problem::Contended(_) => {
                Error::Unavailable { path, problem }
            }
            _ => Error::Unusable { path, problem },
        }
    }
}

/// The migrations that remain for a database that has had `applied` of them.
pub(crate) fn pending(migrations: &'static [&str], applied: i64) -> Result<&'static [&'static str], Problem> {
    let remaining = usize::try_from(applied).ok().and_then(|applied| migrations.get(applied..));
    remaining.ok_or(Problem::Newer { found: applied, known: migrations.len() })
}

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Problem::ReadOnly,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Problem::Full,
            _ => Problem::Other(error.to_string()),
        }
    }
}
