//! Scoring continuations, likeliest first.
//!
//! A continuation's score only falls as its tokens are added. So one that is already too far below a
//! finished one can be dropped unread, and the rest of the scores are still exact.

use std::collections::{BTreeMap, HashSet};

use super::{BATCH_TOKENS, Engine};
use crate::Prompt;
use crate::error::{Cancel, Result};
use crate::llama::{Slot, log_sum_exp};

/// How many tokens a round reads when it may prune. A pass has the fixed cost of about this many.
const ROUND_TOKENS: usize = 8;

struct Candidate {
    /// The prompt, then the continuation.
    tokens: Vec<u32>,
    /// How many of `tokens` are in the prompt or counted in `score`.
    counted: usize,
    score: f32,
}

impl Candidate {
    fn is_finished(&self) -> bool {
        self.counted == self.tokens.len()
    }

    /// The last token is predicted but never read.
    fn to_read(&self) -> &[u32] {
        &self.tokens[..self.tokens.len() - 1]
    }
}

impl Engine {
    pub(crate) fn score(
        &mut self,
        prompt: &Prompt,
        continuations: &[String],
        margin: f32,
        cancel: Cancel,
    ) -> Result<Vec<f32>> {
        let endings = continuations.iter().map(|text| self.vocabulary.encode_text(text));
        let endings = endings.collect::<Result<Vec<_>>>()?;
        let prompt = self.encode(prompt, endings.iter().map(Vec::len).max().unwrap_or(0))?;
        let mut candidates: Vec<_> = (endings.into_iter())
            .map(|ending| Candidate {
                tokens: [&prompt[..], &ending].concat(),
                counted: prompt.len(),
                score: 0.0,
            })
            .collect();

        // If little can be pruned, reading the continuations with the prompt saves a pass.
        let everything: Vec<_> = candidates.iter().collect();
        let first_round = self.next_round(&everything, prompt.len(), margin);
        let mut round =
            if margin.is_infinite() || first_round.len() == candidates.len() { first_round } else { vec![] };
        round.insert(0, &prompt);
        self.read(&round, cancel)?;
        loop {
            self.count_known_tokens(&mut candidates, margin, cancel)?;
            let open = contenders(&candidates, margin);
            if open.is_empty() {
                break;
            }
            self.read(&self.next_round(&open, prompt.len(), margin), cancel)?;
        }
        let floor = floor(&candidates, margin);
        Ok(candidates
            .iter()
            .map(|each| if each.score >= floor { each.score } else { f32::NEG_INFINITY })
            .collect())
    }

    /// The first candidate, and as many of the next as fit one round and the tree.
    fn next_round<'a>(&self, open: &[&'a Candidate], prompt_length: usize, margin: f32) -> Vec<&'a [u32]> {
        let budget = if margin.is_infinite() { BATCH_TOKENS } else { ROUND_TOKENS };
        let mut branches = HashSet::new();
        let mut unread = 0;
        let mut round = Vec::new();
        for candidate in open {
            let tokens = candidate.to_read();
            for end in prompt_length + 1..=tokens.len() {
                let is_new = branches.insert(&tokens[prompt_length..end]);
                unread += usize::from(is_new && end >= candidate.counted);
            }
            let fits = unread <= budget && prompt_length + branches.len() <= self.tree.capacity();
            let is_hopeful = candidate.score >= open[0].score - margin.max(1.0);
            if !(round.is_empty() || fits && is_hopeful) {
                break;
            }
            round.push(tokens);
        }
        round
    }

    /// Adds to each score the tokens whose predecessors have been read, running the head once per slot.
    fn count_known_tokens(
        &mut self,
        candidates: &mut [Candidate],
        margin: f32,
        cancel: Cancel,
    ) -> Result<()> {
        let floor = floor(candidates, margin);
        let mut wanted = BTreeMap::<Slot, Vec<(usize, u32)>>::new();
        for (index, candidate) in candidates.iter_mut().enumerate().filter(|(_, each)| each.score >= floor) {
            for slot in self.tree.hold(candidate.to_read()).into_iter().skip(candidate.counted - 1) {
                wanted.entry(slot).or_default().push((index, candidate.tokens[candidate.counted]));
                candidate.counted += 1;
            }
        }
        let slots: Vec<Slot> = wanted.keys().copied().collect();
        for slots in slots.chunks(BATCH_TOKENS) {
            cancel.check()?;
            let logits = self.llama.logits(slots, &mut self.memory)?;
            for (slot, logits) in slots.iter().zip(logits.chunks(self.llama.config.vocabulary)) {
                let total = log_sum_exp(logits);
                for &(index, token) in &wanted[slot] {
                    candidates[index].score += logits[token as usize] - total;
                }
            }
        }
        Ok(())
    }
}

/// The score below which a candidate is dropped.
fn floor(candidates: &[Candidate], margin: f32) -> f32 {
    let finished = candidates.iter().filter(|each| each.is_finished());
    finished.map(|each| each.score).fold(f32::NEG_INFINITY, f32::max) - margin
}

/// The unfinished candidates that may still matter, likeliest first.
fn contenders(candidates: &[Candidate], margin: f32) -> Vec<&Candidate> {
    let floor = floor(candidates, margin);
    let mut open: Vec<_> =
        candidates.iter().filter(|each| !each.is_finished() && each.score >= floor).collect();
    open.sort_by(|a, b| b.score.total_cmp(&a.score));
    open
}
