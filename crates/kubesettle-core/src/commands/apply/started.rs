//! A Job that an earlier run of a plan has started. Its TTL may have removed it since, and then only its events are
//! left.

use serde::{Deserialize, Serialize};

use crate::State;
use crate::commands::Output;
use crate::json::{items, text};
use crate::model::object::Object;
use crate::model::resource::EVENTS;
use crate::rules::Verdict;
use crate::session::request::{Reply, RequestId, Verb};
use crate::spec::target::TargetSpec;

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

/// The Job that was started. This is part of a plan's stored state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Started {
    pub uid: String,
    /// Whether a run has reported it as failed, so that whoever runs the plan again wants another attempt.
    pub has_failed: bool,
}

impl Started {
    pub fn is(&self, live: &Object) -> bool {
        live.metadata()["uid"] == self.uid.as_str()
    }

    pub fn read_events(&self, job: &TargetSpec, id: RequestId) -> Output {
        let events = TargetSpec::named(EVENTS, job.namespace.as_deref().unwrap_or("default"), &job.name);
        Verb::ListByFields(format!("involvedObject.uid={}", self.uid)).on(&events, id)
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
