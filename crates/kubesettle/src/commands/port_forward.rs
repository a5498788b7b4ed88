//! `port-forward`.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use kubesettle_core::internal::session::Routes;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::Task;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::watch;

use super::operation::{OnUpdate, Success};
use super::{Cluster, DEFAULT_TIMEOUT, Operation};
use crate::client::api::{EarlyExit, Transport};
use crate::client::tunnel::{self, ListenConfig};
use crate::driver::Extension;
use crate::{ForwardOptions, InputError, ObjectName, PortMapping, Report, Update};

impl Cluster {
    /// Forwards local ports to a ready pod of a Service, a workload or a Pod, and moves on when that pod goes.
    ///
    /// [`Update::Listening`] says when it has begun. The timeout limits only the wait for a pod, so it goes on until it
    /// fails or is interrupted. Keep awaiting it meanwhile.
    ///
    /// # Errors
    ///
    /// If the input is invalid, no pod is ready in time, or a port cannot be listened on. An interrupt is no error.
    pub fn port_forward(&self, object: &ObjectName, ports: &[PortMapping], options: &ForwardOptions) -> Operation {
        Operation::new(Success::Interrupted, |on_update| {
            port_forward(self.clone(), object.clone(), ports.to_vec(), options.clone(), on_update)
        })
    }
}

async fn port_forward(
    cluster: Cluster,
    object: ObjectName,
    ports: Vec<PortMapping>,
    options: ForwardOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    if ports.is_empty() {
        return Err(InputError::new("say which ports to forward"));
    }
    if options.wait.record.is_some() {
        return Err(InputError::new("a port-forward cannot be recorded"));
    }
    let (mut driver, resolver) = cluster.begin_without_conditions(&options.wait)?;
    let config = ListenConfig {
        namespace: resolver.namespace().to_owned(),
        addresses: options.addresses,
        ports: ports.clone(),
        patience: options.wait.timeout.unwrap_or(DEFAULT_TIMEOUT),
        finish: options.finish,
    };
    driver.extension = Arc::new(Listener { transport: cluster.transport, config });
    let task = async {
        let named = resolver.named(std::slice::from_ref(&object), resolver.if_unserved()).await?;
        let Some(target) = named.into_iter().find(TargetSpec::has_pods) else {
            let message = format!("a {} has no pods to forward to; name a Service, a workload or a Pod", object.kind);
            return Err(InputError::new(message).into());
        };
        Ok(Task::Forward { target: Box::new(target), ports: ports.iter().map(|port| port.remote.clone()).collect() })
    };
    driver.run(task, on_update).await
}

struct Listener {
    transport: Arc<Transport>,
    config: ListenConfig,
}

impl Extension for Listener {
    fn serve(
        &self,
        routes: watch::Receiver<Routes>,
        updates: UnboundedSender<Update>,
    ) -> BoxFuture<'_, Result<(), EarlyExit>> {
        let on_update = move |update| drop(updates.send(update));
        tunnel::run(self.transport.clone(), self.config.clone(), routes, on_update).boxed()
    }
}
