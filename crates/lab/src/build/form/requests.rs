//! The several things that a description lets a caller do, as in "book, move or cancel a visit".

use super::clauses::{DETERMINERS, among, is_form_among};

const VERBS: &str = "book schedule make reserve confirm cancel reschedule move change rebook pause renew upgrade \
    downgrade extend freeze skip start stop track return rent give ask report add place request register leave get \
    check order pay update buy join";
const MOST_REQUESTS: usize = 5;

#[derive(Debug, PartialEq)]
pub(super) struct Request {
    /// As the caller would put it after "I want to".
    pub action: String,
    /// The same with its object, if the list gives that only once.
    pub job: String,
}

pub(super) fn read(sentence: &str) -> Option<Vec<Request>> {
    let sentence =
        sentence.trim_end_matches(['.', '!', '?']).replace(", or ", " or ").replace(", and ", " and ");
    // Two verbs with "and" are two parts of one job, unless one undoes the other.
    let split = sentence
        .rsplit_once(" or ")
        .or_else(|| sentence.split_once(" and ").filter(|_| sentence.contains("cancel")));
    let (earlier, last) = split?;
    let mut phrases: Vec<Vec<_>> =
        earlier.split(", ").chain(last.split(", ").take(1)).map(|it| it.split(' ').collect()).collect();
    let is_a_request = |words: &[&str]| words.first().is_some_and(|verb| is_form_among(VERBS, verb));
    let listed = phrases[1..].iter().rev().take_while(|words| is_a_request(words)).count();
    phrases.drain(..phrases.len() - listed - 1);
    let opening = &phrases[0];
    let after_modal = opening.iter().rposition(|word| among("can may", word)).map_or(0, |modal| modal + 1);
    let is_its_verb =
        |at: &usize| is_a_request(&opening[*at..]) && (*at == 0 || !among(DETERMINERS, opening[at - 1]));
    let verb = (after_modal..opening.len()).find(is_its_verb)?;
    phrases[0].drain(..verb);

    let object = phrases
        .last()
        .filter(|last| !is_form_among("ask", last[0]))
        .map_or(String::new(), |last| last[1..].join(" "));
    let request = |words: &Vec<&str>| {
        let verb = VERBS.split_whitespace().find(|verb| is_form_among(verb, words[0])).unwrap_or(words[0]);
        let action = [&[verb], &words[1..]].concat().join(" ");
        Request { job: if words.len() == 1 { format!("{action} {object}") } else { action.clone() }, action }
    };
    (2..=MOST_REQUESTS).contains(&phrases.len()).then(|| phrases.iter().map(request).collect())
}
