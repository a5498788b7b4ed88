//! The entry point: one method for each command.

use std::sync::Arc;

use kubesettle_core::internal::{Apply, Ownership};

use crate::api::Transport;
use crate::driver::Driver;
use crate::resolve::Resolver;
use crate::{
    ApplyOptions, ConnectError, ConnectOptions, InputError, Manifests, Report, Targets, Update, WaitOptions, connect,
};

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
        let transport = Transport::new(connect::Credentials::new(config), description);
        Ok(Self { transport: Arc::new(transport), default_namespace })
    }

    /// Uses the caller's own client, with its credentials and default namespace.
    #[cfg(feature = "kube5")]
    pub fn from_kube5(client: kube::Client) -> Self {
        let default_namespace = client.default_namespace().to_owned();
        let transport = Transport::new(connect::Credentials::of_client(client), "the cluster".to_owned());
        Self { transport: Arc::new(transport), default_namespace }
    }

    /// The namespace of an object for which neither its manifest nor the options name one.
    pub fn default_namespace(&self) -> &str {
        if self.default_namespace.is_empty() { "default" } else { &self.default_namespace }
    }

    /// Writes the objects with a server-side apply, and waits until what was written has settled.
    ///
    /// An error means that nothing was written. A refusal, a failure or a timeout is a [`Report`].
    pub async fn apply(
        &self,
        manifests: &Manifests,
        options: &ApplyOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let manager = options.field_manager.clone();
        if manager.is_empty() || manager.len() > 128 || manager.contains(char::is_control) {
            return Err(InputError::new("a field manager's name must have 1 to 128 printable characters"));
        }
        let ownership = Ownership { manager, take_over: options.take_over.clone(), force: options.force_conflicts };
        let (driver, resolver) = self.begin(&options.wait)?;
        let command = async { Ok(Apply::new(resolver.manifests(manifests).await?, ownership, options.dry_run)) };
        driver.run(command, on_update).await
    }

    /// Waits until the targets have settled, and writes nothing.
    pub async fn wait(
        &self,
        targets: &Targets,
        options: &WaitOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let (driver, resolver) = self.begin(options)?;
        driver.run(resolver.targets(targets), on_update).await
    }

    fn begin(&self, options: &WaitOptions) -> Result<(Driver, Resolver), InputError> {
        let driver = Driver::new(self.transport.clone(), options);
        let resolver = Resolver::new(driver.discovery(), options.namespace.as_deref(), self.default_namespace())?;
        Ok((driver, resolver))
    }
}
