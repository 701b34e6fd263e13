//! The kinds of job that agents do, and which of them a description is.

use std::sync::LazyLock;

use super::SmallModel;
use super::clauses::{among, holds};
use super::likeness::Likeness;
use crate::Error;
use crate::build::outline::opening;

/// Each block has three lines:
/// - `kind: noun, traits: details`. A `*` marks a detail that is asked for whatever else the author lists.
/// - Phrases that suggest the kind. One with a `!` all but settles it.
/// - Descriptions of the kind, with `|` between them.
static JOBS: LazyLock<Vec<Job>> =
    LazyLock::new(|| include_str!("jobs.txt").split("\n\n").filter_map(Job::read).collect());
static LIKENESS: LazyLock<Likeness> = LazyLock::new(|| {
    let examples =
        |(place, job): (usize, &'static Job)| job.examples.iter().map(move |example| (place, *example));
    Likeness::new(JOBS.iter().enumerate().flat_map(examples))
});
const NEAREST_SHOWN: usize = 8;
/// What a phrase adds to its kind's score, in nats. One with a `!` adds three times this, and more if it is longer.
const CUE: f32 = 2.0;
/// What it adds that a kind is for calls in the job's direction.
const DIRECTION: f32 = 7.0;
/// A kind that scores within this of the best may as well be the right one.
const DOUBT: f32 = 1.5;

#[derive(Debug)]
pub(super) struct Job {
    kind: &'static str,
    /// What a call of this kind results in, such as a booking.
    pub noun: &'static str,
    traits: &'static str,
    pub details: Vec<&'static str>,
    cues: &'static str,
    examples: Vec<&'static str>,
}

/// The kind that a job most likely is, and then the next if it is in doubt.
///
/// The model's view, the words shared with each kind's examples and the kind's phrases err differently, so they are added.
pub(super) async fn likeliest(
    mind: &impl SmallModel,
    job: &str,
    is_outbound: bool,
) -> Result<Vec<&'static Job>, Error> {
    let job = opening(job);
    let shot = |(kind, example): (usize, &str)| format!("Job: {example}\nKind: {}\n\n", JOBS[kind].kind);
    let shots: String = JOBS.iter().map(|each| each.examples[0]).enumerate().map(shot).collect();
    let mut nearest: Vec<_> = LIKENESS.nearest(&job).take(NEAREST_SHOWN).map(shot).collect();
    nearest.reverse();
    let kinds: Vec<_> = JOBS.iter().map(|each| each.kind).collect();
    let scores = mind.score_labels(&shots, &format!("{}Job: {job}\nKind:", nearest.concat()), &kinds).await?;
    let likeness = LIKENESS.of_kinds(&job);
    let weigh = |(place, (each, score)): (usize, (&'static Job, f32))| {
        (each, score + likeness[place] + each.suggested_by(&job, is_outbound))
    };
    let mut ranked: Vec<_> = JOBS.iter().zip(scores).enumerate().map(weigh).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let likely = ranked.iter().take(2).filter(|(_, score)| score + DOUBT >= ranked[0].1);
    Ok(likely.map(|(each, _)| *each).collect())
}

impl Job {
    fn read(block: &'static str) -> Option<Self> {
        let [heading, cues, examples] = block.lines().collect::<Vec<_>>()[..] else { return None };
        let [kind, nature, details] = heading.split(':').map(str::trim).collect::<Vec<_>>()[..] else {
            return None;
        };
        let (noun, traits) = nature.split_once(", ").unwrap_or((nature, ""));
        let details = details.split(", ").filter(|detail| !detail.is_empty()).collect();
        Some(Job { kind, noun, traits, details, cues, examples: examples.split(" | ").collect() })
    }

    fn suggested_by(&self, job: &str, is_outbound: bool) -> f32 {
        let weight = |cue: &str| if cue.starts_with('!') { 2 + cue.split(' ').count() } else { 1 };
        let strongest = self.cues.split(", ").filter(|cue| holds(job, cue)).map(weight).max().unwrap_or(0);
        let suits = if is_outbound { self.is("outbound") || self.is("either") } else { !self.is("outbound") };
        CUE * strongest as f32 + if suits { DIRECTION } else { 0.0 }
    }

    /// Whether it has a trait:
    /// - `outbound`: the agent makes the call. `either`: it often does.
    /// - `lookup`: it needs a record. `answers`: it only answers questions.
    /// - `final`: no one needs to ring back. `anonymous`: nor to know who spoke.
    pub(super) fn is(&self, quality: &str) -> bool {
        among(self.traits, quality)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::form::details::is_known;

    #[test]
    fn every_kind_is_read_and_its_details_are_known() {
        assert_eq!(JOBS.len(), include_str!("jobs.txt").split("\n\n").count());
        for detail in JOBS.iter().flat_map(|job| &job.details) {
            assert!(is_known(detail.trim_start_matches('*')), "{detail}");
        }
    }
}
