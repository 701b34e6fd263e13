//! What a host's copy of the transcript says about the turn that it is asking for.

use std::time::Duration;

use playcall_runtime::Inbound;

use crate::live::Ask;

/// How many of the caller's earlier utterances go into a turn's id.
const REMEMBERED: usize = 12;

pub(super) struct Utterance {
    pub by_caller: bool,
    pub text: String,
}

pub(super) struct History {
    /// What the caller has said since the agent last spoke.
    pub latest: String,
    /// What was played of the agent's last reply.
    pub heard: Option<String>,
    /// The same for every request that is made at this point of the call.
    pub position: String,
}

impl History {
    pub(super) fn read(utterances: impl Iterator<Item = Utterance>) -> Self {
        let utterances: Vec<_> = utterances.filter(|utterance| !utterance.text.trim().is_empty()).collect();
        let (earlier, latest) = split_last_run(&utterances, true);
        let (before, heard) = split_last_run(earlier, false);
        // The position is logged, so it rests on lengths and never on words. They tell turns apart where a
        // host sends only a window of the history, and a count would stand still.
        let callers: Vec<_> = before.iter().filter(|utterance| utterance.by_caller).collect();
        let lengths = callers.iter().rev().take(REMEMBERED).map(|utterance| utterance.text.len());
        let mark = lengths.fold(if callers.is_empty() { heard.len() } else { 0 }, |mark, length| {
            (mark * 131 + length) % 1_000_003
        });
        History {
            latest,
            heard: (!heard.is_empty()).then_some(heard),
            position: format!("{}-{mark}", callers.len()),
        }
    }

    pub(super) fn into_turn(self, settle: Duration) -> Ask {
        let message = Inbound::UserText { text: self.latest, language: None, turn: Some(self.position) };
        Ask { heard: self.heard, settle, ..message.into() }
    }
}

/// Splits off what one side said at the end, joined.
fn split_last_run(utterances: &[Utterance], by_caller: bool) -> (&[Utterance], String) {
    let start =
        utterances.iter().rposition(|utterance| utterance.by_caller != by_caller).map_or(0, |at| at + 1);
    let (earlier, run) = utterances.split_at(start);
    (earlier, run.iter().map(|utterance| utterance.text.trim()).collect::<Vec<_>>().join(" "))
}
