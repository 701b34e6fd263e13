//! How like each kind's examples a job is, going by the words and pairs of words that they share.

use std::collections::{HashMap, HashSet};

use super::clauses::{DETERMINERS, PREPOSITIONS, among, stems};

/// Words of any description, as stems.
const EMPTY_WORDS: &str =
    "and or that is are we i they it who let tak want need peopl customer agent lin can hav has be us";
/// How far a word that only one kind's examples have speaks for that kind.
const TRUST: f32 = 0.3;

pub(super) struct Likeness {
    /// The place of its kind, its text and its terms.
    examples: Vec<(usize, &'static str, HashSet<String>)>,
    /// How many examples have each term.
    counts: HashMap<String, f32>,
}

impl Likeness {
    /// The examples come kind by kind, and every kind has one.
    pub(super) fn new(examples: impl Iterator<Item = (usize, &'static str)>) -> Self {
        let examples: Vec<_> = examples.map(|(kind, text)| (kind, text, terms(text))).collect();
        let mut counts = HashMap::new();
        for term in examples.iter().flat_map(|(_, _, terms)| terms) {
            *counts.entry(term.clone()).or_default() += 1.0;
        }
        Likeness { examples, counts }
    }

    /// Naive Bayes: for each kind, by how much, in nats, the job's terms are likelier than for one that has none.
    pub(super) fn of_kinds(&self, job: &str) -> Vec<f32> {
        let rarities = self.rarities(job);
        let score = |own: &[(usize, &str, HashSet<String>)]| {
            let share =
                |term: &String| own.iter().filter(|it| it.2.contains(term)).count() as f32 / own.len() as f32;
            rarities.iter().map(|(term, rarity)| (TRUST * share(term) * rarity).ln_1p()).sum()
        };
        self.examples.chunk_by(|a, b| a.0 == b.0).map(score).collect()
    }

    /// The examples that share the rarest terms with the job, with their kinds. The nearest comes first.
    pub(super) fn nearest(&self, job: &str) -> impl Iterator<Item = (usize, &'static str)> {
        let rarities = self.rarities(job);
        let nearness = |terms: &HashSet<String>| {
            let shared = rarities.iter().filter(|(term, _)| terms.contains(term));
            shared.map(|(_, rarity)| rarity.ln()).sum::<f32>() / (terms.len() as f32).powf(0.3)
        };
        let mut ranked: Vec<_> =
            self.examples.iter().map(|(kind, text, terms)| (nearness(terms), *kind, *text)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, kind, text)| (kind, text))
    }

    /// The job's terms that some example has, and one in how many does. They are sorted, so that sums repeat.
    fn rarities(&self, job: &str) -> Vec<(String, f32)> {
        let rarity = |term: String| Some((self.examples.len() as f32 / self.counts.get(&term)?, term));
        let mut rarities: Vec<_> =
            terms(job).into_iter().filter_map(rarity).map(|(rarity, term)| (term, rarity)).collect();
        rarities.sort_by(|a, b| a.0.cmp(&b.0));
        rarities
    }
}

fn terms(text: &str) -> HashSet<String> {
    let mut words = stems(text);
    words.retain(|word| ![DETERMINERS, PREPOSITIONS, EMPTY_WORDS].iter().any(|list| among(list, word)));
    words.windows(2).map(|pair| pair.join(" ")).chain(words.clone()).collect()
}
