//! Worked examples, one set for each kind of question. A case follows them after a blank line.
//!
//! The model remembers about 5,000 tokens in all, so together they have to stay well below that.

/// Which of the caller's words give a slot.
pub(crate) const SLOT: &str = include_str!("slot.txt");
/// How a reply takes a read-back, an offer or a yes-or-no question.
pub(crate) const REPLY: &str = include_str!("reply.txt");
/// What the agent should do after a reply, for the second witness.
pub(crate) const NEXT: &str = include_str!("next.txt");
/// Whether a prose condition holds.
pub(crate) const CONDITION: &str = include_str!("condition.txt");
/// Whether a question asks for information or for something to be done.
pub(crate) const QUESTION: &str = include_str!("question.txt");
/// Which fact answers a question.
pub(crate) const FACT: &str = include_str!("fact.txt");
/// What the agent says to follow an instruction.
pub(crate) const WORDING: &str = include_str!("wording.txt");
/// Whether a text is a line or an instruction.
pub(crate) const SCRIPT: &str = include_str!("script.txt");
/// How the question for a slot begins.
pub(crate) const ASK: &str = include_str!("ask.txt");
