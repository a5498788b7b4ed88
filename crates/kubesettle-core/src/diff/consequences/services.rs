//! Finds the Services that the changes leave with no pod to select.

use std::collections::{BTreeMap, BTreeSet};

use super::outlook::Outlook;
use super::rollout::Rollout;
use super::summary::Summary;
use crate::diff::change::ObjectChange;
use crate::json::{Json, text};
use crate::model::labels::Selector;
use crate::model::resource::{PODS, SERVICES};
use crate::spec::target::TargetSpec;
use crate::{ConsequenceKind, DiffAction};

pub fn find_empty(outlook: &Outlook<'_>, summary: &mut Summary) {
    let mut suspects = BTreeMap::<_, BTreeMap<_, _>>::new();
    for change in outlook.changes.iter().filter(|change| has_a_new_selector(change)) {
        let namespace = change.target.namespace.as_deref().unwrap_or_default();
        suspects.entry(namespace).or_default().insert(&*change.target.name, &change.after);
    }
    for namespace in namespaces_with_lost_labels(outlook) {
        let lost: Vec<_> = outlook.changes_in(namespace).filter_map(lost_labels).collect();
        let services = outlook.objects_after(&SERVICES, namespace).unwrap_or_else(|reason| {
            let message = format!("a Service in {namespace} may lose its pods; {reason}");
            summary.add_general(ConsequenceKind::Unchecked, message);
            Vec::new()
        });
        for service in services {
            if selector_of(service).is_some_and(|selector| lost.iter().any(|labels| selector.matches(labels))) {
                suspects.entry(namespace).or_default().insert(text(&service["metadata"]["name"]), service);
            }
        }
    }
    for (namespace, services) in suspects {
        check(namespace, services, outlook, summary);
    }
}

fn check(namespace: &str, services: BTreeMap<&str, &Json>, outlook: &Outlook<'_>, summary: &mut Summary) {
    let workloads: Vec<_> =
        outlook.changes_in(namespace).filter(|change| pod_labels(change, &change.after).is_object()).collect();
    for (name, service) in services {
        let Some(selector) = selector_of(service) else { continue };
        let for_templates = without_labels_of_single_pods(service);
        let selected: Vec<_> =
            workloads.iter().filter(|change| for_templates.matches(pod_labels(change, &change.after))).collect();
        if selected.iter().any(|change| has_pods_with_its_labels(change)) {
            continue;
        }
        let reference = TargetSpec::named(SERVICES, namespace, name).reference();
        let (present, remaining) = match (outlook.facts.list(&PODS, namespace), outlook.remaining_pods(namespace)) {
            (Ok(present), Ok(remaining)) => (present, remaining),
            (Err(reason), _) | (_, Err(reason)) => {
                summary.add_unchecked(reference, format!("no manifest has pods for it, and {reason}"));
                continue;
            }
        };
        let before = outlook.changes_to(&SERVICES, namespace, name).first().map_or(service, |change| &change.before);
        let has_pods_now =
            selector_of(before).is_some_and(|old| present.iter().any(|pod| old.matches(&pod["metadata"]["labels"])));
        // A workload with no replicas is a deliberate state, unless a Service that has pods is moved to it.
        let is_deliberate = !selected.is_empty() && !has_pods_now;
        if !is_deliberate && !remaining.iter().any(|pod| selector.matches(&pod["metadata"]["labels"])) {
            summary.add_sentence(
                ConsequenceKind::Risk,
                reference,
                &format!("would select no pod: none has the labels {selector}"),
            );
        }
    }
}

/// The Service's selector, without the labels that the StatefulSet controller adds to each pod.
fn without_labels_of_single_pods(service: &Json) -> Selector {
    let is_of_one_pod =
        |key: &str| ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"].contains(&key);
    let labels = service["spec"]["selector"].as_object().into_iter().flatten();
    Selector::from_map(
        &labels.filter(|(key, _)| !is_of_one_pod(key)).map(|(key, value)| (key, value.clone())).collect(),
    )
}

/// Whether the workload will have pods with the labels of its template. A custom one is taken to.
fn has_pods_with_its_labels(change: &ObjectChange) -> bool {
    let keeps_its_labels = pod_labels(change, &change.before) == pod_labels(change, &change.after);
    Rollout::of(change).is_none_or(|rollout| {
        rollout.wanted > 0
            && (keeps_its_labels || rollout.starts_afresh() || rollout.replaced > 0 || rollout.wanted > rollout.present)
    })
}

/// `None` for a Service that selects no pods on purpose.
fn selector_of(service: &Json) -> Option<Selector> {
    let selector = Selector::from_map(&service["spec"]["selector"]);
    if selector.is_empty() || service["spec"]["type"] == "ExternalName" { None } else { Some(selector) }
}

fn has_a_new_selector(change: &ObjectChange) -> bool {
    change.target.resource == SERVICES
        && change.action != DiffAction::Unknown
        && change.before["spec"]["selector"] != change.after["spec"]["selector"]
}

/// The labels that the object gives its pods. Custom workloads have their templates where a Deployment does.
fn pod_labels<'a>(change: &ObjectChange, object: &'a Json) -> &'a Json {
    let resource = &change.target.resource;
    let template = if *resource == PODS {
        object
    } else if resource.is("batch", "CronJob") {
        &object["spec"]["jobTemplate"]["spec"]["template"]
    } else {
        &object["spec"]["template"]
    };
    &template["metadata"]["labels"]
}

/// The labels that the object's pods have now, if they will not all be there afterwards.
fn lost_labels(change: &ObjectChange) -> Option<&Json> {
    let (before, after) = (pod_labels(change, &change.before), pod_labels(change, &change.after));
    let has_lost_one = before.as_object()?.iter().any(|(key, value)| after[key] != *value);
    if has_lost_one && change.is_change && !change.target.runs_once() { Some(before) } else { None }
}

fn namespaces_with_lost_labels<'a>(outlook: &Outlook<'a>) -> BTreeSet<&'a str> {
    let changes = outlook.changes.iter().filter(|change| lost_labels(change).is_some());
    changes.filter_map(|change| change.target.namespace.as_deref()).collect()
}
