//! E-mail addresses, typed or spoken.

use std::ops::Range;

use crate::digits::chunk;
use crate::phrases::{Phrases, longest};
use crate::quote::{Match, Setting, Spoken, finds, settle};
use crate::token::{Tokens, narrow};
use crate::vocabulary::{CORRECTION, COURTESY, HESITATION, NEUTRAL};
use crate::{Found, Reading};

static AT: Phrases = Phrases::new("@, at, at sign, at symbol, at the rate, at the rate of");
static ABOUT_MAIL: Phrases = Phrases::new(
    "email, e mail, e - mail, mail, address, reach, contact, write, personal, lowercase, lower case, all, one word,
     not, <, >",
);
/// More pieces than any real address has on one side of its "@".
const MOST_PIECES: usize = 64;

/// Reads one address from a quote, typed or spoken ("mira dot k at example dot com"), in lower case.
pub fn email(text: &str) -> Reading<String> {
    let t = &Tokens::new(text);
    let matches = addresses(t, Setting::Quote);
    if matches.is_empty() && AT.occurs_in(t) {
        return Reading::Unclear;
    }
    settle(t, matches, |i| ABOUT_MAIL.take(t, i))
}

/// Finds every address in running text, in lower case.
pub fn emails(text: &str) -> Vec<Found<String>> {
    let t = &Tokens::new(text);
    finds(t, addresses(t, Setting::Running))
}

impl Spoken for String {
    fn repeats(&self, earlier: &Self) -> bool {
        self == earlier
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A word, or several written without spaces.
    Word,
    /// A word that belongs to the sentence, unless a joint ties it to the address.
    Everyday,
    /// A letter or a number, which joins whatever is beside it.
    Spelt,
    Joint,
    At,
    Other,
}

struct Piece {
    role: Role,
    text: String,
    tokens: Range<usize>,
}

fn addresses(t: &Tokens, setting: Setting) -> Vec<Match<String>> {
    let pieces = pieces(t);
    let mut matches = Vec::new();
    let mut free = 0;
    for (at, sign) in pieces.iter().enumerate().filter(|(_, piece)| piece.role == Role::At) {
        let is_typed = t.is_joined(sign.tokens.start) && t.at(sign.tokens.start) == "@";
        let Some(before) = pieces.get(free..at) else { continue };
        let (lead, local) = before.split_at(before.len() - local_length(before, is_typed));
        let after = &pieces[at + 1..];
        let (domain, rest) = after.split_at(domain_length(after));
        let (Some(first), Some(last)) = (local.first(), domain.last()) else { continue };
        let address = format!("{}@{}", spell(local), spell(domain));
        if rest.first().is_some_and(|next| next.role == Role::At && next.text == "@") || !is_address(&address)
        {
            continue;
        }
        let leading = lead.last().map(|piece| (piece.role, piece.text.as_str()));
        // "Write to me at mira.k at example.com": the first "at" only leads up to the address.
        let leads_on = rest.split_first().is_some_and(|(next, more)| {
            next.role == Role::At && spell(&more[..domain_length(more)]).contains('.')
        });
        // "Find us at example.com" and "book online at example.com" name a site.
        let is_introduced =
            setting == Setting::Quote || matches!(leading, None | Some((_, "is" | "its" | "to")));
        let names_site =
            local.len() == 1 && (first.role == Role::Everyday || (domain.len() == 1 && !is_introduced));
        if sign.text != "@" && (names_site || leads_on) {
            continue;
        }
        // "John smith at ..." does not say what goes between the names.
        let is_split = setting == Setting::Quote && !is_typed && matches!(leading, Some((Role::Word, _)));
        matches.push(Match {
            value: (!is_split).then_some(address),
            tokens: first.tokens.start..last.tokens.end,
        });
        free = at + 1 + domain.len();
    }
    matches
}

/// How many of the pieces before the "@" belong to the address.
fn local_length(before: &[Piece], is_typed: bool) -> usize {
    if before.last().is_none_or(|last| matches!(last.role, Role::At | Role::Other)) {
        return 0;
    }
    let joins = |pair: &&[Piece]| match pair[1].role {
        Role::Joint => !matches!(pair[0].role, Role::At | Role::Other),
        _ => pair[0].role == Role::Joint || (!is_typed && are_spelt_together(&pair[0], &pair[1])),
    };
    1 + before.windows(2).rev().take(MOST_PIECES).take_while(joins).count()
}

/// How many of the pieces after the "@" belong to the address.
fn domain_length(after: &[Piece]) -> usize {
    if after.first().is_none_or(|first| matches!(first.role, Role::At | Role::Other)) {
        return 0;
    }
    let mut has_dot = false;
    let joins = |pair: &&[Piece]| {
        has_dot |= pair[0].text.contains('.');
        match (pair[0].role, pair[1].role) {
            (_, Role::At | Role::Other) => false,
            (Role::Joint, _) | (_, Role::Joint) | (Role::Spelt, Role::Spelt) => true,
            // "dot com I think" stops at "com".
            _ => !has_dot && are_spelt_together(&pair[0], &pair[1]),
        }
    };
    1 + after.windows(2).take(MOST_PIECES).take_while(joins).count()
}

fn are_spelt_together(left: &Piece, right: &Piece) -> bool {
    matches!(
        (left.role, right.role),
        (Role::Spelt, Role::Word | Role::Spelt | Role::Everyday) | (Role::Word, Role::Spelt)
    )
}

fn spell(pieces: &[Piece]) -> String {
    let joined: String = pieces.iter().map(|piece| piece.text.as_str()).collect();
    // "Mira m i r a" says the name and then spells it.
    match pieces {
        [word, letters @ ..] if letters.len() > 1 && letters[0].role == Role::Spelt => {
            let rest = &joined[word.text.len()..];
            if word.role == Role::Word && rest.starts_with(&word.text) { rest.to_owned() } else { joined }
        }
        _ => joined,
    }
}

fn is_address(address: &str) -> bool {
    let Some((local, domain)) = address.split_once('@') else { return false };
    let is_made_of = |part: &str, marks: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
    };
    let has_ending =
        domain.rsplit_once('.').is_some_and(|(_, end)| end.len() > 1 && end.chars().all(char::is_alphabetic));
    address.len() <= 254
        && has_ending
        && local.split('.').all(|part| is_made_of(part, "_-+%'"))
        && domain
            .split('.')
            .all(|label| is_made_of(label, "-") && !label.starts_with('-') && !label.ends_with('-'))
}

