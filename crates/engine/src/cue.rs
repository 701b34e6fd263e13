//! What the engine wants of a model, before it is put into a prompt.

use playcall_format::StepId;

/// What the Talker is to say.
#[derive(Debug, Clone, PartialEq)]
pub struct Cue {
    pub step: StepId,
    pub task: Task,
    /// The step's exits, for a reply that starts before the verdict is in.
    pub ahead: Option<Vec<Ahead>>,
    pub lead_in: Option<LeadIn>,
    /// What the caller has already heard of this reply.
    pub said: String,
    /// The reply answers the caller's words, as opposed to opening the call or following an event.
    pub answers: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Work on the step.
    Step,
    /// Say the step's line, after which the conversation ends.
    Last,
    /// The last step is done: say the closing.
    Close,
    /// The caller is leaving early.
    Goodbye,
    /// Answer what the caller asked and no more. The engine has a question of its own to put.
    Aside,
    /// Say only the lead-in. A fixed line follows.
    LeadIn,
}

/// An exit that the Talker may see coming.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ahead {
    /// An index into the step's rules.
    pub rule: usize,
    /// The target, if it is plain enough for this same reply to serve it.
    pub plain: Option<StepId>,
}

/// A line or an instruction that a reply begins with.
#[derive(Debug, Clone, PartialEq)]
pub struct LeadIn {
    pub text: String,
    /// It is the playbook's `opening`, not a step's exit line.
    pub opening: bool,
}

/// What a verdict is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The caller's new words.
    Words,
    /// Whether a step entered in this turn is already done. Only `next` is used.
    PassOver,
    /// Whether the agent's own line completed the last step. Only `next` is used.
    OwnLine,
    /// Which exit a router takes. It may also give values, from the words that led there.
    Route,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Judging {
    pub moment: Moment,
    /// The reply under way, for [`Moment::OwnLine`].
    pub said: String,
}

/// A value of `next` that is open, and when to choose it.
#[derive(Debug, Clone, PartialEq)]
pub struct Exit<'a> {
    pub name: &'a str,
    pub when: &'a str,
    pub way: Way,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// An index into the step's rules.
    Rule(usize),
    /// An index into the playbook's `dispatch`.
    Dispatch(usize),
    /// An index into the playbook's interrupts.
    Interrupt(usize),
    Goodbye,
}

/// What a second witness is asked about the caller's latest words.
#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// Did they accept what the agent said, as it stood?
    Agreed,
    /// Does this condition hold?
    Holds(String),
}
