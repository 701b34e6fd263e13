//! Answers to yes-or-no questions.

use crate::Reading;
use crate::assent::{NO, YES, plainly_agrees};
use crate::phrases::{Phrases, longest};
use crate::quote::{Parsed, Spoken, scan, settle};
use crate::token::Tokens;

static DENIAL: Phrases = Phrases::new(
    "false, non, never, no way, incorrect, not true, not correct, not really, not at all, absolutely not,
     definitely not, certainly not, of course not",
);
/// Short answers, which count only at the end of a clause: "I have", but not "I have a question".
static SHORT_YES: Phrases =
    Phrases::new("true, i do, i am, i have, i did, i will, we do, we are, we have, it is");
static SHORT_NO: Phrases = Phrases::new(
    "i dont, i do not, im not, i am not, i havent, i have not, i didnt, i did not, i wont, we dont, we do not,
     we arent, we are not, we havent, it isnt, it is not, its not",
);
static DOUBT: Phrases =
    Phrases::new("?, maybe, perhaps, possibly, not sure, unsure, dont know, do not know, no idea, depends");

/// Reads the answer to a yes-or-no question from a quote, such as "yes please" or "no, I don't".
pub fn boolean(text: &str) -> Reading<bool> {
    let t = &Tokens::new(text);
    if DOUBT.occurs_in(t) {
        Reading::Unclear
    } else if plainly_agrees(t) {
        Reading::Value(true)
    } else {
        settle(t, scan(t, |i| answer(t, i)), |_| None)
    }
}

impl Spoken for bool {
    fn repeats(&self, earlier: &Self) -> bool {
        self == earlier
    }
}

fn answer(t: &Tokens, i: usize) -> Parsed<bool> {
    let short = |class: &Phrases| class.take(t, i).filter(|end| t.is_break(*end));
    let no = longest(&[&NO, &DENIAL], t, i).max(short(&SHORT_NO));
    let yes = YES.take(t, i).max(short(&SHORT_YES));
    Some((Some(yes > no), yes.max(no)?))
}
