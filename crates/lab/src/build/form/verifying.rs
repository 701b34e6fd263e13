//! A description that speaks of verifying gets a check, whatever the model wrote.

use playcall_format::text::{among, words};

use super::description::Description;
use super::grounding::is_offered;
use super::{Form, Question};

const VERIFYING: &str = "verify verifies verifying verified verification authenticate authenticating";
const MOVING_ON: &str = "then before ask asks asking get gets take takes find collect collects";

/// The questions for what is to be verified become checks. If there are none, `stock` does.
pub(super) fn add_missing_check(form: &mut Form, description: &Description, stock: Option<Question>) {
    let Some(verified) = description.sentences.iter().find_map(|sentence| what_is_verified(sentence)) else {
        return;
    };
    if !form.checks.is_empty() {
        return;
    }
    let is_verified = |it: &mut Question| it.kind != "bool" && is_offered(&it.label, &verified);
    form.checks = form.questions.extract_if(.., is_verified).collect();
    form.has_a_stock_check = form.checks.is_empty();
    form.checks.extend(stock.filter(|_| form.has_a_stock_check));
    let lists = form.paths.iter_mut().map(|path| &mut path.questions).chain([&mut form.questions]);
    lists
        .for_each(|questions| questions.retain(|it| form.checks.iter().all(|check| check.key() != it.key())));
}

fn what_is_verified(sentence: &str) -> Option<String> {
    let words = words(sentence);
    let after = &words[words.iter().position(|word| among(VERIFYING, word))? + 1..];
    Some(after.split(|word| among(MOVING_ON, word)).next()?.join(" "))
}
