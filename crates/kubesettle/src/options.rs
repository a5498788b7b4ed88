//! What a caller can choose. Each set of options starts from `default()` or `new`, and its fields are then set.

use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::spec::Goal;

use crate::{Cascade, Condition, Criteria, HelmEvent, InputError, Interrupt, SwapStrategy};

const RESTORE_LIMIT: Duration = Duration::from_secs(300);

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
    pub follow_logs: bool,
    /// Whether to show nothing that a container has printed: no log, termination message, or output of a probe or hook.
    pub no_logs: bool,
    /// Where to record the command, so that it can be judged again as a [`Recording`](crate::Recording).
    pub record: Option<RecordOptions>,
    /// Lets the caller end the command and still get its report.
    pub interrupt: Interrupt,
}

impl WaitOptions {
    pub(crate) fn goal(&self) -> Result<Goal, InputError> {
        Goal::of(&self.conditions)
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
    /// Which of Helm's hooks to run. It is needed if any is for only one of the two events.
    pub helm_event: Option<HelmEvent>,
    /// How many writes or dry runs may be under way at once. By default 16, and fewer while the server answers 429.
    pub concurrency: Option<NonZeroU16>,
}

impl ApplyOptions {
    pub(crate) fn ownership(&self) -> Result<Ownership, InputError> {
        let manager = self.field_manager.clone();
        if manager.is_empty() || manager.len() > 128 || manager.contains(char::is_control) {
            return Err(InputError::new("a field manager's name must have 1 to 128 printable characters"));
        }
        Ok(Ownership { manager, take_over: self.take_over.clone(), force: self.force_conflicts })
    }
}

impl Default for ApplyOptions {
    fn default() -> Self {
        Self {
            wait: WaitOptions::default(),
            dry_run: false,
            field_manager: "kubesettle".to_owned(),
            take_over: Vec::new(),
            force_conflicts: false,
            helm_event: None,
            concurrency: None,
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
    /// In place of each object's own. With 0, a pod is removed before its containers have stopped.
    pub grace_period_seconds: Option<u64>,
    /// Whether the server should only check the deletions. Nothing is then waited for.
    pub dry_run: bool,
    /// Whether to read the objects and send no deletion at all.
    pub read_only: bool,
    /// Whether to end once the deletions are accepted.
    pub no_wait: bool,
    /// Whether a CRD may take along instances that are not among the objects, and a namespace something that is marked
    /// to be kept. Otherwise such a delete fails before it has deleted anything.
    pub with_contents: bool,
    /// How many deletions may be under way at once. By default 16, and fewer while the server answers 429.
    pub concurrency: Option<NonZeroU16>,
}

/// How to scale.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScaleOptions {
    /// How to wait afterwards.
    pub wait: WaitOptions,
    /// The number to set.
    pub replicas: u32,
    /// The number that each object must have now.
    pub current_replicas: Option<u32>,
    /// The `resourceVersion` that the object must have now.
    pub resource_version: Option<String>,
}

impl ScaleOptions {
    /// To this many replicas, whatever there are now.
    pub fn new(replicas: u32) -> Self {
        Self { wait: WaitOptions::default(), replicas, current_replicas: None, resource_version: None }
    }
}

/// How to swap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SwapOptions {
    /// How to wait for each step.
    pub wait: WaitOptions,
    /// How the replicas move.
    pub strategy: SwapStrategy,
    /// How many the new workload is to end with. By default, what the old one had when the swap first began.
    pub replicas: Option<u32>,
    /// Whether to go ahead although an autoscaler manages a workload, a scale-down would delete its volumes, or its pods
    /// cannot be seen.
    pub force: bool,
    /// The time for restoring the old workload after a failure, which is 5 minutes by default. `None` leaves it as it is.
    pub restore_within: Option<Duration>,
}

impl SwapOptions {
    /// With this strategy.
    pub fn new(strategy: SwapStrategy) -> Self {
        Self {
            wait: WaitOptions::default(),
            strategy,
            replicas: None,
            force: false,
            restore_within: Some(RESTORE_LIMIT),
        }
    }
}

/// How to run a plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// How its steps write and wait. The timeout is for the whole plan, but for its `onFailure` steps.
    pub apply: ApplyOptions,
    /// Names and values. A secret parameter cannot be among them.
    pub parameters: Vec<(String, String)>,
    /// Names, and the files that hold their values.
    pub parameter_files: Vec<(String, PathBuf)>,
    /// Whether a parameter that is not given goes back to its default, in place of keeping its value from the last run.
    pub reset_parameters: bool,
    /// Whether every step runs anew, as if the plan had never run.
    pub restart: bool,
    /// Where its ConfigMap and Lease are, if not in the namespace of its objects.
    pub state_namespace: Option<String>,
}

/// How to forward ports.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ForwardOptions {
    /// How to wait for a pod.
    pub wait: WaitOptions,
    /// The addresses to listen on. With none, it listens on loopback.
    pub addresses: Vec<IpAddr>,
    /// Ends it once what the clients have sent has been passed on. The interrupt in `wait` ends it at once.
    pub finish: Interrupt,
}

/// Where and how to record a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The file to write. One that exists is replaced.
    pub path: PathBuf,
    /// Whether to keep container logs, and the fields that a replay does not read. A Secret's values are never kept.
    pub keep_details: bool,
}

impl RecordOptions {
    /// Into this file, without details.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), keep_details: false }
    }
}
