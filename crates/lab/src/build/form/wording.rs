//! The few words that the model writes. Each line is checked, and has a plain one to stand in for it.

use playcall_format::text::{stem, words};
use playcall_format::{Line, Lines};

use super::SmallModel;
use super::choices::Choice;
use super::clauses::{SMALL_WORDS, among, says_something};
use super::details::{Detail, kind, without_padding};
use super::phrases::{is_a_question, names_a_detail};
use crate::Error;
use crate::build::outline::opening;
use crate::build::stakes::mentions_any;
use crate::score::new_figures;

const QUESTIONS: &str = include_str!("questions.txt");
/// A noun with one of these may be asked about with a yes or a no.
const YES_OR_NO: &str = "consent, permission, right to, licence, license, licences, licenses, pain, availability, eligibility, ownership";
/// What "when", "how many" and the like say without the word.
const IMPLIED: &str = "date day time number type size amount quantity quantities reason age one";
const PLAIN_LABELS: [(&str, &str); 8] = [
    ("where", "place"),
    ("when", "date"),
    ("why", "reason"),
    ("who", "person"),
    ("what", "description"),
    ("how long", "duration"),
    ("how often", "frequency"),
    ("how many", "count"),
];
const MOST_LABEL_WORDS: usize = 4;

/// The details that a sentence names, with `;` between them.
pub(super) async fn listed(mind: &impl SmallModel, sentence: &str) -> Result<String, Error> {
    let case = format!("Text: {}\nDetails:", opening(sentence));
    mind.write_line(include_str!("lists.txt"), &case).await
}

/// A name and a question for a detail in the author's words.
pub(super) async fn detail(
    mind: &impl SmallModel,
    job: &str,
    phrase: &str,
    brief: &str,
) -> Result<Detail, Error> {
    let case = format!("Job: {}\nDetail: {}\nAsk:", opening(job), opening(&to_the_caller(phrase)));
    Ok(checked_detail(&mind.write_line(QUESTIONS, &case).await?, phrase, brief))
}

fn checked_detail(written: &str, phrase: &str, brief: &str) -> Detail {
    let (label, question) = written.split_once('|').unwrap_or_default();
    let (question, phrase_words) = (question.trim(), phrase.split(' ').collect::<Vec<_>>());
    let is_a_clause = is_a_question(&phrase_words) || among(SMALL_WORDS, phrase_words[0]);
    let telling =
        phrase_words.iter().copied().filter(|word| says_something(word)).collect::<Vec<_>>().join(" ");
    let bare = without_padding(phrase);

    let is_a_name = |label: &String| label.split(' ').all(|word| word == "of" || says_something(word));
    let labels =
        [as_label(&bare).filter(|_| !is_a_clause), as_label(label).filter(is_a_name), plain_label(phrase)];
    let label = labels.into_iter().flatten().next().or_else(|| as_label(&telling));

    let asked = words(question);
    let (kept, lost): (Vec<_>, Vec<_>) = words(&telling)
        .into_iter()
        .filter(|word| !among(IMPLIED, word))
        .partition(|word| asked.iter().any(|other| is_alike(word, other)));
    let is_on_topic = kept.len() >= lost.len();
    let is_sound =
        question.ends_with('?') && is_on_topic && is_grounded(question, brief) && !is_copied(question, brief);
    let detail =
        |question| Detail::new(label.clone().unwrap_or_else(|| "detail".to_owned()), question, phrase);
    let wants_a_value = !is_a_clause && !mentions_any(phrase, YES_OR_NO);
    let worded =
        Some(detail(question.to_owned())).filter(|it| is_sound && !(wants_a_value && it.kind == "bool"));
    worded.unwrap_or_else(|| {
        detail(match () {
            _ if is_a_question(&phrase_words) => {
                format!("Can you tell me {}?", to_the_caller(phrase))
            }
            _ if is_a_clause => format!("Can you tell me whether {}?", to_the_caller(phrase)),
            _ if phrase_words.contains(&"or") && phrase_words.len() <= MOST_LABEL_WORDS => {
                format!("Is it {phrase}?")
            }
            _ if among("any", phrase_words[0]) => format!("Can you tell me about {}?", to_the_caller(phrase)),
            _ if !wants_a_value => format!("Can you tell me about your {}?", to_the_caller(&bare)),
            _ if names_a_detail(&phrase_words) && !bare.ends_with('s') => {
                format!("What is the {}?", to_the_caller(&bare))
            }
            _ => format!("Can you tell me the {}?", to_the_caller(&bare)),
        })
    })
}

