//! Example forms, and which of them are most like a job. They know the trades that a small model does not.

use std::collections::{BTreeSet, HashMap};

use playcall_format::text::{stem, words};

const FILES: [&str; 9] = [
    include_str!("forms/common.txt"),
    include_str!("forms/health.txt"),
    include_str!("forms/home.txt"),
    include_str!("forms/mixed.txt"),
    include_str!("forms/money.txt"),
    include_str!("forms/public.txt"),
    include_str!("forms/shops.txt"),
    include_str!("forms/travel.txt"),
    include_str!("forms/work.txt"),
];
const SHOWN: usize = 3;
/// What a term is still worth once a chosen example has it, so that the next one covers more of the job.
const COVERED: f32 = 0.7;

pub(crate) struct Example {
    pub job: &'static str,
    pub form: &'static str,
    terms: BTreeSet<String>,
}

pub(crate) struct Library {
    pub examples: Vec<Example>,
    weights: HashMap<String, f32>,
}

#[derive(Default)]
struct Uses {
    examples: f32,
    jobs: f32,
    jobs_and_their_forms: f32,
}

impl Library {
    pub(crate) fn read() -> Self {
        let (mut examples, mut uses) = (Vec::new(), HashMap::<_, Uses>::new());
        let mut lines = FILES.iter().flat_map(|file| file.trim().split("\n\n"));
        while let Some((job, form)) = lines.next().and_then(|it| it.strip_prefix("Job: ")?.split_once('\n')) {
            let introduction =
                form.lines().next().and_then(|line| line.split_once(": ")).unwrap_or_default().1;
            let (in_job, in_form) = (terms(job), terms(form));
            let terms = &in_job | &terms(introduction);
            for term in &terms {
                let uses = uses.entry(term.clone()).or_default();
                uses.examples += 1.0;
                uses.jobs += f32::from(in_job.contains(term));
                uses.jobs_and_their_forms += f32::from(in_job.contains(term) && in_form.contains(term));
            }
            examples.push(Example { job, form, terms });
        }
        // "Script" is as rare as "transcript", but forms do not take it up, so it says little about the job.
        let weight = |uses: Uses| {
            let taken_up = (uses.jobs_and_their_forms + 0.5) / (uses.jobs + 1.0);
            (examples.len() as f32 / uses.examples).ln() * taken_up.sqrt()
        };
        let weights = uses.into_iter().map(|(term, uses)| (term, weight(uses))).collect();
        Library { examples, weights }
    }

    /// Those of `examples` that are most like the job, nearest first. `form` begins with the direction.
    pub(crate) fn nearest<'a>(
        &self,
        job: &str,
        form: &str,
        examples: impl Iterator<Item = &'a Example>,
    ) -> Vec<&'a Example> {
        let (direction, _) = form.split_once(':').unwrap_or_default();
        let examples = examples.filter(|example| example.form.starts_with(direction));
        let mut wanted: Vec<_> =
            terms(job).into_iter().filter_map(|term| Some((*self.weights.get(&term)?, term))).collect();
        let length =
            |example: &Example| example.terms.iter().map(|term| self.weights[term]).sum::<f32>().sqrt();
        let mut others: Vec<_> = examples.map(|example| (example, length(example))).collect();
        let mut chosen = Vec::new();
        for _ in 0..SHOWN {
            let likeness = |(example, length): &(&Example, f32)| {
                let shared = wanted.iter().filter(|(_, term)| example.terms.contains(term));
                shared.map(|(weight, _)| weight / length).sum::<f32>()
            };
            let best = others.iter().map(likeness).enumerate().max_by(|(_, a), (_, b)| a.total_cmp(b));
            let Some((nearest, _)) = best.map(|(place, _)| others.swap_remove(place)) else { break };
            chosen.push(nearest);
            let covered = wanted.iter_mut().filter(|(_, term)| nearest.terms.contains(term));
            covered.for_each(|(weight, _)| *weight *= COVERED);
        }
        chosen
    }
}

/// What the model reads: the examples, nearest last, then the job and as much of its form as is known.
pub(crate) fn prompt(nearest: &[&Example], job: &str, form: &str) -> String {
    let examples = nearest.iter().rev().map(|example| shown(example.job, example.form));
    examples.chain([shown(job, form)]).collect::<Vec<_>>().join("\n\n")
}

/// Each line begins with a blank, since the model knows " luggage" as a word and "luggage" only in pieces.
fn shown(job: &str, form: &str) -> String {
    format!("Job: {job}\n{form}").replace('\n', "\n ")
}

fn terms(text: &str) -> BTreeSet<String> {
    let words = words(text);
    words
        .iter()
        .filter(|word| word.starts_with(char::is_alphabetic))
        .map(|word| stem(word).to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_is_read() {
        let written: usize = FILES.iter().map(|file| file.matches("Job: ").count()).sum();
        assert_eq!(Library::read().examples.len(), written);
    }

    #[test]
    fn examples_are_chosen_by_the_job_and_not_by_the_words_around_it() {
        let library = Library::read();
        for (job, topic) in [
            ("Could you please write a script for requesting a TRANSCRIPT?", "transcript"),
            ("I want a bot that reschedules eye exams", "exam"),
            ("予約", "Job: "),
        ] {
            let prompt = prompt(&library.nearest(job, "in:", library.examples.iter()), job, "in:");
            let parts: Vec<_> = prompt.split("\n\n").collect();
            assert_eq!(parts[SHOWN..], [format!("Job: {job}\n in:")]);
            assert!(parts[SHOWN - 1].contains(topic), "{prompt}");
        }
    }
}
