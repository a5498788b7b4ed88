//! `scale`.

use kubesettle_core::internal::task::{ScaleSpec, Task};

use super::operation::{OnUpdate, Success};
use super::{Cluster, Operation};
use crate::client::resolve::{ResolveError, Resolver};
use crate::{InputError, ObjectName, Report, ScaleOptions};

impl Cluster {
    /// Sets the replicas of each object, and waits until it has that many ready pods.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if a name or option is invalid. It is also an error if an object does not
    /// exist or meet the preconditions in the options, or has not settled in time.
    pub fn scale(&self, objects: &[ObjectName], options: &ScaleOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| scale(self.clone(), objects.to_vec(), options.clone(), on_update))
    }
}

async fn scale(
    cluster: Cluster,
    objects: Vec<ObjectName>,
    options: ScaleOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    if options.resource_version.is_some() && objects.len() > 1 {
        return Err(InputError::new("a resource version belongs to one object"));
    }
    let spec = ScaleSpec {
        replicas: options.replicas as usize,
        current: options.current_replicas.map(|replicas| replicas as usize),
        version: options.resource_version,
    };
    let (driver, resolver) = cluster.begin_without_conditions(&options.wait)?;
    driver.run(task(&resolver, &objects, spec), on_update).await
}

pub async fn task(resolver: &Resolver, objects: &[ObjectName], spec: ScaleSpec) -> Result<Task, ResolveError> {
    check_replicas(spec.replicas)?;
    Ok(Task::Scale { targets: resolver.named(objects, resolver.if_unserved()).await?, spec })
}

/// The API keeps the number in 32 bits with a sign.
pub fn check_replicas(replicas: usize) -> Result<(), InputError> {
    match i32::try_from(replicas) {
        Ok(_) => Ok(()),
        Err(_) => Err(InputError::new(format!("no workload can have {replicas} replicas"))),
    }
}
