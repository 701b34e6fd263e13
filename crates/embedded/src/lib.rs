//! A small language model that runs in the process, on the CPU.
//!
//! [`Embedded::load`] fetches and quantises a Llama-architecture model once, then starts a thread that
//! answers one job at a time. Every token that the model reads is remembered in a tree, so a prompt costs
//! only the tokens that follow its longest known prefix.
//!
//! ```no_run
//! # async fn example() -> Result<(), playcall_embedded::Error> {
//! use playcall_embedded::{Embedded, Options, Prompt, Source};
//!
//! let model = Embedded::load(Options::from_env(Source::default())?, |_progress| {}).await?;
//! let examples = Prompt::from("Reply: sure\nLabel: yes\n\nReply: nope\nLabel: no\n\nReply:");
//! model.warm(&examples).await?;
//! let scores = model.score(&examples.text(" go ahead\nLabel:"), [" yes", " no"]).await?;
//! assert!(scores[0] > scores[1]);
//! # Ok(())
//! # }
//! ```

#![deny(missing_docs)]

mod chat;
mod error;
mod handle;
mod inference;
mod llama;
mod options;
mod prompt;
mod store;

pub use chat::reply_from;
pub use error::Error;
pub use handle::Embedded;
pub use inference::{Finish, Generated};
pub use llama::Adapter;
pub use options::{Options, Phase, Progress, Source};
pub use prompt::Prompt;
