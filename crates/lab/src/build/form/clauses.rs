//! A sentence, cut at its commas and joining words.

use playcall_format::text::{self, stem, words};

const JOINING: &str = "and then so but plus including once because";
/// Pairs that name one thing.
const PAIRED: &str = "first,last make,model start,end terms,conditions \
    stop,restart start,finish arrival,departure check-in,check-out pickup,return drop-off,pickup";
/// These join two clauses only before a verb, as in "after checking".
const TIMING: &str = "before after by while";
pub(super) const DETERMINERS: &str = "a an the their his her your our its my any both each some";
pub(super) const PREPOSITIONS: &str =
    "on at in for from to of with by per about into over under between up out within until via";
pub(super) const QUESTION_WORDS: &str = "whether if what what's where when why how which who who's";
pub(super) const SMALL_WORDS: &str = "you your they they're they've it it's is are was were there there's do does have has want would like we can and or but not";
const INSTRUCTIONS: &str = "tell send book offer read repeat give put pass let make say explain suggest remind \
    transfer hand route escalate keep be don't do never always avoid mention quote thank apologise apologize schedule \
    arrange help handle answer try use speak stay reassure warn end close finish promise flag direct refer text \
    ask get collect capture record note gather find check confirm verify take log sign set reserve recommend";
/// How many other words may stand between two of a phrase's.
const MOST_GAP: usize = 2;

#[derive(Debug, Clone)]
pub(super) struct Clause<'a> {
    /// The comma, colon or word before it. The first clause has none.
    pub joint: &'a str,
    /// As written, without the punctuation around them.
    pub words: Vec<&'a str>,
}

pub(super) fn clauses(sentence: &str) -> Vec<Clause<'_>> {
    let tokens: Vec<_> = sentence.split_whitespace().collect();
    let mut all = vec![Clause { joint: "", words: Vec::new() }];
    for (at, token) in tokens.iter().enumerate() {
        let word = token.trim_matches(|c| ",;:.!?()\"“”-–—".contains(c));
        let before_a_verb = tokens.get(at + 1).is_some_and(|next| next.ends_with("ing") && is_a_verb(next));
        let around = || {
            Some(format!(
                "{},{}",
                tokens[at.checked_sub(1)?],
                tokens.get(at + 1)?.trim_end_matches([',', '.'])
            ))
        };
        let is_in_a_pair = around().is_some_and(|pair| among(PAIRED, &pair));
        if among(JOINING, word) && !is_in_a_pair || among(TIMING, word) && before_a_verb {
            start(&mut all, word);
        } else if word.is_empty() {
            start(&mut all, ":");
        } else {
            if token.starts_with('(') {
                start(&mut all, ":");
            }
            all.last_mut().into_iter().for_each(|clause| clause.words.push(word));
            if token.ends_with([',', ';', ':']) {
                start(&mut all, &token[token.len() - 1..]);
            }
        }
    }
    all.retain(|clause| !clause.words.is_empty());
    all
}

/// Of two joints in a row, as in ", and", the second stands.
fn start<'a>(all: &mut Vec<Clause<'a>>, joint: &'a str) {
    all.pop_if(|last| last.words.is_empty());
    all.push(Clause { joint, words: Vec::new() });
}

/// Whether `word`, in any letter case, is in a list that blanks divide.
pub(super) fn among(list: &str, word: &str) -> bool {
    text::among(list, &as_listed(word))
}

/// The same for any form of the word.
pub(super) fn is_form_among(list: &str, word: &str) -> bool {
    let word = as_listed(word);
    list.split_whitespace().any(|listed| stem(listed) == stem(&word) && listed.len() <= word.len())
        || word.strip_suffix("ies").is_some_and(|start| among(list, &format!("{start}y")))
        || word.strip_suffix("ing").is_some_and(|start| among(list, without_doubled_end(start)))
}

fn as_listed(word: &str) -> String {
    word.to_lowercase().replace('’', "'")
}

fn without_doubled_end(word: &str) -> &str {
    word.strip_suffix(|last| word.chars().rev().nth(1) == Some(last)).unwrap_or(word)
}

/// Whether this is a verb that an instruction to an agent may begin with.
pub(super) fn is_a_verb(word: &str) -> bool {
    is_form_among(INSTRUCTIONS, word)
}

pub(super) fn says_something(word: &str) -> bool {
    ![DETERMINERS, PREPOSITIONS, QUESTION_WORDS, SMALL_WORDS].iter().any(|list| among(list, word))
}

pub(super) fn is_a_price(word: &str) -> bool {
    word.starts_with(['$', '£', '€', '₹', '¥'])
}

pub(super) fn stems(text: &str) -> Vec<String> {
    words(text).iter().map(|word| stem(word).to_owned()).collect()
}

/// Whether the words of a phrase stand in order, and close together.
pub(super) fn holds(text: &str, phrase: &str) -> bool {
    let (text, phrase) = (stems(text), stems(phrase));
    let Some((first, rest)) = phrase.split_first() else { return false };
    let next = |at: usize, word| {
        text[at + 1..].iter().take(MOST_GAP + 1).position(|it| it == word).map(|gap| at + gap + 1)
    };
    (0..text.len()).any(|start| text[start] == *first && rest.iter().try_fold(start, next).is_some())
}
