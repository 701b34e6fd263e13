//! Warnings about a playbook that loads but will probably not do what its author meant.

mod gates;
mod names;
mod paths;

pub(crate) use self::names::{Place, Use};
use crate::Playbook;
use crate::diagnostic::Report;

pub(crate) fn lint(playbook: &Playbook, uses: &[Use], report: &mut Report) {
    names::lint(playbook, uses, report);
    // A reference that did not resolve leaves a hole in the graph, and warnings that follow from it.
    if !report.has_errors() {
        paths::lint(playbook, report);
        gates::lint(playbook, report);
    }
}
