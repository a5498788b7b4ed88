//! The kinds for which existence, or one field, decides.

use super::rollout::unobserved;
use super::{Context, Rule, Verdict};
use crate::json::text;
use crate::model::interest::Filter;
use crate::model::labels::Selector;
use crate::model::object::Detail;
use crate::model::resource::{JOBS, PODS};
use crate::model::views::cluster::Quota;
use crate::model::views::job::CronJob;
use crate::status::{Condition, with_reason};
use crate::{State, WarningName};

/// The rule for a kind that only has to exist, such as a ConfigMap.
pub const EXISTENCE: Rule = Rule { detail: Detail::Metadata, ..Rule::new(|_| Verdict::ready("it exists")) };

pub const NAMESPACE: Rule = Rule::new(judge_namespace).reading(&["status.phase"]);

fn judge_namespace(cx: &Context<'_>) -> Verdict {
    match phase(cx) {
        "Active" => Verdict::ready("it is active"),
        _ => Verdict::progressing("it is not active"),
    }
}

pub const NODE: Rule = Rule::new(judge_node).reading(&["status.conditions"]);

fn judge_node(cx: &Context<'_>) -> Verdict {
    match Condition::find(cx.object().status(), "Ready") {
        Some(ready) if ready.is_true() => Verdict::ready("the node is ready"),
        Some(unready) => Verdict::progressing(unready.describe()),
        None => Verdict::progressing("its kubelet has not reported yet"),
    }
}

pub const VOLUME: Rule = Rule::new(judge_volume).reading(&["status.phase"]);

fn judge_volume(cx: &Context<'_>) -> Verdict {
    match phase(cx) {
        "" | "Pending" => Verdict::progressing("the volume is pending"),
        "Failed" => Verdict::failed(with_reason("the volume has failed", text(&cx.object().status()["message"]))),
        other => Verdict::ready(format!("the volume is {}", other.to_lowercase())),
    }
}

pub const QUOTA: Rule = Rule::new(judge_quota).reading(&["spec.hard", "status.hard", "status.used"]);

fn judge_quota(cx: &Context<'_>) -> Verdict {
    let quota = Quota(cx.object());
    if !quota.is_enforced() {
        return Verdict::progressing("the quota controller does not enforce its limits yet");
    }
    let ready = Verdict::ready("its limits are enforced");
    // A limit on a kind that is not installed is never counted, so that only warns.
    if let Some(name) = quota.uncounted() {
        let warning = format!("the controller has not counted {name}, and refuses more until it has");
        return ready.warn(WarningName::Uncounted, warning);
    }
    ready
}

pub const DISRUPTION_BUDGET: Rule = Rule::new(judge_disruption_budget).reading(&["status.observedGeneration"]);

/// A budget that allows no disruption is doing its job.
fn judge_disruption_budget(cx: &Context<'_>) -> Verdict {
    let Some(waiting) = unobserved(cx) else { return Verdict::ready("the controller has seen it") };
    match Condition::find(cx.object().status(), "DisruptionAllowed") {
        Some(failure) if failure.reason() == "SyncFailed" => {
            Verdict::progressing(with_reason(waiting.message, &failure.explanation()))
        }
        _ => waiting,
    }
}

/// Only a token's content is read, and of that only whether it is there.
pub const SECRET: Rule = Rule {
    needs_content: |secret| secret.annotations()["kubernetes.io/service-account.name"].is_string(),
    judge: judge_secret,
    ..EXISTENCE
};

fn judge_secret(cx: &Context<'_>) -> Verdict {
    let secret = cx.object().json();
    if secret["type"] != "kubernetes.io/service-account-token" {
        return Verdict::ready("it exists");
    }
    if text(&secret["data"]["token"]).is_empty() {
        return Verdict::progressing("the token has not been filled in yet");
    }
    Verdict::ready("the token is filled in")
}

pub const CRON_JOB: Rule = Rule {
    dependents: |_| vec![(JOBS, Filter::all()), (PODS, Filter::Labels(Selector::has("job-name")))],
    ..Rule::new(judge_cron_job)
}
.reading(&["spec.suspend"]);

/// Nothing runs when a CronJob is written, so a suspension holds up nothing, whoever asked for it.
fn judge_cron_job(cx: &Context<'_>) -> Verdict {
    if CronJob(cx.object()).is_suspended() {
        return Verdict { state: State::Suspended, ..Verdict::ready("it exists") }
            .warn(WarningName::Suspended, "the CronJob is suspended, so it will start no Job");
    }
    Verdict::ready("it exists")
}

fn phase<'a>(cx: &Context<'a>) -> &'a str {
    text(&cx.object().status()["phase"])
}

#[cfg(test)]
mod tests {
    use crate::json::json;
    use crate::tests::fixtures::{Edit, RuleTest, false_condition, kind, object, true_condition};

    #[test]
    fn table() {
        let in_phase = |phase: &str| json!({"status": {"phase": phase, "message": "no recycler"}});
        let with = |condition| json!({"status": {"conditions": [condition]}});
        let quota = |enforced| json!({"spec": {"hard": {"pods": "2"}}, "status": {"hard": {"pods": enforced}, "used": {"pods": "0"}}});
        let token = |value| json!({"type": "kubernetes.io/service-account-token", "data": {"token": value}});
        let unseen = "progressing: the controller has not seen generation 2 yet";
        for (group, name, fields, expected) in [
            ("", "ConfigMap", json!({}), "ready: it exists"),
            ("rbac.authorization.k8s.io", "Role", json!({}), "ready: it exists"),
            ("", "Namespace", in_phase("Active"), "ready: it is active"),
            ("", "Namespace", json!({}), "progressing: it is not active"),
            ("", "Node", with(true_condition("Ready", "")), "ready: the node is ready"),
            (
                "",
                "Node",
                with(false_condition("Ready", "NoNetwork")),
                "progressing: condition Ready is False: NoNetwork",
            ),
            ("", "Node", json!({}), "progressing: its kubelet has not reported yet"),
            ("", "PersistentVolume", in_phase("Pending"), "progressing: the volume is pending"),
            ("", "PersistentVolume", in_phase("Released"), "ready: the volume is released"),
            ("", "PersistentVolume", in_phase("Failed"), "failed: the volume has failed: no recycler"),
            ("", "ResourceQuota", quota("2"), "ready: its limits are enforced"),
            ("", "ResourceQuota", quota("1"), "progressing: the quota controller does not enforce its limits yet"),
            ("", "ResourceQuota", quota("2000m"), "ready: its limits are enforced"),
            (
                "",
                "ResourceQuota",
                quota("2").set("/status/used", json!({})),
                "ready: its limits are enforced [uncounted]",
            ),
            ("", "Secret", json!({"type": "Opaque"}), "ready: it exists"),
            ("", "Secret", token("eA=="), "ready: the token is filled in"),
            ("", "Secret", token(""), "progressing: the token has not been filled in yet"),
            (
                "policy",
                "PodDisruptionBudget",
                json!({"status": {"observedGeneration": 2}}),
                "ready: the controller has seen it",
            ),
            ("policy", "PodDisruptionBudget", json!({"status": {"observedGeneration": 1}}), unseen),
            ("batch", "CronJob", json!({}), "ready: it exists"),
            ("batch", "CronJob", json!({"spec": {"suspend": true}}), "suspended: it exists [suspended]"),
        ] {
            RuleTest::of(kind(group, name), object("one", fields).set("/metadata/generation", 2)).gives(expected);
        }
    }
}
