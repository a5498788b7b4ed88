//! `wait --helm` and `status --helm`, and the wait beside a command of Helm's.
//!
//! | module | job |
//! | --- | --- |
//! | `watcher` | Reads Helm's record whenever it changes, and tells the core what is new |
//! | `verdict` | Says what Helm's list of revisions means for the one that is waited for |
//! | `process` | Starts the user's command, and tells it to stop |
//! | `stopping` | Says whether it is safe to stop that command |
//! | `ending` | Lets that command finish once the wait has an outcome, and completes the report |

mod ending;
mod process;
mod stopping;
mod verdict;
mod watcher;

use std::process::Command;
use std::sync::Arc;

use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{HelmWait, Task};

use self::ending::AfterWait;
use self::process::HelmProcess;
use self::watcher::RecordWatcher;
use super::operation::{OnUpdate, Success};
use super::release::release_id;
use super::wait::Until;
use super::{Cluster, Operation};
use crate::client::helm::HelmHistory;
use crate::client::resolve::Resolver;
use crate::driver::Driver;
use crate::{HelmRelease, InputError, Report, WaitOptions};

impl Cluster {
    /// Runs a command that makes Helm deploy the release of this name, and waits for the revision that it adds.
    ///
    /// The command is run as it is, so it must name this cluster and namespace itself. If the revision cannot settle,
    /// time runs out or the wait is interrupted, an install or upgrade gets SIGTERM. Helm then records the failure, and
    /// rolls back if its flags ask for that. It gets the timeout again to do so, and is never killed.
    ///
    /// An upgrade that may roll back is left to its own timeout if it has `post-upgrade` hooks or is running a hook,
    /// since Helm would go on with it after the signal. Helm is also left to run on Windows, and if the operation is dropped.
    ///
    /// ```no_run
    /// # async fn deploy(cluster: kubesettle::Cluster) -> Result<(), kubesettle::Error> {
    /// let mut helm = std::process::Command::new("helm");
    /// helm.args(["upgrade", "--install", "shop", "charts/shop", "--wait"]);
    /// cluster.run_helm("shop", helm, &Default::default()).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait). It is also [`Error::Failed`](crate::Error::Failed) if the command fails or adds no
    /// revision. [`Report::helm`] has its exit code.
    pub fn run_helm(&self, release: &str, command: Command, options: &WaitOptions) -> Operation {
        let (cluster, release, options) = (self.clone(), HelmRelease::new(release), options.clone());
        Operation::new(Success::Settled, |on_update| async move {
            let begun = cluster.begin(None, &options, Goal::Settled)?;
            wait(&release, Some(command), begun, &options, Until::Settled, on_update).await
        })
    }
}

pub async fn wait(
    release: &HelmRelease,
    command: Option<Command>,
    (mut driver, resolver): (Driver, Resolver),
    options: &WaitOptions,
    until: Until,
    mut on_update: OnUpdate,
) -> Result<Report, InputError> {
    if !options.conditions.is_empty() {
        return Err(InputError::new(
            "the objects of Helm's release are judged by their kinds, so it takes no conditions",
        ));
    }
    if release.revision == Some(0) {
        return Err(InputError::new("Helm counts its revisions from 1"));
    }
    let id = release_id(&release.name, resolver.namespace())?;
    let spec = HelmWait { id: id.clone(), checks_once: until == Until::FirstVerdicts, runs_helm: command.is_some() };
    let mut watcher = RecordWatcher::new(HelmHistory::new(id)?, release.revision, &driver, resolver);
    watcher.process = command.map(HelmProcess::new);
    watcher.watches = !spec.checks_once;
    watcher.must_exist = options.criteria.must_exist;
    let watcher = Arc::new(watcher);
    driver.extension = watcher.clone();

    let after_wait = AfterWait::new(&watcher, &driver, &options.interrupt);
    let mut report = driver.run(async { Ok(Task::Helm(spec)) }, &mut on_update).await?;
    after_wait.complete(&mut report, &mut on_update).await;
    Ok(report)
}
