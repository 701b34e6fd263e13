//! Greedy decoding.

use std::ops::ControlFlow;

use playcall_models::Usage;

use super::Engine;
use crate::Prompt;
use crate::error::{Cancel, Result};
use crate::llama::log_sum_exp;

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

struct Answer<Decode> {
    /// The prompt's, the opening's, then the model's.
    tokens: Vec<u32>,
    input: usize,
    limit: usize,
    decode: Decode,
    text: String,
    finish: Option<Finish>,
}

impl<Decode: FnMut(u32) -> Result<Option<String>>> Answer<Decode> {
    fn push(&mut self, token: u32, on_text: &mut dyn FnMut(&str) -> ControlFlow<()>) -> Result<()> {
        self.tokens.push(token);
        let piece = (self.decode)(token)?;
        self.text.extend(piece.as_deref());
        if piece.is_some_and(|piece| on_text(&piece).is_break()) {
            self.finish = Some(Finish::Stopped);
        } else if is_looping(&self.tokens[self.input..]) {
            self.finish = Some(Finish::Repeating);
        }
        Ok(())
    }
}

impl Engine {
    /// An answer for each opening, written in the same passes.
    pub(crate) fn generate(
        &mut self,
        prompt: &Prompt,
        openings: &[String],
        max_tokens: usize,
        on_text: &mut dyn FnMut(&str) -> ControlFlow<()>,
        cancel: Cancel,
    ) -> Result<Vec<Generated>> {
        let prompt = self.encode(prompt, 1)?;
        let cached = self.tree.hold(&prompt).len() as u32;
        let end_of_room = prompt.len() + (self.context_tokens() - prompt.len()) / openings.len().max(1);
        let vocabulary = self.vocabulary.clone();
        let begin = |opening: &String| {
            let tokens = [prompt.clone(), vocabulary.encode_text(opening)?].concat();
            let (input, limit) = (tokens.len(), tokens.len().saturating_add(max_tokens).min(end_of_room));
            Ok(Answer {
                tokens,
                input,
                limit,
                decode: vocabulary.decoder(),
                text: String::new(),
                finish: None,
            })
        };
        let mut answers: Vec<_> = openings.iter().map(begin).collect::<Result<_>>()?;
        loop {
            let is_open = |it: &&mut Answer<_>| it.finish.is_none() && it.tokens.len() < it.limit;
            let open: Vec<_> = answers.iter_mut().filter(is_open).collect();
            match &open[..] {
                [] => break,
                // A pass waits on memory, so a few more tokens cost little, and each right guess saves one.
                [only] if self.tree.hold(&only.tokens).len() + 1 == only.tokens.len() => {
                    let guessed = [&only.tokens[..], guess(&only.tokens)].concat();
                    self.read(&[&guessed[..guessed.len().min(only.limit)]], cancel)?;
                }
                _ => {}
            }
            let logits =
                self.logits_after(&open.iter().map(|it| &it.tokens[..]).collect::<Vec<_>>(), cancel)?;
            for (answer, logits) in open.into_iter().zip(logits.chunks(self.llama.config.vocabulary)) {
                let token =
                    (0..).zip(logits).max_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(token, _)| token);
                match vocabulary.ends_answer(token) {
                    true => answer.finish = Some(Finish::Complete),
                    false => answer.push(token, on_text)?,
                }
            }
        }
        let finished = |Answer { tokens, input, text, finish, .. }: Answer<_>| Generated {
            text,
            finish: finish.unwrap_or(Finish::Length),
            usage: Usage { input: input as u32, cached, output: (tokens.len() - input) as u32 },
        };
        Ok(answers.into_iter().map(finished).collect())
    }

    pub(crate) fn next_tokens(
        &mut self,
        prompt: &Prompt,
        count: usize,
        cancel: Cancel,
    ) -> Result<Vec<(String, f32)>> {
        let logits = self.logits_after(&[&self.encode(prompt, 1)?], cancel)?;
        let total = log_sum_exp(&logits);
        let mut ranked: Vec<_> = (0..).zip(logits).collect();
        ranked.sort_unstable_by(|(_, a), (_, b)| b.total_cmp(a));
        let mut next = Vec::new();
        for (token, logit) in
            ranked.into_iter().take(count).filter(|(it, _)| !self.vocabulary.ends_answer(*it))
        {
            next.extend(self.vocabulary.decoder()(token)?.map(|piece| (piece, (logit - total).exp())));
        }
        Ok(next)
    }

    fn logits_after(&mut self, sequences: &[&[u32]], cancel: Cancel) -> Result<Vec<f32>> {
        let ends: Vec<_> =
            self.read(sequences, cancel)?.iter().filter_map(|path| path.last().copied()).collect();
        self.llama.logits(&ends, &mut self.memory)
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
