//! The commands. Each takes a [`Session`] and the fields of its [`Task`], and returns a report.
//!
//! One that is a sequence of steps is an `async fn`, such as [`scale::scale`]. One that handles many objects at once is a
//! [`Command`], a state machine that reacts to each reply and verdict.

pub mod apply;
mod autoscalers;
pub mod change;
pub mod delete;
pub mod forward;
mod gitops;
mod helm;
mod namespaces;
pub mod network;
pub mod plan;
pub mod release;
pub mod scale;
mod scaler;
mod schedule;
pub mod swap;
pub mod wait;

use std::pin::Pin;

use self::apply::Apply;
use self::apply::stale_config::StaleConfig;
use self::delete::Delete;
use self::forward::Forward;
use self::wait::Wait;
use crate::Report;
use crate::session::reactive::Command;
use crate::session::{Run, Session, Settings, reactive};
use crate::task::Task;

/// Runs the task's command. The future is boxed because a plan runs other tasks.
fn run(session: &Session, task: Task) -> Pin<Box<dyn Future<Output = Report> + Send + '_>> {
    let concurrency = session.settings().concurrency;
    match task {
        Task::Apply { objects, ownership, dry_run } => Box::pin(async move {
            let stale_config = StaleConfig::default();
            let apply = Apply::new(objects, ownership, dry_run, concurrency).noting_readers_in(&stale_config);
            let mut report = react(session, apply).await;
            stale_config.check(session, &mut report).await;
            report
        }),
        Task::Delete { subjects, settings } => react(session, Delete::new(subjects, settings, concurrency)),
        Task::Forward { target, ports } => react(session, Forward::new(*target, ports)),
        Task::GitOps(spec) => Box::pin(gitops::wait(session, *spec)),
        Task::Helm(spec) => Box::pin(helm::wait(session, spec)),
        Task::Plan(spec) => Box::pin(plan::plan(session, *spec)),
        Task::Reach(endpoint) => Box::pin(network::wait(session, endpoint)),
        Task::Release(spec) => Box::pin(release::release(session, *spec, None)),
        Task::Scale { targets, spec } => Box::pin(scale::scale(session, targets, spec)),
        Task::Swap(spec) => Box::pin(swap::swap(session, *spec)),
        Task::Wait { subjects, checks_once } => react(session, Wait::new(subjects, checks_once)),
    }
}

fn react(
    session: &Session,
    mut command: impl Command + Send + 'static,
) -> Pin<Box<dyn Future<Output = Report> + Send + '_>> {
    Box::pin(async move { reactive::run(session, &mut command).await })
}

impl Run {
    /// Begins the task's command.
    pub fn new(task: Task, settings: Settings) -> Self {
        Self::start(settings, |session| async move { run(&session, task).await })
    }
}
