//! The details that a sentence tells the agent to get, as in "ask for the plate and whether it starts".
//!
//! The model copies them out, as it copes with any grammar. Code holds its list to the sentence, and puts back what it skips.

use super::clauses::{
    Clause, DETERMINERS, among, clauses, holds, is_a_price, is_a_verb, is_form_among, says_something, stems,
};
use super::phrases::{
    CHECKING, MOST_WORDS, is_a_cue, is_a_question, is_a_request, is_an_item, names_a_detail,
};

/// How a statement says that something is to be asked.
const REQUIRING: &str = "we need, it need, i need, we ask, we collect, we want, must give, must provide, must state, \
    should give, should provide, should state, should ask, must ask, should collect, must collect, should get, \
    must verify, should verify, must check, must confirm, be asked, be checked, be verified, be collected";
const BEFORE_VERB: &str = "we i it must should will also first just please always to need needs make";
const ENDING_AN_ITEM: &str =
    "should must have has are is before match matches confirmed checked verified first along";
/// What the last step confirms anyway.
const THE_JOB_ITSELF: &str =
    "them this that everything booking appointment order reservation request back details first";

#[derive(Debug, PartialEq)]
pub(super) struct Asked {
    pub phrase: String,
    /// The agent is to verify it.
    pub is_checked: bool,
}

/// Whether a sentence is worth showing to the model, which finds a list in any tariff or timetable.
pub(super) fn may_list(sentence: &str, is_first: bool) -> bool {
    let clauses = clauses(sentence);
    let Some(opening) = clauses.first().map(|clause| clause.words[0]) else { return false };
    let words = || clauses.iter().flat_map(|clause| [clause.joint].into_iter().chain(clause.words.clone()));
    let names_details =
        clauses.iter().any(|clause| names_a_detail(&clause.words) || is_a_question(&clause.words));
    let is_hinted = !words().any(is_a_price) && words().any(is_a_cue) && (names_details || clauses.len() > 2);
    if is_first {
        // Its first verb names the job.
        return is_hinted || words().skip(2).any(is_a_request) || is_form_among("ask", opening);
    }
    clauses.iter().any(|clause| clause.words.iter().take(2).any(|word| is_a_request(word)))
        || is_hinted && (is_a_verb(opening) || clauses.get(1).is_some_and(|second| second.joint == ":"))
        || states_a_need(sentence)
}

fn states_a_need(sentence: &str) -> bool {
    REQUIRING.split(", ").any(|phrase| holds(sentence, phrase))
}

/// What a sentence asks for, given the model's list with `;` between its items, and the words that are not about that.
pub(super) fn read(sentence: &str, listed: &str, is_first: bool) -> (Vec<Asked>, String) {
    let clauses = clauses(sentence);
    let mut found: Vec<_> = listed.split(';').filter_map(|phrase| find(&clauses, phrase.trim())).collect();
    found.retain(|item| {
        let (words, lead): (Vec<_>, _) = (item.words(), &clauses[item.clause].words[..item.word]);
        let is_the_jobs_object = is_first
            && item.clause == 0
            && !lead.iter().skip(1).last().is_some_and(|word| is_a_cue(word) || among("out", word))
            && !names_a_detail(&words);
        !is_the_jobs_object && !lead.ends_with(&["to"]) && is_an_item(&words)
    });
    // With no verb of asking, only what the list holds shows it to be one of details.
    let is_requested =
        clauses.iter().flat_map(|it| &it.words).skip(usize::from(is_first)).any(|word| is_a_request(word))
            || states_a_need(sentence);
    if !is_requested
        && !found.iter().any(|item| names_a_detail(&item.words()) || is_a_question(&item.words()))
    {
        found.clear();
    }
    for place in 0..clauses.len() {
        if found.iter().all(|item| item.clause != place) {
            let word = requested(&clauses[place].words, is_first && place == 0)
                .or_else(|| skipped(&clauses, &found, place));
            found.extend(word.map(|word| Item {
                phrase: clauses[place].words[word..].join(" "),
                clause: place,
                word,
            }));
        }
    }
    let is_news =
        |word: &&str| says_something(word) && !among(THE_JOB_ITSELF, word) || is_a_question(&[word]);
    found.retain(|item| {
        item.words().iter().any(is_news)
            && !is_given(&clauses, item)
            && !is_another_asking(&clauses[item.clause].words)
    });
    found.sort_by_key(|item| (item.clause, item.word));
    found.dedup_by(|later, item| later.clause == item.clause && item.phrase.contains(&later.phrase));

    let asked = |item: &Item| Asked { phrase: in_full(item, &found), is_checked: is_checked(&clauses, item) };
    (found.iter().map(asked).collect(), rest(&clauses, &found))
}

