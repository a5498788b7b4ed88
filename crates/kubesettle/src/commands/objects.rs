//! How `apply`, `wait`, `status` and `delete` get from their arguments to a task for the driver.

use kubesettle_core::internal::commands::{DEFAULT_CONCURRENCY, DeleteSettings, Settings, Task};
use kubesettle_core::internal::model::Moment;
use kubesettle_core::internal::recording::Recorder;
use kubesettle_core::internal::spec::Goal;

use super::{Cluster, DEFAULT_TIMEOUT};
use crate::client::check::WriteCheck;
use crate::client::resolve::{IfUnserved, Resolver, rollouts};
use crate::client::schema::SchemaCheck;
use crate::driver::Driver;
use crate::input::manifest::redactor;
use crate::util::digest::run_name;
use crate::{ApplyOptions, Criteria, DeleteOptions, InputError, Manifests, Report, Targets, Update, WaitOptions};

impl Cluster {
    pub(super) async fn drive_apply(
        &self,
        manifests: &Manifests,
        options: &ApplyOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let ownership = options.ownership()?;
        let goal = options.wait.goal()?;
        if goal.is_gone() {
            return Err(InputError::new("an apply cannot wait for its objects to be deleted"));
        }
        let criteria = options.wait.criteria.clone();
        let (mut driver, resolver) = self.begin(Some(manifests), &options.wait, criteria, goal)?;
        let concurrency = driver.limit_writes(options.concurrency);
        let mut picked = manifests.to_write(options.helm_event)?;
        driver.notes = std::mem::take(&mut picked.notes);
        let mut check = SchemaCheck::of(manifests.objects()?);
        // A lone write is its own check, unless the object that it replaces is deleted first.
        let checks_itself = options.dry_run || matches!(picked.objects[..], [ref only] if only.cues.hook.is_none());
        let discovery = driver.discovery();
        let mut wrote_nothing = checks_itself;
        let task = async {
            let objects = resolver.writes(&picked, &run_name()).await?;
            if !checks_itself {
                check.include(&objects, &ownership.manager, true);
                check.run(&self.transport, options.wait.timeout.unwrap_or(DEFAULT_TIMEOUT), concurrency).await?;
            }
            let mut task = Task::Apply { objects, ownership, dry_run: options.dry_run };
            WriteCheck { transport: &self.transport, discovery: &discovery, concurrency }.run(&mut task).await?;
            wrote_nothing |= task.would_be_refused();
            Ok(task)
        };
        let report = driver.run(task, on_update).await?;
        check.review(report, wrote_nothing)
    }

    pub(super) async fn drive_delete(
        &self,
        targets: &Targets,
        options: &DeleteOptions,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let &DeleteOptions {
            ref wait,
            cascade,
            grace_period_seconds: grace_period,
            dry_run,
            read_only,
            no_wait,
            with_contents,
            concurrency,
        } = options;
        if !wait.conditions.is_empty() {
            return Err(InputError::new("a delete takes no conditions"));
        }
        // The command goes on with the other objects, where the tracker would end at the first that is absent.
        let mut criteria = wait.criteria.clone();
        let minds_absence = std::mem::take(&mut criteria.must_exist);
        let settings =
            DeleteSettings { cascade, grace_period, minds_absence, dry_run, read_only, no_wait, with_contents };
        let goal = Goal::Gone { once_created: false };
        let (mut driver, resolver) = self.begin(targets.manifests(), wait, criteria, goal)?;
        driver.limit_writes(concurrency);
        driver.notes = targets.notes()?;
        let task =
            async { Ok(Task::Delete { subjects: resolver.subjects(targets, IfUnserved::GoOn).await?, settings }) };
        driver.run(task, on_update).await
    }

    pub(super) async fn drive_wait(
        &self,
        targets: &Targets,
        options: &WaitOptions,
        goal: Goal,
        looks_once: bool,
        on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let if_unserved = match goal {
            _ if options.criteria.must_exist => IfUnserved::Fail,
            Goal::Gone { once_created: false } => IfUnserved::GoOn,
            _ if looks_once => IfUnserved::GoOn,
            _ => IfUnserved::Wait,
        };
        let only_rollouts = matches!(goal, Goal::RolledOut { .. });
        let criteria = options.criteria.clone();
        let (mut driver, resolver) = self.begin(targets.manifests(), options, criteria, goal)?;
        driver.notes = targets.notes()?;
        let task = async {
            let subjects = resolver.subjects(targets, if_unserved).await?;
            let subjects = if only_rollouts { rollouts::only(subjects, targets)? } else { subjects };
            Ok(Task::Wait { subjects, looks_once })
        };
        driver.run(task, on_update).await
    }

    pub(super) fn begin(
        &self,
        manifests: Option<&Manifests>,
        options: &WaitOptions,
        criteria: Criteria,
        goal: Goal,
    ) -> Result<(Driver, Resolver), InputError> {
        let longest_limit = manifests.and_then(Manifests::longest_limit).unwrap_or_default();
        let timeout = options.timeout.unwrap_or(DEFAULT_TIMEOUT.max(longest_limit));
        if !criteria.stable_for.is_zero() && criteria.stable_for >= timeout {
            let stable_for = criteria.stable_for;
            return Err(InputError::new(format!(
                "nothing can be stable for {stable_for:?} within a timeout of {timeout:?}"
            )));
        }
        if !criteria.stable_for.is_zero() && goal.is_gone() {
            return Err(InputError::new("a deleted object cannot come back, so there is no stability to wait for"));
        }
        if options.follow_logs && options.no_logs {
            return Err(InputError::new("logs cannot be both followed and left out"));
        }
        if options.record.is_some() {
            Recorder::check(&criteria, &options.conditions)?;
        }
        let settings = Settings {
            criteria,
            deadline: Moment(timeout),
            follows_logs: options.follow_logs,
            concurrency: DEFAULT_CONCURRENCY,
        };
        let namespace = options.namespace.as_deref().unwrap_or(self.default_namespace());
        let driver = Driver::new(self.transport.clone(), settings, options, namespace, redactor(manifests, []));
        let resolver = Resolver::new(driver.discovery(), options.namespace.as_deref(), self.default_namespace(), goal)?;
        Ok((driver, resolver))
    }
}
