const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// Drops the `<think>…</think>` that opens the text when a server does not set reasoning apart.
#[derive(Default)]
pub(crate) struct ThinkingFilter {
    state: State,
    held: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Undecided,
    Thinking,
    AfterThinking,
    Speaking,
}

impl ThinkingFilter {
    /// Returns what of the text so far is known to be the answer.
    pub(crate) fn push(&mut self, text: String) -> Option<String> {
        if self.state == State::Speaking {
            return (!text.is_empty()).then_some(text);
        }
        self.held.push_str(&text);
        if self.state == State::Undecided {
            let start = self.held.trim_start();
            if start.starts_with(OPEN) {
                self.state = State::Thinking;
            } else if OPEN.starts_with(start) {
                return None;
            }
        }
        if self.state == State::Thinking {
            let Some(close) = self.held.find(CLOSE) else {
                // Keep only what could be the start of the closing tag.
                self.held.drain(..self.held.floor_char_boundary(self.held.len().saturating_sub(CLOSE.len())));
                return None;
            };
            self.held.drain(..close + CLOSE.len());
            self.state = State::AfterThinking;
        }
        if self.state == State::AfterThinking {
            self.held = self.held.trim_start().to_owned();
        }
        if self.held.is_empty() {
            return None;
        }
        self.state = State::Speaking;
        Some(std::mem::take(&mut self.held))
    }

    /// At the end, returns text that looked like the start of a tag and was not.
    pub(crate) fn finish(&mut self) -> Option<String> {
        let held = std::mem::take(&mut self.held);
        (self.state == State::Undecided && !held.trim().is_empty()).then_some(held)
    }
}
