//! Adds up the pods of a namespace as they would be, since a dry run shows only whether one more fits.

use std::collections::{BTreeSet, HashMap};

use super::admission::Admitted;
use super::outlook::{Outlook, owner_of};
use super::rollout::Rollout;
use super::summary::Summary;
use crate::json::{Json, as_text, items, text};
use crate::model::resource::{PODS, PVCS, RESOURCE_QUOTAS};
use crate::model::views::quantity::amount;
use crate::spec::target::TargetSpec;
use crate::{ConsequenceKind, DiffAction};

/// A workload, and one of its new pods.
struct Workload<'a> {
    rollout: &'a Rollout<'a>,
    pod: &'a Json,
}

/// How much of one of a quota's resources is used.
struct Usage {
    now: f64,
    in_the_end: f64,
    /// While a rolling update has its first new pod and all of its old ones.
    with_one_more_pod: f64,
}

/// `admitted` has an item for each of the outlook's rollouts.
pub fn check(outlook: &Outlook<'_>, admitted: &[Admitted<'_>], summary: &mut Summary) {
    let growing = outlook.rollouts.iter().filter(|rollout| rollout.creates_pods() && rollout.wanted > 0);
    for namespace in growing.map(|rollout| rollout.namespace).collect::<BTreeSet<_>>() {
        let mut here = outlook.rollouts.iter().zip(admitted).filter(|(rollout, _)| rollout.namespace == namespace);
        // In a plan, the last change of a workload counts.
        let mut workloads = HashMap::new();
        for (rollout, admitted) in here.clone().filter(|(rollout, _)| changes_its_pods(rollout, outlook)) {
            let pod = if let Admitted::Pod(pod) = admitted { pod } else { rollout.template };
            workloads.insert(rollout.id().1, Workload { rollout, pod });
        }
        if here.any(|(_, admitted)| matches!(admitted, Admitted::OverQuota)) {
            continue;
        }
        if let Err(reason) = check_namespace(namespace, &workloads, outlook, summary) {
            let message = format!("the new pods in {namespace} were not added up against quotas, as {reason}");
            summary.add_general(ConsequenceKind::Unchecked, message);
        }
    }
}

/// A Job does not count, since its pods end and leave their room to others.
fn changes_its_pods(rollout: &Rollout<'_>, outlook: &Outlook<'_>) -> bool {
    match rollout.change.action {
        _ if rollout.change.target.runs_once() => false,
        DiffAction::Prune => outlook.settings.prunes_first,
        DiffAction::Delete => true,
        DiffAction::Create | DiffAction::Update | DiffAction::Adopt | DiffAction::Recreate => {
            (rollout.creates_pods() || rollout.wanted != rollout.wanted_before) && rollout.left_behind.is_none()
        }
        _ => false,
    }
}

/// The error is why a list cannot be read.
fn check_namespace<'a>(
    namespace: &str,
    workloads: &HashMap<String, Workload<'_>>,
    outlook: &Outlook<'a>,
    summary: &mut Summary,
) -> Result<(), &'a str> {
    // Which pods a quota with scopes counts is left to the server's dry run.
    let has_no_scopes =
        |quota: &&Json| items(&quota["spec"]["scopes"]).is_empty() && quota["spec"]["scopeSelector"].is_null();
    for quota in outlook.objects_after(&RESOURCE_QUOTAS, namespace)?.into_iter().filter(has_no_scopes) {
        for (resource, hard) in quota["spec"]["hard"].as_object().into_iter().flatten() {
            let Usage { now, in_the_end, with_one_more_pod } = match resource {
                "persistentvolumeclaims" | "count/persistentvolumeclaims" | "requests.storage" => {
                    usage_of_claims(namespace, resource, workloads, outlook)?
                }
                _ => usage_of_pods(namespace, resource, workloads, outlook)?,
            };
            // Sums of decimal fractions are not exact.
            let exceeds = |used: f64| used > now.max(quantity(hard).unwrap_or(f64::INFINITY)) * (1.0 + 1e-9);
            let (problem, used) = if exceeds(in_the_end) {
                ("some pods would be refused", in_the_end)
            } else if exceeds(with_one_more_pod) {
                ("the first new pod of a rolling update would be refused", with_one_more_pod)
            } else {
                continue;
            };
            let quota = TargetSpec::named(RESOURCE_QUOTAS, namespace, text(&quota["metadata"]["name"]));
            let (used, hard) = (format_amount(used, resource), as_text(hard));
            let remark = format!("{problem}, as {resource} comes to {used} and the quota is {hard}");
            summary.add_remark(ConsequenceKind::Risk, quota.reference(), &remark);
        }
    }
    Ok(())
}

