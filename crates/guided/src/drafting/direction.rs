//! Whether the agent makes the call, by a logistic regression on the examples' words. It limits which examples are shown.

use std::collections::{BTreeSet, HashMap};

use playcall_format::text::words;

use super::library::Example;

const PASSES: usize = 4;
const LEARNING_RATE: f32 = 0.25;

/// How the job's form begins: `in:` or `out:`.
pub(super) fn direction(job: &str, examples: &[Example]) -> &'static str {
    let mut places = HashMap::new();
    let mut numbered = |job: &str| -> Vec<usize> {
        let place = |feature| {
            let next = places.len();
            *places.entry(feature).or_insert(next)
        };
        features(job).into_iter().map(place).collect()
    };
    let mut lessons: Vec<_> =
        examples.iter().map(|it| (numbered(it.job), f32::from(it.form.starts_with("out:")))).collect();
    let wanted = numbered(job);
    fastrand::Rng::with_seed(0).shuffle(&mut lessons);

    let mut weights = vec![0.0; places.len()];
    let odds =
        |features: &[usize], weights: &[f32]| features.iter().map(|place| weights[*place]).sum::<f32>();
    for (features, is_outbound) in lessons.iter().cycle().take(PASSES * lessons.len()) {
        let error = is_outbound - 1.0 / (1.0 + (-odds(features, &weights)).exp());
        features.iter().for_each(|place| weights[*place] += LEARNING_RATE * error);
    }
    if odds(&wanted, &weights) > 0.0 { "out:" } else { "in:" }
}

/// The first sentence counts twice, since the later ones give orders in calls of both kinds.
fn features(job: &str) -> Vec<String> {
    let first = job.split(". ").next().unwrap_or(job);
    runs(job).into_iter().chain(runs(first).into_iter().map(|run| run + ".")).collect()
}

/// Each word and each pair, with `^` for the start: "Call owners" is not "Owners call".
fn runs(text: &str) -> BTreeSet<String> {
    let words = [vec!["^".to_owned()], words(text)].concat();
    words.windows(1).chain(words.windows(2)).chain(words.get(..3)).map(|run| run.join(" ")).collect()
}

#[cfg(test)]
mod tests {
    use super::super::library::Library;
    use super::*;

    #[test]
    fn it_matters_who_calls_whom() {
        let examples = Library::read().examples;
        assert_eq!(direction("Call beekeepers about their hives.", &examples), "out:");
        assert_eq!(direction("Beekeepers call about their hives.", &examples), "in:");
    }
}
