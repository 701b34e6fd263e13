//! What a whole turn does: end the call, ask something, or ask for a repeat.

use crate::assent::{NO, agreement};
use crate::date::date_tokens;
use crate::phrases::{Phrases, longest};
use crate::token::Tokens;
use crate::vocabulary::{COURTESY, HESITATION, is_punctuation};

static GOODBYE: Phrases = Phrases::new(
    "bye, byebye, goodbye, good bye, buh bye, goodnight, good night, farewell, see you, see ya, talk to you later,
     talk to you soon, talk later, talk soon, speak soon, catch you later, take care, im hanging up, ill hang up,
     im going to hang up, you can hang up, hang up, end the call, adios, hasta luego, au revoir, tschuss,
     auf wiedersehen, tchau, arrivederci, alvida, अलविदा",
);
static MUST: Phrases = Phrases::new(
    "i have to, i need to, i must, i got to, i gotta, ive got to, i have got to, ive gotta, gotta, got to,
     i really have to, i really need to, id better, i better, we have to, we need to",
);
static WISH_QUALITY: Phrases = Phrases::new("good, great, nice, lovely, wonderful, pleasant, fantastic");
static WISH_TIME: Phrases =
    Phrases::new("day, one, night, evening, afternoon, weekend, week, rest of your day");
static THAT_IS: Phrases = Phrases::new(
    "thats, that s, that is, that was, thatll be, that will be, that would be, thatd be, that should be, this is,
     this will be, it will be",
);
static NOTHING_MORE: Phrases = Phrases::new(
    "nothing else, nothing more, nothing further, no more questions, no further questions, im done, i am done,
     were done, we are done, im all set, i am all set, were all set, im finished, that does it, im good for now,
     i dont need anything else, i do not need anything else, i dont need anything more, i have everything i need,
     i have all i need, thats it for now, thats it for today, that is it for now, that is it for today",
);
static CLOSING_WORDS: Phrases = Phrases::new(
    "for now, for today, for the day, for me, right now, now, today, later, soon, again, too, you too, i think,
     i guess, i need, i needed, i want, i wanted, that i need, that i needed, i need to do, i need to know,
     i needed to know, the help, at the moment, at this time, sorry, anyway, i see, got it, nice, not right now,
     not now, actually",
);
static THANKS: Phrases = Phrases::new("thank, thanks, appreciate, i appreciate, i really appreciate");
static MORE_TO_COME: Phrases = Phrases::new(
    "before, wait, hold on, hang on, one more, another, also, first, but, i also, can, could, not yet",
);
static NOT_MEANT: Phrases = Phrases::new(
    "dont, not, never, didnt, wont, cant, say, said, saying, to, if, when, until, a, ill, will, can",
);

static WH_WORD: Phrases = Phrases::new("what, when, where, who, whom, whose, which, why, how");
static WH_OPENING: Phrases = Phrases::new(
    "whats, whens, wheres, whos, hows, whatll, how much, how many, how long, how far, how soon, how about,
     what about, what time, what kind, what type, what else",
);
static AUXILIARY: Phrases = Phrases::new(
    "is, are, am, was, were, do, does, did, can, could, will, would, shall, should, may, might, have, has, isnt,
     arent, doesnt, dont, didnt, cant, couldnt, wont, wouldnt",
);
static PERSON: Phrases = Phrases::new("i, you, we, they, he, she, there");
static THING: Phrases = Phrases::new(
    "it, that, this, these, those, the, my, your, their, our, his, her, any, anyone, anything, someone",
);
static INQUIRY: Phrases = Phrases::new(
    "tell me, let me know, i wonder, wondering, like to know, want to know, wanted to know, any chance, any idea",
);
static BEFORE_CLAUSE: Phrases = Phrases::new("thats, is, know, see, exactly, just, matter, of, for, thank");

static REPEAT_REQUEST: Phrases = Phrases::new(
    "say that again, say it again, say again, say that one more time, repeat that, repeat it, repeat please,
     please repeat, you repeat, repeat yourself, what did you say, what did you just say, what was that,
     didnt catch, did not catch, didnt hear, did not hear, couldnt hear, could not hear, cant hear, cannot hear,
     didnt get that, did not get that, didnt quite catch, didnt quite get that, didnt quite hear, i missed that,
     beg your pardon, run that by me again, read that back, read it back, youre breaking up, you broke up,
     you cut out",
);
static BARE_REQUEST: Phrases = Phrases::new(
    "what, huh, eh, pardon, pardon me, come again, again, repeat, once more, once again, one more time, whats that,
     say what, sorry ?, excuse me ?, hm ?, hmm ?",
);
static APOLOGY: Phrases = Phrases::new("sorry, im sorry, i am sorry, excuse me, wait");
static NOT_ASKING: Phrases = Phrases::new("dont, not, to, i, ill, me, will");

/// Whether the speaker plainly ends the call. Thanks alone do not, nor does a turn that asks a question.
pub fn is_farewell(text: &str) -> bool {
    let t = &Tokens::new(text);
    if asks(t) {
        return false;
    }
    let is_date = date_tokens(t);
    let (mut is_closing, mut has_business, mut is_thanking) = (false, false, false);
    let mut i = 0;
    while i < t.len() {
        let aside = longest(&[&COURTESY, &HESITATION, &CLOSING_WORDS, &NO], t, i).max(agreement(t, i));
        i = if let Some(end) = parting(t, i).filter(|_| is_meant(t, i)) {
            is_closing = true;
            // "See you on Friday".
            let date = t.skip(end, &["on"]);
            let days = is_date.iter().skip(date).take_while(|is_date| **is_date).count();
            if days > 0 && t.at(i) == "see" && !has_business { date + days } else { end }
        } else if let Some(end) = nothing_more(t, i).filter(|end| Some(*end) >= aside) {
            // "A haircut, that's all" ends a list, not the call.
            is_closing = is_closing || !has_business;
            end
        } else if let Some(end) = THANKS.take(t, i) {
            is_thanking = true;
            end
        } else if let Some(end) = aside {
            end
        } else if is_punctuation(t.at(i)) {
            is_thanking = false;
            i + 1
        } else {
            if t.at(i) == "before" {
                return false;
            }
            is_thanking &= !MORE_TO_COME.starts_at(t, i) && t.at(i) != "i";
            if !is_thanking {
                (is_closing, has_business) = (false, true);
            }
            i + 1
        };
    }
    is_closing
}

