//! What a command is written with: requests, time, a tracker, a lock and a store.
//!
//! A command is an `async fn` that takes a [`Session`], or a state machine that [`reactive::run`] turns into one. There is
//! no runtime. The [`Run`] polls the command when the driver calls it, and each future here only checks whether what
//! it waits for has happened. That gives three rules:
//!
//! - Await only the futures of this module, and combine them with [`first`], [`join`] and [`join_all`]. These poll in a
//!   fixed order, so the same inputs always give the same outputs, and a recording can be replayed.
//! - A reply resumes its future at once. Every other wait ends only in [`Run::advance`], when all inputs are in.
//! - Dropping a future cancels its requests and closes its streams.

mod concurrent;
pub mod contents;
mod ending;
mod exchange;
pub mod lock;
pub mod locked_state;
pub mod reactive;
pub mod release;
pub mod request;
pub mod routes;
mod run;
pub mod store;
#[cfg(test)]
mod tests;
pub mod tracking;
pub mod two_clusters;

use std::collections::VecDeque;
use std::future::poll_fn;
use std::num::NonZeroU16;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

pub use self::concurrent::{Either, Shared, alongside, first, join, join_all};
pub use self::ending::Ending;
use self::exchange::Exchange;
pub use self::exchange::{Input, Output, Requests};
use self::request::{Reply, Request, RequestError, RequestId, Verb};
pub use self::run::Run;
use crate::json::Json;
use crate::model::cluster::ClusterId;
use crate::model::ownership::Ownership;
use crate::model::pin::Pin;
use crate::model::time::{Moment, Now};
use crate::spec::target::TargetSpec;
use crate::task::apply::Planned;
use crate::tracker::Effect;
use crate::{Criteria, ObjectReport, Outcome, Update};

/// A higher number makes a small API server no faster, and is soon throttled by a large one.
pub const DEFAULT_CONCURRENCY: NonZeroU16 = NonZeroU16::new(16).unwrap();

/// What every command is run with.
#[derive(Clone)]
pub struct Settings {
    /// How much evidence "settled" needs.
    pub criteria: Criteria,
    /// The limit for the whole command.
    pub deadline: Moment,
    /// Whether to follow the logs of new pods.
    pub follows_logs: bool,
    /// How many writes may be under way at once.
    pub concurrency: NonZeroU16,
}

/// What a step reports to the command that runs it, which may have to store it before the step ends.
pub enum Progress {
    /// The verdict on an object has changed.
    Judged(Box<ObjectReport>),
    /// The events of a Job that has gone show how it ended.
    JobEnded {
        /// The Job's key in the plan's state.
        job: String,
        /// Otherwise it has failed.
        has_succeeded: bool,
    },
    /// A swap has decided to move this many replicas.
    SwapTotal(u32),
    /// A release is about to write these objects, which its task does not list.
    Writing(Vec<Planned>, Ownership),
    /// The step is ending, and has measured its objects against these pins, by the objects' keys.
    Pinned(Vec<(String, Pin)>),
}

/// What a step shares with the command that runs it.
#[derive(Default)]
struct Step {
    is_interrupted: bool,
    progress: VecDeque<Progress>,
}

/// A command's access to the cluster, the clock and the user.
#[derive(Clone)]
pub struct Session {
    exchange: Arc<Shared<Exchange>>,
    settings: Settings,
    started_at: Moment,
    /// Where its streams and requests go.
    cluster: ClusterId,
    /// `None` for the command that the user ran.
    step: Option<Arc<Shared<Step>>>,
}

impl Session {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn now(&self) -> Now {
        self.exchange.with(|exchange| exchange.now)
    }

    /// A session for a part of this command that starts now, and has its own deadline or criteria.
    pub fn with_settings(&self, settings: Settings) -> Self {
        Self { settings, started_at: self.now().moment, ..self.clone() }
    }

    /// A session for going back after a failure. It has its own time limit, and neither follows logs nor waits for stability.
    pub fn for_going_back(&self, limit: Duration) -> Self {
        self.with_settings(Settings {
            criteria: Criteria { stable_for: Duration::ZERO, ..self.settings.criteria.clone() },
            deadline: self.now().moment + limit,
            follows_logs: false,
            ..self.settings
        })
    }

    /// A session for a command that runs as a step of this one. It can be interrupted alone, and reports its [`Progress`].
    pub fn for_step(&self, deadline: Moment) -> Self {
        let session = self.with_settings(Settings { deadline, ..self.settings.clone() });
        Self { step: Some(Arc::default()), ..session }
    }

    /// Interrupts the step that this session is for.
    pub fn interrupt_step(&self) {
        if let Some(step) = &self.step {
            step.with(|step| step.is_interrupted = true);
        }
    }

    /// Reports to the command that runs this one as a step. With no such command, `progress` is not called.
    pub fn report_progress(&self, progress: impl FnOnce() -> Progress) {
        if let Some(step) = &self.step {
            let progress = progress();
            step.with(|step| step.progress.push_back(progress));
            self.note_change();
        }
    }

