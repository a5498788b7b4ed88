//! The annotations that make an object a hook of Helm's or Argo CD's.

use std::fmt;

use super::lookup::{Blank, first_set};
use super::{AnnotationCause, AnnotationError};
use crate::json::Json;
use crate::model::annotations::{ARGO_HOOK, HELM_HOOK};

/// Argo CD's events that are not part of a deploy.
const ARGO_OTHER_EVENTS: [&str; 4] = ["syncfail", "predelete", "postdelete", "skip"];
/// Helm's events that are not part of a deploy.
const HELM_OTHER_EVENTS: [&str; 7] =
    ["test", "test-success", "test-failure", "pre-delete", "post-delete", "pre-rollback", "post-rollback"];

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

/// The annotation that makes an object a hook, and the phases that it asks for.
#[derive(Clone, Debug)]
pub struct Hook {
    key: &'static str,
    events: String,
    on_install: Vec<Phase>,
    on_upgrade: Vec<Phase>,
}

impl Hook {
    /// Reads a map of annotations. `None` if the object is not a hook.
    pub fn read(annotations: &Json, precedence: Precedence) -> Result<Option<Self>, AnnotationError> {
        let keys = match precedence {
            Precedence::Argo => [ARGO_HOOK, HELM_HOOK],
            Precedence::Helm => [HELM_HOOK, ARGO_HOOK],
        };
        let Some(found) = first_set(annotations, &keys, Blank::IsUnset) else { return Ok(None) };
        found.parse(|events| Self::parse(found.key, events)).map(Some)
    }

    fn parse(key: &'static str, events: &str) -> Result<Self, AnnotationCause> {
        let mut on_install = Vec::new();
        let mut on_upgrade = Vec::new();
        for event in events.split(',') {
            let event = event.trim().to_lowercase();
            // With `None`, it runs on both an install and an upgrade.
            let (phase, only_on) = match (key, &*event) {
                (ARGO_HOOK, "presync") => (Phase::Pre, None),
                (ARGO_HOOK, "sync") | (HELM_HOOK, "crd-install") => (Phase::Main, None),
                (ARGO_HOOK, "postsync") => (Phase::Post, None),
                (HELM_HOOK, "pre-install") => (Phase::Pre, Some(HelmEvent::Install)),
                (HELM_HOOK, "pre-upgrade") => (Phase::Pre, Some(HelmEvent::Upgrade)),
                (HELM_HOOK, "post-install") => (Phase::Post, Some(HelmEvent::Install)),
                (HELM_HOOK, "post-upgrade") => (Phase::Post, Some(HelmEvent::Upgrade)),
                (ARGO_HOOK, other) if ARGO_OTHER_EVENTS.contains(&other) => continue,
                (HELM_HOOK, other) if HELM_OTHER_EVENTS.contains(&other) => continue,
                (_, "") => continue,
                _ => return Err(AnnotationCause::UnknownHookEvent(event)),
            };
            if only_on != Some(HelmEvent::Upgrade) {
                on_install.push(phase);
            }
            if only_on != Some(HelmEvent::Install) {
                on_upgrade.push(phase);
            }
        }
        for phases in [&mut on_install, &mut on_upgrade] {
            phases.sort();
            phases.dedup();
        }
        Ok(Self { key, events: events.to_owned(), on_install, on_upgrade })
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
            None if self.on_install == self.on_upgrade => Some(&self.on_install),
            None => None,
        }
    }

    /// The first phase that it has in any deploy.
    pub fn earliest_phase(&self) -> Phase {
        self.on_install.iter().chain(&self.on_upgrade).copied().min().unwrap_or_default()
    }

    pub(crate) fn is_from_helm(&self) -> bool {
        self.key == HELM_HOOK
    }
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
