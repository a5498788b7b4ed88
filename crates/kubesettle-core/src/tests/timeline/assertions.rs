//! What a test can ask of a timeline, and assert about it.

use super::Timeline;
use crate::{Finding, Outcome, Report, Update};

impl Timeline {
    /// `None` while the command is running.
    pub fn outcome(&self) -> Option<Outcome> {
        self.report.as_ref().map(|report| report.outcome)
    }

    /// The latest findings, of any target.
    pub fn findings(&self) -> &[Finding] {
        let latest = self.updates.iter().rev().find_map(|update| match update {
            Update::Diagnosed { findings, .. } => Some(&findings[..]),
            _ => None,
        });
        latest.unwrap_or_default()
    }

    pub fn summaries(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| &*finding.summary).collect()
    }

    /// The recording with details, so far.
    pub fn recording(&self) -> &str {
        self.run.recording_with_details()
    }

    /// Asserts that the command is running, and that its last message to the user contains this text.
    #[track_caller]
    pub fn waits(&mut self, expected: &str) -> &mut Self {
        assert_eq!(self.report, None);
        let last = self.updates.iter().rev().find_map(|update| match update {
            Update::Judged(report) => Some(&*report.message),
            Update::Notice { message, .. } => Some(message),
            Update::Unselected { .. } => Some("no longer selected"),
            _ => None,
        });
        assert!(last.is_some_and(|last| last.contains(expected)), "expected {expected:?}, but it last said {last:?}");
        self
    }

    /// Moves the clock to this second, and asserts that the command is still running.
    #[track_caller]
    pub fn runs_until(&mut self, second: u64) -> &mut Self {
        assert_eq!(self.at(second).report.as_ref().map(|report| &report.objects), None);
        self
    }

    /// Moves the clock past this second, and asserts that the command failed in it.
    #[track_caller]
    pub fn fails_at(&mut self, second: u64) {
        let report = self.runs_until(second - 1).at(second + 1).final_report();
        assert_eq!((report.outcome, report.elapsed.as_secs()), (Outcome::Failed, second));
        self.assert_replay_matches();
    }

    /// Checks the report, with each object written as `NAME: MESSAGE [WARNING]…`.
    #[track_caller]
    pub fn ends(&self, outcome: Outcome, objects: &[&str]) -> &Report {
        let report = self.final_report();
        let lines = report.objects.iter().map(|object| {
            let warnings: String = object.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
            format!("{}: {}{warnings}", object.object.name, object.message)
        });
        assert_eq!((report.outcome, lines.collect::<Vec<_>>().join("\n")), (outcome, objects.join("\n")));
        self.assert_replay_matches();
        report
    }

    #[track_caller]
    pub fn ends_settled(&self) {
        assert_eq!(self.final_report().outcome, Outcome::Settled);
        self.assert_replay_matches();
    }

    #[track_caller]
    pub(super) fn assert_replay_matches(&self) {
        self.run.assert_replays_as(&self.updates, self.final_report());
    }

    #[track_caller]
    fn final_report(&self) -> &Report {
        let Some(report) = &self.report else { panic!("it has not ended; it last said {:?}", self.updates.last()) };
        report
    }
}
