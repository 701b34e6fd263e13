//! Whether a turn agrees to a read-back.

use crate::phrases::{Phrases, longest};
use crate::token::Tokens;
use crate::vocabulary::{COURTESY, HESITATION, is_punctuation};

pub(crate) static YES: Phrases = Phrases::new(
    "yes, yeah, yea, yah, yep, yup, aye, sure, sure thing, for sure, ok, okay, okey, o . k, alright, all right,
     absolutely, definitely, certainly, of course, indeed, exactly, precisely, affirmative, agreed, uh huh,
     uh - huh, mhm, mm hmm, mm - hmm, you bet, by all means, si, claro, claro que si, vale, de acuerdo, correcto,
     exacto, perfecto, oui, ouais, daccord, bien sur, cest ca, parfait, ja, jawohl, genau, richtig, stimmt,
     das stimmt, sim, certo, isso, isso mesmo, esatto, va bene, perfetto, haan, haanji, hanji, han ji, ha ji,
     ji han, ji ha, theek hai, thik hai, sahi hai, bilkul, हाँ, हां, हा, ठीक है, सही है, बिल्कुल, बिलकुल, 👍",
);
pub(crate) static NO: Phrases =
    Phrases::new("no, nope, nah, naw, negative, nuh uh, nein, nao, nahi, nahin, नहीं, नही, 👎");

static SUBJECT: Phrases = Phrases::new(
    "that, this, it, everything, all, those, these, they, you, all that, all of that, that all, it all,
     the details, those details, all the details",
);
static SUBJECT_AND_VERB: Phrases =
    Phrases::new("thats, its, youre, everythings, thatll be, thatd be, itll be, that s");
static LINKING_VERB: Phrases = Phrases::new("is, are, would be, will be");
static SENSE_VERB: Phrases = Phrases::new("sounds, sound, looks, look");
static INTENSIFIER: Phrases = Phrases::new(
    "all, very, really, just, quite, exactly, absolutely, totally, perfectly, completely, entirely, indeed",
);
static APPROVAL: Phrases = Phrases::new(
    "right, correct, good, great, fine, perfect, excellent, wonderful, lovely, awesome, fantastic, brilliant,
     cool, ideal, accurate, acceptable, confirmed, true, spot on",
);
/// What completes "that is" but is no agreement alone.
static COMPLEMENT: Phrases = Phrases::new(
    "it, the one, what i want, what i wanted, what i said, like a plan, nice, ok with me, okay with me",
);
static SUITS: Phrases = Phrases::new("works, will work, would work, will do, suits me");
static FOR_ME: Phrases = Phrases::new("for me, for us, to me, with me, by me, fine, great, well, perfectly");
static STATEMENT: Phrases = Phrases::new(
    "i agree, i confirm, i confirm it, i confirm that, i accept, i approve, i do, you got it, youve got it,
     you got that right, thatll work, thatll do, please do",
);
static PERMISSION: Phrases = Phrases::new("you can, you may, lets, just");
static GO_AHEAD: Phrases = Phrases::new("go ahead, go for it, proceed, confirm, do it, do that, do so");
static ACTION: Phrases = Phrases::new("book, confirm, charge, reserve, schedule, send, submit, place, make");
static OBJECT: Phrases = Phrases::new(
    "it, that, the booking, the reservation, the appointment, the order, the payment, my card, the card",
);
/// Goes along with a yes but is not one. "That's okay" alone is often a polite refusal.
static ACCOMPANIMENT: Phrases = Phrases::new(
    "no problem, no problems, no worries, not a problem, no changes, no objection, no objections, no doubt,
     no complaints, nothing to change, no changes needed, why not, cant wait, i cant wait, cannot wait,
     i cannot wait, thats all, thats all i need, thats all i needed, thats ok, thats okay, its ok, its okay,
     that is ok, that is okay, it is ok, it is okay, thats alright, its alright, thats all right, its all right,
     no hay problema, pas de probleme, kein problem, koi baat nahi, कोई बात नहीं",
);

static HARMLESS_NEGATION: Phrases = Phrases::new(
    "or not, if not, not bad, not sure, dont know, do not know, dont mind, do not mind, dont worry, dont forget,
     no idea, no rush, no hurry, no issue, no issues, no more, no other, no further, no questions, no one,
     nothing wrong, nothing is wrong, not wrong, no mistakes, no need to change, dont change, do not change,
     dont need anything, do not need anything",
);
static OBJECTION: Phrases = Phrases::new(
    "wrong, incorrect, mistake, hold on, hang on, hold off, hold it, hold up, one moment, one second, one sec,
     just a moment, just a second, just a sec, just a minute, never mind, nevermind, forget it, scratch that,
     changed my mind, i disagree, i decline, i refuse, uh - uh, espera, attendez, warte, aspetta, ruko, rukiye,
     galat, रुको, रुकिए, गलत, मत",
);
static HALT: Phrases = Phrases::new("wait, stop, cancel");
static BEFORE_MERE_MENTION: Phrases = Phrases::new("the, a, any, long, much, bus, i, we");
static BEFORE_QUANTIFIER: Phrases = Phrases::new("there, theres, have, has, with");
static NEGATOR: Phrases =
    Phrases::new("not, dont, doesnt, didnt, isnt, arent, wasnt, wont, wouldnt, cant, cannot, never");
