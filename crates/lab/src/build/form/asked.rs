//! The details that a description tells the agent to get, as in "ask for the plate and whether it starts".

use super::clauses::{
    Clause, DETERMINERS, PREPOSITIONS, QUESTION_WORDS, among, is_a_price, is_a_verb, is_form_among,
};

const ASKING: &str = "ask get collect capture record note gather find obtain including";
const CHECKING: &str = "verify check confirm validate authenticate sure";
/// These also have other senses, so what follows them must look like a detail.
const DOUBTFUL: &str = "take need require log want give provide";
const BEFORE_VERB: &str = "we i it must should will also first just please to always only need needs has they've \
    they have you make agent bot the";
const AFTER_VERB: &str = "them out for about down that know";
/// What the name of a detail often ends with, or begins with before "of".
const DETAIL_NOUNS: &str = "name number date day time address id code postcode zip email phone reference size type \
    amount reason age location details availability birth quantity model make budget digit pin registration plate \
    description identity experience year surname destination rating score dob symptom allergies income";
/// What the last step confirms anyway.
const THE_JOB_ITSELF: &str =
    "it them this that everything booking appointment order reservation request slot back";
const SUBJECTS: &str = "they they're they've it it's we we're i there there's anything everything that this";
const MOST_WORDS: usize = 14;

#[derive(Debug, PartialEq)]
pub(super) struct Asked {
    pub phrase: String,
    /// The agent is to verify it.
    pub is_checked: bool,
}

/// What a sentence asks for, and the rest of its words. The first clause of a description names its job.
pub(super) fn read(clauses: &[Clause], names_the_job: bool) -> (Vec<Asked>, String) {
    let is_an_instruction = names_the_job || clauses.first().is_some_and(|clause| is_a_verb(clause.words[0]));
    let (mut asked, mut rest) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(clause) = clauses.get(at) {
        let list = |start| Some((start, list(&clauses[at..], start, names_the_job && at == 0)?));
        // The last opener counts, but "for" in "get an email for the receipt" is none.
        let lists = (0..=clause.words.len()).rev().filter_map(list);
        let lists = lists.filter(|(_, list)| is_an_instruction || !list.has_no_verb);
        let found = lists.min_by_key(|(_, list)| list.has_no_verb);
        let kept =
            &clause.words[..found.as_ref().map_or(clause.words.len(), |(start, _)| start.saturating_sub(1))];
        if !kept.iter().all(|word| among(BEFORE_VERB, word)) {
            rest.extend([clause.joint].into_iter().filter(|_| !rest.is_empty()).collect::<Vec<_>>());
            rest.extend(kept);
        }
        at += found.as_ref().map_or(1, |(_, list)| list.clauses);
        asked.extend(found.into_iter().flat_map(|(_, list)| list.asked));
    }
    (asked, rest.join(" ").replace(" ,", ",").replace(" :", ":"))
}

struct List {
    asked: Vec<Asked>,
    /// How many clauses it takes up.
    clauses: usize,
    /// A preposition or a colon opens it.
    has_no_verb: bool,
}

/// The list that starts at a word of the first clause, if the word or joint before that opens one.
fn list(clauses: &[Clause], start: usize, names_the_job: bool) -> Option<List> {
    let Clause { joint, words } = &clauses[0];
    let opener = start.checked_sub(1).map_or(*joint, |before| words[before]);
    let lead = &words[..start.saturating_sub(1)];
    let opens_clause = lead.iter().all(|word| among(BEFORE_VERB, word))
        || lead.last().is_some_and(|word| among("that to should must", word))
        || opener.ends_with("ing");
    let is_checked = is_form_among(CHECKING, opener) && opens_clause;
    let is_asking = is_form_among(ASKING, opener) && opens_clause;
    let has_no_verb = among(": with for using on by", opener);
    if !(is_checked || is_asking || has_no_verb || is_form_among(DOUBTFUL, opener) && opens_clause) {
        return None;
    }

    let first = first_item(opener, &words[start..]);
    let follows = |clause: &&Clause| among(", and plus", clause.joint) && is_an_item(&clause.words);
    let others = clauses[1..].iter().take_while(follows).map(|clause| &clause.words[..]);
    let items: Vec<_> = [first].into_iter().chain(others).map(without_purpose).collect();
    let is_job = names_the_job && !opener.ends_with("ing") && !has_no_verb;
    let is_a_list = match () {
        _ if first.first().is_some_and(|word| among("to", word)) => false,
        _ if is_form_among(DOUBTFUL, opener) && first.iter().any(|word| among("with", word)) => false,
        _ if is_form_among("ask", opener) && (!is_job || is_a_question(first)) => true,
        _ if is_job => is_an_item(first) && !is_a_question(first) && names_a_detail(first),
        _ if is_checked && first.iter().take(3).any(|word| among("they they're they've it's", word)) => true,
        _ if is_checked && first.iter().any(|word| among("availability", word)) => false,
        _ if !is_an_item(first) => false,
        _ if is_asking => true,
        _ => {
            let is_a_detail = |item: &&[&str]| names_a_detail(item) || is_a_question(item);
            match items.len() {
                1 => !has_no_verb && names_a_detail(first),
                2 => is_a_detail(&first) && !among("on by", opener) || is_checked,
                _ => items.iter().any(is_a_detail) || is_checked,
            }
        }
    };
    let is_more_than_the_job = |item: &&&[&str]| {
        item.iter().any(|word| !among(THE_JOB_ITSELF, word) && !among(DETERMINERS, word))
            && !(is_checked && item.join(" ") == "the details")
    };
    let asked = |item| Asked { phrase: in_full(item, &items), is_checked };
    let asked: Vec<_> = items.iter().filter(is_more_than_the_job).copied().map(asked).collect();
    (is_a_list && !asked.is_empty()).then_some(List { asked, clauses: items.len(), has_no_verb })
}

