/// Why an agent or a session could not start. Each is one line with the way out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An argument is wrong.
    #[error("{0}")]
    Usage(String),
    /// Something outside has to be put right: a key, a variable, a server, a stored log.
    #[error("{0}")]
    Setup(String),
    #[error(transparent)]
    Store(#[from] playcall_store::Error),
}
