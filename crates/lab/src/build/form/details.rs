//! The details that a form asks for: the author's, and those that its kind of job cannot do without.

use std::sync::LazyLock;

use playcall_format::text::{mentions, words};

use super::clauses::{DETERMINERS, among, is_form_among};
use super::description::Description;
use super::jobs::Job;
use crate::build::stakes::{is_about_identity, mentions_any};

/// Each line is `label | type | question | what authors call it | words of a detail that makes it needless | words
/// of a job that call for it`. A question that suits only some jobs has no names, so that the model words the author's.
/// Only a detail that depends on whom the job is about has the last field.
static KNOWN: LazyLock<Vec<Known>> =
    LazyLock::new(|| include_str!("details.txt").lines().map(Known::read).collect());
/// An author who lists this many has said what they need.
const FULL_LIST: usize = 3;
/// A list of options stands for any of these.
const WHAT_IS_WANTED: [&str; 6] = ["item", "order", "need", "class", "item to repair", "reason for calling"];
/// Whoever makes a call has these already.
const ON_FILE: [&str; 7] = [
    "account number",
    "reference number",
    "order number",
    "current booking date",
    "booking date",
    "pet",
    "car",
];

#[derive(Debug, Clone, Default)]
pub(super) struct Detail {
    pub label: String,
    pub kind: &'static str,
    pub question: String,
    pub options: Vec<String>,
    /// The author's own words for it.
    pub phrase: String,
    /// The agent is to verify it.
    pub is_checked: bool,
}

struct Known {
    detail: Detail,
    names: &'static str,
    covered_by: &'static str,
    called_for_by: &'static str,
}

/// The author's details, with what the likeliest of `jobs` adds to them.
pub(super) fn complete(
    authored: Vec<Detail>,
    jobs: &[&Job],
    description: &Description,
    is_outbound: bool,
) -> Vec<Detail> {
    let authored = distinct(authored);
    let listed = authored.iter().filter(|detail| !detail.is_contact() && !detail.is_identity()).count();
    let listed = listed.min(description.asked.len());
    // The author's list outweighs a guess at the kind.
    let is_wanted = |marked: &&str| {
        let is_alike = |other: &&str| words(other).last() == words(marked).last();
        let is_needed = marked.starts_with('*') && jobs.iter().all(|job| job.details.iter().any(is_alike));
        listed == 0 || is_needed && (listed < FULL_LIST || mentions_any(marked, "date, time, address"))
    };
    // What the author left out comes before their list, or after it if the kind asks for some of that list first.
    let (mut details, mut covering) = (authored.clone(), authored);
    let mut place = details.iter().take_while(|detail| !detail.options.is_empty()).count();
    for marked in &jobs[0].details {
        let Some(known) = known(marked.trim_start_matches('*')) else { continue };
        let is_about_subject = !known.called_for_by.is_empty();
        if is_about_subject && !mentions_any(&description.goal, known.called_for_by)
            || is_outbound && ON_FILE.contains(&known.detail.label.as_str())
        {
            continue;
        }
        if covering.iter().any(|detail| known.is_covered_by(detail)) {
            place = details.len();
        } else if is_wanted(marked) {
            covering.extend(is_about_subject.then(|| known.detail.clone()));
            details.insert(place, known.detail.clone());
            place += 1;
        }
    }

    let is_anonymous = mentions_any(&description.goal, "anonymous, anonymously") || jobs[0].is("anonymous");
    if !details.is_empty() && !is_anonymous {
        let lacks = |label: &str| details.iter().all(|detail| detail.label != label);
        let can_reach = is_outbound || details.iter().any(|detail| detail.kind == "phone");
        let wanted = [("name", lacks("name")), ("phone number", !can_reach && !jobs[0].is("final"))];
        details.extend(
            wanted.into_iter().filter(|(_, wanted)| *wanted).flat_map(|(label, _)| Detail::named(label)),
        );
    }
    // Who the caller is comes after what they want.
    details.sort_by_key(|detail| (detail.is_contact(), detail.is_contact() && detail.label != "name"));
    details
}

