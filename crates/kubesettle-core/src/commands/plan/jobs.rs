//! Keeps track of a plan's Jobs, and of whatever else runs once, so that none is repeated or taken for done.

use std::collections::BTreeSet;

use super::state::{Action, Record, State};
use crate::json::text;
use crate::model::annotations::RUN;
use crate::model::resource::PODS;
use crate::model::views::run::Run;
use crate::task::Task;
use crate::task::apply::{STAMP_MARK, Started};
use crate::tracker::selection::Subjects;
use crate::{ObjectReport, WarningName};

/// The key of the object that a key of [`Record::finished`] is about.
pub fn without_stamp(job: &str) -> &str {
    job.split_once(STAMP_MARK).map_or(job, |(key, _)| key)
}

/// Which of the `jobs` the report is about.
fn job_of<'a>(report: &ObjectReport, jobs: &'a BTreeSet<String>) -> Option<&'a String> {
    let key = report.object.object_key().stored_text();
    let stamp = report.last_seen()?["metadata"]["annotations"][RUN].as_str();
    stamp.and_then(|stamp| jobs.get(&format!("{key}{STAMP_MARK}{stamp}"))).or_else(|| jobs.get(&key))
}

/// Whether a Job or Pod has done its work, as opposed to being ready or skipped.
fn has_finished(report: &ObjectReport) -> bool {
    let has_succeeded = || report.last_seen().is_some_and(|pod| pod["status"]["phase"] == "Succeeded");
    report.settled && report.state == crate::State::Ready && (report.object.kind != *PODS.kind || has_succeeded())
}

impl Task {
    /// The objects that it writes and that run once, by their keys in [`Record::finished`].
    pub(super) fn jobs(&self) -> BTreeSet<String> {
        let Self::Apply { objects, .. } = self else { return BTreeSet::new() };
        objects.iter().filter(|planned| planned.target.runs_once()).map(|planned| planned.job_key()).collect()
    }

    /// The keys of the objects that it only waits for, and that run once.
    pub fn awaited_jobs(&self) -> BTreeSet<String> {
        let Self::Wait { subjects: Subjects::Objects(targets), .. } = self else { return BTreeSet::new() };
        targets.iter().filter(|target| target.runs_once()).map(|target| target.stored_key()).collect()
    }
}

/// Each of these returns whether the record has changed.
impl Record {
    /// Takes a verdict as soon as it is given, since a Job's TTL may remove it before the step ends.
    pub(super) fn note_verdict(&mut self, report: &ObjectReport, jobs: &BTreeSet<String>) -> bool {
        let (Some(job), Some(live)) = (job_of(report, jobs), &report.last_seen) else { return false };
        // A Job that is not waited for has been started, and must not be again.
        let is_skipped = report.warnings.iter().any(|warning| warning.name == WarningName::SkippedWait);
        if has_finished(report) || is_skipped {
            return self.note_finished(job);
        }
        if !Run(live).has_ttl() || self.finished.contains(job) {
            return false;
        }
        let uid = text(&live.metadata()["uid"]).to_owned();
        let started = Started { uid, has_failed: report.state == crate::State::Failed };
        self.started.insert(job.clone(), started.clone()) != Some(started)
    }

    pub(super) fn note_finished(&mut self, job: &str) -> bool {
        self.started.remove(job);
        self.finished.insert(job.to_owned())
    }

    pub(super) fn note_failed(&mut self, job: &str) -> bool {
        let Some(started) = self.started.get_mut(job).filter(|started| !started.has_failed) else { return false };
        started.has_failed = true;
        true
    }

    /// Once the step has succeeded, its hooks have run, and so have the Jobs that gave no evidence.
    pub(super) fn note_success(&mut self, objects: &[ObjectReport], jobs: &BTreeSet<String>) -> bool {
        let unjudged = objects.iter().filter(|report| report.state == crate::State::Unknown);
        let hooks = jobs.iter().filter(|job| job.contains(STAMP_MARK));
        let mut has_changed = false;
        for job in unjudged.filter_map(|report| job_of(report, jobs)).chain(hooks) {
            has_changed |= self.note_finished(job);
        }
        has_changed
    }
}

impl State {
    /// If a wait step finds that a Job has failed, the step that started it without waiting has it to do again.
    /// Returns whether a record has changed.
    pub(super) fn note_awaited(&mut self, report: &ObjectReport) -> bool {
        let (crate::State::Failed, Some(live)) = (report.state, &report.last_seen) else { return false };
        let started = Started { uid: text(&live.metadata()["uid"]).to_owned(), has_failed: true };
        let mut has_changed = false;
        for record in self.steps.values_mut().filter(|record| record.action == Some(Action::Apply)) {
            let Some(job) = job_of(report, &record.finished).cloned() else { continue };
            record.finished.remove(&job);
            record.started.insert(job, started.clone());
            record.is_reopened = true;
            has_changed = true;
        }
        has_changed
    }
}
