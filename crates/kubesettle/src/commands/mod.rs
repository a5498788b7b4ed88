//! The entry point: one method for each command.

mod objects;
mod operation;
pub mod saved;
mod sequences;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::spec::Goal;

pub use self::operation::Operation;
use self::operation::Success;
use crate::client::api::Transport;
use crate::client::connect;
use crate::{
    ApplyOptions, ConnectError, ConnectOptions, DeleteOptions, ForwardOptions, Manifests, ObjectName, Plan,
    PlanOptions, PortMapping, ScaleOptions, SwapOptions, Targets, WaitOptions, ZarfChecks,
};

/// That of a command whose options and manifests set none.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A Kubernetes cluster and the credentials for it. Clones share their connections.
#[derive(Clone)]
pub struct Cluster {
    transport: Arc<Transport>,
    default_namespace: String,
}

impl Cluster {
    /// Reads the kubeconfig or, if there is none, the pod's service account. Nothing is sent until a command runs.
    pub fn new(options: &ConnectOptions) -> Result<Self, ConnectError> {
        let (config, description) = connect::find(options, &connect::Surroundings::of_this_process())?;
        let default_namespace = config.default_namespace.clone();
        let transport = Transport::new(connect::Credentials::new(config), description, options.request_timeout);
        Ok(Self { transport: Arc::new(transport), default_namespace })
    }

    /// Uses the caller's own client, with its credentials and default namespace. It needs the feature `kube5`.
    #[cfg(feature = "kube5")]
    pub fn from_kube5(client: kube::Client) -> Self {
        let default_namespace = client.default_namespace().to_owned();
        let transport = Transport::new(connect::Credentials::of_client(client), "the cluster".to_owned(), None);
        Self { transport: Arc::new(transport), default_namespace }
    }

    /// The namespace of an object for which neither its manifest nor the options name one.
    pub fn default_namespace(&self) -> &str {
        if self.default_namespace.is_empty() { "default" } else { &self.default_namespace }
    }

    /// Writes the objects with a server-side apply, in the order that they need, and waits until what was written has
    /// settled. Anything less is an error.
    pub fn apply(&self, manifests: &Manifests, options: &ApplyOptions) -> Operation {
        let (cluster, manifests, options) = (self.clone(), manifests.clone(), options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_apply(&manifests, &options, tell).await })
    }

    /// Waits until the targets have settled, or meet the conditions in the options. Anything less is an error.
    pub fn wait(&self, targets: impl Into<Targets>, options: &WaitOptions) -> Operation {
        self.judge(targets.into(), options, None, false)
    }

    /// Takes one look at the targets, by the same rules as [`Self::wait`].
    ///
    /// An object that has failed or not yet settled is an answer and no error, so read the report's outcome.
    pub fn status(&self, targets: impl Into<Targets>, options: &WaitOptions) -> Operation {
        self.judge(targets.into(), options, None, true)
    }

    /// What `rollout status` runs: only workloads, by their rules and not by their annotations.
    #[doc(hidden)]
    pub fn rollout_status(
        &self,
        targets: Targets,
        options: &WaitOptions,
        revision: Option<u64>,
        looks_once: bool,
    ) -> Operation {
        self.judge(targets, options, Some(Goal::RolledOut { revision }), looks_once)
    }

    /// Deletes the targets in the reverse of the order of writes, and waits until they and their pods are gone.
    pub fn delete(&self, targets: impl Into<Targets>, options: &DeleteOptions) -> Operation {
        let (cluster, targets, options) = (self.clone(), targets.into(), options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_delete(&targets, &options, tell).await })
    }

    /// Sets the replicas of each object, and waits until it has that many ready pods.
    pub fn scale(&self, objects: &[ObjectName], options: &ScaleOptions) -> Operation {
        let (cluster, objects, options) = (self.clone(), objects.to_vec(), options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_scale(&objects, &options, tell).await })
    }

    /// Moves the replicas of the old workload to the new one.
    ///
    /// If the new one fails or times out, the old one is restored, which can take time beyond the timeout.
    pub fn swap(&self, old: &ObjectName, new: &ObjectName, options: &SwapOptions) -> Operation {
        let (cluster, workloads, options) = (self.clone(), [old.clone(), new.clone()], options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_swap(&workloads, &options, tell).await })
    }

    /// Runs a plan, or goes on with it.
    pub fn run_plan(&self, plan: &Plan, options: &PlanOptions) -> Operation {
        let (cluster, plan, options) = (self.clone(), plan.clone(), options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_plan(&plan, &options, tell).await })
    }

    /// Says where each step stood when the plan last ran. It looks at no object, and needs no parameter.
    ///
    /// A plan that has failed or not finished is an answer and no error, so read the report's outcome.
    pub fn plan_status(&self, plan: &Plan, options: &PlanOptions) -> Operation {
        let (cluster, plan, options) = (self.clone(), plan.clone(), options.clone());
        Operation::new(Success::Answered, |tell| async move { cluster.read_plan_status(&plan, &options, tell).await })
    }

    /// Waits for a Zarf package's checks, one after the other. It writes nothing.
    pub fn wait_for_zarf(&self, checks: &ZarfChecks, options: &WaitOptions) -> Operation {
        let (cluster, checks, options) = (self.clone(), checks.clone(), options.clone());
        Operation::new(Success::Settled, |tell| async move { cluster.drive_zarf(&checks, &options, tell).await })
    }

    /// Forwards local ports to a ready pod of a Service, a workload or a Pod, and moves on when that pod goes.
    ///
    /// [`Update::Listening`](crate::Update::Listening) says when it has begun. The timeout limits only the wait for a pod,
    /// so it goes on until it fails or is interrupted, which here is no error. Keep awaiting it meanwhile.
    pub fn port_forward(&self, object: &ObjectName, ports: &[PortMapping], options: &ForwardOptions) -> Operation {
        let (cluster, object, ports, options) = (self.clone(), object.clone(), ports.to_vec(), options.clone());
        Operation::new(
            Success::Ended,
            |tell| async move { cluster.drive_forward(&object, &ports, &options, tell).await },
        )
    }

    /// `goal` stands in for that of the options.
    fn judge(&self, targets: Targets, options: &WaitOptions, goal: Option<Goal>, looks_once: bool) -> Operation {
        let (cluster, options) = (self.clone(), options.clone());
        Operation::new(if looks_once { Success::Answered } else { Success::Settled }, |tell| async move {
            let goal = goal.map_or_else(|| options.goal(), Ok)?;
            cluster.drive_wait(&targets, &options, goal, looks_once, tell).await
        })
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("default_namespace", &self.default_namespace()).finish_non_exhaustive()
    }
}
