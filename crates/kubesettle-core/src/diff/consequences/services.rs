//! Finds the Services that the changes leave with no pod to select.

use std::collections::{BTreeMap, BTreeSet};

use super::outlook::Outlook;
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
    // A workload with no replicas counts, since that is a deliberate state.
    let templates: Vec<_> = outlook.changes_in(namespace).map(|change| pod_labels(change, &change.after)).collect();
    for (name, service) in services {
        let Some(selector) = selector_of(service) else { continue };
        // The StatefulSet controller adds these to each pod.
        let mut own_labels = service["spec"]["selector"].clone();
        own_labels.as_object_mut().into_iter().for_each(|labels| {
            labels.retain(|key, _| {
                !["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"].contains(&key)
            });
        });
        let of_templates = Selector::from_map(&own_labels);
        if templates.iter().any(|labels| labels.is_object() && of_templates.matches(labels)) {
            continue;
        }
        let service = TargetSpec::named(SERVICES, namespace, name).reference();
        match outlook.remaining_pods(namespace) {
            Ok(pods) if pods.iter().any(|pod| selector.matches(&pod["metadata"]["labels"])) => {}
            Ok(_) => {
                let predicate = format!("would select no pod: none has the labels {selector}");
                summary.add_sentence(ConsequenceKind::Risk, service, &predicate);
            }
            Err(reason) => summary.add_unchecked(service, format!("no manifest has pods for it, and {reason}")),
        }
    }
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
