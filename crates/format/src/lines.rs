//! The lines that the engine words itself.

use std::collections::HashMap;

macro_rules! lines {
    ($($(#[$doc:meta])* $line:ident $key:literal $text:literal,)*) => {
        /// A built-in line. A playbook can replace each under `lines`.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Line { $($(#[$doc])* $line,)* }

        impl Line {
            /// Each line with its key and default wording.
            pub const ALL: &[(Line, &str, &str)] = &[$((Line::$line, $key, $text),)*];
        }
    };
}

lines! {
    Greeting "greeting" "Hello!",
    Acknowledge "acknowledge" "Got it.",
    Filler "filler" "One moment.",
    Hold "hold" "Sorry for the wait, I'm still on it.",
    Recovery "recovery" "Sorry, I lost my thread there. Could you say that again?",
    Ask "ask" "What's the {label}?",
    /// The embedded model picks the wording of `ask` that suits a slot from this one and the next two.
    AskYour "ask_your" "What's your {label}?",
    AskWhich "ask_which" "Which {label} would you like?",
    AskHowMany "ask_how_many" "How many {label}?",
    AskYesNo "ask_yes_no" "And {label}: yes or no?",
    Choices "choices" "It can be {values}.",
    HowToHelp "how_to_help" "How can I help?",
    GoOn "go_on" "Shall I go on?",
    Sure "sure" "Sure.",
    Thanks "thanks" "Thanks.",
    Fact "fact" "The {label} is {value}.",
    Echo "echo" "{value}, got it.",
    ThanksByName "thanks_by_name" "Thanks, {value}.",
    AskMore "ask_more" "And the rest?",
    AskHalfDay "ask_half_day" "Is that AM or PM?",
    Missed "missed" "Sorry, I didn't catch the {label}.",
    Invalid "invalid" "Sorry, that doesn't work for the {label}.",
    Allowed "allowed" "It needs to be {values}.",
    Between "between" "between {min} and {max}",
    AtLeast "at_least" "at least {min}",
    AtMost "at_most" "at most {max}",
    Kept "kept" "I still have {value}.",
    ReadBack "read_back" "I have {values}.",
    /// One item of a read-back's `{values}`.
    Value "value" "the {label} as {value}",
    LastDigits "last_digits" "the {label} ending in {value}",
    /// Stands for a secret that is too short to give any part of.
    Withheld "withheld" "the {label} you gave",
    And "and" "and",
    Or "or" "or",
    Confirm "confirm" "Is that right?",
    WhatToChange "what_to_change" "What should I change?",
    GoAhead "go_ahead" "Shall I go ahead?",
    Failed "failed" "I'm sorry, that didn't go through.",
    TryAgain "try_again" "Shall I try again?",
    Unknown "unknown" "I'm sorry, I don't know whether that went through. I won't try it again until that has been checked.",
    AlreadyDone "already_done" "That had already gone through, so I haven't done it again.",
    CannotChange "cannot_change" "That has already gone through with {values}, and I can't change it here.",
    Another "another" "The earlier one has already gone through, so this would be a second.",
    Replaces "replaces" "This would replace the earlier one.",
    Undone "undone" "I've undone the earlier one.",
    NotUndone "not_undone" "I'm sorry, I couldn't undo the earlier one, so it still stands.",
    Done "done" "That has gone through.",
    NoSuchFact "no_such_fact" "I'm sorry, I don't have that information.",
    CannotSay "cannot_say" "I'm sorry, I can't help with that. Is there something else?",
    Silence "silence" "Are you still there?",
    /// Ends a hard last step that ran no tool.
    Noted "noted" "Thank you, I have those details. Goodbye!",
    Close "close" "Thank you. Goodbye!",
    Goodbye "goodbye" "No problem. Goodbye!",
}

/// A playbook's wording of the built-in lines.
#[derive(Debug, Default)]
pub struct Lines(pub(crate) HashMap<Line, String>);

impl Lines {
    /// Whether the author worded this line.
    pub fn is_set(&self, line: Line) -> bool {
        self.0.contains_key(&line)
    }

    pub fn get(&self, line: Line) -> &str {
        self.0.get(&line).map_or(Line::ALL[line as usize].2, String::as_str)
    }

    /// The line with each `{name}` filled in. What is filled in is not read again.
    pub fn fill(&self, line: Line, blanks: &[(&str, &str)]) -> String {
        let mut pieces = self.get(line).split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (name, after) in pieces.filter_map(|piece| piece.split_once('}')) {
            text.extend(blanks.iter().filter(|(blank, _)| *blank == name).map(|(_, value)| *value));
            text.push_str(after);
        }
        text
    }

    /// "a, b and c", with `last` as the joining word.
    pub fn list(&self, items: &[String], last: Line) -> String {
        match items {
            [] => String::new(),
            [only] => only.clone(),
            [rest @ .., end] => format!("{} {} {end}", rest.join(", "), self.get(last)),
        }
    }
}

/// The names between braces in a line.
pub(crate) fn blanks(text: &str) -> impl Iterator<Item = &str> {
    text.split('{').skip(1).map(|piece| piece.split_once('}').map_or(piece, |(name, _)| name))
}
