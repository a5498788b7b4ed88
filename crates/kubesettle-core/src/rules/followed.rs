//! Holds back a pass while a workload that the target stands for has not settled.

use super::pod_health::shortfall;
use super::rollout::{Pods, minding_drain};
use super::steady::follows_a_change;
use super::{Backend, Context, Verdict};
use crate::model::object::Object;
use crate::model::resource::PODS;
use crate::model::store::Seen;
use crate::{State, WarningName};

/// For a Service or a pod. Only a rollout holds it: a workload that merely has a sick pod still serves.
pub fn after_rollouts(verdict: Verdict, workloads: &[Backend], cx: &Context<'_>) -> Verdict {
    let is_pod = *cx.resource == PODS;
    let rolling = workloads.iter().filter(|it| it.is_rolling_out).find_map(|it| Some((it, it.verdict.as_ref()?)));
    match rolling {
        None => verdict,
        Some(_) if is_pod && !verdict.settled => verdict,
        Some((workload, theirs)) if theirs.state == State::Failed => workload.verdict_of_dependent(),
        // Each of thousands of pods would repeat the workload's progress.
        Some((workload, _)) if is_pod => {
            let message = format!("{}; waiting for the rollout of {}", verdict.message, workload.object);
            Verdict { awaits_workloads: true, ..Verdict::progressing(message) }
        }
        Some((workload, _)) => workload.verdict_of_dependent(),
    }
}

/// For a custom resource, given its workloads and the pods that it owns itself.
pub fn after_owned(verdict: Verdict, workloads: &[Backend], pods: &[Seen], cx: &Context<'_>) -> Verdict {
    if !verdict.settled || verdict.state == State::Suspended {
        return verdict;
    }
    let judged = || workloads.iter().filter_map(|it| Some((it, it.verdict.as_ref()?)));
    let failed = judged().find(|(_, theirs)| theirs.state == State::Failed);
    if let Some((workload, _)) = failed.or_else(|| judged().find(|(_, it)| it.state == State::Progressing)) {
        return workload.verdict_of_dependent().in_place_of(&verdict);
    }
    // Some operators replace the pods themselves, under `OnDelete` or by lowering the partition.
    let outdated =
        judged().find(|(it, theirs)| theirs.has_outdated_pods && was_written_since_the_spec(it, cx.object()));
    if let Some((workload, _)) = outdated.filter(|_| follows_a_change(cx)) {
        let message = format!("waiting for {}: some of its pods run an earlier template", workload.object);
        return Verdict::progressing(message).in_place_of(&verdict);
    }
    let pods = Pods::unrevised(pods, |_| true);
    if let Some((pod, lack)) = pods.current.iter().find_map(|pod| Some((pod.object.name(), shortfall(pod, cx)?))) {
        let waiting = Verdict::progressing(format!("pod {pod} {}", lack.reason));
        return Verdict { wake: lack.wake, ..waiting }.in_place_of(&verdict);
    }
    let mut verdict = minding_drain(verdict, &pods.draining, cx);
    for (workload, theirs) in judged() {
        for warning in &theirs.warnings {
            verdict = match warning.name {
                WarningName::SkippedCheck if verdict.warnings.contains(warning) => verdict,
                WarningName::SkippedCheck => verdict.warn(warning.name, &warning.message),
                _ => verdict.warn(warning.name, format!("{}: {}", workload.object, warning.message)),
            };
        }
    }
    verdict
}

/// Whether the operator has written to something that the object owns since its spec was last changed.
pub fn has_operator_acted(object: &Object, workloads: &[Backend], pods: &[Seen]) -> bool {
    let Some(changed_at) = object.authorship().spec_written_at else { return false };
    // The Deployment controller writes to its objects too, so a later write counts only if it has begun a rollout.
    let is_rewritten = |workload: &Backend| workload.is_rolling_out && was_written_since_the_spec(workload, object);
    workloads.iter().any(is_rewritten) || pods.iter().any(|pod| pod.object.created_at() > Some(changed_at))
}

fn was_written_since_the_spec(workload: &Backend, owner: &Object) -> bool {
    workload.live.as_ref().is_some_and(|live| live.last_written_at() >= owner.authorship().spec_written_at)
}
