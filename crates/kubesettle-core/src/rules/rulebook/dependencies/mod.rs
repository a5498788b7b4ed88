//! The catalogue's checks that read another object, for the kinds whose own status can trail a change to that one.

mod flagger;
mod flux;
mod olm;
mod rollout;
mod strimzi;
#[cfg(test)]
mod tests;

pub use self::flux::{SOURCES as FLUX_SOURCES, commit_in_version, is_same_version, outdated_chart_version};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::model::resource::{Resource, group_of};
use crate::rules::{Context, DependencyStatus, Verdict};
use crate::{State, WarningName};

/// The objects that one target's verdict depends on.
pub struct LinkedObjects {
    pub objects: Vec<LinkedObject>,
    /// Whether one of them can have linked objects too, which are then judged first. No chain is longer than that.
    pub is_chain: bool,
}

/// An object that a custom resource refers to, such as a Kustomization's GitRepository.
pub struct LinkedObject {
    pub link: ObjectKey,
    /// How to read it if it is not among the targets. With `None`, it counts only if it is.
    pub resource: Option<Resource>,
}

impl LinkedObject {
    fn if_a_target(group: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { link: ObjectKey::new(group, kind, Some(namespace), name), resource: None }
    }

    fn always(resource: Resource, namespace: &str, name: &str) -> Self {
        let link = Self::if_a_target(&resource.group, &resource.kind, namespace, name).link;
        Self { link, resource: Some(resource) }
    }

    fn find<'a>(&self, cx: &Context<'a>) -> Found<'a> {
        let ObjectKey { group, kind, namespace, name } = &self.link;
        let is_linked = |dependency: &&DependencyStatus| {
            let object = &dependency.object;
            group_of(&object.api_version) == group
                && object.kind == *kind
                && (object.namespace.as_ref(), &object.name) == (namespace.as_ref(), name)
        };
        let Some(dependency) = cx.dependencies.iter().filter(is_linked).min_by_key(|dependency| dependency.is_implicit)
        else {
            return Found::Unreadable("it is not among the targets".to_owned());
        };
        match (&dependency.refusal, &dependency.verdict, &dependency.live) {
            (Some(refusal), ..) => Found::Unreadable(refusal.clone()),
            (None, Some(_), Some(live)) => Found::Live(dependency, live),
            (None, Some(_), None) if dependency.is_implicit => Found::Absent(dependency),
            _ => Found::Pending(dependency),
        }
    }

    /// The pass, with a warning that this object had no part in it.
    fn unchecked(&self, pass: Verdict, reason: &str) -> Verdict {
        let warning = format!("its {} {} was not checked: {reason}", self.link.kind, self.link.name);
        Verdict { is_dated: false, ..pass }.warn(WarningName::SkippedCheck, warning)
    }
}

/// What is known of a linked object just now.
enum Found<'a> {
    Live(&'a DependencyStatus, &'a Object),
    /// It has yet to be read, or to be written.
    Pending(&'a DependencyStatus),
    /// It is not among the targets, and does not exist.
    Absent(&'a DependencyStatus),
    /// It cannot be read, for this reason.
    Unreadable(String),
}

/// One kind's check.
pub(super) struct Check {
    /// Takes the target's resource, its namespace, and its live object or manifest.
    linked_objects: fn(&Resource, &str, &Object) -> Vec<LinkedObject>,
    /// Takes the verdict of the catalogue's rule, and what `linked_objects` gives.
    judge: fn(Verdict, &[LinkedObject], &Context<'_>) -> Verdict,
    is_chain: bool,
}

const CHECKS: &[(&str, &str, &Check)] = &[
    ("argoproj.io", "Rollout", &rollout::CHECK),
    ("flagger.app", "Canary", &flagger::CHECK),
    ("helm.toolkit.fluxcd.io", "HelmRelease", &flux::RELEASE),
    ("kafka.strimzi.io", "KafkaNodePool", &strimzi::CHECK),
    ("kustomize.toolkit.fluxcd.io", "Kustomization", &flux::KUSTOMIZATION),
    ("operators.coreos.com", "Subscription", &olm::CHECK),
    (flux::SOURCES, "HelmChart", &flux::CHART),
];

impl Check {
    pub fn of(resource: &Resource) -> Option<&'static Self> {
        CHECKS.iter().find(|(group, kind, _)| resource.is(group, kind)).map(|(.., check)| *check)
    }

    /// `None` if this object has no linked objects.
    pub fn linked_objects(&self, resource: &Resource, namespace: &str, object: &Object) -> Option<LinkedObjects> {
        let mut objects = (self.linked_objects)(resource, namespace, object);
        objects.retain(|linked| !linked.link.name.is_empty());
        if objects.is_empty() { None } else { Some(LinkedObjects { objects, is_chain: self.is_chain }) }
    }

    /// Revises `own`, the verdict of the catalogue's rule, by what the linked objects show.
    pub fn judge(&self, own: Verdict, linked_objects: &LinkedObjects, cx: &Context<'_>) -> Verdict {
        if own.state == State::Suspended {
            return own;
        }
        (self.judge)(own.clone(), &linked_objects.objects, cx).with_grounds_of(&own)
    }
}
