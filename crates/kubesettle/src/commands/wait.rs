//! `wait`, and `status`, which is a wait that ends with the first verdicts.

use kubesettle_core::internal::spec::Goal;

use super::operation::{OnUpdate, Success};
use super::{Cluster, Operation, gitops, helm, release, rollout_status};
use crate::client::resolve::IfUnserved;
use crate::{InputError, Report, Targets, WaitOptions};

/// When a wait ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Settled,
    FirstVerdicts,
}

impl Until {
    pub fn success(self) -> Success {
        match self {
            Self::Settled => Success::Settled,
            Self::FirstVerdicts => Success::Answered,
        }
    }
}

pub fn if_unserved(options: &WaitOptions, goal: &Goal, until: Until) -> IfUnserved {
    match goal {
        _ if options.criteria.must_exist => IfUnserved::Fail,
        Goal::Gone { once_created: false } => IfUnserved::DoNotWait,
        _ if until == Until::FirstVerdicts => IfUnserved::DoNotWait,
        _ => IfUnserved::Wait,
    }
}

impl Cluster {
    /// Waits until the targets have settled, or meet the conditions in the options. It writes nothing.
    ///
    /// # Errors
    ///
    /// [`Error::Input`](crate::Error::Input) if the targets or options are invalid. It is also an error if a target
    /// fails, time runs out or the cluster cannot be read, and its [report](crate::Error::report) says why.
    pub fn wait(&self, targets: impl Into<Targets>, options: &WaitOptions) -> Operation {
        self.wait_for(targets.into(), options, options.goal(), Until::Settled)
    }

    /// Checks the targets once, by the same rules as [`Self::wait`].
    ///
    /// # Errors
    ///
    /// Only if the input is invalid, or the cluster gives no answer. An object that has failed or not yet settled is an
    /// answer and no error, so read the report's outcome.
    pub fn status(&self, targets: impl Into<Targets>, options: &WaitOptions) -> Operation {
        self.wait_for(targets.into(), options, options.goal(), Until::FirstVerdicts)
    }

    pub(super) fn wait_for(
        &self,
        targets: Targets,
        options: &WaitOptions,
        goal: Result<Goal, InputError>,
        until: Until,
    ) -> Operation {
        Operation::new(until.success(), |on_update| {
            wait(self.clone(), targets, options.clone(), goal, until, on_update)
        })
    }
}

async fn wait(
    cluster: Cluster,
    targets: Targets,
    options: WaitOptions,
    goal: Result<Goal, InputError>,
    until: Until,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    let goal = goal?;
    let checks_once = until == Until::FirstVerdicts;
    let if_unserved = if_unserved(&options, &goal, until);
    let only_rollouts = matches!(goal, Goal::RolledOut { .. });
    let (mut driver, resolver) = cluster.begin(targets.manifests(), &options, goal)?;
    if let Targets::Release(name) = &targets
        && !only_rollouts
    {
        return release::wait::wait(name, (driver, resolver), &options, until, on_update).await;
    }
    if let Targets::Helm(release) = &targets
        && !only_rollouts
    {
        return helm::wait(release, None, (driver, resolver), &options, until, on_update).await;
    }
    driver.notes = targets.notes()?;
    let task = async {
        let mut subjects = resolver.subjects(&targets, if_unserved).await?;
        if only_rollouts {
            rollout_status::keep_workloads(&mut subjects, &targets)?;
        }
        Ok(gitops::task_of_plain_wait(subjects, checks_once))
    };
    driver.run(task, on_update).await
}
