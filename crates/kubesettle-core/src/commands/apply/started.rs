//! A Job that an earlier run of a plan has started. Its TTL may have removed it since, and then only its events are
//! left.

use crate::State;
use crate::json::{items, text};
use crate::model::object::Object;
use crate::model::resource::EVENTS;
use crate::rules::Verdict;
use crate::session::reactive::CommandOutput;
use crate::session::request::{Reply, Request, RequestId, Verb};
use crate::spec::target::TargetSpec;
use crate::task::apply::Started;

/// The reasons of the last event, from Kubernetes' `job_controller.go` and Argo Workflows' `operator.go`.
const SUCCESS_REASONS: [&str; 2] = ["Completed", "WorkflowSucceeded"];
const FAILURE_REASONS: [&str; 6] = [
    "BackoffLimitExceeded",
    "DeadlineExceeded",
    "FailedIndexes",
    "MaxFailedIndexesExceeded",
    "PodFailurePolicy",
    "WorkflowFailed",
];

impl Started {
    pub fn is(&self, live: &Object) -> bool {
        live.metadata()["uid"] == self.uid.as_str()
    }

    pub fn read_events(&self, job: &TargetSpec, id: RequestId) -> CommandOutput {
        let events = TargetSpec::named(EVENTS, job.namespace.as_deref().unwrap_or("default"), &job.name);
        let list = Verb::ListByFields(format!("involvedObject.uid={}", self.uid)).of(&events);
        CommandOutput::Send(id, Box::new(Request::Plain(list)))
    }

    /// The verdict on the Job, which has gone, given the answer about its events. `None` if it is to run again.
    pub fn verdict(&self, events: Reply) -> Option<Verdict> {
        let (list, unknown_because) = match events {
            Reply::Answered(list) => (list, "no event shows how it ended".to_owned()),
            other => (Default::default(), format!("its events cannot be read ({})", other.into_refusal())),
        };
        let own = || items(&list["items"]).iter().filter(|event| event["involvedObject"]["uid"] == self.uid.as_str());
        let find = |reasons: &[&str]| own().map(|event| text(&event["reason"])).find(|reason| reasons.contains(reason));
        if find(&SUCCESS_REASONS).is_some() {
            return Some(Verdict::ready("it has been removed, and its events show that it succeeded"));
        }
        if self.has_failed {
            return None;
        }
        Some(match find(&FAILURE_REASONS) {
            Some(reason) => Verdict::failed(format!(
                "it has been removed, and its events show that it failed ({reason}); the next run starts it again"
            )),
            None => Verdict::unsettled(
                State::Unknown,
                format!(
                    "an earlier run started it, it has been removed, and {unknown_because}; \
                     to run it again change its step or use --restart, or else take it out of the plan"
                ),
            ),
        })
    }
}
