//! The word classes that several grammars share.

use crate::phrases::Phrases;
use crate::token::Tokens;

pub(crate) static HESITATION: Phrases =
    Phrases::new("um, umm, uhm, uh, uhh, er, erm, ah, ahh, oh, hm, hmm, mm, well, so, and, then");

pub(crate) static COURTESY: Phrases = Phrases::new(
    "please, pls, kindly, thanks, thank you, thankyou, thx, cheers, many thanks, thanks a lot, thanks a bunch,
     thanks so much, thanks very much, thanks again, thank you so much, thank you very much, thank you again,
     i appreciate it, appreciate it, much appreciated, sir, maam, madam, mate, gracias, muchas gracias,
     por favor, merci, merci beaucoup, sil vous plait, danke, bitte, obrigado, obrigada, grazie, per favore,
     ji, dhanyavaad, dhanyavad, shukriya, जी, धन्यवाद, शुक्रिया",
);

/// Words that leave a value's meaning alone. It is a list of what is safe, since a list of what is not could
/// never be complete.
pub(crate) static NEUTRAL: Phrases = Phrases::new(
    "a, an, the, my, our, your, me, us, i, we, you, it, that, this, there, im, id, ill, ive, wed, its, thats,
     itll, thatll, itd, thatd, theres, therell, lets, let, is, are, am, was, were, be, will, would, could, can,
     shall, should, do, does, have, has, got, get, want, wanted, wanna, need, like, love, prefer, take, make,
     say, said, try, go, going, come, coming, put, set, send, pay, transfer, book, booked, reserve, schedule,
     change, move, use, think, thinking, guess, suppose, believe, see, hoping, looking, works, work, suits,
     sounds, on, at, in, for, to, with, from, as, about, around, roughly, approximately, approx, exactly,
     precisely, sharp, ish, or so, just, only, maybe, perhaps, probably, possibly, preferably, ideally,
     definitely, if possible, if you can, how about, what about, instead, total, altogether, in all, yes, yeah,
     yep, ok, okay, sure, right, alright, fine, good, great, best, perfect, hi, hello, hey, table,
     appointment, reservation, booking, slot, visit, party, date, time, number, amount, budget, born,
     birth, birthday, starting, arriving, leaving, free, available, good morning, good afternoon, good evening,
     yes but, ok but, okay but, of us, of them, party of, group of, total of, amount of, budget of, date of birth,
     thinking of, of course, the one",
);

/// Words that take back the value before them.
pub(crate) static CORRECTION: Phrases = Phrases::new(
    "no, nope, sorry, wait, oops, actually, rather, or rather, i mean, i meant, make that, make it, correction,
     scratch that, change that to, change it to, on second thought, on second thoughts",
);

pub(crate) static CURRENCY: Phrases = Phrases::new(
    "dollar, dollars, buck, bucks, usd, euro, euros, eur, pound, pounds, quid, gbp, rupee, rupees, rs, inr, yen,
     peso, pesos, franc, francs, dirham, dirhams, aed, cad, aud, us dollars",
);

/// Words that may follow a value but cannot be what it counts: "the 2nd at noon" against "the 2nd floor".
static FUNCTION_WORDS: Phrases = Phrases::new(
    "at, on, in, for, from, to, until, till, through, or, and, but, so, then, if, with, around, about, please,
     thanks, thank, instead, is, was, will, would, works, suits, sounds, should, i, im, id, ill, we, it, its,
     that, thats, no, not, sorry, actually, yes, ok, okay, right, correct, sharp, ish, today, tomorrow, tonight,
     this, next, because, as, can, could, does, um, uh",
);

pub(crate) fn is_currency_sign(token: &str) -> bool {
    matches!(token, "$" | "€" | "£" | "₹" | "¥")
}

pub(crate) fn is_punctuation(token: &str) -> bool {
    matches!(token, "," | "." | "!" | "?" | ";" | ":" | "-" | "'" | "\"" | "(" | ")" | "*")
}

/// Whether a number that stops before `i` is complete: no noun, unit or further digits belong to it.
pub(crate) fn ends_value(t: &Tokens, i: usize) -> bool {
    if t.is_break(i) { !t.links_digits(i) && t.at(i) != "%" } else { FUNCTION_WORDS.starts_at(t, i) }
}