/// Each detail once, and each under a name of its own.
fn distinct(authored: Vec<Detail>) -> Vec<Detail> {
    let mut details = Vec::<Detail>::new();
    for mut detail in authored {
        let namesake = details.iter().find(|earlier| earlier.key() == detail.key());
        if namesake.is_some_and(|earlier| earlier.question == detail.question || !earlier.options.is_empty())
        {
            continue;
        }
        while details.iter().any(|earlier| earlier.key() == detail.key()) {
            detail.label.insert_str(0, "other ");
        }
        details.push(detail);
    }
    details
}

/// A phrase without the words before a detail's name that add nothing to it.
pub(super) fn without_padding(phrase: &str) -> String {
    let is_padding =
        |word: &&str| among(DETERMINERS, word) || among("caller's customer's patient's good it's", word);
    phrase.split(' ').skip_while(is_padding).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
pub(super) fn is_known(label: &str) -> bool {
    known(label).is_some()
}

fn known(label: &str) -> Option<&'static Known> {
    KNOWN.iter().find(|known| known.detail.label == label)
}

impl Known {
    fn read(line: &'static str) -> Self {
        let field = |place: usize| line.split('|').nth(place).unwrap_or_default().trim();
        let detail = Detail {
            label: field(0).to_owned(),
            kind: field(1),
            question: field(2).to_owned(),
            ..Detail::default()
        };
        Known { detail, names: field(3), covered_by: field(4), called_for_by: field(5) }
    }

    fn is_covered_by(&self, other: &Detail) -> bool {
        let said = words(&format!("{} {} {}", other.label, other.phrase, other.options.join(" ")));
        let says = |phrase: &str| phrase.split(' ').all(|word| said.iter().any(|it| is_form_among(word, it)));
        // A phone number is no reference, a count is none either, and a date of birth is no booking's.
        let is_unlike = other.kind == "phone"
            || other.kind == "int" && self.detail.label.ends_with(" number")
            || mentions(&other.label, "birth") && self.detail.kind == "date";
        other.key() == self.detail.key()
            || !other.options.is_empty() && WHAT_IS_WANTED.contains(&self.detail.label.as_str())
            || !is_unlike && !self.covered_by.is_empty() && self.covered_by.split(", ").any(says)
    }
}

impl Detail {
    /// The known details that a phrase names: "the dates" are two.
    pub(super) fn named(phrase: &str) -> Vec<Detail> {
        let bare = words(&without_padding(phrase));
        let is_named =
            |known: &&Known| !bare.is_empty() && known.names.split(", ").any(|name| words(name) == bare);
        KNOWN.iter().filter(is_named).map(|known| known.detail.clone()).collect()
    }

    /// A detail whose type is told from how it is asked for.
    pub(super) fn new(label: String, question: String, phrase: &str) -> Self {
        Detail {
            kind: kind(&label, &question),
            label,
            question,
            phrase: phrase.to_owned(),
            ..Detail::default()
        }
    }

    pub(super) fn key(&self) -> String {
        words(&self.label.replace("'s", "")).join("_")
    }

    pub(super) fn is_identity(&self) -> bool {
        is_about_identity(&self.label) || self.is_checked && self.kind != "bool"
    }

    fn is_contact(&self) -> bool {
        ["name", "phone number", "email"].contains(&self.label.as_str())
    }
}

pub(super) fn kind(label: &str, question: &str) -> &'static str {
    let opens_with = |any| words(question).first().is_some_and(|first| among(any, first));
    let ends_with = |any| words(label).last().is_some_and(|last| among(any, last));
    let is_one_value = !mentions_any(question, "and, or, days, times, dates");
    match () {
        _ if opens_with("do does did is are was were have has would will can may") => {
            let question = question.replace("tell me whether", "").replace("tell me if", "");
            let invites_more = mentions_any(&question, "or, any, anything, tell, describe, give me, provide");
            if invites_more { "str" } else { "bool" }
        }
        _ if ends_with("email") || label.starts_with("email ") => "email",
        _ if ends_with("phone mobile") || mentions_any(label, "phone number, contact number") => "phone",
        // A card's expiry has no day, and a duration is no time of day.
        _ if !is_one_value || mentions_any(label, "expiry, expiration") || mentions(question, "how long") => {
            "str"
        }
        _ if mentions(question, "how many") || ends_with("age rating score") => "int",
        _ if ends_with("date day birthday") || mentions(label, "date of") => "date",
        _ if ends_with("time") && mentions(question, "what time") => "time",
        _ if ends_with("amount price") => "float",
        _ => "str",
    }
}
