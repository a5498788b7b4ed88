//! What an object's annotations say about when it is written, under our names and those of Argo CD, Helm and kpt.

use std::fmt;

use super::Phase;
use crate::json::{Json, text};
use crate::model::annotations::{ARGO_HOOK, HELM_HOOK};
use crate::spec::annotations::AnnotationError;
use crate::spec::target::TargetSpec;

/// Holds an integer.
pub const WAVE: &str = "kubesettle/wave";
/// Holds the objects that must settle first.
pub const DEPENDS_ON: &str = "kubesettle/depends-on";
/// Holds `true` or `false`.
pub const RECREATE: &str = "kubesettle/recreate";
const ARGO_WAVE: &str = "argocd.argoproj.io/sync-wave";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";
const KPT_DEPENDS_ON: &str = "config.kubernetes.io/depends-on";

const ARGO_OTHER_EVENTS: [&str; 4] = ["syncfail", "predelete", "postdelete", "skip"];
const HELM_OTHER_EVENTS: [&str; 7] =
    ["test", "test-success", "test-failure", "pre-delete", "post-delete", "pre-rollback", "post-rollback"];

/// Which of Helm's hooks a deploy runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HelmEvent {
    /// `pre-install` and `post-install`.
    Install,
    /// `pre-upgrade` and `post-upgrade`.
    Upgrade,
}

impl fmt::Display for HelmEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Install { "install" } else { "upgrade" })
    }
}

/// Whose annotation counts on an object that is a hook of both Argo CD's and Helm's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precedence {
    /// As when Argo CD deploys a chart.
    Argo,
    /// For a deploy that stands in for Helm's.
    Helm,
}

/// What makes an object a hook.
#[derive(Clone, Debug)]
pub struct Hook {
    key: &'static str,
    events: String,
    on_install: Vec<Phase>,
    on_upgrade: Vec<Phase>,
}

impl Hook {
    /// Reads a map of annotations.
    pub fn read(annotations: &Json, precedence: Precedence) -> Result<Option<Self>, AnnotationError> {
        let keys = match precedence {
            Precedence::Argo => [ARGO_HOOK, HELM_HOOK],
            Precedence::Helm => [HELM_HOOK, ARGO_HOOK],
        };
        let Some((key, events)) = first_set(annotations, &keys) else { return Ok(None) };
        let mut hook = Self { key, events: events.to_owned(), on_install: Vec::new(), on_upgrade: Vec::new() };
        for event in events.split(',').map(|event| event.trim().to_lowercase()).filter(|event| !event.is_empty()) {
            let (phase, on_install, on_upgrade) = match (key, &*event) {
                (ARGO_HOOK, "presync") => (Phase::Pre, true, true),
                (ARGO_HOOK, "sync") | (HELM_HOOK, "crd-install") => (Phase::Main, true, true),
                (ARGO_HOOK, "postsync") => (Phase::Post, true, true),
                (HELM_HOOK, "pre-install") => (Phase::Pre, true, false),
                (HELM_HOOK, "pre-upgrade") => (Phase::Pre, false, true),
                (HELM_HOOK, "post-install") => (Phase::Post, true, false),
                (HELM_HOOK, "post-upgrade") => (Phase::Post, false, true),
                (ARGO_HOOK, other) if ARGO_OTHER_EVENTS.contains(&other) => continue,
                (HELM_HOOK, other) if HELM_OTHER_EVENTS.contains(&other) => continue,
                _ => return Err(AnnotationError::new(key, format!("there is no event {event:?}"))),
            };
            hook.on_install.extend(on_install.then_some(phase));
            hook.on_upgrade.extend(on_upgrade.then_some(phase));
        }
        for phases in [&mut hook.on_install, &mut hook.on_upgrade] {
            phases.sort();
            phases.dedup();
        }
        Ok(Some(hook))
    }

    /// Whether any deploy runs it.
    pub fn is_part_of_a_deploy(&self) -> bool {
        !self.on_install.is_empty() || !self.on_upgrade.is_empty()
    }

    /// When it is written. `None` if that depends on the event, and none is given.
    pub fn phases(&self, event: Option<HelmEvent>) -> Option<&[Phase]> {
        match event {
            Some(HelmEvent::Install) => Some(&self.on_install),
            Some(HelmEvent::Upgrade) => Some(&self.on_upgrade),
            None => (self.on_install == self.on_upgrade).then_some(&self.on_install),
        }
    }