    /// The oldest progress that the step has reported and that has not been taken.
    pub fn take_progress(&self) -> Option<Progress> {
        self.step.as_ref()?.with(|step| step.progress.pop_front())
    }

    /// How the command must end, if it has been interrupted or cannot go on.
    pub fn halt(&self) -> Option<Ending> {
        if let Some(halt) = self.exchange.with(|exchange| exchange.halt.clone()) {
            return Some(halt);
        }
        let is_interrupted = self.step.as_ref().is_some_and(|step| step.with(|step| step.is_interrupted));
        if is_interrupted { Some(Ending::without_cause(Outcome::Interrupted)) } else { None }
    }

    pub fn is_halted(&self) -> bool {
        self.halt().is_some()
    }

    /// Tells the user.
    pub fn notify(&self, update: Update) {
        if let Update::Judged(report) = &update {
            self.report_progress(|| Progress::Judged(report.clone()));
        }
        self.emit(Output::Effect(Effect::Update(update)));
    }

    /// Sends the request and returns its final reply. `on_interim` gets the retries, warnings and notes before that.
    pub async fn send(&self, request: Request, mut on_interim: impl FnMut(Reply)) -> Reply {
        let mut requests = Requests::new(self);
        requests.send(RequestId(0), request);
        poll_fn(move |_| {
            while let Some((_, reply)) = requests.take_reply() {
                self.note_change();
                if reply.is_final() {
                    return Poll::Ready(reply);
                }
                on_interim(reply);
            }
            Poll::Pending
        })
        .await
    }

    /// Reads or writes one object, and returns it as the server does. `on_retry` gets the reason for each retry.
    pub async fn call(
        &self,
        verb: Verb,
        object: &TargetSpec,
        mut on_retry: impl FnMut(String),
    ) -> Result<Json, RequestError> {
        let on_interim = |reply| {
            if let Reply::Retrying(reason) = reply {
                on_retry(reason);
            }
        };
        self.send(Request::Plain(verb.of(object)), on_interim).await.into_object()
    }

    /// Waits until `check` returns a value. If time alone can change its answer, it must call [`Self::has_reached`].
    pub async fn until<T>(&self, mut check: impl FnMut() -> Option<T>) -> T {
        poll_fn(|_| {
            if self.is_advancing()
                && let Some(value) = check()
            {
                self.note_change();
                return Poll::Ready(value);
            }
            Poll::Pending
        })
        .await
    }

    /// Waits until the condition holds.
    pub async fn until_true(&self, mut condition: impl FnMut() -> bool) {
        self.until(|| if condition() { Some(()) } else { None }).await;
    }

    pub async fn sleep_until(&self, moment: Moment) {
        self.until_true(|| self.has_reached(moment)).await;
    }

    /// Runs `work`, and drops it if the command is halted or its deadline comes first.
    ///
    /// [`Tracking::run`](tracking::Tracking::run) and the other commands stop by themselves, so do not wrap those.
    pub async fn within_limits<T>(&self, work: impl Future<Output = T>) -> Result<T, Ending> {
        let limit = self.until_true(|| self.is_halted() || self.has_reached(self.settings.deadline));
        match first(work, limit).await {
            Either::Left(value) => Ok(value),
            Either::Right(()) => Err(self.halt().unwrap_or(Ending::without_cause(Outcome::TimedOut))),
        }
    }

    /// Waits for the rest of the inputs that have arrived together with a reply, before a decision that they may change.
    pub async fn all_inputs_handled(&self) {
        self.until_true(|| true).await;
    }

    /// Whether the clock has reached `moment`. If not, the command is woken when it does.
    pub fn has_reached(&self, moment: Moment) -> bool {
        let has_reached = moment <= self.now().moment;
        if !has_reached {
            self.wake_at(moment);
        }
        has_reached
    }

    /// Lets `work` go as far as it can each time, before any future beside it sees what it has changed.
    pub async fn eagerly<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        poll_fn(|_| self.poll_until_stalled(|context| work.as_mut().poll(context))).await
    }

    /// Polls again after each change, since a future that was polled earlier may be waiting for it.
    fn poll_until_stalled<T>(&self, mut poll: impl FnMut(&mut Context<'_>) -> Poll<T>) -> Poll<T> {
        let earlier_wake = self.exchange.with(|exchange| exchange.wake);
        loop {
            // Only the futures that are still waiting in the last poll need to be woken.
            let changes = self.exchange.with(|exchange| {
                exchange.wake = earlier_wake;
                exchange.changes
            });
            let result = poll(&mut Context::from_waker(Waker::noop()));
            if result.is_ready() || self.exchange.with(|exchange| exchange.changes) == changes {
                return result;
            }
        }
    }

    fn is_advancing(&self) -> bool {
        self.exchange.with(|exchange| exchange.is_advancing)
    }

    fn note_change(&self) {
        self.exchange.with(|exchange| exchange.changes += 1);
    }

    fn wake_at(&self, moment: Moment) {
        self.exchange.with(|exchange| exchange.wake = exchange.wake.min(moment));
    }

    fn emit(&self, output: Output) {
        self.exchange.with(|exchange| exchange.outputs.push(output));
    }
}
