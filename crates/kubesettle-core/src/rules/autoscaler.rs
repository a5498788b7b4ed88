//! A HorizontalPodAutoscaler has settled when its workload has, within the new bounds.

use super::freshness::unless_unchanged;
use super::verdict::counted;
use super::{Context, Reliance, Rule, Verdict};
use crate::WarningName;
use crate::model::views::autoscaler::Autoscaler;
use crate::model::views::workload::Workload;
use crate::status::{Condition, with_reason};

pub const RULE: Rule = Rule { relies_on: |it| Some(Reliance::Workload(Autoscaler(it).target())), ..Rule::new(judge) }
    .reading(&["status.currentReplicas", "status.conditions"]);

fn judge(cx: &Context<'_>) -> Verdict {
    let autoscaler = Autoscaler(cx.object());
    let link = autoscaler.target();
    let Some(workload) = cx.backends.iter().find(|backend| backend.refusal.is_none()) else {
        let refusal = cx.backends.iter().find_map(|backend| backend.refusal.clone());
        let doubt = refusal.unwrap_or_else(|| {
            format!("its {} is not among the targets, so only its replicas were checked", link.kind)
        });
        return by_its_own_count(autoscaler, cx).warn(WarningName::SkippedCheck, doubt);
    };
    if workload.is_skipped {
        let doubt = format!("it scales {}, which is not waited for", workload.object);
        return Verdict::unjudged("it exists").warn(WarningName::SkippedWait, doubt);
    }
    if !workload.is_settled() {
        // A workload that is among the targets has its own report for the details.
        return match workload.is_aside {
            true => workload.verdict_of_dependent(),
            false => Verdict::progressing(format!("waiting for {}", workload.object)),
        };
    }
    let keeps_replicas_in_spec = ["", "apps"].contains(&&*link.group)
        && ["Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"].contains(&&*link.kind);
    let mut verdict = match workload.live.as_ref().filter(|_| keeps_replicas_in_spec) {
        Some(live) => within_bounds(autoscaler, Some(Workload(live).wanted())),
        None => by_its_own_count(autoscaler, cx),
    };
    if verdict.settled && workload.is_aside {
        verdict.warnings.extend(workload.verdict.iter().flat_map(|theirs| theirs.warnings.clone()));
    }
    verdict
}

/// For a target of which only the controller can tell how many replicas it has, or whether it can be scaled at all.
fn by_its_own_count(autoscaler: Autoscaler<'_>, cx: &Context<'_>) -> Verdict {
    let verdict = within_bounds(autoscaler, autoscaler.seen_replicas());
    let has_moved = cx.pin.before().is_some_and(|before| Autoscaler(before).target() != autoscaler.target());
    if has_moved { unless_unchanged(verdict, cx) } else { verdict }
}

fn within_bounds(autoscaler: Autoscaler<'_>, replicas: Option<usize>) -> Verdict {
    let bounds = autoscaler.bounds();
    let range = format!("{} to {}", bounds.start(), bounds.end());
    let obstacle = autoscaler.scaling_obstacle().map(Condition::explanation).unwrap_or_default();
    let verdict = match replicas {
        None => return Verdict::progressing(with_reason("the controller has not read its target yet", &obstacle)),
        Some(replicas) if bounds.contains(&replicas) => {
            Verdict::ready(format!("its target has {}, within {range}", counted(replicas, "replica")))
        }
        Some(0) => {
            let doubt = "its target has no replicas, which turns the autoscaler off";
            return Verdict::ready("it exists").warn(WarningName::ScaledToZero, doubt);
        }
        Some(replicas) => {
            let outside = format!("its target has {}, not yet {range}", counted(replicas, "replica"));
            return Verdict::progressing(with_reason(outside, &obstacle));
        }
    };
    // The controller looks again every few seconds, and may then find that this write has mended it.
    if let Some(fault) = autoscaler.misconfiguration() {
        return Verdict::progressing(format!("it cannot scale: {}", fault.explanation()));
    }
    match autoscaler.lacks_metrics() {
        Some(reason) => verdict.warn(WarningName::NoMetrics, with_reason("it has no metrics yet", &reason)),
        None => verdict,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::json::{Json, json};
    use crate::model::object::{Detail, Object};
    use crate::model::resource::{AUTOSCALERS, DEPLOYMENTS};
    use crate::rules::{Backend, Verdict};
    use crate::tests::fixtures::{Edit, Scene, backend, false_condition, object, true_condition, workload};

    fn autoscaler() -> Json {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let spec = json!({"minReplicas": 2, "maxReplicas": 4, "scaleTargetRef": target});
        object("web", json!({"spec": spec, "status": {"conditions": [true_condition("ScalingActive", "")]}}))
    }

    #[test]
    fn table() {
        let with = |replicas| Backend {
            live: Some(Arc::new(Object::new(workload(replicas), &DEPLOYMENTS, Detail::Full))),
            ..backend(DEPLOYMENTS, Verdict::ready("up"))
        };
        let aside = |verdict| Backend { is_aside: true, ..backend(DEPLOYMENTS, verdict) };
        let blind = autoscaler()
            .set("/status/conditions", json!([false_condition("ScalingActive", "FailedGetResourceMetric")]));
        let no_request = blind.clone().set("/status/conditions/0/message", "missing request for cpu");
        for (autoscaler, workload, expected) in [
            (no_request, with(2), "progressing: it cannot scale: FailedGetResourceMetric: missing request for cpu"),
            (autoscaler(), with(2), "ready: its target has 2 replicas, within 2 to 4"),
            (blind, with(4), "ready: its target has 4 replicas, within 2 to 4 [no-metrics]"),
            (
                autoscaler().set("/status/currentReplicas", 2),
                with(1),
                "progressing: its target has 1 replica, not yet 2 to 4",
            ),
            (autoscaler(), with(5), "progressing: its target has 5 replicas, not yet 2 to 4"),
            (autoscaler(), with(0), "ready: it exists [scaled-to-zero]"),
            (
                autoscaler(),
                backend(DEPLOYMENTS, Verdict::progressing("slow")),
                "progressing: waiting for deployment.apps/web",
            ),
            (autoscaler(), aside(Verdict::progressing("slow")), "progressing: waiting for deployment.apps/web: slow"),
            (autoscaler(), aside(Verdict::failed("late")), "failed: deployment.apps/web: late"),
        ] {
            Scene::of(AUTOSCALERS, autoscaler).relying_on(workload).gives(expected);
        }
    }

    #[test]
    fn a_target_that_is_out_of_sight_is_judged_by_the_autoscalers_own_count() {
        Scene::of(AUTOSCALERS, autoscaler()).gives("progressing: the controller has not read its target yet");
        Scene::of(AUTOSCALERS, autoscaler().set("/status/currentReplicas", 3))
            .gives("ready: its target has 3 replicas, within 2 to 4 [skipped-check]");

        let counting = || autoscaler().set("/status/currentReplicas", 3);
        let unable = counting().set("/status/conditions", json!([false_condition("AbleToScale", "FailedGetScale")]));
        Scene::of(AUTOSCALERS, unable).gives("progressing: the controller has not read its target yet: FailedGetScale");
        let retargeted = Scene::of(AUTOSCALERS, counting()).before(counting().set("/spec/scaleTargetRef/name", "old"));
        assert!(!retargeted.verdict().settled);
    }
}
