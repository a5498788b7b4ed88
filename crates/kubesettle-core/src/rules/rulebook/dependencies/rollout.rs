//! An Argo Rollout can take its pod template from a Deployment, and a change to that does not move its own generation.

use super::{Check, Found, LinkedObject};
use crate::State;
use crate::json::text;
use crate::model::object::Object;
use crate::model::resource::{DEPLOYMENTS, Resource};
use crate::rules::{Context, Verdict};

pub const CHECK: Check = Check { linked_objects, judge, is_chain: false };

fn linked_objects(_: &Resource, namespace: &str, rollout: &Object) -> Vec<LinkedObject> {
    let workload = &rollout.spec()["workloadRef"];
    if workload["kind"] != "Deployment" {
        return Vec::new();
    }
    vec![LinkedObject::always(DEPLOYMENTS, namespace, text(&workload["name"]))]
}

fn judge(own: Verdict, linked_objects: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    let [deployment] = linked_objects else { return own };
    if !own.settled && own.state != State::Failed {
        return own;
    }
    let observed = text(&cx.object().status()["workloadObservedGeneration"]).parse::<u64>().ok();
    match deployment.find(cx) {
        Found::Live(dependency, live) => match observed.zip(live.generation()) {
            Some((observed, actual)) if observed < actual => Verdict::progressing(format!(
                "its status is for generation {observed} of {}, which is at {actual}",
                dependency.object
            )),
            _ => own,
        },
        Found::Pending(dependency) => dependency.waiting_verdict(),
        Found::Absent(_) => deployment.unchecked(own, "it does not exist"),
        Found::Unreadable(reason) => deployment.unchecked(own, &reason),
    }
}
