//! The options that a description offers, as in "small, medium or large" or "a wash is $12 and a wax is $30".

use super::clauses::{
    Clause, DETERMINERS, PREPOSITIONS, among, clauses, is_a_price, is_a_verb, is_form_among,
};

const MOST_WORDS: usize = 3;
/// Words that stand before an option and are no part of it.
const BEFORE_OPTION: &str = "is are either we they it's offer sell have has do lend rent hire teach serve choose pick \
    bring come cost run fix repair stock cover include be pay can";
const AFTER_OPTION: &str = "is are cost hold start run need free only";
/// Prices for these are a tariff, and a caller may want several.
const PEOPLE: &str = "adult child children kid senior student member concession";
const NOT_AN_OFFER: &str = "don't not no never can't cannot if unless must open closed extra";

#[derive(Debug, PartialEq)]
pub(super) struct Choice {
    pub sentence: String,
    pub options: Vec<String>,
    /// It has prices or an "or", which a list of details to ask for has not.
    pub is_sure: bool,
}

pub(super) fn read(sentence: &str) -> Option<Choice> {
    // A capital that only opens the sentence is no part of an option.
    let (first, rest) = sentence.split_at(sentence.ceil_char_boundary(1));
    let listed = (first.to_lowercase() + rest).replace(", or ", " or ").replace(" or ", ", or ");
    let clauses = clauses(&listed);
    let offers = |clause: &&Clause| !clause.words.iter().any(|word| among(NOT_AN_OFFER, word));
    let clauses: Vec<_> = clauses.iter().take_while(offers).collect();
    let priced = priced(&clauses);
    let is_sure = priced.is_some();
    let options = priced.or_else(|| plain(&clauses))?;
    let is_sure = is_sure
        || options.len() > 2 && options.last().is_some_and(|last| listed.contains(&format!("or {last}")));
    let is_distinct = |(at, option): (usize, &String)| !options[..at].contains(option);
    options.iter().enumerate().all(is_distinct).then(|| Choice {
        sentence: sentence.to_owned(),
        options,
        is_sure,
    })
}

fn priced(clauses: &[&Clause]) -> Option<Vec<String>> {
    let option = |clause: &&Clause| {
        let is_priced = |pair: &[&str]| {
            is_a_price(pair[1])
                || among("holds sleeps seats", pair[1])
                || among("is are costs", pair[0]) && pair[1].parse::<f32>().is_ok()
        };
        let price = clause.words.windows(2).position(is_priced)? + 1;
        let named = &clause.words[..price];
        let linking = named
            .iter()
            .rev()
            .take_while(|word| is_form_among(AFTER_OPTION, word) || among(PREPOSITIONS, word));
        name(ending(&named[..price - linking.count()]))
    };
    // In "25, 50 or 100 litres at $4, $6 and $9", a bare number is the sign that names and prices are apart.
    let is_bare = |clause: &&Clause| clause.words.iter().all(|word| word.parse::<f32>().is_ok());
    let options: Vec<_> =
        clauses.iter().filter_map(option).filter(|_| !clauses.iter().any(is_bare)).collect();
    let is_a_tariff = options.iter().any(|option| option.split(' ').any(|word| is_form_among(PEOPLE, word)));
    (options.len() > 1 && !is_a_tariff).then_some(options)
}

/// Three or more in a row, or two that "either" or a colon announces.
fn plain(clauses: &[&Clause]) -> Option<Vec<String>> {
    let is_last = |clause: &&Clause| clause.joint == "and" || clause.words[0] == "or";
    let last = clauses.iter().position(is_last)?;
    let is_middle = |clause: &&&Clause| {
        clause.joint == "," && leading(&clause.words).len() <= MOST_WORDS && !opens_a_list(clause)
    };
    let first = (last - clauses[..last].iter().rev().take_while(is_middle).count()).checked_sub(1)?;
    // In "it's $6 a meal, regular or vegetarian", the list begins after the price.
    let first = first + usize::from(clauses[first].words.iter().any(|word| is_a_price(word)));
    let (opening, rest) = clauses[first..=last].split_first()?;
    let after_either = opening.words.iter().position(|word| among("either", word)).map(|either| either + 1);
    let announced = after_either.or((opening.joint == ":").then_some(0));
    let head = announced.map_or_else(|| ending(&opening.words), |start| leading(&opening.words[start..]));
    let others =
        rest.iter().map(|clause| leading(clause.words.strip_prefix(&["or"]).unwrap_or(&clause.words)));
    let mut options = [head].into_iter().chain(others).map(name).collect::<Option<Vec<_>>>()?;
    share_unit(&mut options);
    (options.len() > 2 || options.len() == 2 && announced.is_some() && clauses[last].joint != "and")
        .then_some(options)
}

fn opens_a_list(clause: &Clause) -> bool {
    clause
        .words
        .iter()
        .any(|word| is_a_price(word) || is_form_among(BEFORE_OPTION, word) || among("which that", word))
}

/// "3, 6 or 12 months" are all months.
fn share_unit(options: &mut [String]) {
    let Some((last, others)) = options.split_last_mut() else { return };
    if let Some((_, unit)) = last.split_once(' ').filter(|(count, _)| is_a_count(count)) {
        let bare = others.iter_mut().filter(|option| is_a_count(option));
        bare.for_each(|option| *option = format!("{option} {unit}"));
    }
}

fn is_a_count(word: &str) -> bool {
    word.parse::<f32>().is_ok() || among("one two three four five six seven eight nine ten twelve", word)
}

fn ending<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let stops = |word: &&str| {
        among(DETERMINERS, word)
            || among(PREPOSITIONS, word)
            || is_form_among(BEFORE_OPTION, word)
            || *word == "or"
    };
    // The last word is the option's own, whatever else it may mean.
    let start = words[..words.len().saturating_sub(1)].iter().rposition(stops);
    &words[start.map_or(0, |stop| stop + 1)..]
}

fn leading<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let words =
        &words[words.iter().take_while(|word| among(DETERMINERS, word) || among("by", word)).count()..];
    let stops = |word: &&str| among(PREPOSITIONS, word) || among("is are free only", word);
    &words[..words.iter().position(stops).unwrap_or(words.len())]
}

fn name(words: &[&str]) -> Option<String> {
    let is_a_name = (1..=MOST_WORDS).contains(&words.len())
        && !(is_a_verb(words[0]) && words.len() > 1)
        && !words.iter().any(|word| is_a_price(word) || among("it it's is are each we they them or", word));
    is_a_name.then(|| words.join(" "))
}