struct Item {
    phrase: String,
    clause: usize,
    /// Where it starts in the clause.
    word: usize,
}

impl Item {
    fn words(&self) -> Vec<&str> {
        self.phrase.split(' ').collect()
    }
}

/// Where the model's phrase stands, if most of it does. Part of a question stands for the whole.
fn find(clauses: &[Clause], phrase: &str) -> Option<Item> {
    let words: Vec<_> = phrase.split(' ').collect();
    let telling: Vec<_> =
        words.iter().filter(|word| says_something(word) || is_a_question(&[word])).collect();
    let is_in_phrase = |word: &&str| {
        stems(word).first().is_some_and(|stem| telling.iter().any(|it| stems(it).contains(stem)))
    };
    let shared = |clause: &Clause| clause.words.iter().copied().filter(is_in_phrase).count();
    let fit = |(_, clause): &(usize, &Clause)| {
        (shared(clause).min(telling.len()), std::cmp::Reverse(clause.words.len()))
    };
    let (place, clause) = clauses.iter().enumerate().max_by_key(fit)?;
    if 2 * shared(clause) < telling.len() || words.iter().any(|word| is_a_price(word)) {
        return None;
    }
    let last = clause.words.iter().rposition(is_in_phrase)?;
    let start = (0..=last).find(|at| last - at < words.len() + 2 && is_in_phrase(&clause.words[*at]))?;
    let opens_question = |at: &usize| {
        among("whether if which how what where when", clause.words[*at])
            && (*at == 0
                || among("whether if", clause.words[*at])
                || is_a_cue(clause.words[at - 1])
                || among("out them", clause.words[at - 1]))
    };
    Some(match (0..=start).rfind(opens_question).filter(|at| clause.words.len() - at <= MOST_WORDS) {
        Some(word) => Item { phrase: clause.words[word..].join(" "), clause: place, word },
        None => with_its_trimmings(clause, place, start, last),
    })
}

/// The model makes "name" of "the child's name", and "pain" of "pain from 0 to 10".
fn with_its_trimmings(Clause { words, .. }: &Clause, clause: usize, start: usize, last: usize) -> Item {
    let is_before = |word: &&&str| {
        among(DETERMINERS, word) || word.ends_with("'s") && !among("it's", word) || word.ends_with("’s")
    };
    let word = start - words[..start].iter().rev().take_while(is_before).count();
    let after = &words[last + 1..];
    let goes_on = after.first().is_some_and(|next| among("from of on for out it they", next));
    let more = after.iter().take_while(|word| goes_on && !among(ENDING_AN_ITEM, word)).count();
    Item { phrase: words[word..=last + more].join(" "), clause, word }
}

/// Where the object of a plain "ask for" or "check" starts. A description's first verb names its job instead.
fn requested(words: &[&str], names_the_job: bool) -> Option<usize> {
    let is_the_verb = |at: &usize| {
        let lead = &words[..*at];
        let opens = lead.iter().all(|word| among(BEFORE_VERB, word)) && !names_the_job;
        is_a_request(words[*at])
            && (opens || words[*at].ends_with("ing") && *at > 0 || words[*at].starts_with("ask"))
    };
    let opens_with_ask = words.first().is_some_and(|verb| is_form_among("ask", verb));
    let verb = (0..words.len()).find(is_the_verb).or(opens_with_ask.then_some(0))?;
    let start = verb
        + 1
        + words[verb + 1..].iter().take_while(|word| among("them out for about down that", word)).count();
    let object = &words[start..];
    if is_form_among("ask", words[verb]) && !among("for about", words[start - 1]) {
        // Past whom the agent asks, as in "ask each tenant whether".
        if let Some(question) = object.iter().position(|word| among("whether if what where why how", word)) {
            return Some(start + question);
        }
    }
    let is_a_claim = is_form_among(CHECKING, words[verb])
        && object.first().is_some_and(|it| among("they they're they've", it));
    let is_a_look_up = is_form_among("check confirm", words[verb])
        && (!names_a_detail(object) || object.ends_with(&["availability"]));
    (is_a_claim || is_an_item(object) && !is_a_look_up && !(names_the_job && verb == 0)).then_some(start)
}

