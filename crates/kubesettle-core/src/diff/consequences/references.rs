//! Finds what pods need in order to start, and will not have.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::outlook::{Outlook, owner_of};
use super::rollout::Rollout;
use super::summary::Summary;
use crate::diff::change::ObjectChange;
use crate::json::Json;
use crate::model::resource::{CONFIG_MAPS, NAMESPACES, SERVICE_ACCOUNTS};
use crate::model::views::pod_references::{Requirement, requirements};
use crate::model::views::startup_config::{config_values, is_config};
use crate::spec::target::TargetSpec;
use crate::{ConsequenceKind, DiffAction};

pub fn find_missing(outlook: &Outlook<'_>, summary: &mut Summary) {
    for rollout in outlook.rollouts.iter().filter(|rollout| rollout.change.action != DiffAction::Keep) {
        for requirement in requirements(&rollout.spec_without_claimed_volumes()) {
            let writes = outlook.changes_to(&requirement.resource, rollout.namespace, requirement.name);
            // What a workload lacks already is not this change's doing, unless it starts pods.
            if rollout.creates_pods() || writes.iter().any(|change| takes_away(change, &requirement)) {
                check(rollout, &requirement, writes, outlook, summary);
            }
        }
    }
    find_pods_of_others(outlook, summary);
}

fn satisfies(object: &Json, requirement: &Requirement<'_>) -> bool {
    // A controller fills these in.
    let is_of_a_token = |key: &str| {
        object["type"] == "kubernetes.io/service-account-token" && ["token", "ca.crt", "namespace"].contains(&key)
    };
    !object.is_null() && requirement.key.is_none_or(|key| is_of_a_token(key) || config_values(object).contains_key(key))
}

fn takes_away(change: &ObjectChange, requirement: &Requirement<'_>) -> bool {
    satisfies(&change.before, requirement) && !satisfies(&change.after, requirement)
}

/// An object that pods need, at three times. Each is null if it does not exist then.
struct Needed<'a> {
    now: &'a Json,
    when_the_pods_start: &'a Json,
    in_the_end: &'a Json,
}

impl<'a> Needed<'a> {
    fn unwritten(object: &'a Json) -> Self {
        Self { now: object, when_the_pods_start: object, in_the_end: object }
    }

