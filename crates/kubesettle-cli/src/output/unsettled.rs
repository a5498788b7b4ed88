//! Sorts the objects that have not settled, so that every output has the causes before the objects that they hold up.

use kubesettle::{ObjectReport, Outcome, Report, State};

/// How much an unsettled object has to do with the command's failure, from most to least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    FailedWithFinding,
    Failed,
    HasFinding,
    InProgress,
    WaitsForOthers,
}

impl Relevance {
    pub fn new(state: State, has_finding: bool, waits_for_others: bool) -> Self {
        match (state, has_finding) {
            (State::Failed, true) => Self::FailedWithFinding,
            (_, true) => Self::HasFinding,
            _ if waits_for_others => Self::WaitsForOthers,
            (State::Failed, false) => Self::Failed,
            (_, false) => Self::InProgress,
        }
    }

    pub fn of(object: &ObjectReport) -> Self {
        Self::new(object.state, !object.findings.is_empty(), object.waits_for_others())
    }
}

/// The unsettled objects of a report, each list with the most relevant first.
pub struct Unsettled<'a> {
    /// Those that have kept the command from succeeding.
    pub causes: Vec<&'a ObjectReport>,
    /// Those that wait for the causes, or were still in progress when one of them ended the wait.
    pub held_up: Vec<&'a ObjectReport>,
}

impl<'a> Unsettled<'a> {
    pub fn of(report: &'a Report) -> Self {
        let mut causes: Vec<_> = report.objects.iter().filter(|object| !object.settled).collect();
        causes.sort_by_key(|object| Relevance::of(object));
        let least_relevant_cause = match causes.first().map(|object| Relevance::of(object)) {
            // No object is worse than another. Unless the command has a cause of its own, each is one.
            Some(Relevance::WaitsForOthers) if report.cause.is_none() => Relevance::WaitsForOthers,
            Some(first) if first <= Relevance::HasFinding && report.outcome == Outcome::Failed => Relevance::HasFinding,
            _ => Relevance::InProgress,
        };
        let held_up = causes.split_off(causes.partition_point(|object| Relevance::of(object) <= least_relevant_cause));
        Self { causes, held_up }
    }
}
