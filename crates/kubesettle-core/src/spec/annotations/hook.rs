//! The annotations that make an object a hook of Helm's or Argo CD's.

use std::collections::BTreeSet;
use std::fmt;

use super::lookup::{Blank, first_set};
use super::{AnnotationCause, AnnotationError};
use crate::json::Json;
use crate::model::annotations::{ARGO_HOOK, ARGO_HOOK_POLICY, HELM_HOOK, HELM_HOOK_POLICY};

/// Hooks come before and after the other objects, whatever their waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Helm's `pre-` hooks and Argo CD's `PreSync`.
    Pre,
    /// All other objects.
    #[default]
    Main,
    /// Helm's `post-` hooks and Argo CD's `PostSync`.
    Post,
}

impl Phase {
    /// Its name in a step's digest and, in lower case, in a hook's `kubesettle/run`. Both are stored, so it must stay.
    pub fn stored_name(self) -> &'static str {
        match self {
            Self::Pre => "Pre",
            Self::Main => "Main",
            Self::Post => "Post",
        }
    }
}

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
        f.write_str(match self {
            Self::Install => "install",
            Self::Upgrade => "upgrade",
        })
    }
}

/// Whose annotation counts on an object that is a hook of both Argo CD's and Helm's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Precedence {
    /// As when Argo CD deploys a chart.
    Argo,
    /// For a deploy that replaces Helm's.
    Helm,
}

/// What a release is doing, which decides the hooks that run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HookEvent {
    /// A deploy while no revision has settled.
    Install,
    /// Any later deploy.
    Upgrade,
    /// A deploy of an earlier revision's manifests.
    Rollback,
    /// The tests that follow a deploy.
    Test,
    /// A deploy has failed.
    Failure,
    /// The release's objects are about to be deleted.
    PreDelete,
    /// They have been deleted.
    PostDelete,
}

impl HookEvent {
    const DEPLOYS: &[Self] = &[Self::Install, Self::Upgrade, Self::Rollback];

    /// Whether the objects that are not hooks are written too.
    pub fn is_a_deploy(self) -> bool {
        Self::DEPLOYS.contains(&self)
    }
}

impl From<HelmEvent> for HookEvent {
    fn from(event: HelmEvent) -> Self {
        match event {
            HelmEvent::Install => Self::Install,
            HelmEvent::Upgrade => Self::Upgrade,
        }
    }
}

impl fmt::Display for HookEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Install => "install",
            Self::Upgrade => "upgrade",
            Self::Rollback => "rollback",
            Self::Test => "test",
            Self::Failure => "failure",
            Self::PreDelete => "pre-delete",
            Self::PostDelete => "post-delete",
        })
    }
}

/// When a release deletes a hook that has run. One that stays is replaced when it runs again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DeletePolicy {
    /// Whether it is deleted once it has succeeded.
    pub on_success: bool,
    /// Whether it is deleted once it has failed.
    pub on_failure: bool,
    /// Whether only the success of the whole deploy counts, as in Argo CD.
    pub needs_whole_success: bool,
}

impl DeletePolicy {
    /// As in Helm and Argo CD, a policy that is not known is ignored.
    fn read(annotations: &Json, hook_key: &str) -> Self {
        let keys = if hook_key == HELM_HOOK {
            [HELM_HOOK_POLICY, ARGO_HOOK_POLICY]
        } else {
            [ARGO_HOOK_POLICY, HELM_HOOK_POLICY]
        };
        let listed = first_set(annotations, &keys, Blank::IsUnset).map_or("", |found| found.value);
        let has_any = |names: [&str; 2]| {
            listed.split(',').any(|policy| names.iter().any(|name| policy.trim().eq_ignore_ascii_case(name)))
        };
        Self {
            on_success: has_any(["hook-succeeded", "HookSucceeded"]),
            on_failure: has_any(["hook-failed", "HookFailed"]),
            needs_whole_success: hook_key == ARGO_HOOK,
        }
    }
}

/// The annotation that makes an object a hook, and the phases that it asks for.
#[derive(Clone, Debug)]
pub struct Hook {
    key: &'static str,
    events: String,
    phases_by_event: BTreeSet<(HookEvent, Phase)>,
    delete_policy: DeletePolicy,
}

