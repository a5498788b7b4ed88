//! The tasks of the commands that name workloads: `scale`, `swap` and `port-forward`.

use kubesettle_core::internal::commands::{ScaleOrder, SwapOrder, Task};
use kubesettle_core::internal::spec::TargetSpec;

use super::{ResolveError, Resolver};
use crate::{InputError, ObjectName, PortMapping, SwapOptions};

/// The API keeps the number in 32 bits with a sign.
fn check_replicas(replicas: usize) -> Result<(), InputError> {
    i32::try_from(replicas).map(drop).map_err(|_| InputError::new(format!("no workload can have {replicas} replicas")))
}

impl Resolver {
    pub async fn scale(&self, objects: &[ObjectName], order: ScaleOrder) -> Result<Task, ResolveError> {
        check_replicas(order.replicas)?;
        Ok(Task::Scale { targets: self.named(objects, self.if_unserved()).await?, order })
    }

    pub async fn swap(&self, workloads: &[ObjectName; 2], options: &SwapOptions) -> Result<Task, ResolveError> {
        let &SwapOptions { strategy, replicas, force, restore_within, .. } = options;
        check_replicas(replicas.unwrap_or_default() as usize)?;
        if !strategy.leaves_room() {
            return Err(InputError::new("the surge and the unavailability cannot both be 0").into());
        }
        let named = <[TargetSpec; 2]>::try_from(self.named(workloads, self.if_unserved()).await?).ok();
        let [old, new] = named
            .filter(|[old, new]| old.reference().to_string() != new.reference().to_string())
            .ok_or_else(|| InputError::new("a swap needs two workloads, and these are the same"))?;
        Ok(Task::Swap(Box::new(SwapOrder { old, new, strategy, replicas, force, restore_within, earlier: None })))
    }

    pub async fn forward(&self, object: &ObjectName, ports: &[PortMapping]) -> Result<Task, ResolveError> {
        let named = self.named(std::slice::from_ref(object), self.if_unserved()).await?;
        let fault = || {
            InputError::new(format!("a {} has no pods to forward to; name a Service, a workload or a Pod", object.kind))
        };
        let target = named.into_iter().find(TargetSpec::has_pods).ok_or_else(fault)?;
        Ok(Task::Forward { target: Box::new(target), ports: ports.iter().map(|port| port.remote.clone()).collect() })
    }
}