fn plain_label(phrase: &str) -> Option<String> {
    let opens_with = |(opening, _): &(&str, &str)| phrase.to_lowercase().starts_with(opening);
    PLAIN_LABELS.into_iter().find(opens_with).map(|(_, label)| label.to_owned())
}

pub(super) fn to_the_caller(phrase: &str) -> String {
    let turned = |word| match word {
        "they" | "them" => "you",
        "their" => "your",
        "they're" => "you're",
        "they've" => "you've",
        "they'd" => "you'd",
        "they'll" => "you'll",
        other => other,
    };
    phrase.split(' ').map(turned).collect::<Vec<_>>().join(" ")
}

/// Whether a question names what an example's does, though its own job does not.
fn is_copied(question: &str, brief: &str) -> bool {
    let has = |text: &str, word: &str| words(text).iter().any(|other| stem(other) == stem(word));
    let mut examples = QUESTIONS.split("\n\n").filter_map(|example| example.split_once('\n'));
    let foreign: Vec<_> =
        words(question).into_iter().filter(|word| says_something(word) && !has(brief, word)).collect();
    examples.any(|(job, asked)| foreign.iter().any(|word| has(job, word) && has(asked, word)))
}

/// The options are the author's. The model only says what they are options for.
pub(super) async fn choice(
    mind: &impl SmallModel,
    Choice { sentence, options, .. }: &Choice,
) -> Result<Detail, Error> {
    let case = format!("Text: {}\nOptions: {}\nChoice of:", opening(sentence), options.join(", "));
    let written = mind.write_line(include_str!("options.txt"), &case).await?;
    let label =
        as_label(&written).filter(|label| !options.contains(label) && kind(label, "What time?") == "str");
    let label = label.unwrap_or_else(|| "option".to_owned());
    Ok(Detail { question: which(options), label, kind: "str", options: options.clone(), ..Detail::default() })
}

fn which(options: &[String]) -> String {
    format!("Which would you like: {}?", one_of(options))
}

pub(super) fn one_of(options: &[String]) -> String {
    Lines::default().list(options, Line::Or)
}

/// Why the agent is ringing.
pub(super) async fn reason(mind: &impl SmallModel, job: &str, brief: &str) -> Result<String, Error> {
    let case = format!("Job: {}\nLine: I'm calling", opening(job));
    let written = mind.write_line(include_str!("reasons.txt"), &case).await?;
    Ok(match written.ends_with('.') && is_grounded(&written, brief) {
        true => format!("I'm calling {}", written.trim()),
        false => "I'm calling with a few questions.".to_owned(),
    })
}

/// Whether a line has no figure, name or template that the description lacks.
fn is_grounded(line: &str, brief: &str) -> bool {
    let given = words(brief);
    let names =
        line.split_whitespace().skip(1).filter(|word| word.starts_with(char::is_uppercase)).flat_map(words);
    new_figures(line, brief).is_empty()
        && !line.contains(['{', '}', '[', ']', '|'])
        && names.into_iter().all(|name| name.len() == 1 || given.contains(&name))
}

fn as_label(text: &str) -> Option<String> {
    let words = words(&text.replace("'s", "").replace("’s", ""));
    let is_a_label = (1..=MOST_LABEL_WORDS).contains(&words.len())
        && words[0].starts_with(char::is_alphabetic)
        && words.iter().any(|word| says_something(word));
    is_a_label.then(|| words.join(" "))
}

/// "Own" and "ownership" are alike.
fn is_alike(a: &str, b: &str) -> bool {
    let (a, b) = (stem(a), stem(b));
    a == b || a.len().min(b.len()) > 2 && a.chars().zip(b.chars()).take(4).all(|(a, b)| a == b)
}
