//! The append-only log of playcall conversations and runs, on SQLite.
//!
//! A log is a list of events, numbered from 1, that the store treats as plain text. Beside it lie the
//! playbook that it began on, a summary for lists, and a vault of secrets that can be erased for good.
//! Any number of processes can share one file: there are no leases, only a version check on each append.

#![deny(missing_docs)]

mod chains;
mod digests;
mod error;
mod log;
mod read;
mod scrubber;
mod sqlite;
mod store;
mod write;
mod writer;

pub use error::Error;
pub use log::{Append, Filter, Header, Kind, Listing, Log, Summary, VaultChange};
pub use store::Store;