fn usage_of_pods<'a>(
    namespace: &str,
    resource: &str,
    workloads: &HashMap<String, Workload<'_>>,
    outlook: &Outlook<'a>,
) -> Result<Usage, &'a str> {
    let usage = |pod: &Json| usage_of_pod_spec(&pod["spec"], resource);
    let present = outlook.facts.list(&PODS, namespace)?;
    let now: f64 = present.iter().map(usage).sum();
    let of_others: f64 = present.iter().filter(|pod| !workloads.contains_key(&owner_of(pod))).map(usage).sum();
    let of_ours: f64 = workloads.values().map(|Workload { rollout, pod }| usage(pod) * rollout.wanted as f64).sum();
    let surges = workloads.values().filter(|Workload { rollout, .. }| {
        rollout.replaced > 0 && rollout.needs_room_first() && !outlook.makes_room_before(rollout)
    });
    let largest_new_pod = surges.map(|workload| usage(workload.pod)).fold(0.0, f64::max);
    Ok(Usage { now, in_the_end: of_others + of_ours, with_one_more_pod: now + largest_new_pod })
}

/// A StatefulSet creates a claim from each of its templates for each pod, unless one of that name exists.
fn usage_of_claims<'a>(
    namespace: &str,
    resource: &str,
    workloads: &HashMap<String, Workload<'_>>,
    outlook: &Outlook<'a>,
) -> Result<Usage, &'a str> {
    let usage = |claim: &Json| match resource {
        "requests.storage" => quantity(&claim["spec"]["resources"]["requests"]["storage"]).unwrap_or_default(),
        _ => 1.0,
    };
    let claims = outlook.objects_after(&PVCS, namespace)?;
    let now: f64 = claims.iter().copied().map(usage).sum();
    let mut in_the_end = now;
    for Workload { rollout, .. } in workloads.values() {
        for template in items(&rollout.change.after["spec"]["volumeClaimTemplates"]) {
            let prefix = format!("{}-{}-", text(&template["metadata"]["name"]), rollout.change.target.name);
            let ordinal = |claim: &&Json| text(&claim["metadata"]["name"]).strip_prefix(&prefix)?.parse::<usize>().ok();
            let existing = claims.iter().filter_map(ordinal).filter(|ordinal| *ordinal < rollout.wanted).count();
            in_the_end += usage(template) * rollout.wanted.saturating_sub(existing) as f64;
        }
    }
    Ok(Usage { now, in_the_end, with_one_more_pod: now })
}

fn quantity(json: &Json) -> Option<f64> {
    amount(json).or(json.as_f64())
}

/// How much of a quota's resource one pod takes, as in `PodUsageFunc` of pkg/quota/v1/evaluator/core/pods.go.
fn usage_of_pod_spec(spec: &Json, resource: &str) -> f64 {
    let (side, name) = match resource.split_once('.') {
        Some((side @ ("requests" | "limits"), name)) => (side, name),
        _ if ["pods", "count/pods"].contains(&resource) => return 1.0,
        _ => ("requests", resource),
    };
    // A request that is not set is the limit.
    let of =
        |holder: &Json| quantity(&holder["resources"][side][name]).or(quantity(&holder["resources"]["limits"][name]));
    let (mut sidecars, mut during_init) = (0.0, 0.0_f64);
    for container in items(&spec["initContainers"]) {
        let own = of(container).unwrap_or_default();
        during_init = during_init.max(sidecars + own);
        if container["restartPolicy"] == "Always" {
            sidecars += own;
        }
    }
    let running = sidecars + items(&spec["containers"]).iter().filter_map(of).sum::<f64>();
    of(spec).unwrap_or(running.max(during_init)) + quantity(&spec["overhead"][name]).unwrap_or_default()
}

fn format_amount(amount: f64, resource: &str) -> String {
    const MEBIBYTE: f64 = 1024.0 * 1024.0;
    if ["memory", "storage", "hugepages"].iter().any(|word| resource.contains(word)) {
        format!("{}Mi", (amount / MEBIBYTE).ceil())
    } else {
        ((amount * 1000.0).round() / 1000.0).to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn a_pod_takes_what_its_containers_need_at_any_one_time() {
        let cpu = |side: &str, cpu: &str| json!({"resources": {side: {"cpu": cpu}}});
        let sidecar = json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": "1"}}});
        let containers = json!([cpu("requests", "500m"), cpu("limits", "2")]);
        let pod = |init: Json| json!({"containers": containers, "initContainers": init});
        assert_eq!(usage_of_pod_spec(&pod(json!([])), "cpu"), 2.5);
        assert_eq!(usage_of_pod_spec(&pod(json!([])), "limits.cpu"), 2.0);
        assert_eq!(usage_of_pod_spec(&pod(json!([sidecar])), "requests.cpu"), 3.5);
        assert_eq!(usage_of_pod_spec(&pod(json!([sidecar, cpu("requests", "4")])), "requests.cpu"), 5.0);
        assert_eq!(
            [usage_of_pod_spec(&pod(json!([])), "pods"), usage_of_pod_spec(&pod(json!([])), "services")],
            [1.0, 0.0]
        );
    }
}