    /// The first phase that it has in any deploy.
    pub fn earliest_phase(&self) -> Phase {
        self.on_install.iter().chain(&self.on_upgrade).copied().min().unwrap_or_default()
    }

    pub(super) fn is_helms(&self) -> bool {
        self.key == HELM_HOOK
    }
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}: {}\"", self.key, self.events)
    }
}

/// One entry of a `depends-on`.
#[derive(Clone, Debug)]
pub(super) struct Dependency {
    pub source: String,
    /// `None` for any.
    group: Option<String>,
    kind: String,
    /// `None` for that of the object that depends on it, or for none at all.
    namespace: Option<String>,
    pub name: String,
}

impl Dependency {
    fn read(source: &str) -> Result<Self, String> {
        let parts: Vec<_> = source.split('/').collect();
        let (group, namespace, kind, name) = match parts[..] {
            [kind, name] => {
                kind.split_once('.').map_or((None, None, kind, name), |(kind, group)| (Some(group), None, kind, name))
            }
            [group, kind, name] => (Some(group), None, kind, name),
            [group, "namespaces", namespace, kind, name] => (Some(group), Some(namespace), kind, name),
            _ => (None, None, "", ""),
        };
        if kind.is_empty() || name.is_empty() {
            return Err(format!(
                "{source:?} is not KIND/NAME, GROUP/KIND/NAME or GROUP/namespaces/NAMESPACE/KIND/NAME"
            ));
        }
        let [source, kind, name] = [source, kind, name].map(str::to_owned);
        Ok(Self { source, group: group.map(str::to_owned), kind, namespace: namespace.map(str::to_owned), name })
    }

    /// Whether it means `other`, where `dependent` has it.
    pub fn means(&self, other: &TargetSpec, dependent: &TargetSpec) -> bool {
        let namespace = self.namespace.as_ref().or(dependent.namespace.as_ref());
        other.name == self.name
            && other.resource.kind.eq_ignore_ascii_case(&self.kind)
            && self.group.as_ref().is_none_or(|group| *group == other.resource.group)
            && (other.namespace.is_none() || namespace.is_none() || other.namespace.as_ref() == namespace)
    }
}

/// All that bears on when and how an object is written.
#[derive(Clone, Debug, Default)]
pub struct OrderingAnnotations {
    /// Its wave within its phase.
    pub number: i64,
    /// What makes it a hook, if it is one.
    pub hook: Option<Hook>,
    /// Whether it is deleted and created again when a field that cannot be changed differs.
    pub recreates: bool,
    pub(super) depends_on: Vec<Dependency>,
}

impl OrderingAnnotations {
    /// Reads a map of annotations. Where several names are set, ours counts.
    pub fn read(annotations: &Json, precedence: Precedence) -> Result<Self, AnnotationError> {
        let hook = Hook::read(annotations, precedence)?;
        let wave_keys: &[_] = match &hook {
            Some(hook) if hook.is_helms() && precedence == Precedence::Helm => &[WAVE, HELM_WEIGHT, ARGO_WAVE],
            Some(_) => &[WAVE, ARGO_WAVE, HELM_WEIGHT],
            None => &[WAVE, ARGO_WAVE],
        };
        let number = first_set(annotations, wave_keys).map_or(Ok(0), |(key, number)| {
            number.parse().map_err(|_| AnnotationError::new(key, format!("expected an integer, but found {number:?}")))
        })?;
        let depends_on =
            first_set(annotations, &[DEPENDS_ON, KPT_DEPENDS_ON]).map_or(Ok(Vec::new()), |(key, list)| {
                let sources = list.split(',').map(str::trim).filter(|source| !source.is_empty());
                sources
                    .map(|source| Dependency::read(source).map_err(|fault| AnnotationError::new(key, fault)))
                    .collect()
            })?;
        let recreates = first_set(annotations, &[RECREATE]).map_or(Ok(false), |(key, word)| {
            word.parse().map_err(|_| AnnotationError::new(key, format!("expected true or false, but found {word:?}")))
        })?;
        Ok(Self { number, hook, recreates, depends_on })
    }
}

/// A template that has nothing to say leaves an empty value.
fn first_set<'a>(annotations: &'a Json, keys: &[&'static str]) -> Option<(&'static str, &'a str)> {
    keys.iter().map(|key| (*key, text(&annotations[key]).trim())).find(|(_, value)| !value.is_empty())
}
