//! The one loop that runs every command: it carries out what the core asks for, and tells it what happened.

mod extension;
mod outbox;
pub mod recording;
mod tasks;

use std::cell::LazyCell;
use std::num::NonZeroU16;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::model::{ClusterId, Moment, Now};
use kubesettle_core::internal::recording::Recorder;
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::report::DISCOVERY_UNANSWERED;
use kubesettle_core::internal::session::{Input, Output, Run, Settings};
use kubesettle_core::internal::task::Task;
use kubesettle_core::internal::tracker::Effect;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep};

pub use self::extension::Extension;
use self::extension::NoExtension;
use self::outbox::Outbox;
use self::recording::RecordingWriter;
use self::tasks::Tasks;
use crate::client::api::{Discovery, EarlyExit, StartupDelay, Transport};
use crate::client::resolve::ResolveError;
use crate::interrupt::Interrupt;
use crate::{InputError, Outcome, RecordOptions, Report, Update, WaitOptions};

/// Inputs that are waiting are taken together, up to this many, and judged once.
const MAX_BATCH: usize = 4096;
/// Once the time is up, the last reads of Secrets and the last lines of the recording get this long.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Runs one command. It is made when the command begins, and used up by [`Driver::run`].
pub struct Driver {
    transport: Arc<Transport>,
    /// For the members that a GitOps controller deploys to another cluster.
    pub members_transport: Option<Arc<Transport>>,
    settings: Settings,
    interrupt: Interrupt,
    record: Option<RecordOptions>,
    no_logs: bool,
    /// The default namespace, which a recording keeps.
    namespace: String,
    /// All that the caller is told passes through it.
    pub redactor: Arc<Redactor>,
    /// What the caller is told first.
    pub notes: Vec<String>,
    pub extension: Arc<dyn Extension>,
    began: Instant,
    delays: (UnboundedSender<StartupDelay>, UnboundedReceiver<StartupDelay>),
}

/// The result of what is read before a command begins.
pub enum Prepared<T> {
    Ready(T),
    /// The command ends before it has begun.
    Ended(Report),
}

impl Driver {
    /// Starts the clock.
    pub fn new(
        transport: Arc<Transport>,
        settings: Settings,
        options: &WaitOptions,
        namespace: &str,
        redactor: Redactor,
    ) -> Self {
        Self {
            transport,
            members_transport: None,
            settings,
            interrupt: options.interrupt.clone(),
            record: options.record.clone(),
            no_logs: options.no_logs,
            namespace: namespace.to_owned(),
            redactor: Arc::new(redactor),
            notes: Vec::new(),
            extension: Arc::new(NoExtension),
            began: Instant::now(),
            delays: unbounded_channel(),
        }
    }

    pub fn discovery(&self) -> Discovery {
        Discovery::new(self.transport.clone(), self.delays.0.clone())
    }

    pub fn transport(&self) -> Arc<Transport> {
        self.transport.clone()
    }

    fn transport_to(&self, cluster: ClusterId) -> &Arc<Transport> {
        match (cluster, &self.members_transport) {
            (ClusterId::Members, Some(transport)) => transport,
            _ => &self.transport,
        }
    }

    pub fn concurrency(&self) -> NonZeroU16 {
        self.settings.concurrency
    }

    pub fn timeout(&self) -> Duration {
        self.settings.deadline.0
    }

    /// Returns how many writes may then be under way at once.
    pub fn limit_writes(&mut self, concurrency: Option<NonZeroU16>) -> NonZeroU16 {
        self.settings.concurrency = concurrency.unwrap_or(self.settings.concurrency);
        self.settings.concurrency
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// The timeout still counts from when the driver was made.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.settings.deadline = Moment(timeout);
    }

