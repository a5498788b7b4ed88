//! The public commands. Each file adds one to [`Cluster`]: it checks the options, builds a task and has the driver run it.

mod apply;
mod chart;
mod delete;
mod diff;
mod gitops;
mod helm;
mod operation;
mod plan;
mod plan_preview;
mod port_forward;
mod preview;
mod release;
mod rollout_status;
mod scale;
mod status_offline;
mod steps;
mod swap;
mod wait;
mod zarf;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::model::Moment;
use kubesettle_core::internal::recording::Recorder;
use kubesettle_core::internal::session::{DEFAULT_CONCURRENCY, Settings};
use kubesettle_core::internal::spec::Goal;

pub use self::gitops::GitOpsOptions;
pub use self::operation::Operation;
pub use self::release::history::{Release, Revision, RevisionFailure};
use crate::client::api::Transport;
use crate::client::connect;
use crate::client::resolve::Resolver;
use crate::driver::Driver;
use crate::input::manifest::redactor;
use crate::net::address;
use crate::{ConnectError, ConnectOptions, InputError, Manifests, WaitOptions};

/// The timeout of a command whose options and manifests set none.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// A Kubernetes cluster and the credentials for it. Clones share their connections.
///
/// Each command is a method that returns an [`Operation`], which does nothing until it is awaited.
#[derive(Clone)]
pub struct Cluster {
    transport: Arc<Transport>,
    default_namespace: String,
    /// The context that was asked for, if one was.
    context: Option<String>,
    /// The address of the API server, if we have read it from a kubeconfig.
    server: Option<String>,
}

impl Cluster {
    /// Reads the kubeconfig or, if there is none, the pod's service account. Nothing is sent until a command runs.
    ///
    /// # Errors
    ///
    /// If no cluster is configured, or the kubeconfig or a file that it names cannot be read.
    pub fn new(options: &ConnectOptions) -> Result<Self, ConnectError> {
        let (config, description) = connect::find(options, &connect::Environment::from_env())?;
        let default_namespace = config.default_namespace.clone();
        let server = Some(address::redacted(&config.cluster_url));
        let transport = Transport::new(connect::Credentials::new(config), description, options.request_timeout);
        Ok(Self { transport: Arc::new(transport), default_namespace, context: options.context.clone(), server })
    }

    /// Uses the caller's own client, with its credentials and default namespace. It needs the feature `kube5`.
    #[cfg(feature = "kube5")]
    pub fn from_kube5(client: kube::Client) -> Self {
        let default_namespace = client.default_namespace().to_owned();
        let transport = Transport::new(connect::Credentials::of_client(client), "the cluster".to_owned(), None);
        Self { transport: Arc::new(transport), default_namespace, context: None, server: None }
    }

    /// The namespace of an object for which neither its manifest nor the options name one.
    pub fn default_namespace(&self) -> &str {
        if self.default_namespace.is_empty() { "default" } else { &self.default_namespace }
    }

    /// Checks the options that all commands share, and starts the clock.
    fn begin(
        &self,
        manifests: Option<&Manifests>,
        options: &WaitOptions,
        goal: Goal,
    ) -> Result<(Driver, Resolver), InputError> {
        let longest_limit = manifests.and_then(Manifests::longest_limit).unwrap_or_default();
        let timeout = options.timeout.unwrap_or(DEFAULT_TIMEOUT.max(longest_limit));
        let stable_for = options.criteria.stable_for;
        if !stable_for.is_zero() && stable_for >= timeout {
            return Err(InputError::new(format!(
                "nothing can be stable for {stable_for:?} within a timeout of {timeout:?}"
            )));
        }
        if !stable_for.is_zero() && goal.is_gone() {
            return Err(InputError::new("a deleted object cannot come back, so there is no stability to wait for"));
        }
        if options.follow_logs && options.no_logs {
            return Err(InputError::new("logs cannot be both followed and left out"));
        }
        if options.record.is_some() {
            Recorder::check(&options.criteria, &options.conditions)?;
        }
        let settings = Settings {
            criteria: options.criteria.clone(),
            deadline: Moment(timeout),
            follows_logs: options.follow_logs,
            concurrency: DEFAULT_CONCURRENCY,
        };
        let namespace = options.namespace.as_deref().unwrap_or(self.default_namespace());
        let driver = Driver::new(self.transport.clone(), settings, options, namespace, redactor(manifests, []));
        let resolver = Resolver::new(driver.discovery(), options.namespace.as_deref(), self.default_namespace(), goal)?;
        Ok((driver, resolver))
    }

    /// [`Self::begin`] for a command that takes no manifests, and judges each object by the rule of its kind.
    fn begin_without_conditions(&self, options: &WaitOptions) -> Result<(Driver, Resolver), InputError> {
        if !options.conditions.is_empty() {
            return Err(InputError::new("this command takes no conditions"));
        }
        self.begin(None, options, Goal::Settled)
    }
}

impl fmt::Debug for Cluster {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cluster").field("default_namespace", &self.default_namespace()).finish_non_exhaustive()
    }
}
