//! `swap`.

use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{SwapSpec, Task};

use super::operation::{OnUpdate, Success};
use super::scale::check_replicas;
use super::{Cluster, Operation};
use crate::client::resolve::{ResolveError, Resolver};
use crate::{InputError, ObjectName, Report, SwapOptions};

impl Cluster {
    /// Moves the replicas of the old workload to the new one.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if a name or option is invalid. If the new workload fails or times out, the
    /// old one is restored, which can take time beyond the timeout. The error's [report](crate::Error::report) says
    /// whether that has worked.
    pub fn swap(&self, old: &ObjectName, new: &ObjectName, options: &SwapOptions) -> Operation {
        let workloads = [old.clone(), new.clone()];
        Operation::new(Success::Settled, |on_update| swap(self.clone(), workloads, options.clone(), on_update))
    }
}

async fn swap(
    cluster: Cluster,
    workloads: [ObjectName; 2],
    options: SwapOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let (driver, resolver) = cluster.begin_without_conditions(&options.wait)?;
    driver.run(task(&resolver, &workloads, &options), on_update).await
}

pub async fn task(
    resolver: &Resolver,
    workloads: &[ObjectName; 2],
    options: &SwapOptions,
) -> Result<Task, ResolveError> {
    let &SwapOptions { strategy, replicas, force, restore_within, .. } = options;
    check_replicas(replicas.unwrap_or_default() as usize)?;
    if !strategy.leaves_room() {
        return Err(InputError::new("the surge and the unavailability cannot both be 0").into());
    }
    match <[TargetSpec; 2]>::try_from(resolver.named(workloads, resolver.if_unserved()).await?) {
        Ok([old, new]) if old.reference().to_string() != new.reference().to_string() => {
            Ok(Task::Swap(Box::new(SwapSpec { old, new, strategy, replicas, force, restore_within, earlier: None })))
        }
        _ => Err(InputError::new("a swap needs two workloads, and these are the same").into()),
    }
}
