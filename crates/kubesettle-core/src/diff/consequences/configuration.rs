//! The pods that go on with a ConfigMap or a Secret that the changes rewrite or prune.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::effects::pods;
use super::outlook::{Outlook, owner_of};
use super::summary::Summary;
use crate::json::text;
use crate::model::views::pod_references::{is_pod_configuration, pod_references};
use crate::model::views::startup_config::{ConfigName, changed_keys};
use crate::spec::target::TargetSpec;
use crate::task::readers::{ConfigChange, ReadersRequest};
use crate::{ConsequenceKind, DiffAction};

/// The index of each change that would prune what a pod still uses by then, with a description of that pod.
pub fn pruned_but_in_use(outlook: &Outlook<'_>) -> Vec<(usize, String)> {
    let mut users_by_namespace = HashMap::new();
    let mut in_use = Vec::new();
    for (index, change) in outlook.changes.iter().enumerate() {
        let TargetSpec { resource, namespace: Some(namespace), name, .. } = &change.target else { continue };
        if change.action != DiffAction::Prune || !is_pod_configuration(resource) {
            continue;
        }
        let users = users_by_namespace.entry(namespace).or_insert_with(|| users_in(outlook, namespace));
        in_use.extend(users.get(&(&*resource.kind, &**name)).map(|user| (index, user.clone())));
    }
    in_use
}

/// By the kind and name of each object that a pod uses afterwards, one such pod.
fn users_in<'a>(outlook: &Outlook<'a>, namespace: &str) -> HashMap<(&'a str, &'a str), String> {
    let mut users = HashMap::new();
    for rollout in outlook.rollouts.iter().filter(|rollout| rollout.namespace == namespace) {
        if rollout.wanted > 0 && rollout.creates_pods() && !rollout.change.target.runs_once() {
            for reference in pod_references(&rollout.template["spec"]) {
                users.insert(reference, format!("a new pod of {}", rollout.change.reference()));
            }
        }
    }
    // Where pods cannot be listed, the release has already decided to keep all configuration.
    for pod in outlook.remaining_pods(namespace).unwrap_or_default() {
        for reference in pod_references(&pod["spec"]) {
            users.entry(reference).or_insert_with(|| format!("pod {}", text(&pod["metadata"]["name"])));
        }
    }
    users
}

/// Names the pods that have read a changed value at start, and are not replaced.
pub fn find_stale_pods(outlook: &Outlook<'_>, summary: &mut Summary) {
    let mut by_namespace = BTreeMap::<_, BTreeMap<_, _>>::new();
    for change in outlook.changes {
        let TargetSpec { resource, namespace: Some(namespace), name, .. } = &change.target else { continue };
        let Some(config) = ConfigName::of(resource, name) else { continue };
        let config_change = match change.action {
            DiffAction::Create => ConfigChange::Created,
            DiffAction::Update | DiffAction::Adopt | DiffAction::Recreate => {
                ConfigChange::Keys(changed_keys(&change.before, &change.after))
            }
            _ => continue,
        };
        if !matches!(&config_change, ConfigChange::Keys(keys) if keys.is_empty()) {
            by_namespace.entry(namespace.clone()).or_default().insert(config, config_change);
        }
    }
    for (namespace, changes) in by_namespace {
        describe_readers(&ReadersRequest { namespace, changes }, outlook, summary);
    }
}

fn describe_readers(request: &ReadersRequest, outlook: &Outlook<'_>, summary: &mut Summary) {
    let reference =
        |config: &ConfigName| TargetSpec::named(config.resource(), &request.namespace, &config.name).reference();
    let remaining = match outlook.remaining_pods(&request.namespace) {
        Ok(remaining) => remaining,
        Err(reason) => {
            for (config, _) in request.changes.iter().filter(|(_, change)| matches!(change, ConfigChange::Keys(_))) {
                summary.add_unchecked(reference(config), format!("pods may keep the old configuration; {reason}"));
            }
            return;
        }
    };
    let mut stale = HashMap::<_, (BTreeSet<_>, BTreeSet<_>)>::new();
    for pod in remaining {
        for reader in request.readers_in(pod) {
            let (names, owners) = stale.entry(reader.config).or_default();
            names.insert(reader.pod);
            owners.insert(owner_of(pod));
        }
    }
    for config in request.changes.keys() {
        let Some((names, owners)) = stale.remove(&config.to_string()) else { continue };
        let owners = Vec::from_iter(owners).join(", ");
        let remark = format!("{} the old configuration until restarted ({owners})", pods(names.len(), "keeps", "keep"));
        summary.add_remark(ConsequenceKind::Effect, reference(config), &remark);
    }
}
