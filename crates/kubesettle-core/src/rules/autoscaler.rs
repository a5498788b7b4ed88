//! A HorizontalPodAutoscaler has settled when its workload has, within the new bounds.

use super::freshness::unless_unchanged;
use super::phrases::counted;
use super::{Context, Dependency, Rule, Verdict};
use crate::WarningName;
use crate::model::kinds::BuiltInKind;
use crate::model::views::autoscaler::Autoscaler;
use crate::model::views::workload::Workload;
use crate::status::{Condition, with_reason};

pub const RULE: Rule =
    Rule { depends_on: |autoscaler| Some(Dependency::Workload(Autoscaler(autoscaler).target())), ..Rule::new(judge) }
        .reading(&["status.currentReplicas", "status.conditions"]);

fn judge(cx: &Context<'_>) -> Verdict {
    let autoscaler = Autoscaler(cx.object());
    let link = autoscaler.target();
    let Some(workload) = cx.dependencies.iter().find(|workload| workload.refusal.is_none()) else {
        let refusal = cx.dependencies.iter().find_map(|workload| workload.refusal.clone());
        let warning = refusal.unwrap_or_else(|| {
            format!("its {} is not among the targets, so only its replicas were checked", link.kind)
        });
        return judge_by_own_status(autoscaler, cx).warn(WarningName::SkippedCheck, warning);
    };
    if workload.is_skipped {
        let warning = format!("it scales {}, which is not waited for", workload.object);
        return Verdict::unjudged("it exists").warn(WarningName::SkippedWait, warning);
    }
    if !workload.is_settled() && workload.is_implicit {
        return workload.waiting_or_failed_verdict();
    }
    if !workload.is_settled() {
        // A workload that is among the targets has its own report for the details.
        return Verdict::waiting_for(workload);
    }
    let keeps_replicas_in_spec =
        ["", "apps"].contains(&&*link.group) && BuiltInKind::named(&link.kind).is_some_and(|kind| kind.has_replicas);
    let mut verdict = match &workload.live {
        Some(live) if keeps_replicas_in_spec => judge_replicas(autoscaler, Some(Workload(live).wanted())),
        _ => judge_by_own_status(autoscaler, cx),
    };
    if verdict.settled && workload.is_implicit {
        verdict.warnings.extend(workload.verdict.iter().flat_map(|theirs| theirs.warnings.clone()));
    }
    verdict
}

/// For a workload of which only the controller knows how many replicas it has, or whether it can be scaled at all.
fn judge_by_own_status(autoscaler: Autoscaler<'_>, cx: &Context<'_>) -> Verdict {
    let verdict = judge_replicas(autoscaler, autoscaler.seen_replicas());
    let has_new_target = cx.pin.before().is_some_and(|before| Autoscaler(before).target() != autoscaler.target());
    if has_new_target { unless_unchanged(verdict, cx) } else { verdict }
}

fn judge_replicas(autoscaler: Autoscaler<'_>, replicas: Option<usize>) -> Verdict {
    let bounds = autoscaler.bounds();
    let range = format!("{} to {}", bounds.start(), bounds.end());
    let obstacle = autoscaler.scaling_obstacle().map(Condition::explanation).unwrap_or_default();
    let Some(replicas) = replicas else {
        return Verdict::progressing(with_reason("the controller has not read its target yet", &obstacle));
    };
    if replicas == 0 && !bounds.contains(&0) {
        let warning = "its target has no replicas, which turns the autoscaler off";
        return Verdict::ready("it exists").warn(WarningName::ScaledToZero, warning);
    }
    if !bounds.contains(&replicas) {
        let outside = format!("its target has {}, not yet {range}", counted(replicas, "replica"));
        return Verdict::progressing(with_reason(outside, &obstacle));
    }
    // The controller checks again every few seconds, and may then find that this write has fixed it.
    if let Some(condition) = autoscaler.misconfiguration() {
        return Verdict::progressing(format!("it cannot scale: {}", condition.explanation()));
    }
    let ready = Verdict::ready(format!("its target has {}, within {range}", counted(replicas, "replica")));
    match autoscaler.lacks_metrics() {
        Some(reason) => ready.warn(WarningName::NoMetrics, with_reason("it has no metrics yet", &reason)),
        None => ready,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::json::{Json, json};
    use crate::model::object::{Detail, Object};
    use crate::model::resource::{AUTOSCALERS, DEPLOYMENTS};
    use crate::rules::{DependencyStatus, Verdict};
    use crate::tests::fixtures::{
        Edit, RuleTest, dependency_status, false_condition, object, true_condition, workload,
    };

    fn autoscaler() -> Json {
        let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
        let spec = json!({"minReplicas": 2, "maxReplicas": 4, "scaleTargetRef": target});
        object("web", json!({"spec": spec, "status": {"conditions": [true_condition("ScalingActive", "")]}}))
    }

    #[test]
    fn table() {
        let with = |replicas| DependencyStatus {
            live: Some(Arc::new(Object::new(workload(replicas), &DEPLOYMENTS, Detail::Full))),
            ..dependency_status(DEPLOYMENTS, Verdict::ready("up"))
        };
        let implicit = |verdict| DependencyStatus { is_implicit: true, ..dependency_status(DEPLOYMENTS, verdict) };
        let no_metrics = autoscaler()
            .set("/status/conditions", json!([false_condition("ScalingActive", "FailedGetResourceMetric")]));
        let no_request = no_metrics.clone().set("/status/conditions/0/message", "missing request for cpu");
        for (autoscaler, workload, expected) in [
            (no_request, with(2), "progressing: it cannot scale: FailedGetResourceMetric: missing request for cpu"),
            (autoscaler(), with(2), "ready: its target has 2 replicas, within 2 to 4"),
            (no_metrics, with(4), "ready: its target has 4 replicas, within 2 to 4 [no-metrics]"),
            (
                autoscaler().set("/status/currentReplicas", 2),
                with(1),
                "progressing: its target has 1 replica, not yet 2 to 4",
            ),
            (autoscaler(), with(5), "progressing: its target has 5 replicas, not yet 2 to 4"),
            (autoscaler(), with(0), "ready: it exists [scaled-to-zero]"),
            (
                autoscaler(),
                dependency_status(DEPLOYMENTS, Verdict::progressing("slow")),
                "progressing: waiting for deployment.apps/web",
            ),
            (
                autoscaler(),
                implicit(Verdict::progressing("slow")),
                "progressing: waiting for deployment.apps/web: slow",
            ),
            (autoscaler(), implicit(Verdict::failed("late")), "failed: deployment.apps/web: late"),
        ] {
            RuleTest::of(AUTOSCALERS, autoscaler).depending_on(workload).gives(expected);
        }
    }

    #[test]
    fn a_workload_that_cannot_be_read_is_judged_by_the_autoscalers_own_count() {
        RuleTest::of(AUTOSCALERS, autoscaler()).gives("progressing: the controller has not read its target yet");
        RuleTest::of(AUTOSCALERS, autoscaler().set("/status/currentReplicas", 3))
            .gives("ready: its target has 3 replicas, within 2 to 4 [skipped-check]");

        let counting = || autoscaler().set("/status/currentReplicas", 3);
        let unable = counting().set("/status/conditions", json!([false_condition("AbleToScale", "FailedGetScale")]));
        RuleTest::of(AUTOSCALERS, unable)
            .gives("progressing: the controller has not read its target yet: FailedGetScale");
        let retargeted =
            RuleTest::of(AUTOSCALERS, counting()).before(counting().set("/spec/scaleTargetRef/name", "old"));
        assert!(!retargeted.verdict().settled);
    }
}