impl Hook {
    /// Reads a map of annotations. `None` if the object is not a hook.
    pub fn read(annotations: &Json, precedence: Precedence) -> Result<Option<Self>, AnnotationError> {
        let keys = match precedence {
            Precedence::Argo => [ARGO_HOOK, HELM_HOOK],
            Precedence::Helm => [HELM_HOOK, ARGO_HOOK],
        };
        let Some(found) = first_set(annotations, &keys, Blank::IsUnset) else { return Ok(None) };
        Ok(Some(Self {
            key: found.key,
            events: found.value.to_owned(),
            phases_by_event: found.parse(|events| parse_phases(found.key, events))?,
            delete_policy: DeletePolicy::read(annotations, found.key),
        }))
    }

    /// Whether an install or an upgrade runs it.
    pub fn is_part_of_a_deploy(&self) -> bool {
        self.deploy_phases().next().is_some()
    }

    /// When it is written for this event.
    pub fn phases(&self, event: HookEvent) -> Vec<Phase> {
        self.phases_by_event.iter().filter(|(own, _)| *own == event).map(|(_, phase)| *phase).collect()
    }

    /// When it is written by any deploy. `None` if an install and an upgrade differ in that.
    pub fn phases_of_any_deploy(&self) -> Option<Vec<Phase>> {
        let on_install = self.phases(HookEvent::Install);
        if on_install == self.phases(HookEvent::Upgrade) { Some(on_install) } else { None }
    }

    /// The first phase that it has in an install or an upgrade.
    pub fn earliest_phase(&self) -> Phase {
        self.deploy_phases().min().unwrap_or_default()
    }

    fn deploy_phases(&self) -> impl Iterator<Item = Phase> {
        [HookEvent::Install, HookEvent::Upgrade].into_iter().flat_map(|event| self.phases(event))
    }

    pub(crate) fn delete_policy(&self) -> DeletePolicy {
        self.delete_policy
    }

    pub(crate) fn is_from_helm(&self) -> bool {
        self.key == HELM_HOOK
    }
}

fn parse_phases(key: &str, names: &str) -> Result<BTreeSet<(HookEvent, Phase)>, AnnotationCause> {
    let mut phases_by_event = BTreeSet::new();
    for name in names.split(',') {
        let name = name.trim().to_lowercase();
        let (events, phase): (&[HookEvent], _) = match (key, &*name) {
            (ARGO_HOOK, "presync") => (HookEvent::DEPLOYS, Phase::Pre),
            (ARGO_HOOK, "sync") | (HELM_HOOK, "crd-install") => (HookEvent::DEPLOYS, Phase::Main),
            (ARGO_HOOK, "postsync") => (HookEvent::DEPLOYS, Phase::Post),
            (ARGO_HOOK, "syncfail") => (&[HookEvent::Failure], Phase::Main),
            (HELM_HOOK, "pre-install") => (&[HookEvent::Install], Phase::Pre),
            (HELM_HOOK, "pre-upgrade") => (&[HookEvent::Upgrade], Phase::Pre),
            (HELM_HOOK, "pre-rollback") => (&[HookEvent::Rollback], Phase::Pre),
            (HELM_HOOK, "post-install") => (&[HookEvent::Install], Phase::Post),
            (HELM_HOOK, "post-upgrade") => (&[HookEvent::Upgrade], Phase::Post),
            (HELM_HOOK, "post-rollback") => (&[HookEvent::Rollback], Phase::Post),
            (HELM_HOOK, "test" | "test-success") => (&[HookEvent::Test], Phase::Main),
            (ARGO_HOOK, "predelete") | (HELM_HOOK, "pre-delete") => (&[HookEvent::PreDelete], Phase::Main),
            (ARGO_HOOK, "postdelete") | (HELM_HOOK, "post-delete") => (&[HookEvent::PostDelete], Phase::Main),
            (ARGO_HOOK, "skip") | (HELM_HOOK, "test-failure") | (_, "") => continue,
            _ => return Err(AnnotationCause::UnknownHookEvent(name)),
        };
        phases_by_event.extend(events.iter().map(|event| (*event, phase)));
    }
    Ok(phases_by_event)
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}: {}\"", self.key, self.events)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_names_of_the_phases_stay() {
        assert_eq!([Phase::Pre, Phase::Main, Phase::Post].map(Phase::stored_name), ["Pre", "Main", "Post"]);
    }
}
