//! An Argo Rollout can take its pod template from a Deployment, and a change to that does not move its own generation.

use super::{Check, Dependency, Found};
use crate::State;
use crate::json::text;
use crate::model::object::Object;
use crate::model::resource::{DEPLOYMENTS, Resource};
use crate::rules::{Context, Verdict};

pub const CHECK: Check = Check { dependencies, judge, is_chain: false };

fn dependencies(_: &Resource, namespace: &str, rollout: &Object) -> Vec<Dependency> {
    let workload = &rollout.spec()["workloadRef"];
    if workload["kind"] != "Deployment" {
        return Vec::new();
    }
    vec![Dependency::always(DEPLOYMENTS, namespace, text(&workload["name"]))]
}

fn judge(own: Verdict, dependencies: &[Dependency], cx: &Context<'_>) -> Verdict {
    let [deployment] = dependencies else { return own };
    if !own.settled && own.state != State::Failed {
        return own;
    }
    let observed = text(&cx.object().status()["workloadObservedGeneration"]).parse::<u64>().ok();
    match deployment.find(cx) {
        Found::Live(backend, live) => match observed.zip(live.generation()) {
            Some((observed, actual)) if observed < actual => Verdict::progressing(format!(
                "its status is for generation {observed} of {}, which is at {actual}",
                backend.object
            )),
            _ => own,
        },
        Found::Pending(backend) => backend.verdict_of_waiting(),
        Found::Absent(_) => deployment.unchecked(own, "it does not exist"),
        Found::Unreadable(reason) => deployment.unchecked(own, &reason),
    }
}
