//! Flagger checks a Canary's target once in each interval, and until then the phase is that of the previous release.
//!
//! See `shouldAdvance` in pkg/controller/scheduler.go, and `Promote` in pkg/canary/deployment_controller.go.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::SignedDuration;

use super::{Check, Found, LinkedObject};
use crate::json::{Json, items, text};
use crate::model::object::Object;
use crate::model::resource::{DAEMON_SETS, DEPLOYMENTS, Resource};
use crate::model::time::Moment;
use crate::rules::{Context, Verdict};

pub const CHECK: Check = Check { linked_objects, judge, is_chain: false };

/// Flagger's default and its minimum, from pkg/apis/flagger/v1beta1/canary.go.
const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);
const MIN_INTERVAL: Duration = Duration::from_secs(10);
/// For the requests that Flagger sends before it writes the status.
const MARGIN: Duration = Duration::from_secs(10);
/// What Flagger adds to the names of its copies, and to the references to them.
const PRIMARY: &str = "-primary";
/// The key of the node selector by which Flagger stops a DaemonSet.
const SCALE_TO_ZERO: &str = "flagger.app/scale-to-zero";

/// The target, its primary, and then the ConfigMaps and Secrets whose change starts an analysis too.
fn linked_objects(_: &Resource, namespace: &str, canary: &Object) -> Vec<LinkedObject> {
    // Until then there may be no primary, and no previous release.
    if ["", "Initializing"].contains(&text(&canary.status()["phase"])) {
        return Vec::new();
    }
    let target = &canary.spec()["targetRef"];
    let name = text(&target["name"]);
    let resource = [DEPLOYMENTS, DAEMON_SETS].into_iter().find(|resource| target["kind"] == *resource.kind);
    let Some(resource) = resource else { return Vec::new() };
    if name.is_empty() {
        return Vec::new();
    }
    let mut all = vec![
        LinkedObject::always(resource.clone(), namespace, name),
        LinkedObject::always(resource, namespace, &format!("{name}{PRIMARY}")),
    ];
    for (key, _) in canary.status()["trackedConfigs"].as_object().into_iter().flatten() {
        match key.split_once('/') {
            Some(("configmap", name)) => all.push(LinkedObject::if_a_target("", "ConfigMap", namespace, name)),
            Some(("secret", name)) => all.push(LinkedObject::if_a_target("", "Secret", namespace, name)),
            _ => {}
        }
    }
    all
}

fn judge(own: Verdict, linked_objects: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    let [target, primary, ..] = linked_objects else { return own };
    let has_failed = cx.object().status()["phase"] == "Failed";
    if !own.settled && !has_failed {
        return own;
    }
    let mut changed_at = None;
    for linked in linked_objects {
        match linked.find(cx) {
            Found::Pending(dependency) => return dependency.waiting_verdict(),
            Found::Live(dependency, live) => {
                let replaced = dependency.replaced.as_ref().filter(|before| starts_analysis(&before.object, live));
                changed_at = changed_at.max(replaced.map(|before| before.at));
            }
            Found::Absent(_) | Found::Unreadable(_) => {}
        }
    }
    if has_failed {
        return judge_failure(own, changed_at, cx);
    }
    // A return to the template that was last promoted starts no analysis, so this wait has an end.
    if let Some(due) = changed_at.map(|changed_at| changed_at + interval(cx.object()) + MARGIN)
        && cx.now.moment < due
        && !cx.history.status_has_changed
    {
        return Verdict::progressing("Flagger has not seen the change to its target yet").until(due);
    }
    match (target.find(cx), primary.find(cx)) {
        (Found::Live(target, wanted), Found::Live(primary, live)) if !is_promoted(wanted, live) => {
            Verdict::progressing(format!(
                "the pod template of {} has not been promoted to {}",
                target.object, primary.object
            ))
        }
        // With skipAnalysis, the phase is Succeeded as soon as the primary has been written.
        (_, Found::Live(primary, _)) if !primary.is_settled() => primary.waiting_or_failed_verdict(),
        (Found::Unreadable(reason), _) => target.unchecked(own, &reason),
        (_, Found::Unreadable(reason)) => primary.unchecked(own, &reason),
        (Found::Absent(_), _) => target.unchecked(own, "it does not exist"),
        (_, Found::Absent(_)) => primary.unchecked(own, "it does not exist"),
        _ => own,
    }
}

/// Whether a change starts an analysis. Of a workload, only the pod template counts.
fn starts_analysis(before: &Object, live: &Object) -> bool {
    live.spec()["template"].is_null() || before.spec()["template"] != live.spec()["template"]
}

/// Flagger does not try a revision again. A failure from before the wait may be about the previous revision.
fn judge_failure(own: Verdict, changed_at: Option<Moment>, cx: &Context<'_>) -> Verdict {
    if cx.pin.object.status()["phase"] != "Failed" || cx.history.conditions_have_changed {
        return Verdict::failed(own.message);
    }
    let due = changed_at.unwrap_or_default().max(cx.pin.moment) + interval(cx.object()) + MARGIN;
    if cx.now.moment < due {
        return Verdict::progressing(format!("{}, which may be about the previous revision", own.message)).until(due);
    }
    Verdict::failed(format!("{}, and Flagger has started no other analysis", own.message))
}

fn interval(canary: &Object) -> Duration {
    let written = text(&canary.spec()["analysis"]["interval"]).parse::<SignedDuration>();
    written.map_or(DEFAULT_INTERVAL, SignedDuration::unsigned_abs).max(MIN_INTERVAL)
}

/// The primary can have more labels and annotations than its target, such as `flagger-id`.
fn is_promoted(target: &Object, primary: &Object) -> bool {
    let wanted = &target.spec()["template"];
    let live = &primary.spec()["template"];
    let has_all = |field: &str| {
        let mut wanted = wanted["metadata"][field].as_object().into_iter().flatten();
        wanted.all(|(key, value)| is_copy(value, &live["metadata"][field][key]))
    };
    has_all("labels") && has_all("annotations") && is_copy(&wanted["spec"], &live["spec"])
}

/// Whether the two differ only as Flagger makes them differ.
fn is_copy(original: &Json, copy: &Json) -> bool {
    match (original, copy) {
        (Json::String(original), Json::String(copy)) => {
            original == copy || copy.as_str().strip_suffix(PRIMARY) == Some(original.as_str())
        }
        (Json::Array(_), _) | (_, Json::Array(_)) => {
            let original = items(original);
            let copy = items(copy);
            original.len() == copy.len() && original.iter().zip(copy).all(|(original, copy)| is_copy(original, copy))
        }
        (Json::Object(_), _) | (_, Json::Object(_)) => {
            let fields = [original, copy].into_iter().filter_map(Json::as_object).flatten();
            // A set, so that a field which both have is compared once.
            let names: BTreeSet<_> = fields.map(|(name, _)| name).collect();
            names.into_iter().all(|name| name == SCALE_TO_ZERO || is_copy(&original[name], &copy[name]))
        }
        _ => original == copy,
    }
}
