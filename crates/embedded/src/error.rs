use std::fmt::Display;
use std::io;
use std::path::Path;

use playcall_models::ModelError;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why the model could not be loaded or could not answer, as one line.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source is missing, damaged or of another architecture.
    #[error("{0}")]
    Model(String),
    /// The hub could not be reached, or sent the wrong bytes.
    #[error("{0}")]
    Download(String),
    /// A file could not be read or written.
    #[error("{0}")]
    Disk(String),
    /// The prompt, with its longest continuation, does not fit the context.
    #[error("the prompt has {tokens} tokens and the embedded model reads at most {limit}")]
    TooLong {
        /// The length of the prompt.
        tokens: usize,
        /// The length of the context.
        limit: usize,
    },
    /// There is nothing to continue.
    #[error("the prompt is empty")]
    EmptyPrompt,
    /// The job was abandoned, or the model's thread has ended.
    #[error("the embedded model has stopped")]
    Stopped,
}

impl Error {
    pub(crate) fn disk(path: &Path, error: io::Error) -> Self {
        let path = path.display();
        Self::Disk(match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                format!(
                    "the disk is full at {path}: free some space, or set PLAYCALL_CACHE to another folder"
                )
            }
            _ => format!("cannot use {path}: {error}"),
        })
    }

    /// Keeps only the first line of `cause`, because candle appends a backtrace.
    pub(crate) fn model(problem: impl Display, cause: impl Display) -> Self {
        Self::Model(format!("{problem}: {}", cause.to_string().lines().next().unwrap_or_default()))
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::model("the model's weights cannot be used", error)
    }
}

impl From<Error> for ModelError {
    fn from(error: Error) -> Self {
        match error {
            Error::Model(line) | Error::Download(line) | Error::Disk(line) => Self::Setup(line),
            _ => Self::Failed(error.to_string()),
        }
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> AtPath<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::disk(path, error))
    }
}

/// Tells long work whether anyone still waits for it.
#[derive(Clone, Copy)]
pub(crate) struct Cancel<'a>(pub(crate) &'a (dyn Fn() -> bool + Sync));

impl Cancel<'_> {
    pub(crate) fn check(self) -> Result<()> {
        if self.0() { Err(Error::Stopped) } else { Ok(()) }
    }
}