fn pieces(t: &Tokens) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut i = 0;
    while i < t.len() {
        let (role, text, mut end) = piece(t, i);
        if role == Role::Spelt && t.is_word(end + 2) {
            end = t.sequence(end, &["as", "in"]).map_or(end, |word| word + 1);
        }
        // Recognisers put commas between spelt letters and before "at" and "dot".
        if let [.., previous, comma] = &pieces[..]
            && comma.text == ","
            && (matches!(role, Role::At | Role::Joint) || (role == Role::Spelt && previous.role == role))
        {
            pieces.pop();
        }
        pieces.push(Piece { role, text, tokens: i..end });
        i = end;
    }
    pieces
}

fn piece(t: &Tokens, i: usize) -> (Role, String, usize) {
    let is_part = |j: usize| !t.is_break(j) || matches!(t.at(j), "." | "_" | "-" | "+" | "%");
    let mut end = i + 1;
    while (!t.is_break(i) || t.at(i) == "_") && t.is_joined(end) && is_part(end) {
        end += 1;
    }
    while end > i + 1 && t.before(end) == "." && t.at(end) != "@" {
        end -= 1;
    }
    let written = || t.written(i..end).chars().map(narrow).collect::<String>().to_lowercase();
    let touches_at = (t.at(end) == "@" && t.is_joined(end)) || (t.before(i) == "@" && t.is_joined(i));
    if touches_at && (end > i + 1 || !t.is_break(i)) {
        return (Role::Word, written(), end);
    }
    let is_letter = |j: usize| t.is_word(j) && t.at(j).len() == 1;
    if end >= i + 5 && (i..end).all(|j| if (j - i).is_multiple_of(2) { is_letter(j) } else { t.at(j) == "-" })
    {
        return (Role::Spelt, (i..end).step_by(2).map(|j| t.at(j)).collect(), end);
    }
    if t.at(i) == "double" && is_letter(i + 1) {
        return (Role::Spelt, t.at(i + 1).repeat(2), i + 2);
    }
    let is_zero = t.at(i) == "oh" && chunk(t, i + 1).is_some();
    if let Some((digits, after)) =
        chunk(t, i).filter(|(_, after)| *after >= end && (is_zero || !matches!(t.at(i), "o" | "oh")))
    {
        return (Role::Spelt, digits, after);
    }
    if end > i + 1 {
        return (Role::Word, written(), end);
    }
    if let Some(after) = AT.take(t, i) {
        return (Role::At, t.at(i).to_owned(), after);
    }
    if let Some((mark, after)) = joint(t, i) {
        return (Role::Joint, mark.to_owned(), after);
    }
    let role = if t.is_break(i) {
        Role::Other
    } else if is_letter(i) {
        Role::Spelt
    } else if matches!(t.at(i), "or" | "but" | "of")
        || longest(&[&NEUTRAL, &HESITATION, &COURTESY, &CORRECTION, &ABOUT_MAIL], t, i).is_some()
    {
        Role::Everyday
    } else {
        Role::Word
    };
    let text = if role == Role::Everyday { t.at(i).to_owned() } else { written() };
    (role, text, end)
}

fn joint(t: &Tokens, i: usize) -> Option<(&'static str, usize)> {
    Some(match (t.at(i), t.at(i + 1)) {
        ("full", "stop") => (".", i + 2),
        ("under", "score") => ("_", i + 2),
        ("dot" | "period" | "point", _) => (".", i + 1),
        ("underscore" | "_", _) => ("_", i + 1),
        ("dash" | "hyphen" | "minus", _) => ("-", i + 1),
        ("plus", _) => ("+", i + 1),
        _ => return None,
    })
}
