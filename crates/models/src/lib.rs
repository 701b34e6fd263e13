//! Streamed language models behind one trait.

mod model;

pub use model::{Chunk, Message, Model, ModelError, Reply, Request, Role, Schema, Usage};