    /// Works out the task, which may need discovery, and runs it. One deadline covers both.
    pub async fn run(
        mut self,
        task: impl Future<Output = Result<Task, ResolveError>>,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let redactor = self.redactor.clone();
        let mut on_update = |mut update| {
            redactor.redact_update(&mut update);
            on_update(update);
        };
        self.notes.drain(..).for_each(|note| on_update(Update::notice(note)));
        match self.prepare(task, &mut on_update).await? {
            Prepared::Ready(task) => {
                let recording = self.begin_recording(&task).await?;
                Ok(self.finish(self.drive(task, recording, &mut on_update).await))
            }
            Prepared::Ended(report) => Ok(report),
        }
    }

    /// Awaits what the command needs in order to begin, within its deadline.
    pub async fn prepare<T>(
        &mut self,
        work: impl Future<Output = Result<T, ResolveError>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<Prepared<T>, InputError> {
        match self.within_deadline(work, on_update).await {
            Ok(ready) => Ok(Prepared::Ready(ready)),
            Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => Err(error),
            Err(ResolveError::Cluster(EarlyExit(outcome, cause))) => {
                let mut report = Report::without_objects(outcome, cause);
                report.elapsed = self.began.elapsed();
                Ok(Prepared::Ended(self.finish(report)))
            }
        }
    }

    fn finish(&self, mut report: Report) -> Report {
        let ran_out =
            report.outcome == Outcome::TimedOut || report.outcome == Outcome::Unreachable && report.cause.is_none();
        if ran_out
            && self.extension.was_waiting_for_cluster(&report)
            && let Some(cause) = self.transport.never_reached().or_else(|| self.members_never_reached())
        {
            report.outcome = Outcome::Unreachable;
            report.cause = Some(cause);
        }
        self.redactor.redact_report(&mut report);
        report
    }

    /// The cluster of the members is asked nothing until a controller has applied something.
    fn members_never_reached(&self) -> Option<String> {
        self.members_transport.as_ref().filter(|transport| transport.had_recent_outage())?.never_reached()
    }

    async fn begin_recording(&self, task: &Task) -> Result<Option<RecordingWriter>, InputError> {
        let Some(RecordOptions { path, keep_details }) = &self.record else { return Ok(None) };
        let recorder = Recorder::new(task, &self.settings, &self.namespace, self.redactor.clone(), *keep_details);
        RecordingWriter::create(path, recorder, self.out_of_time()).await.map(Some)
    }

    async fn within_deadline<T>(
        &mut self,
        task: impl Future<Output = Result<T, ResolveError>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<T, ResolveError> {
        let mut task = pin!(task);
        let mut expiry = pin!(self.sleep_until(self.settings.deadline));
        let mut cause = String::new();
        let mut report = |StartupDelay(reason, next), cause: &mut String| {
            if reason != *cause {
                on_update(Update::notice(format!("{reason}; {next}")));
                *cause = reason;
            }
        };
        loop {
            tokio::select! {
                biased;
                prepared = &mut task => {
                    while let Ok(reason) = self.delays.1.try_recv() {
                        report(reason, &mut cause);
                    }
                    return prepared;
                }
                () = self.interrupt.triggered() => return Err(ResolveError::Cluster(EarlyExit(Outcome::Interrupted, cause))),
                () = &mut expiry => {
                    let cause = if cause.is_empty() { DISCOVERY_UNANSWERED.to_owned() } else { cause };
                    return Err(ResolveError::Cluster(EarlyExit(Outcome::TimedOut, cause)));
                }
                Some(reason) = self.delays.1.recv() => report(reason, &mut cause),
            }
        }
    }

    /// The loop: hand the inputs to the command, carry out its outputs, and sleep until there is more to do.
    async fn drive(
        &self,
        task: Task,
        mut recording: Option<RecordingWriter>,
        on_update: &mut impl FnMut(Update),
    ) -> Report {
        let (inbox, mut arrivals) = unbounded_channel();
        let (update_sender, mut updates) = unbounded_channel();
        let mut outbox = Outbox::new(self.redactor.clone());
        let mut tasks = Tasks::new(self, &task, inbox, &update_sender);
        tasks.start_extension(update_sender);
        let mut run = Run::new(task, self.settings.clone());
        let mut inputs = Vec::new();
        let mut is_interrupted = false;
        let mut report = loop {
            let now = self.now();
            // An interrupt is an input like any other, since a plan goes on for a moment to save its state.
            if !is_interrupted && self.interrupt.is_triggered() {
                inputs.push(Input::Halted(Outcome::Interrupted, String::new()));
                is_interrupted = true;
            }
            for input in inputs.drain(..) {
                if let Some(recording) = &mut recording {
                    recording.input(&input);
                }
                run.handle(input, now);
            }
            let (outputs, report) = run.advance(now);
            if let Some(recording) = &mut recording {
                let carried_out = if report.is_some() { &[] } else { &outputs[..] };
                recording.step(now, carried_out, run.next_wake());
            }
            let recent_lists = LazyCell::new(|| self.extension.take_recent_lists());
            for (cluster, output) in outputs.into_iter().map(Output::into_parts) {
                match output {
                    Output::Effect(Effect::Update(update)) => {
                        if let Some(update) = outbox.hold(update) {
                            on_update(update);
                        }
                    }
                    Output::Effect(Effect::ReadSecrets(output)) => {
                        outbox.read_secrets(tasks.pod_secrets(cluster), *output)
                    }
                    _ if report.is_some() => {}
                    Output::Effect(Effect::Open(id, interest)) => tasks.open(cluster, id, *interest, &recent_lists),
                    Output::Effect(Effect::Close(id)) => tasks.close(id),
                    Output::Effect(Effect::ReadLog(id, request)) => tasks.read_log(cluster, id, request),
                    // A release stores its diagnosis, which must not happen before the redactor knows what to hide.
                    Output::Send(id, request) if request.stores_a_diagnosis() => {
                        tasks.send_after(outbox.reads_so_far(), cluster, id, *request);
                    }
                    Output::Send(id, request) => tasks.send(cluster, id, *request),
                    Output::Cancel(id) => tasks.cancel(id),
                    Output::Permit(until) => tasks.permit_until(self.began.checked_add(until.0)),
                    Output::Route(routes) => tasks.route(routes),
                    Output::InMembersCluster(_) => {}
                }
            }
            if let Some(report) = report {
                break report;
            }
            tokio::select! {
                _ = arrivals.recv_many(&mut inputs, MAX_BATCH) => {}
                () = self.sleep_until(run.next_wake()) => {}
                () = self.interrupt.triggered(), if !is_interrupted => {}
                Some(update) = updates.recv() => on_update(update),
                Some(update) = outbox.next() => on_update(update),
            }
        };
        drop(tasks);
        outbox.flush(self.out_of_time(), on_update).await;
        while let Ok(update) = updates.try_recv() {
            on_update(update);
        }
        if let Some(recording) = recording
            && let Err(error) = recording.finish(self.out_of_time()).await
        {
            report.recording_error = Some(error.to_string());
        }
        report
    }

    fn now(&self) -> Now {
        // Of two clusters the clock that is behind counts, so that no wait is cut short.
        let server = self.members_transport.iter().chain([&self.transport]).filter_map(|it| it.server_time()).min();
        let server_lead = server.and_then(|time| time.duration_since(jiff::Timestamp::now()).try_into().ok());
        Now { moment: Moment(self.began.elapsed()), server, server_lead: server_lead.unwrap_or_default() }
    }

    /// Ends shortly after the deadline or an interrupt.
    async fn out_of_time(&self) {
        tokio::select! {
            () = self.sleep_until(self.settings.deadline) => {}
            () = self.interrupt.triggered() => {}
        }
        sleep(GRACE_PERIOD).await;
    }

    fn sleep_until(&self, moment: Moment) -> tokio::time::Sleep {
        sleep(moment.0.saturating_sub(self.began.elapsed()))
    }
}
