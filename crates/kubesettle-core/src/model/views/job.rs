//! Jobs and CronJobs.

use super::count;
use crate::json::text;
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::status::Condition;

#[derive(Clone, Copy)]
pub struct Job<'a>(pub &'a Object);

impl<'a> Job<'a> {
    pub fn is_complete(self) -> bool {
        Condition::find_true(self.0.status(), "Complete").is_some()
    }

    /// The condition that says that it has failed.
    ///
    /// `FailureTarget` comes first, while the pods are being stopped, and is never taken back.
    pub fn failure(self) -> Option<Condition<'a>> {
        ["Failed", "FailureTarget"].into_iter().find_map(|name| Condition::find_true(self.0.status(), name))
    }

    /// A parallelism of zero is the older way to pause a Job.
    pub fn is_suspended(self) -> bool {
        self.0.spec()["suspend"] == true || self.0.spec()["parallelism"] == 0
    }

    pub fn has_finished(self) -> bool {
        self.is_complete() || self.failure().is_some()
    }

    /// A suspended Job does not count: it would never finish, and has no work under way to lose.
    pub fn is_running(self) -> bool {
        self.active() > 0 || !self.has_finished() && !self.is_suspended()
    }

    /// The server adds a selector of its own, so a manifest has none.
    pub fn pod_selector(self) -> Selector {
        let selector = Selector::from_structured(&self.0.spec()["selector"]);
        if selector.is_empty() { Selector::equals("job-name", self.0.name()) } else { selector }
    }

    /// The indexes of an indexed Job that have failed, such as `1,3-5`.
    pub fn failed_indexes(self) -> &'a str {
        text(&self.0.status()["failedIndexes"])
    }

    pub fn has_ttl(self) -> bool {
        self.0.spec()["ttlSecondsAfterFinished"].is_number()
    }

    pub fn has_started(self) -> bool {
        self.0.status()["startTime"].is_string()
    }

    pub fn completions(self) -> usize {
        count(&self.0.spec()["completions"]).max(1)
    }

    pub fn active(self) -> usize {
        count(&self.0.status()["active"])
    }

    pub fn succeeded(self) -> usize {
        count(&self.0.status()["succeeded"])
    }

    pub fn failed(self) -> usize {
        count(&self.0.status()["failed"])
    }
}

#[derive(Clone, Copy)]
pub struct CronJob<'a>(pub &'a Object);

impl CronJob<'_> {
    pub fn is_suspended(self) -> bool {
        self.0.spec()["suspend"] == true
    }
}