/// Whether a parting is said, not denied or talked about: "do not just hang up", "I want to see you".
fn is_meant(t: &Tokens, i: usize) -> bool {
    let mut clause = (0..i).rev().take(3).take_while(|j| !t.is_break(*j));
    let is_denied = t.at(i) != "bye" && clause.any(|j| matches!(t.at(j), "not" | "dont" | "never"));
    !is_denied && !NOT_MEANT.has(t.before(i))
}

/// "bye", "I have to go", "have a great day".
fn parting(t: &Tokens, i: usize) -> Option<usize> {
    let leaving = || t.take(MUST.take(t, i)?, &["go", "run", "leave", "dash"]);
    let wish = || WISH_TIME.take(t, WISH_QUALITY.take(t, t.sequence(i, &["have", "a"])?)?);
    GOODBYE.take(t, i).or_else(leaving).or_else(wish)
}

/// "that will be all", "nothing else".
fn nothing_more(t: &Tokens, i: usize) -> Option<usize> {
    NOTHING_MORE
        .take(t, i)
        .or_else(|| t.take(t.skip(THAT_IS.take(t, i)?, &["about"]), &["all", "everything"]))
}

/// Whether the turn asks something. It needs no question mark, since recognisers drop them.
pub fn is_question(text: &str) -> bool {
    asks(&Tokens::new(text))
}

fn asks(t: &Tokens) -> bool {
    if t.contains("?") || INQUIRY.occurs_in(t) {
        return true;
    }
    // Without punctuation a clause may still start after "yes" or "okay thanks".
    let mut clause_start = 0;
    (0..t.len()).any(|i| {
        let opens_clause = i == clause_start;
        if t.is_break(i) || matches!(t.at(i), "and" | "but" | "also" | "or") {
            clause_start = i + 1;
        } else if opens_clause {
            let lead_in = longest(&[&HESITATION, &COURTESY, &APOLOGY, &NO], t, i).max(agreement(t, i));
            clause_start = lead_in.or(t.take(i, &["hi", "hello", "hey"])).unwrap_or(i);
        }
        opens_wh_question(t, i, opens_clause) || is_inverted(t, i, opens_clause)
    })
}

fn opens_wh_question(t: &Tokens, i: usize, opens_clause: bool) -> bool {
    // "That's what I want" and "I know how much it is" only report.
    if BEFORE_CLAUSE.has(t.before(i)) {
        return false;
    }
    if WH_OPENING.starts_at(t, i) {
        return true;
    }
    let is_relative = t.at(i) == "which" && AUXILIARY.starts_at(t, i + 1) && i > 0;
    let is_statement = PERSON.starts_at(t, i + 1)
        || THING.starts_at(t, i + 1)
        || matches!(t.at(i + 1), "a" | "an" | "not" | "im");
    let is_inverted = AUXILIARY.starts_at(t, i + 1) && (opens_clause || t.at(i) != "who");
    WH_WORD.starts_at(t, i) && !is_relative && (is_inverted || (opens_clause && !is_statement))
}

/// A verb before its subject: "can you", "is there", "does it".
fn is_inverted(t: &Tokens, i: usize, opens_clause: bool) -> bool {
    if !AUXILIARY.starts_at(t, i) {
        return false;
    }
    let follows_subject = PERSON.has(t.before(i)) || THING.has(t.before(i)) || t.is_digits(i.wrapping_sub(1));
    if PERSON.starts_at(t, i + 1) {
        return opens_clause || !follows_subject;
    }
    // "Do it" and "have a nice day" are orders.
    let may_be_order = matches!(t.at(i), "do" | "dont" | "have");
    let takes_any_subject = matches!(t.at(i), "is" | "are" | "does") && t.is_word(i + 2);
    opens_clause && !may_be_order && (THING.starts_at(t, i + 1) || takes_any_subject)
}

/// Whether the caller asks to hear the last line again: "sorry, what?", "say that again", "pardon".
pub fn asks_to_repeat(text: &str) -> bool {
    let t = &Tokens::new(text);
    let is_request = |i: usize| {
        let is_about_self = matches!(t.at(i), "say" | "repeat" | "read") && NOT_ASKING.has(t.before(i));
        let is_wanted = t.before(i) == "to" && t.before(i - 1) == "you";
        REPEAT_REQUEST.starts_at(t, i) && (!is_about_self || is_wanted)
    };
    (0..t.len()).any(is_request) || is_bare_request(t)
}

/// "What?" asks for a repeat only if it is all that was said.
fn is_bare_request(t: &Tokens) -> bool {
    let mut has_asked = false;
    let mut i = 0;
    while i < t.len() {
        let request = BARE_REQUEST.take(t, i);
        has_asked |= request.is_some();
        let mark = is_punctuation(t.at(i)).then_some(i + 1);
        let Some(end) =
            request.or(longest(&[&APOLOGY, &HESITATION], t, i)).or(t.take(i, &["please"])).or(mark)
        else {
            return false;
        };
        i = end;
    }
    has_asked
}
