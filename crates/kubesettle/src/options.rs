//! What a caller can choose.

use std::time::Duration;

use kubesettle_core::internal::Goal;

use crate::{Cascade, Condition, Criteria, InputError, Interrupt, Manifests, RecordOptions};

/// How to wait.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct WaitOptions {
    /// The namespace, in place of the context's. A manifest that names another is an error.
    pub namespace: Option<String>,
    /// The limit for the whole command, writes included. By default 10 minutes, or the longest `kubesettle/timeout`.
    pub timeout: Option<Duration>,
    /// What every object must meet, in place of its annotations and its kind's rule.
    pub conditions: Vec<Condition>,
    /// How much evidence "settled" needs.
    pub criteria: Criteria,
    /// Whether to pass on what the new pods print, as [`Update::Logged`](crate::Update::Logged).
    pub follows_logs: bool,
    /// Where to record the command, so that it can be judged again as a [`Recording`](crate::Recording).
    pub record: Option<RecordOptions>,
    /// Lets the caller end the command and still get its report.
    pub interrupt: Interrupt,
}

impl WaitOptions {
    pub(crate) fn goal(&self) -> Result<Goal, InputError> {
        Goal::of(&self.conditions)
            .ok_or_else(|| InputError::new("an object cannot both be deleted and meet a condition"))
    }
}

/// How to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// How to wait afterwards.
    pub wait: WaitOptions,
    /// Whether the server should only check the writes. Nothing is then waited for.
    pub dry_run: bool,
    /// The field manager to write as.
    pub field_manager: String,
    /// Managers whose fields all become ours, as those of `kubectl apply` always do.
    pub take_over: Vec<String>,
    /// Whether to take a field from any manager that it conflicts with.
    pub force_conflicts: bool,
}

impl Default for ApplyOptions {
    fn default() -> Self {
        Self {
            wait: WaitOptions::default(),
            dry_run: false,
            field_manager: "kubesettle".to_owned(),
            take_over: Vec::new(),
            force_conflicts: false,
        }
    }
}

/// How to delete.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeleteOptions {
    /// How to wait afterwards. With `criteria.must_exist`, an object that is already gone is a failure.
    pub wait: WaitOptions,
    /// What becomes of each object's children.
    pub cascade: Cascade,
    /// In seconds, in place of each object's own. With 0, a pod is removed before its containers have stopped.
    pub grace_period: Option<u64>,
    /// Whether the server should only check the deletions. Nothing is then waited for.
    pub dry_run: bool,
    /// Whether to read the objects and send no deletion at all.
    pub read_only: bool,
    /// Whether to end once the deletions are accepted.
    pub no_wait: bool,
}

/// The objects of a command. Kinds are spelled as for kubectl: `deploy`, `deployments.apps`, `Deployment`, `all`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Targets {
    /// The objects that these manifests name.
    Manifests(Manifests),
    /// Each of these pairs of kind and name.
    Named(Vec<(String, String)>),
    /// Whatever matches.
    Selected(Selection),
}

impl Targets {
    pub(crate) fn manifests(&self) -> Option<&Manifests> {
        if let Self::Manifests(manifests) = self { Some(manifests) } else { None }
    }
}

/// Objects that are chosen by what they are, and not by their names.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// Their kinds.
    pub kinds: Vec<String>,
    /// In the syntax of `kubectl -l`. Empty for any labels.
    pub labels: String,
    /// In the syntax of `kubectl --field-selector`. Empty for any fields.
    pub fields: String,
    /// Whether to look in every namespace.
    pub all_namespaces: bool,
}