/// Where a member of a list starts that the model passed over.
fn skipped(clauses: &[Clause], found: &[Item], place: usize) -> Option<usize> {
    let words = &clauses[place].words;
    let is_joined = |place: usize| clauses.get(place).is_some_and(|clause| among(", and plus", clause.joint));
    let announces = |earlier: &Clause| earlier.words.iter().rev().take(2).any(|word| is_a_request(word));
    let follows = is_joined(place) && found.iter().any(|item| item.clause + 1 == place)
        || clauses[place].joint == ":" && clauses[..place].last().is_some_and(announces);
    let leads = is_joined(place + 1) && found.iter().any(|item| item.clause == place + 1 && item.word == 0);
    if (follows || leads && clauses[place].joint == ":") && is_an_item(words) {
        return Some(0);
    }
    let after_cue = words.iter().rposition(|word| is_a_cue(word))? + 1;
    (leads && (after_cue > 1 || place > 0) && is_an_item(&words[after_cue..])).then_some(after_cue)
}

/// In "when and where it happened", the first is "when it happened".
fn in_full(item: &Item, all: &[Item]) -> String {
    let subjects = all.iter().filter_map(|other| other.phrase.split_once(' '));
    let mut subjects = subjects.filter(|(opening, _)| among("when where what", opening));
    match subjects.next().filter(|_| among("when where", &item.phrase)) {
        Some((_, verb)) if !verb.contains(' ') => format!("{} it {verb}", item.phrase),
        Some((_, subject)) => format!("{} {subject}", item.phrase),
        None => item.phrase.clone(),
    }
}

/// Whether "ask" is the caller's, as in "let guests ask for a cot", or is for a deed, as in "ask donors to give".
fn is_another_asking(words: &[&str]) -> bool {
    let Some(verb) = words.iter().position(|word| among("ask asks", word)) else { return false };
    let object = words[verb + 1..]
        .iter()
        .take(3)
        .take_while(|word| !among("for about", word) && !is_a_question(&[word]));
    words[..verb].iter().any(|word| is_form_among("help let allow can may", word))
        && !words[..verb].iter().any(|word| among("that by", word))
        || object.skip(1).any(|word| among("to", word))
}

/// Whether an item is something that the agent tells the caller, or a part of the author's reasons.
fn is_given(clauses: &[Clause], item: &Item) -> bool {
    let earlier = clauses[..=item.clause].iter().enumerate().flat_map(|(place, clause)| {
        let words = if place == item.clause { &clause.words[..item.word] } else { &clause.words[..] };
        [&clause.joint].into_iter().chain(words)
    });
    let gives =
        |word: &str| among("tell tells offer offers suggest explain explains answer answers because", word);
    let asks = |word: &str| is_a_request(word) || is_form_among("provide give state us with using :", word);
    earlier.rev().find(|word| gives(word) || asks(word)).is_some_and(|word| gives(word))
}

/// Whether the verb that governs an item is one of checking. In the passive, that comes after it.
fn is_checked(clauses: &[Clause], item: &Item) -> bool {
    let before = clauses[..item.clause]
        .iter()
        .flat_map(|it| &it.words)
        .chain(&clauses[item.clause].words[..item.word]);
    let governs = |word: &&&str| is_a_request(word) || is_form_among("need", word);
    let is_passive = |word: &&&str| among("checked verified confirmed match matches", word);
    let verb = before
        .rev()
        .find(governs)
        .or_else(|| clauses[item.clause..].iter().flat_map(|it| &it.words).find(is_passive));
    verb.is_some_and(|verb| is_form_among(CHECKING, verb))
}

fn rest(clauses: &[Clause], found: &[Item]) -> String {
    let mut rest = Vec::new();
    for (place, clause) in clauses.iter().enumerate() {
        let mut kept = &clause.words[..];
        if let Some(item) = found.iter().find(|item| item.clause == place) {
            let lead = kept[..item.word].iter().rposition(|word| says_something(word) && !is_a_cue(word));
            kept = &kept[..lead.map_or(0, |last| last + 1)];
        }
        if !kept.is_empty() && !rest.is_empty() {
            rest.push(clause.joint);
        }
        rest.extend(kept);
    }
    rest.join(" ").replace(" ,", ",").replace(" :", ":")
}
