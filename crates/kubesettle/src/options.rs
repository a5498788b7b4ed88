//! What a caller can choose.

use std::path::PathBuf;
use std::time::Duration;

use crate::{Criteria, Manifests};

/// Which cluster to use. The default is the one that kubectl would use.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ConnectOptions {
    /// A file to read in place of `$KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// A context to use in place of the current one.
    pub context: Option<String>,
}

/// How to wait.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WaitOptions {
    /// The namespace, in place of the context's. A manifest that names another is an error.
    pub namespace: Option<String>,
    /// The limit for the whole command, writes included.
    pub timeout: Duration,
    /// How much evidence "settled" needs.
    pub criteria: Criteria,
}

impl Default for WaitOptions {
    fn default() -> Self {
        Self { namespace: None, timeout: Duration::from_secs(600), criteria: Criteria::default() }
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

/// What to wait for. Kinds are spelled as for kubectl: `deploy`, `deployments.apps`, `Deployment`, `all`.
#[derive(Debug)]
#[non_exhaustive]
pub enum Targets {
    /// The objects that these manifests name.
    Manifests(Manifests),
    /// Each of these pairs of kind and name.
    Named(Vec<(String, String)>),
    /// Whatever matches, now or later.
    Selected {
        /// Of these kinds.
        kinds: Vec<String>,
        /// With these labels, in the syntax of `kubectl -l`. An empty selector matches everything.
        selector: String,
    },
}