static DENIED: Phrases = Phrases::new(
    "it, that, this, what, yet, now, ok, okay, work, want, think so, agree, say, do, go, proceed, ready, the",
);

/// A caller's answer to a read-back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Assent {
    /// A plain yes: every clause is agreement, courtesy or filler.
    Yes,
    /// A plain refusal, negation or hold anywhere in the turn.
    No,
    /// Anything else, such as a yes with a change or a question.
    Unclear,
}

/// Judges a whole turn that answers a read-back such as "Mira, a haircut on Friday. Is that right?"
pub fn assent(text: &str) -> Assent {
    let t = &Tokens::new(text);
    if refuses(t) {
        Assent::No
    } else if plainly_agrees(t) {
        Assent::Yes
    } else {
        Assent::Unclear
    }
}

/// Whether the turn parses, to its last word, as agreement and what goes with it.
pub(crate) fn plainly_agrees(t: &Tokens) -> bool {
    let (mut has_agreed, mut trails_off) = (false, false);
    let mut i = 0;
    while i < t.len() {
        let is_sarcasm = matches!((t.at(i), t.at(i + 1)), ("yeah", "right") | ("oh", "great"));
        if t.at(i) == "?" || is_sarcasm {
            return false;
        }
        let agreement = agreement(t, i);
        let aside = longest(&[&COURTESY, &ACCOMPANIMENT], t, i);
        i = if let Some(end) = agreement.max(aside) {
            has_agreed |= agreement > aside;
            trails_off = false;
            end
        } else if let Some(end) = HESITATION.take(t, i) {
            trails_off = t.at(i) != "then";
            end
        } else if is_punctuation(t.at(i)) {
            i + 1
        } else {
            return false;
        };
    }
    has_agreed && !trails_off
}

/// The end of the longest agreeing clause at `i`.
pub(crate) fn agreement(t: &Tokens, i: usize) -> Option<usize> {
    longest(&[&YES, &STATEMENT], t, i).max(verdict(t, i)).max(instruction(t, i))
}

/// "perfect", "that's exactly right", "sounds good to me", "that works".
fn verdict(t: &Tokens, i: usize) -> Option<usize> {
    let subject = SUBJECT.take(t, i);
    let verb = SUBJECT_AND_VERB
        .take(t, i)
        .or_else(|| LINKING_VERB.take(t, subject?))
        .or_else(|| SENSE_VERB.take(t, subject.unwrap_or(i)));
    let quality = INTENSIFIER.skip(t, INTENSIFIER.skip(t, verb.unwrap_or(i)));
    let end = APPROVAL
        .take(t, quality)
        .or_else(|| verb.and(COMPLEMENT.take(t, quality)))
        .or_else(|| SUITS.take(t, subject.unwrap_or(i)))?;
    Some(FOR_ME.skip(t, FOR_ME.skip(t, end)))
}

/// "go ahead", "you can book it".
fn instruction(t: &Tokens, i: usize) -> Option<usize> {
    let verb = PERMISSION.skip(t, i);
    // "Make it" is how a change starts.
    let is_change = t.at(verb) == "make" && t.at(verb + 1) != "the";
    let action = ACTION.take(t, verb).and_then(|end| OBJECT.take(t, end)).filter(|_| !is_change);
    let go_ahead = GO_AHEAD.take(t, verb);
    action.max(go_ahead).max(go_ahead.and_then(|end| OBJECT.take(t, t.take(end, &["with"])?)))
}

fn refuses(t: &Tokens) -> bool {
    let mut i = 0;
    while i < t.len() {
        if let Some(end) = longest(&[&ACCOMPANIMENT, &HARMLESS_NEGATION], t, i) {
            i = end;
        } else if is_refusal(t, i) {
            return true;
        } else {
            i += 1;
        }
    }
    false
}

fn is_refusal(t: &Tokens, i: usize) -> bool {
    if NO.starts_at(t, i) {
        return !BEFORE_QUANTIFIER.has(t.before(i)) && (t.at(i + 1) != "change" || !t.is_break(i + 2));
    }
    if HALT.starts_at(t, i) {
        return !BEFORE_MERE_MENTION.has(t.before(i));
    }
    if NEGATOR.starts_at(t, i) {
        let denied = INTENSIFIER.skip(t, t.skip(i + 1, &["be", "look", "sound", "seem", "at"]));
        let opens_clause = t.at(i) == "not" && t.starts_clause(i);
        return opens_clause
            || t.is_break(denied)
            || longest(&[&APPROVAL, &ACTION, &DENIED], t, denied).is_some();
    }
    // French "non", but not "non-smoking".
    let is_non =
        t.at(i) == "non" && t.at(i + 1) != "-" && (t.is_break(i + 1) || COURTESY.starts_at(t, i + 1));
    is_non || OBJECTION.starts_at(t, i)
}