/// In "when and where it happened", the first is "when it happened".
fn in_full(item: &[&str], items: &[&[&str]]) -> String {
    let has_a_subject =
        |other: &&&[&str]| is_a_question(other) && other.len() > 1 && among("when where what", other[0]);
    match items.iter().find(has_a_subject).filter(|_| item.len() == 1 && among("when where", item[0])) {
        Some(other) if other.len() == 2 => format!("{} it {}", item[0], other[1]),
        Some(other) => format!("{} {}", item[0], other[1..].join(" ")),
        None => item.join(" "),
    }
}

fn is_a_question(words: &[&str]) -> bool {
    words.first().is_some_and(|word| among(QUESTION_WORDS, word))
}

/// Past whom the agent asks, as in "ask each tenant whether".
fn first_item<'a, 'b>(opener: &str, words: &'a [&'b str]) -> &'a [&'b str] {
    let skipped = words.iter().take_while(|word| among(AFTER_VERB, word)).count();
    let has_preposition = words[..skipped].iter().any(|word| among("for about", word));
    let person = match is_form_among("ask", opener) && !has_preposition {
        true => words.iter().position(|word| among("whether if what where why how", word)).or_else(|| {
            let found = words.iter().take(4).position(|word| among("for about", word));
            found.filter(|at| words[..*at].last().is_some_and(|last| is_a_person(last))).map(|at| at + 1)
        }),
        false => None,
    };
    &words[person.unwrap_or(skipped)..]
}

fn is_a_person(word: &str) -> bool {
    word.ends_with('s') || among("caller customer patient guest client people", word)
}

/// "The postcode before anything else" is the postcode.
fn without_purpose<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let words = words.strip_suffix(&["first"]).unwrap_or(words);
    let end = words.iter().skip(1).position(|word| among("before match matches against", word));
    &words[..end.map_or(words.len(), |end| end + 1)]
}

/// A noun phrase or an indirect question, and no new instruction or statement.
fn is_an_item(words: &[&str]) -> bool {
    let Some(first) = words.first() else { return false };
    let takes_an_object = words.get(1).is_some_and(|next| among(DETERMINERS, next) || among("it them", next));
    let is_an_instruction = takes_an_object && !among(DETERMINERS, first)
        || is_a_verb(first) && words.len() > 1 && !names_a_detail(words)
        || is_form_among("ask get verify check confirm", first);
    let is_a_statement =
        among(SUBJECTS, first) || words.iter().any(|word| among("is are must costs goes", word));
    words.len() <= MOST_WORDS
        && !words.iter().any(|word| is_a_price(word))
        && (is_a_question(words) || !is_an_instruction && !is_a_statement && !among(PREPOSITIONS, first))
}

pub(super) fn names_a_detail(words: &[&str]) -> bool {
    let ends_head = |pair: &[&str]| among(PREPOSITIONS, pair[1]) && !pair[0].starts_with(char::is_numeric);
    let end = words.windows(2).position(ends_head).map_or(words.len(), |at| at + 1);
    words[..end].last().is_some_and(|head| is_form_among(DETAIL_NOUNS, head))
}