    /// `None` if there are no `writes`, or the object was not read.
    fn written(writes: &[&'a ObjectChange], rollout: &Rollout<'_>) -> Option<Self> {
        let is_unread = |change: &&ObjectChange| {
            change.action == DiffAction::Unknown || change.action == DiffAction::Keep && change.before.is_null()
        };
        if writes.iter().any(is_unread) {
            return None;
        }
        let now = &writes.first()?.before;
        let is_earlier = |change: &&&ObjectChange| {
            change.step_and_wave() <= rollout.change.step_and_wave() && !change.after.is_null()
        };
        let when_the_pods_start = writes.iter().rfind(is_earlier).map_or(now, |change| &change.after);
        Some(Self { now, when_the_pods_start, in_the_end: &writes.last()?.after })
    }

    /// Continues "which …", and says whether the object exists and only lacks the key.
    fn problem(&self, requirement: &Requirement<'_>, runs_once: bool) -> Option<(&'static str, bool)> {
        let [now, at_start, in_the_end] =
            [self.now, self.when_the_pods_start, self.in_the_end].map(|object| satisfies(object, requirement));
        match (at_start, in_the_end) {
            (true, true) => None,
            (true, false) if runs_once => None,
            (false, true) => Some(("does not exist until a later wave or step", !self.when_the_pods_start.is_null())),
            (_, false) if now => Some(("is removed, and so will be missing", !self.in_the_end.is_null())),
            (_, false) => Some(("does not exist", !self.in_the_end.is_null())),
        }
    }
}

fn check(
    rollout: &Rollout<'_>,
    requirement: &Requirement<'_>,
    writes: &[&ObjectChange],
    outlook: &Outlook<'_>,
    summary: &mut Summary,
) {
    let Requirement { resource, name, key } = requirement;
    let reference = TargetSpec::named(resource.clone(), rollout.namespace, name).reference();
    let needed = if is_made_by_kubernetes(requirement) {
        None
    } else if !writes.is_empty() {
        Needed::written(writes, rollout)
    } else if is_new_namespace(rollout.namespace, outlook) {
        Some(Needed::unwritten(&Json::Null))
    } else {
        match outlook.facts.object(resource, rollout.namespace, name) {
            Some(Ok(object)) => Some(Needed::unwritten(object)),
            Some(Err(obstacle)) => {
                return summary.add_unchecked(reference, format!("pods need it, and {}", obstacle.reason()));
            }
            None => None,
        }
    };
    let runs_once = rollout.change.target.runs_once();
    let Some((problem, exists)) = needed.and_then(|needed| needed.problem(requirement, runs_once)) else { return };
    let remark = match key {
        Some(key) if exists => format!("its pods need key {key} of {reference}, which {problem}"),
        _ => format!("its pods need {reference}, which {problem}"),
    };
    let creator = if writes.is_empty() { possible_creator(requirement, rollout, outlook) } else { None };
    match creator {
        Some(creator) => {
            let remark = format!("{remark} yet; {} names it, and may create it", creator.reference());
            summary.add_remark(ConsequenceKind::Note, rollout.change.reference(), &remark);
        }
        None => summary.add_remark(ConsequenceKind::Risk, rollout.change.reference(), &remark),
    }
}

/// Whether the namespace does not exist yet.
pub fn is_new_namespace(namespace: &str, outlook: &Outlook<'_>) -> bool {
    match outlook.changes_to(&NAMESPACES, "", namespace) {
        [first, ..] => first.action == DiffAction::Create,
        [] => matches!(outlook.facts.object(&NAMESPACES, "", namespace), Some(Ok(Json::Null))),
    }
}

/// Controllers put these in every namespace.
fn is_made_by_kubernetes(Requirement { resource, name, .. }: &Requirement<'_>) -> bool {
    *resource == SERVICE_ACCOUNTS && *name == "default" || *resource == CONFIG_MAPS && *name == "kube-root-ca.crt"
}

/// An operator creates the Secret that a Certificate or an ExternalSecret names, and a hook the one in its arguments.
fn possible_creator<'a>(
    requirement: &Requirement<'_>,
    rollout: &Rollout<'_>,
    outlook: &Outlook<'a>,
) -> Option<&'a ObjectChange> {
    fn mentions(json: &Json, name: &str) -> bool {
        match json {
            Json::String(text) => text.split([' ', '=', '/', '"', '\'', '\n']).any(|word| word == name),
            Json::Array(items) => items.iter().any(|item| mentions(item, name)),
            Json::Object(fields) => fields.values().any(|field| mentions(field, name)),
            _ => false,
        }
    }
    outlook.changes_in(rollout.namespace).find(|change| {
        if change.target.runs_once() {
            let spec = &change.after["spec"]["template"]["spec"];
            let needs_it_too = requirements(spec).iter().any(|other| other.name == requirement.name);
            return change.target.resource.is_built_in() && !needs_it_too && mentions(spec, requirement.name);
        }
        let is_custom = !change.target.resource.is_built_in() && !change.after.is_null();
        is_custom && (change.target.name == requirement.name || mentions(&change.after["spec"], requirement.name))
    })
}

/// Pods whose workloads are not among the manifests go on running without a key, and fail at their next restart.
fn find_pods_of_others(outlook: &Outlook<'_>, summary: &mut Summary) {
    let loses_something = |change: &&ObjectChange| {
        let has_lost_a_key = || {
            let after = config_values(&change.after);
            config_values(&change.before).keys().any(|key| !after.contains_key(key))
        };
        is_config(&change.target.resource) && change.is_change && has_lost_a_key()
    };
    let namespaces: BTreeSet<_> = outlook
        .changes
        .iter()
        .filter(loses_something)
        .filter_map(|change| change.target.namespace.as_deref())
        .collect();
    let ours: HashSet<_> = outlook.rollouts.iter().map(Rollout::id).collect();
    for namespace in namespaces {
        let mut harmed = BTreeMap::<_, BTreeSet<_>>::new();
        for pod in outlook.remaining_pods(namespace).unwrap_or_default() {
            for requirement in requirements(&pod["spec"]) {
                let writes = outlook.changes_to(&requirement.resource, namespace, requirement.name);
                if writes.last().is_some_and(|change| takes_away(change, &requirement))
                    && !ours.contains(&(namespace, owner_of(pod)))
                {
                    harmed
                        .entry((requirement.resource, requirement.name, requirement.key))
                        .or_default()
                        .insert(owner_of(pod));
                }
            }
        }
        for ((resource, name, key), owners) in harmed {
            let what = key.map_or("it".to_owned(), |key| format!("key {key}"));
            let remark =
                format!("{what} is removed, and will be missing when {} restarts", Vec::from_iter(owners).join(" or "));
            summary.add_remark(
                ConsequenceKind::Risk,
                TargetSpec::named(resource, namespace, name).reference(),
                &remark,
            );
        }
    }
}
