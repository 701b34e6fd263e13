//! Greedy decoding.

use std::ops::ControlFlow;

use playcall_models::Usage;

use super::Engine;
use crate::Prompt;
use crate::error::{Cancel, Result};

/// A finished answer.
#[derive(Debug, Clone, PartialEq)]
pub struct Generated {
    /// All the pieces that were passed on, joined.
    pub text: String,
    /// Why it ended.
    pub finish: Finish,
    /// How many tokens were read, remembered and written.
    pub usage: Usage,
}

/// Why an answer ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    /// The model ended its turn.
    Complete,
    /// It reached `max_tokens` or the end of the context.
    Length,
    /// The callback asked to stop.
    Stopped,
    /// The model had begun to say the same thing over and over.
    Repeating,
}

impl Engine {
    pub(crate) fn generate(
        &mut self,
        prompt: &Prompt,
        max_tokens: usize,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
        cancel: Cancel,
    ) -> Result<Generated> {
        let mut tokens = self.encode(prompt, 1)?;
        let (input, cached) = (tokens.len(), self.tree.hold(&tokens).len());
        let limit = input.saturating_add(max_tokens).min(self.context_tokens());
        let vocabulary = self.vocabulary.clone();
        let mut decode = vocabulary.decoder();
        let mut text = String::new();
        let finish = loop {
            if tokens.len() == limit {
                break Finish::Length;
            }
            if self.tree.hold(&tokens).len() + 1 == tokens.len() {
                // A pass waits on memory, so a few more tokens cost little, and each right guess saves one.
                let guessed = [&tokens[..], guess(&tokens)].concat();
                self.read(&[&guessed[..guessed.len().min(limit)]], cancel)?;
            }
            let token = self.likeliest_after(&tokens, cancel)?;
            if vocabulary.ends_answer(token) {
                break Finish::Complete;
            }
            tokens.push(token);
            if let Some(piece) = decode(token)? {
                text.push_str(&piece);
                if on_text(&piece).is_break() {
                    break Finish::Stopped;
                }
            }
            if is_looping(&tokens[input..]) {
                break Finish::Repeating;
            }
        };
        let usage =
            Usage { input: input as u32, cached: cached as u32, output: (tokens.len() - input) as u32 };
        Ok(Generated { text, finish, usage })
    }

    fn likeliest_after(&mut self, tokens: &[u32], cancel: Cancel) -> Result<u32> {
        let path = self.read_one(tokens, cancel)?;
        let logits = self.llama.logits(&path[path.len() - 1..], &mut self.memory)?;
        Ok((0..).zip(logits).max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(token, _)| token))
    }
}

/// What followed the last time that the text ended like this. Answers often quote their prompt.
fn guess(tokens: &[u32]) -> &[u32] {
    const GUESSED: usize = 3;
    let after = |length: usize| {
        let ending = tokens.get(tokens.len().checked_sub(length)?..)?;
        tokens[..tokens.len() - 1]
            .windows(length)
            .rposition(|earlier| earlier == ending)
            .map(|start| start + length)
    };
    let start = (2..=3).rev().find_map(after);
    start.map_or(&[], |start| &tokens[start..tokens.len().min(start + GUESSED)])
}

/// Whether the answer ends with sixteen tokens that each repeat the one a fixed distance before.
/// A penalty on repeats would be gentler, but would also bend names and phone numbers.
fn is_looping(answer: &[u32]) -> bool {
    const ECHO: usize = 16;
    let Some((_, tail)) = answer.split_last_chunk::<ECHO>() else { return false };
    answer[..answer.len() - 1].windows(ECHO).any(|earlier| earlier == tail)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_and_then_the_latest_match_is_guessed_from() {
        assert_eq!(guess(&[1, 2, 3, 4, 5, 6, 2, 7, 1, 2]), [3, 4, 5]);
        assert_eq!(guess(&[2, 3, 2, 3, 4, 2, 3]), [4, 2, 3]);
        assert!(guess(&[1, 2, 3]).is_empty());
    }

    #[test]
    fn loops_are_caught_and_round_numbers_are_not() {
        let cycle = |period: u32, length: u32| (0..length).map(|index| index % period).collect::<Vec<_>>();
        assert!(is_looping(&cycle(1, 17)));
        assert!(is_looping(&cycle(30, 46)));
        assert!(!is_looping(&cycle(1, 12)));
        assert!(!is_looping(&cycle(30, 45)));
    }
}
