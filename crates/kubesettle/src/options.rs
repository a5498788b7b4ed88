//! The options of the commands. Each set of options starts from `default()` or `new`, and its fields are then set.

use std::net::IpAddr;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::spec::Goal;

use crate::{Cascade, Condition, Criteria, DiffDigest, HelmEvent, InputError, Interrupt, Prune, SwapStrategy};

const DEFAULT_RESTORE_LIMIT: Duration = Duration::from_secs(300);

/// The options of [`Cluster::wait`](crate::Cluster::wait). The options of every other command have them as `wait`.
///
/// By default, a command waits for up to 10 minutes, until each object is settled by its kind's rule. As with all the
/// option types, start from `default()` or `new`, and then set the fields.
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

/// The options of [`Cluster::apply`](crate::Cluster::apply).
///
/// By default, it writes with server-side apply as the field manager `kubesettle`, and a conflict is a failure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApplyOptions {
    /// How to wait afterwards.
    pub wait: WaitOptions,
    /// Whether the server should only check the writes. Nothing is then waited for.
    pub dry_run: bool,
    /// The field manager to write as.
    pub field_manager: String,
    /// Field managers whose fields are all taken over, as the fields of `kubectl apply` always are. With `helm`, a
    /// release also takes over Helm's release of the same name.
    pub take_over: Vec<String>,
    /// Whether to take a field from any manager that it conflicts with.
    pub force_conflicts: bool,
    /// Which of Helm's hooks to run. Without a release, it is needed if any hook is for only one of the two events.
    pub helm_event: Option<HelmEvent>,
    /// How many writes or dry runs may be under way at once. By default 16, and fewer while the server answers 429.
    pub concurrency: Option<NonZeroU16>,
    /// Whether a Deployment, StatefulSet or DaemonSet is rolled when a ConfigMap or Secret that its pods read only at
    /// start has changed. Its annotation `kubesettle/restart-on-change` comes first.
    pub restart_on_change: bool,
    /// Makes the manifests the whole of a release, so that what they no longer have is pruned.
    pub release: Option<ReleaseOptions>,
    /// The digest of a [diff](crate::Cluster::diff). If the changes are no longer those, nothing is written.
    pub expect: Option<DiffDigest>,
}

impl ApplyOptions {
    pub(crate) fn goal(&self) -> Result<Goal, InputError> {
        let goal = self.wait.goal()?;
        if goal.is_gone() {
            return Err(InputError::new("an apply cannot wait for its objects to be deleted"));
        }
        Ok(goal)
    }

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
            restart_on_change: false,
            release: None,
            expect: None,
        }
    }
}

/// How an apply deploys a release. It goes in [`ApplyOptions::release`].
///
/// The release is kept in the command's namespace, which is then only the default for its objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReleaseOptions {
    /// The release's name.
    pub name: String,
    /// Whether a failure or a timeout is followed by a rollback to the last settled revision, with the timeout again.
    pub rollback_on_failure: bool,
    /// Whether the test hooks run. They must then succeed too.
    pub test: bool,
    /// When the objects that have left the manifests are deleted.
    pub prune: Prune,
    /// Whether the release's namespace is created if it does not exist.
    pub create_namespace: bool,
    /// Whether objects that belong to another release are moved to this one. Otherwise they are refused.
    pub take_ownership: bool,
}

impl ReleaseOptions {
    /// Options for the release of this name, which prunes once it has settled and is not rolled back.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            rollback_on_failure: false,
            test: false,
            prune: Prune::After,
            create_namespace: false,
            take_ownership: false,
        }
    }
}

/// The options of [`Cluster::rollback`](crate::Cluster::rollback). It writes as the latest revision's field manager.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RollbackOptions {
    /// How to wait.
    pub wait: WaitOptions,
    /// The revision to go back to. By default, the newest settled one before the latest.
    pub to: Option<u32>,
    /// The digest of a [diff](crate::Cluster::diff_rollback). If the changes are no longer those, nothing is written.
    pub expect: Option<DiffDigest>,
    /// Whether that revision's test hooks run.
    pub test: bool,
    /// When the objects that it does not have are deleted.
    pub prune: Prune,
    /// Whether to take a field from any manager that it conflicts with.
    pub force_conflicts: bool,
    /// Whether objects that now belong to another release are moved back.
    pub take_ownership: bool,
    /// How many writes may be under way at once. By default 16.
    pub concurrency: Option<NonZeroU16>,
}

/// The options of [`Cluster::history`](crate::Cluster::history), and of the other methods that read releases.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HistoryOptions {
    /// Its namespace, timeout, interrupt and `no_logs` count.
    pub wait: WaitOptions,
    /// Whether to list the releases of every namespace.
    pub all_namespaces: bool,
    /// Whether manifests are returned with the values of their Secrets.
    pub show_secrets: bool,
}

