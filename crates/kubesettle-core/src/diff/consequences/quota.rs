//! Adds up the pods of a namespace as they would be, since a dry run shows only whether one more fits.

use std::collections::{BTreeSet, HashMap};

use super::admission::Admitted;
use super::outlook::{Outlook, owner_of};
use super::rollout::Rollout;
use super::summary::Summary;
use crate::json::{Json, as_text, items, text};
use crate::model::resource::{PODS, RESOURCE_QUOTAS};
use crate::model::views::quantity::amount;
use crate::spec::target::TargetSpec;
use crate::{ConsequenceKind, DiffAction};

/// `admitted` has an item for each of the outlook's rollouts.
pub fn check(outlook: &Outlook<'_>, admitted: &[Admitted<'_>], prunes_first: bool, summary: &mut Summary) {
    let growing = outlook.rollouts.iter().filter(|rollout| rollout.creates_pods() && rollout.wanted > 0);
    for namespace in growing.map(|rollout| rollout.namespace).collect::<BTreeSet<_>>() {
        let here = outlook.rollouts.iter().zip(admitted).filter(|(rollout, _)| rollout.namespace == namespace);
        let here: Vec<_> = here.collect();
        if here.iter().any(|(_, admitted)| matches!(admitted, Admitted::OverQuota)) {
            continue;
        }
        if let Err(reason) = check_namespace(namespace, &here, prunes_first, outlook, summary) {
            let message = format!("the new pods in {namespace} were not added up against quotas, as {reason}");
            summary.add_general(ConsequenceKind::Unchecked, message);
        }
    }
}

/// The error is why the quotas or the pods cannot be listed.
fn check_namespace<'a>(
    namespace: &str,
    rollouts: &[(&Rollout<'_>, &Admitted<'_>)],
    prunes_first: bool,
    outlook: &Outlook<'a>,
    summary: &mut Summary,
) -> Result<(), &'a str> {
    let mut quotas = outlook.objects_after(&RESOURCE_QUOTAS, namespace)?;
    // Which pods a quota with scopes counts is left to the server's dry run.
    quotas.retain(|quota| items(&quota["spec"]["scopes"]).is_empty() && quota["spec"]["scopeSelector"].is_null());
    if quotas.is_empty() {
        return Ok(());
    }
    let present = outlook.facts.list(&PODS, namespace)?;
    // For each workload whose pods change, one of its new pods and their number. In a plan, the last change counts.
    let mut changing = HashMap::new();
    for (rollout, admitted) in rollouts {
        let is_counted = match rollout.change.action {
            DiffAction::Prune => prunes_first,
            DiffAction::Delete => true,
            DiffAction::Create | DiffAction::Update | DiffAction::Adopt | DiffAction::Recreate => {
                let changes_pods = rollout.creates_pods() || rollout.wanted != rollout.wanted_before;
                changes_pods && rollout.left_behind.is_none()
            }
            _ => false,
        };
        if is_counted {
            let pod = if let Admitted::Pod(pod) = admitted { pod } else { rollout.template };
            changing.insert(rollout.id().1, (pod, rollout.wanted));
        }
    }
    let others: Vec<_> = present.iter().filter(|pod| !changing.contains_key(&owner_of(pod))).collect();

    for quota in quotas {
        for (resource, hard) in quota["spec"]["hard"].as_object().into_iter().flatten() {
            let usage = |pod: &Json| usage(&pod["spec"], resource);
            let new: f64 = changing.values().map(|(pod, count)| usage(pod) * *count as f64).sum();
            let total = new + others.iter().copied().map(usage).sum::<f64>();
            // Sums of decimal fractions are not exact.
            let exceeds = |limit: f64| total > limit * (1.0 + 1e-9);
            if quantity(hard).is_some_and(exceeds) && exceeds(present.iter().map(usage).sum()) {
                let quota = TargetSpec::named(RESOURCE_QUOTAS, namespace, text(&quota["metadata"]["name"]));
                let remark = format!(
                    "some pods would be refused, as {resource} comes to {} and the quota is {}",
                    format_amount(total, resource),
                    as_text(hard)
                );
                summary.add_remark(ConsequenceKind::Risk, quota.reference(), &remark);
            }
        }
    }
    Ok(())
}

fn quantity(json: &Json) -> Option<f64> {
    amount(json).or(json.as_f64())
}

/// How much of a quota's resource one pod takes, as in `PodUsageFunc` of pkg/quota/v1/evaluator/core/pods.go.
fn usage(spec: &Json, resource: &str) -> f64 {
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
        assert_eq!(usage(&pod(json!([])), "cpu"), 2.5);
        assert_eq!(usage(&pod(json!([])), "limits.cpu"), 2.0);
        assert_eq!(usage(&pod(json!([sidecar])), "requests.cpu"), 3.5);
        assert_eq!(usage(&pod(json!([sidecar, cpu("requests", "4")])), "requests.cpu"), 5.0);
        assert_eq!([usage(&pod(json!([])), "pods"), usage(&pod(json!([])), "services")], [1.0, 0.0]);
    }
}
