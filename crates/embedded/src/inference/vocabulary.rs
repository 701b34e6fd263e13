//! Text to tokens and back.

use std::collections::HashSet;
use std::sync::Arc;

use tokenizers::Tokenizer;

use crate::error::{Error, Result};
use crate::prompt::{Piece, Prompt};

#[derive(Clone)]
pub(crate) struct Vocabulary {
    tokenizer: Arc<Tokenizer>,
    /// What the model expects before any text, such as a beginning-of-sequence token.
    opening: Vec<u32>,
    special: HashSet<u32>,
}

impl Vocabulary {
    /// Reads `tokenizer.json` for a model that has embeddings for `size` tokens.
    pub(crate) fn parse(json: &str, size: usize) -> Result<Self> {
        let invalid = |error| Error::model("the model's tokenizer.json is not valid", error);
        let mut tokenizer: Tokenizer = json.parse().map_err(invalid)?;
        tokenizer.with_padding(None).with_truncation(None).map_err(invalid)?;
        // Despite its name, this makes the spelling of a special token ordinary text.
        tokenizer.set_encode_special_tokens(true);

        let sample = tokenizer.encode("a", true).map_err(invalid)?;
        let leading = sample.get_special_tokens_mask().iter().take_while(|added| **added == 1).count();
        let opening = sample.get_ids()[..leading].to_vec();
        if tokenizer.get_vocab(true).values().chain(&opening).any(|token| *token as usize >= size) {
            return Err(Error::Model("the model's tokenizer.json has more tokens than its weights".into()));
        }
        let added = tokenizer.get_added_tokens_decoder();
        let special = added.iter().filter(|(_, token)| token.special).map(|(id, _)| *id).collect();
        Ok(Self { tokenizer: tokenizer.into(), opening, special })
    }

    pub(super) fn encode_prompt(&self, prompt: &Prompt) -> Result<Vec<u32>> {
        let mut tokens = self.opening.clone();
        for piece in &prompt.pieces {
            match piece {
                Piece::Text(text) => tokens.extend(self.encode_text(text)?),
                Piece::Marker(marker) => {
                    tokens.push(self.tokenizer.token_to_id(marker).ok_or_else(|| {
                        Error::Model(format!(
                            "this model has no {marker} token: choose one that chats in ChatML"
                        ))
                    })?)
                }
            }
        }
        Ok(tokens)
    }

    pub(super) fn encode_text(&self, text: &str) -> Result<Vec<u32>> {
        let encoding = self.tokenizer.encode_fast(text, false);
        Ok(encoding.map_err(|error| Error::model("cannot tokenise the prompt", error))?.get_ids().to_vec())
    }

    /// Any special token ends an answer: none of them is something to say.
    pub(super) fn ends_answer(&self, token: u32) -> bool {
        self.special.contains(&token)
    }

    /// Turns tokens into text one at a time, holding back a character until its last byte has come.
    pub(super) fn decoder(&self) -> impl FnMut(u32) -> Result<Option<String>> + '_ {
        let mut stream = self.tokenizer.decode_stream(true);
        move |token| stream.step(token).map_err(|error| Error::model("cannot decode the answer", error))
    }
}
