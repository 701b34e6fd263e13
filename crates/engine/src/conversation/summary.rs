//! Replacing old turns by a summary, off the speech path.

use super::Conversation;
use crate::prompt::HISTORY_BYTES;
use crate::{Action, CallId, Component, Event, Speaker, Work};

/// A summary is asked for well before the prompt's budget would drop anything.
const DUE_BYTES: usize = HISTORY_BYTES * 2 / 3;
const DUE_UTTERANCES: usize = 80;
/// The latest utterances stay word for word.
const KEPT_UTTERANCES: usize = 12;
const MOST_SUMMARY_BYTES: usize = 2000;

#[derive(Default)]
pub(super) struct Summary {
    /// The call under way, and the number of the first utterance that it leaves out.
    call: Option<(CallId, usize)>,
    text: String,
    /// None is asked for again until the conversation has this many utterances.
    not_before: usize,
}

impl Summary {
    pub(super) fn push(&mut self, call: CallId, text: &str) {
        if self.call.is_some_and(|(own, _)| own == call) && self.text.len() <= MOST_SUMMARY_BYTES {
            self.text.push_str(text);
        }
    }
}

impl Conversation {
    pub(super) fn summarise_if_due(&mut self) {
        let transcript = &self.scene.state.transcript;
        let (count, bytes) = transcript
            .iter()
            .fold((0, 0), |(count, bytes), utterance| (count + 1, bytes + utterance.text.len()));
        if (bytes > DUE_BYTES || count > DUE_UTTERANCES)
            && transcript.count >= self.summary.not_before
            && self.summary.call.is_none()
        {
            self.summarise(transcript.count.saturating_sub(KEPT_UTTERANCES));
        }
    }

    pub(super) fn summarise_before_latest(&mut self) {
        self.summarise(
            self.scene.state.transcript.last_by(Speaker::Caller).map_or(0, |latest| latest.number),
        );
    }

    fn summarise(&mut self, upto: usize) {
        let transcript = &self.scene.state.transcript;
        let upto = upto.min(transcript.judged);
        if self.options.summarise
            && self.scene.state.outcome.is_none()
            && transcript.iter().next().is_some_and(|oldest| oldest.number < upto)
        {
            let not_before = transcript.count + KEPT_UTTERANCES;
            self.actions.extend(self.summary.call.map(|(earlier, _)| Action::Cancel(earlier)));
            self.summary = Summary {
                call: Some((self.call_model(Work::Summarise { upto }), upto)),
                text: String::new(),
                not_before,
            };
        }
    }

    pub(super) fn on_summary_end(&mut self, call: CallId, error: Option<&str>) {
        let Some((_, upto)) = self.summary.call.take_if(|(own, _)| *own == call) else { return };
        let text = std::mem::take(&mut self.summary.text);
        let text = text[..text.floor_char_boundary(MOST_SUMMARY_BYTES)].trim();
        match error.or(text.is_empty().then_some("it is empty")) {
            _ if self.scene.state.outcome.is_some() => {}
            Some(error) => self.degraded(Component::Summary, error),
            None => self.record(Event::Summarised { text: self.scene.scrubber().text(text), upto }),
        }
    }
}
