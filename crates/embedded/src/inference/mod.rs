//! The jobs that run on the model's thread: warming, scoring and generating.

mod generate;
mod score;
mod tree;
mod vocabulary;

pub use generate::{Finish, Generated};
pub(crate) use vocabulary::Vocabulary;

use std::sync::Arc;

use crate::error::{Cancel, Error, Result};
use crate::llama::{Adapter, Batch, Llama, Memory, Slot};
use crate::store::{Converted, PrefixFiles};
use crate::{Options, Prompt};
use tree::TokenTree;

/// The most tokens in one pass. More would gain little speed and make cancelling slower.
const BATCH_TOKENS: usize = 64;

pub(crate) struct Engine {
    llama: Llama,
    vocabulary: Vocabulary,
    /// Between passes, every token in the tree has its slot in `memory` filled.
    tree: TokenTree,
    memory: Memory,
    prefix_files: PrefixFiles,
    adapter: Option<Arc<Adapter>>,
}

impl Engine {
    pub(crate) fn new(Converted { llama, vocabulary, identity }: Converted, options: &Options) -> Self {
        let slots = options.prefix_memory_bytes / Memory::bytes_per_slot(&llama.config);
        Self {
            tree: TokenTree::new(slots),
            memory: Memory::new(&llama.config, slots),
            prefix_files: PrefixFiles::new(options, identity),
            adapter: None,
            llama,
            vocabulary,
        }
    }

    fn context_tokens(&self) -> usize {
        self.llama.config.context.min(self.tree.capacity())
    }

    pub(crate) fn count_tokens(&self, prompt: &Prompt) -> Result<usize> {
        Ok(self.vocabulary.encode_prompt(prompt)?.len())
    }

    pub(crate) fn takes(&self, adapter: &Adapter) -> bool {
        adapter.fits(&self.llama.config)
    }

    pub(crate) fn apply(&mut self, adapter: Option<Arc<Adapter>>) {
        self.tree.variant = adapter.as_ref().map(|adapter| adapter.id);
        self.adapter = adapter;
    }

    pub(crate) fn warm(&mut self, prefix: &Prompt, cancel: Cancel) -> Result<()> {
        let tokens = self.encode(prefix, 0)?;
        if self.adapter.is_some() {
            // The files hold what the plain model has read.
            return self.read_one(&tokens, cancel).map(drop);
        }
        let size = tokens.len() * Memory::bytes_per_slot(&self.llama.config);
        self.tree.release();
        let mut path = self.tree.hold(&tokens);
        let known = path.len();
        if known == tokens.len() && self.prefix_files.contains(&tokens) {
            // Nothing to read or write.
        } else if let Some(saved) = self.prefix_files.load(&tokens, size) {
            for token in &tokens[known..] {
                path.push(self.tree.insert(path.last().copied(), *token));
            }
            self.memory.import(&path[known..], tokens.len(), &saved[..size]);
        } else {
            path = self.read_one(&tokens, cancel)?;
            // The file only saves time at the next start, so a full disk is no reason to fail now.
            let _ = self.prefix_files.save(&tokens, size, self.memory.export(&path));
        }
        self.tree.favour(&path);
        Ok(())
    }

    /// The tokens of `prompt`, if they leave room for `following` more.
    fn encode(&self, prompt: &Prompt, following: usize) -> Result<Vec<u32>> {
        let tokens = self.vocabulary.encode_prompt(prompt)?;
        let limit = self.context_tokens();
        match tokens.len() {
            0 => Err(Error::EmptyPrompt),
            length if length + following > limit => Err(Error::TooLong { tokens: length + following, limit }),
            _ => Ok(tokens),
        }
    }

    fn read_one(&mut self, tokens: &[u32], cancel: Cancel) -> Result<Vec<Slot>> {
        Ok(self.read(&[tokens], cancel)?.concat())
    }

    /// Runs the model on the tokens that it does not remember, and returns each sequence's slots.
    /// Together, the sequences must fit the tree.
    fn read(&mut self, sequences: &[&[u32]], cancel: Cancel) -> Result<Vec<Vec<Slot>>> {
        self.tree.release();
        let mut paths: Vec<_> = sequences.iter().map(|tokens| self.tree.hold(tokens)).collect();
        loop {
            cancel.check()?;
            let added = self.grow(sequences, &mut paths);
            if added.is_empty() {
                return Ok(paths);
            }
            let rows: Vec<_> =
                added.into_iter().map(|(index, at)| (sequences[index][at], &paths[index][..=at])).collect();
            if let Err(error) =
                self.llama.forward(&Batch::new(&rows), self.adapter.as_deref(), &mut self.memory)
            {
                self.tree = TokenTree::new(self.tree.capacity());
                return Err(error);
            }
        }
    }

    /// Extends `paths` by up to a batch of new tokens, and returns the sequence and position of each.
    fn grow(&mut self, sequences: &[&[u32]], paths: &mut [Vec<Slot>]) -> Vec<(usize, usize)> {
        let mut added = Vec::new();
        for (index, (tokens, path)) in sequences.iter().zip(paths).enumerate() {
            while path.len() < tokens.len() && added.len() < BATCH_TOKENS {
                let (parent, token) = (path.last().copied(), tokens[path.len()]);
                let slot = self.tree.child(parent, token).unwrap_or_else(|| {
                    added.push((index, path.len()));
                    self.tree.insert(parent, token)
                });
                path.push(slot);
            }
        }
        added
    }
}