/// The options of [`Cluster::delete`](crate::Cluster::delete).
///
/// By default, it waits until the objects are gone, and an object that is already gone is no failure.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DeleteOptions {
    /// How to wait afterwards. With `criteria.must_exist`, an object that is already gone is a failure.
    pub wait: WaitOptions,
    /// What happens to each object's dependents.
    pub cascade: Cascade,
    /// The grace period, in place of each object's own. With 0, a pod is removed before its containers have stopped.
    pub grace_period_seconds: Option<u64>,
    /// Whether the server should only check the deletions. Nothing is then waited for.
    pub dry_run: bool,
    /// Whether to read the objects and send no deletion at all.
    pub read_only: bool,
    /// Whether to end once the deletions are accepted.
    pub no_wait: bool,
    /// Whether to delete a CRD that has instances outside the objects, or a namespace that holds something marked to be
    /// kept. Otherwise such a delete fails before it has deleted anything.
    pub with_contents: bool,
    /// Whether a release is deleted without running its hooks for a deletion.
    pub no_hooks: bool,
    /// How many deletions may be under way at once. By default 16, and fewer while the server answers 429.
    pub concurrency: Option<NonZeroU16>,
}

/// The options of [`Cluster::scale`](crate::Cluster::scale).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScaleOptions {
    /// How to wait afterwards.
    pub wait: WaitOptions,
    /// The number of replicas to set.
    pub replicas: u32,
    /// A precondition: the number of replicas that each object must have now.
    pub current_replicas: Option<u32>,
    /// A precondition: the `resourceVersion` that the object must have now.
    pub resource_version: Option<String>,
}

impl ScaleOptions {
    /// Options to scale to this many replicas, with no precondition.
    pub fn new(replicas: u32) -> Self {
        Self { wait: WaitOptions::default(), replicas, current_replicas: None, resource_version: None }
    }
}

/// The options of [`Cluster::swap`](crate::Cluster::swap), which moves the replicas of one workload to another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SwapOptions {
    /// How to wait for each step.
    pub wait: WaitOptions,
    /// How the replicas move.
    pub strategy: SwapStrategy,
    /// How many replicas the new workload is to end with. By default, what the old one had when the swap first began.
    pub replicas: Option<u32>,
    /// Whether to go ahead although an autoscaler manages a workload, a scale-down would delete its volumes, or its
    /// pods cannot be seen.
    pub force: bool,
    /// The time for restoring the old workload after a failure, which is 5 minutes by default. `None` leaves it as it
    /// is.
    pub restore_within: Option<Duration>,
}

impl SwapOptions {
    /// Options for this strategy, with the defaults for the rest.
    pub fn new(strategy: SwapStrategy) -> Self {
        Self {
            wait: WaitOptions::default(),
            strategy,
            replicas: None,
            force: false,
            restore_within: Some(DEFAULT_RESTORE_LIMIT),
        }
    }
}

/// The options of [`Cluster::run_plan`](crate::Cluster::run_plan), which runs a [`Plan`](crate::Plan).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanOptions {
    /// How its steps write and wait. The timeout is for the whole plan, except its `onFailure` steps.
    pub apply: ApplyOptions,
    /// The names and values of parameters. A secret parameter cannot be among them.
    pub parameters: Vec<(String, String)>,
    /// The names of parameters, and the files that hold their values.
    pub parameter_files: Vec<(String, PathBuf)>,
    /// Whether a parameter that is not given goes back to its default, in place of keeping its value from the last run.
    pub reset_parameters: bool,
    /// Whether every step runs again, as if the plan had never run.
    pub restart: bool,
    /// The namespace of the plan's ConfigMap and Lease, if it is not the namespace of its objects.
    pub state_namespace: Option<String>,
}

/// The options of [`Cluster::port_forward`](crate::Cluster::port_forward), which forwards local ports to ready pods.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ForwardOptions {
    /// How to wait for a pod.
    pub wait: WaitOptions,
    /// The addresses to listen on. With none, it listens on loopback.
    pub addresses: Vec<IpAddr>,
    /// Ends the forwarding once what the clients have sent has been passed on. The interrupt in `wait` ends it at once.
    pub finish: Interrupt,
}

/// Where and how to record a command. It goes in [`WaitOptions::record`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The file to write. One that exists is replaced.
    pub path: PathBuf,
    /// Whether to keep container logs, and the fields that a replay does not read. A Secret's values are never kept.
    pub keep_details: bool,
}

impl RecordOptions {
    /// Options to record into this file, without details.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), keep_details: false }
    }
}
