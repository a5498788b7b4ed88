//! Has the server admit one pod of each workload, as a dry run. It accepts a Deployment whose pods it would refuse.

use super::facts::{Obstacle, Question};
use super::outlook::Outlook;
use super::references::is_new_namespace;
use super::rollout::Rollout;
use super::summary::Summary;
use crate::ConsequenceKind;
use crate::diff::change::ObjectChange;
use crate::json::{Json, items, json, text};
use crate::model::field_path::FieldPath;
use crate::model::resource::{NAMESPACES, PODS, RESOURCE_QUOTAS, SERVICE_ACCOUNTS};

/// What admission has said to a pod of one workload.
pub enum Admitted<'a> {
    /// The pod, with the defaults of any LimitRange.
    Pod(&'a Json),
    /// The summary says that a quota has no room for it.
    OverQuota,
    Unknown,
}

/// Returns an item for each of the outlook's rollouts.
pub fn check<'a>(outlook: &Outlook<'a>, summary: &mut Summary) -> Vec<Admitted<'a>> {
    let is_about_admission = |change: &&ObjectChange| change.is_change && decides_admission(change);
    let rule_changes: Vec<_> = outlook.changes.iter().filter(is_about_admission).collect();
    outlook.rollouts.iter().map(|rollout| check_one(rollout, &rule_changes, outlook, summary)).collect()
}

fn check_one<'a>(
    rollout: &Rollout<'a>,
    rule_changes: &[&ObjectChange],
    outlook: &Outlook<'a>,
    summary: &mut Summary,
) -> Admitted<'a> {
    // The dry run of its write has checked a Pod.
    if !rollout.creates_pods() || rollout.change.target.resource == PODS {
        return Admitted::Unknown;
    }
    let workload = rollout.change.reference();
    let unchecked = |reason: &str| format!("the admission of new pods was not checked, as {reason}");
    if is_new_namespace(rollout.namespace, outlook) {
        summary.add_unchecked(workload, unchecked("the namespace does not exist yet"));
        return Admitted::Unknown;
    }
    let Some(answer) = sample_pod(rollout, outlook).and_then(|question| outlook.facts.ask(question)) else {
        return Admitted::Unknown;
    };
    let is_for_its_namespace = |change: &&&ObjectChange| match &change.target.namespace {
        Some(namespace) => namespace == rollout.namespace,
        None => change.target.resource != NAMESPACES || change.target.name == rollout.namespace,
    };
    let mut new_rules = rule_changes.iter().filter(is_for_its_namespace);
    let is_quota = |change: &&&ObjectChange| change.target.resource == RESOURCE_QUOTAS;
    let has_new_quota = new_rules.clone().any(|change| is_quota(&change));
    let new_rule = new_rules.find(|change| !is_quota(change)).map(|change| summary.name(&change.reference()));

    match (answer, new_rule) {
        (Ok(pod), None) => return Admitted::Pod(pod),
        (Ok(pod), Some(rule)) => {
            summary.add_unchecked(workload, format!("new pods are admitted now, and {rule} may change that"));
            return Admitted::Pod(pod);
        }
        (Err(Obstacle::Unchecked(reason)), _) => summary.add_unchecked(workload, unchecked(reason)),
        (Err(Obstacle::Refused(reason)), Some(rule)) => {
            let remark = format!("its pods would be refused, unless {rule} changes that: {reason}");
            summary.add_remark(ConsequenceKind::Risk, workload, &remark);
        }
        (Err(Obstacle::Refused(reason)), None) => {
            summary.add_remark(ConsequenceKind::Risk, workload, &format!("its pods would be refused: {reason}"));
        }
        (Err(Obstacle::OverQuota(reason)), _)
            if rollout.needs_room_first() && !has_new_quota && !outlook.makes_room_before(rollout) =>
        {
            summary.add_remark(ConsequenceKind::Risk, workload, &format!("its pods would be refused: {reason}"));
            return Admitted::OverQuota;
        }
        (Err(Obstacle::OverQuota(_)), _) => {}
    }
    Admitted::Unknown
}

/// Whether the change alters the rules by which pods are admitted, which a dry run does not see.
fn decides_admission(change: &ObjectChange) -> bool {
    let resource = &change.target.resource;
    if *resource == NAMESPACES {
        return change.before["metadata"]["labels"] != change.after["metadata"]["labels"];
    }
    if resource.group != "admissionregistration.k8s.io" {
        return *resource == RESOURCE_QUOTAS || resource.is("", "LimitRange");
    }
    let is_for_pods = |object: &Json| {
        let of_webhooks = items(&object["webhooks"]).iter().flat_map(|webhook| items(&webhook["rules"]));
        let mut rules = of_webhooks.chain(items(&object["spec"]["matchConstraints"]["resourceRules"]));
        rules.any(|rule| items(&rule["resources"]).iter().any(|name| ["pods", "*", "*/*"].contains(&text(name))))
    };
    resource.kind.ends_with("Binding") || is_for_pods(&change.before) || is_for_pods(&change.after)
}

/// A pod as the controller would create it, without what the server would refuse only because it does not exist yet.
///
/// `None` until it is known whether its ServiceAccount exists.
fn sample_pod(rollout: &Rollout<'_>, outlook: &Outlook<'_>) -> Option<Question> {
    let mut spec = rollout.spec_without_claimed_volumes();
    let account = text(&rollout.template["spec"]["serviceAccountName"]);
    let lacks_account = match outlook.changes_to(&SERVICE_ACCOUNTS, rollout.namespace, account) {
        _ if ["", "default"].contains(&account) => false,
        [first, ..] => first.before.is_null(),
        [] => matches!(outlook.facts.object(&SERVICE_ACCOUNTS, rollout.namespace, account)?, Ok(Json::Null)),
    };
    if lacks_account {
        FieldPath::of(&["serviceAccountName"]).remove_from(&mut spec);
        FieldPath::of(&["serviceAccount"]).remove_from(&mut spec);
    }
    for (field, kind) in [("priorityClassName", "PriorityClass"), ("runtimeClassName", "RuntimeClass")] {
        let creates_it = |change: &ObjectChange| {
            change.target.resource.kind == kind && spec[field] == change.target.name && change.before.is_null()
        };
        if spec[field].is_string() && outlook.changes.iter().any(creates_it) {
            FieldPath::of(&[field]).remove_from(&mut spec);
        }
    }
    let mut volumes = items(&spec["volumes"]).to_vec();
    for claim in items(&rollout.change.after["spec"]["volumeClaimTemplates"]) {
        let name = &claim["metadata"]["name"];
        volumes.push(json!({"name": name, "persistentVolumeClaim": {"claimName": name}}));
    }
    spec["volumes"] = volumes.into();
    let name =
        format!("{}-dry-run", rollout.change.target.name.chars().take(50).collect::<String>().trim_end_matches('.'));
    let template = &rollout.template["metadata"];
    let metadata = json!({"name": name, "labels": template["labels"], "annotations": template["annotations"]});
    let manifest = json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}).to_string();
    Some(Question::Pod { namespace: rollout.namespace.to_owned(), name, manifest })
}
