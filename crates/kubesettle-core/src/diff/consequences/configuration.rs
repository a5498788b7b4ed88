//! The pods that go on with a ConfigMap or a Secret that the changes rewrite or prune.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::effects::pods;
use super::outlook::{Outlook, owner_of};
use super::rollout::Rollout;
use super::summary::Summary;
use crate::diff::change::ObjectChange;
use crate::json::text;
use crate::model::views::pod_references::{is_pod_configuration, pod_references};
use crate::model::views::startup_config::{ConfigName, StartupRead, changed_keys, startup_reads};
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

/// A ConfigMap or a Secret whose values change.
struct ChangedConfig<'a> {
    change: &'a ObjectChange,
    name: ConfigName,
    keys: ConfigChange,
}

/// Names the pods that have read a changed value at start, and are not replaced afterwards.
pub fn find_stale_pods(outlook: &Outlook<'_>, summary: &mut Summary) {
    let mut by_namespace = BTreeMap::<_, Vec<_>>::new();
    for change in outlook.changes {
        let TargetSpec { resource, namespace: Some(namespace), name, .. } = &change.target else { continue };
        let Some(name) = ConfigName::of(resource, name) else { continue };
        let keys = match change.action {
            DiffAction::Create => ConfigChange::Created,
            DiffAction::Update | DiffAction::Adopt | DiffAction::Recreate => {
                ConfigChange::Keys(changed_keys(&change.before, &change.after))
            }
            _ => continue,
        };
        if !matches!(&keys, ConfigChange::Keys(keys) if keys.is_empty()) {
            by_namespace.entry(namespace).or_default().push(ChangedConfig { change, name, keys });
        }
    }
    for (namespace, configs) in by_namespace {
        let mut present = present_readers(namespace, &configs, outlook, summary);
        for config in configs {
            let mut counts = present.remove(&config.name.to_string()).unwrap_or_default();
            count_changed_pods(&mut counts, &config, outlook);
            counts.retain(|_, count| *count > 0);
            if !counts.is_empty() {
                let stale = pods(counts.values().sum(), "keeps", "keep");
                let owners = Vec::from_iter(counts.into_keys()).join(", ");
                let remark = format!("{stale} the old configuration until restarted ({owners})");
                summary.add_remark(ConsequenceKind::Effect, config.change.reference(), &remark);
            }
        }
    }
}

/// For each ConfigMap and Secret, how many of the remaining pods of each workload have read what changes in it.
fn present_readers(
    namespace: &str,
    configs: &[ChangedConfig<'_>],
    outlook: &Outlook<'_>,
    summary: &mut Summary,
) -> HashMap<String, BTreeMap<String, usize>> {
    let remaining = outlook.remaining_pods(namespace).unwrap_or_else(|reason| {
        for config in configs.iter().filter(|config| matches!(config.keys, ConfigChange::Keys(_))) {
            summary.add_unchecked(config.change.reference(), format!("pods may keep the old configuration; {reason}"));
        }
        Vec::new()
    });
    let changes = configs.iter().map(|config| (config.name.clone(), config.keys.clone())).collect();
    let request = ReadersRequest { namespace: namespace.to_owned(), changes };
    let mut counts = HashMap::<_, BTreeMap<_, _>>::new();
    for pod in remaining {
        let mut readers = request.readers_in(pod);
        readers.retain(|reader| !reader.has_started_by(outlook.settings.restores_configuration_of));
        for config in readers.into_iter().map(|reader| reader.config).collect::<BTreeSet<_>>() {
            *counts.entry(config).or_default().entry(owner_of(pod)).or_default() += 1;
        }
    }
    counts
}

/// Corrects the counts for the pods that are stopped or replaced, and adds those that start before the configuration is written.
fn count_changed_pods(counts: &mut BTreeMap<String, usize>, config: &ChangedConfig<'_>, outlook: &Outlook<'_>) {
    let is_here = |rollout: &&Rollout<'_>| config.change.target.namespace.as_deref() == Some(rollout.namespace);
    for rollout in outlook.rollouts.iter().filter(is_here).filter(|rollout| !rollout.change.target.runs_once()) {
        let reads_it = |read: &StartupRead| read.config == config.name && config.keys.affects(read);
        let starts_too_early = rollout.creates_pods() && rollout.change.step_and_wave() < config.change.step_and_wave();
        if starts_too_early && startup_reads(&rollout.template["spec"]).iter().any(reads_it) {
            counts.insert(rollout.id().1, rollout.wanted);
        } else if rollout.change.is_change
            && let Some(count) = counts.get_mut(&rollout.id().1)
        {
            *count = (*count).min(rollout.wanted.saturating_sub(rollout.replaced));
        }
    }
}
