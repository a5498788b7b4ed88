//! `delete`.

use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{DeleteSettings, Task};

use super::operation::{OnUpdate, Success};
use super::{Cluster, Operation, release};
use crate::client::resolve::IfUnserved;
use crate::{DeleteOptions, InputError, Report, Targets};

impl Cluster {
    /// Deletes the targets in the reverse of the order of writes, and waits until they and their pods are gone.
    ///
    /// Of a [release](Targets::Release), it keeps whatever holds data.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if the targets or options are invalid, in which case nothing was deleted.
    /// It is also an error if a deletion is refused or an object has not gone in time.
    pub fn delete(&self, targets: impl Into<Targets>, options: &DeleteOptions) -> Operation {
        Operation::new(Success::Settled, |on_update| delete(self.clone(), targets.into(), options.clone(), on_update))
    }
}

async fn delete(
    cluster: Cluster,
    targets: Targets,
    options: DeleteOptions,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let DeleteOptions {
        mut wait,
        cascade,
        grace_period_seconds: grace_period,
        dry_run,
        read_only,
        no_wait,
        with_contents,
        no_hooks,
        concurrency,
    } = options;
    if !wait.conditions.is_empty() {
        return Err(InputError::new("a delete takes no conditions"));
    }
    // The command goes on with the other objects, where the tracker would end at the first that is absent.
    let must_exist = std::mem::take(&mut wait.criteria.must_exist);
    let settings = DeleteSettings { cascade, grace_period, must_exist, dry_run, read_only, no_wait, with_contents };
    if let Targets::Release(name) = &targets {
        let (mut driver, resolver) = cluster.begin_without_conditions(&wait)?;
        driver.limit_writes(concurrency);
        return release::delete::delete(name, (driver, resolver), settings, !no_hooks, on_update).await;
    }
    let (mut driver, resolver) = cluster.begin(targets.manifests(), &wait, Goal::Gone { once_created: false })?;
    driver.limit_writes(concurrency);
    driver.notes = targets.notes()?;
    let task =
        async { Ok(Task::Delete { subjects: resolver.subjects(&targets, IfUnserved::DoNotWait).await?, settings }) };
    driver.run(task, on_update).await
}
