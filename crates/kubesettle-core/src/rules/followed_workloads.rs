//! Holds back a pass while a workload that the target stands for has not settled.

use super::debounce::follows_a_change;
use super::pod_health::first_not_ready;
use super::pods::Pods;
use super::rollout::with_drain_wait;
use super::{Context, DependencyStatus, Verdict};
use crate::model::object::Object;
use crate::model::resource::PODS;
use crate::model::store::Seen;
use crate::{State, WarningName};

/// Holds a Service or a pod while its workload rolls out. A workload that merely has an unready pod still serves.
pub fn after_rollouts(verdict: Verdict, workloads: &[DependencyStatus], cx: &Context<'_>) -> Verdict {
    let Some((workload, theirs)) = with_verdicts(workloads).find(|(workload, _)| workload.is_rolling_out) else {
        return verdict;
    };
    let is_pod = *cx.resource == PODS;
    if is_pod && !verdict.settled {
        return verdict;
    }
    if is_pod && theirs.state != State::Failed {
        // Each of thousands of pods would repeat the workload's progress.
        let message = format!("{}; waiting for the rollout of {}", verdict.message, workload.object);
        return Verdict { awaits_workloads: true, ..Verdict::progressing(message) };
    }
    workload.waiting_or_failed_verdict()
}

/// Holds a custom resource until its workloads, and the pods that it owns itself, have settled.
pub fn after_owned(verdict: Verdict, workloads: &[DependencyStatus], pods: &[Seen], cx: &Context<'_>) -> Verdict {
    if !verdict.settled || verdict.state == State::Suspended {
        return verdict;
    }
    let first_in = |state| with_verdicts(workloads).find(|(_, theirs)| theirs.state == state);
    if let Some((workload, _)) = first_in(State::Failed).or_else(|| first_in(State::Progressing)) {
        return workload.waiting_or_failed_verdict().with_grounds_of(&verdict);
    }
    // Some operators replace the pods themselves, under `OnDelete` or by lowering the partition.
    let outdated = with_verdicts(workloads)
        .find(|(workload, theirs)| theirs.has_outdated_pods && was_written_since_the_spec(workload, cx.object()));
    if let Some((workload, _)) = outdated
        && follows_a_change(cx)
    {
        let message = format!("waiting for {}: some of its pods run an earlier template", workload.object);
        return Verdict::progressing(message).with_grounds_of(&verdict);
    }
    let pods = Pods::all_current(pods);
    if let Some(waiting) = first_not_ready(&pods.current, cx) {
        return waiting.with_grounds_of(&verdict);
    }
    with_warnings_of(workloads, with_drain_wait(verdict, &pods.draining, cx))
}

fn with_warnings_of(workloads: &[DependencyStatus], mut verdict: Verdict) -> Verdict {
    for (workload, theirs) in with_verdicts(workloads) {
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

/// The workloads that have been judged, each with its verdict.
fn with_verdicts(workloads: &[DependencyStatus]) -> impl Iterator<Item = (&DependencyStatus, &Verdict)> {
    workloads.iter().filter_map(|workload| Some((workload, workload.verdict.as_ref()?)))
}

/// Whether the operator has written to something that the object owns since its spec was last changed.
pub fn has_operator_acted(object: &Object, workloads: &[DependencyStatus], pods: &[Seen]) -> bool {
    let Some(changed_at) = object.authorship().spec_written_at else { return false };
    // The Deployment controller writes to its objects too, so a later write counts only if it has begun a rollout.
    let is_rewritten =
        |workload: &DependencyStatus| workload.is_rolling_out && was_written_since_the_spec(workload, object);
    workloads.iter().any(is_rewritten) || pods.iter().any(|pod| pod.object.created_at() > Some(changed_at))
}

fn was_written_since_the_spec(workload: &DependencyStatus, owner: &Object) -> bool {
    workload.live.as_ref().is_some_and(|live| live.last_written_at() >= owner.authorship().spec_written_at)
}
