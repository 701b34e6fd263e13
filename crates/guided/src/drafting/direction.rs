//! Whether the agent makes the call, by a logistic regression on the examples' words. It limits which examples are shown.

use std::collections::{BTreeSet, HashMap};

use playcall_format::text::words;

use super::library::Example;

const PASSES: usize = 4;
const LEARNING_RATE: f32 = 0.25;

pub(super) struct Directions {
    places: HashMap<String, usize>,
    weights: Vec<f32>,
}

impl Directions {
    pub(super) fn fit(examples: &[Example]) -> Self {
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
        fastrand::Rng::with_seed(0).shuffle(&mut lessons);

        let mut weights = vec![0.0; places.len()];
        for (features, is_outbound) in lessons.iter().cycle().take(PASSES * lessons.len()) {
            let odds: f32 = features.iter().map(|place| weights[*place]).sum();
            let error = is_outbound - 1.0 / (1.0 + (-odds).exp());
            features.iter().for_each(|place| weights[*place] += LEARNING_RATE * error);
        }
        Directions { places, weights }
    }

    /// How the job's form begins: `in:` or `out:`.
    pub(super) fn of(&self, job: &str) -> &'static str {
        let odds: f32 = features(job).iter().filter_map(|it| Some(self.weights[*self.places.get(it)?])).sum();
        if odds > 0.0 { "out:" } else { "in:" }
    }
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
        let directions = Directions::fit(&Library::read().examples);
        assert_eq!(directions.of("Call beekeepers about their hives."), "out:");
        assert_eq!(directions.of("Beekeepers call about their hives."), "in:");
    }
}
