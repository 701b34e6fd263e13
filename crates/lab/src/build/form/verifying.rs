//! A description that speaks of checking who is on the line gets a check, whatever the model wrote.

use playcall_format::text::{among, mentions, words};

use super::description::Description;
use super::grounding::is_offered;
use super::reading::question;
use super::{Form, Question};
use crate::build::stakes::mentions_any;

const VERIFYING: &str = "verify verifies verifying verified verification authenticate authenticating";
/// These have other senses, so they count only before a proof or the word "identity".
const CHECKING: &str = "check checks checking confirm confirms confirming";
const PROOFS: &str = "date of birth, postcode, zip code, pin, account number, policy number, member number, \
    membership number, member id";
const MOVING_ON: &str = "then before ask asks asking get gets take takes find collect collects";

/// The questions for what is to be verified become checks. If there are none, the proofs that it names are asked for.
pub(super) fn add_missing_check(form: &mut Form, description: &Description) {
    let Some(verified) = description.sentences.iter().find_map(|sentence| what_is_verified(sentence)) else {
        return;
    };
    if !form.checks.is_empty() {
        return;
    }
    let is_verified = |it: &mut Question| it.kind != "bool" && is_offered(&it.label, &verified);
    form.checks = form.questions.extract_if(.., is_verified).collect();
    if form.checks.is_empty() {
        let named = PROOFS.split(", ").filter(|proof| mentions(&verified, proof));
        form.checks.extend(named.filter_map(|proof| question(proof, &description.line)));
    }
    form.has_a_stock_check = form.checks.is_empty();
    form.checks.extend(question("date of birth", "").filter(|_| form.has_a_stock_check));
    let lists = form.paths.iter_mut().map(|path| &mut path.questions).chain([&mut form.questions]);
    lists
        .for_each(|questions| questions.retain(|it| form.checks.iter().all(|check| check.key() != it.key())));
}

fn what_is_verified(sentence: &str) -> Option<String> {
    let words = words(sentence);
    words.iter().zip(1..).find_map(|(verb, next)| {
        let object = words[next..].split(|word| among(MOVING_ON, word)).next()?.join(" ");
        let proves = || mentions_any(&object, PROOFS) || mentions(&object, "identity");
        (among(VERIFYING, verb) || among(CHECKING, verb) && proves()).then_some(object)
    })
}
