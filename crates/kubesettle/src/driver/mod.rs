//! The one loop that runs every command: it carries out what the core asks for, and tells it what happened.

mod outbox;
pub mod recording;
mod tasks;

use std::num::NonZeroU16;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::commands::{Input, Output, Run, Settings, Task};
use kubesettle_core::internal::model::{Moment, Now};
use kubesettle_core::internal::recording::Recorder;
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::report::SILENT_DISCOVERY;
use kubesettle_core::internal::tracker::Effect;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, sleep};

use self::outbox::Outbox;
use self::recording::RecordingWriter;
use self::tasks::Tasks;
use crate::client::api::{Discovery, Halt, Transport, Trouble};
use crate::client::pod_secrets::PodSecrets;
use crate::client::resolve::{ResolveError, Resolver};
use crate::client::tunnel::ListenConfig;
use crate::input::steps::Script;
use crate::interrupt::Interrupt;
use crate::{InputError, Outcome, RecordOptions, Report, Update, WaitOptions};

/// Inputs that are waiting are taken together, up to this many, and judged once.
const BATCH: usize = 4096;
/// Once the time is up, the last reads of Secrets and the last lines of the recording get this long.
const GRACE_PERIOD: Duration = Duration::from_secs(1);

pub struct Driver {
    transport: Arc<Transport>,
    settings: Settings,
    interrupt: Interrupt,
    record: Option<RecordOptions>,
    no_logs: bool,
    /// The one that goes without saying.
    namespace: String,
    /// All that the caller is told passes through it.
    pub redactor: Arc<Redactor>,
    /// What the caller is told first.
    pub notes: Vec<String>,
    /// For a port-forward.
    pub entrance: Option<ListenConfig>,
    script: Option<(Arc<Script>, Resolver)>,
    began: Instant,
    troubles: (UnboundedSender<Trouble>, UnboundedReceiver<Trouble>),
}

/// The result of what is read before a command begins.
pub enum Opening<T> {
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
            settings,
            interrupt: options.interrupt.clone(),
            record: options.record.clone(),
            no_logs: options.no_logs,
            namespace: namespace.to_owned(),
            redactor: Arc::new(redactor),
            notes: Vec::new(),
            entrance: None,
            script: None,
            began: Instant::now(),
            troubles: unbounded_channel(),
        }
    }

    pub fn discovery(&self) -> Discovery {
        Discovery::new(self.transport.clone(), self.troubles.0.clone())
    }

    /// Returns how many may then be under way at once.
    pub fn limit_writes(&mut self, concurrency: Option<NonZeroU16>) -> NonZeroU16 {
        self.settings.concurrency = concurrency.unwrap_or(self.settings.concurrency);
        self.settings.concurrency
    }

    /// Makes it ready for a plan with these steps, whose own limits can change the timeout.
    pub fn follow(&mut self, script: Arc<Script>, resolver: Resolver, timeout: Duration) {
        (self.script, self.settings.deadline) = (Some((script, resolver)), Moment(timeout));
    }

    /// Works out the task, which may need discovery, and runs it. One deadline covers both.
    pub async fn run(
        mut self,
        task: impl Future<Output = Result<Task, ResolveError>>,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let redactor = self.redactor.clone();
        let mut on_update = |mut update| {
            redactor.clean_update(&mut update);
            on_update(update);
        };
        self.notes.drain(..).for_each(|note| on_update(Update::notice(note)));
        match self.open(task, &mut on_update).await? {
            Opening::Ready(task) => {
                let tape = self.begin_recording(&task).await?;
                Ok(self.finish(self.drive(task, tape, &mut on_update).await))
            }
            Opening::Ended(report) => Ok(report),
        }
    }

    /// Awaits what the command needs in order to begin, within its deadline.
    pub async fn open<T>(
        &mut self,
        work: impl Future<Output = Result<T, ResolveError>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<Opening<T>, InputError> {
        match self.prepare(work, on_update).await {
            Ok(ready) => Ok(Opening::Ready(ready)),
            Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => Err(error),
            Err(ResolveError::Cluster(Halt(outcome, cause))) => {
                let mut report = Report::without_objects(outcome, cause);
                report.elapsed = self.began.elapsed();
                Ok(Opening::Ended(self.finish(report)))
            }
        }
    }

    fn finish(&self, mut report: Report) -> Report {
        let ran_out =
            report.outcome == Outcome::TimedOut || report.outcome == Outcome::Unreachable && report.cause.is_none();
        // A network wait that comes first can run out of time before the cluster has been asked anything.
        let was_network = self.script.as_ref().is_some_and(|(script, _)| script.has_stopped_at_network_wait(&report));
        if let Some(silence) = self.transport.never_reached().filter(|_| ran_out && !was_network) {
            (report.outcome, report.cause) = (Outcome::Unreachable, Some(silence));
        }
        self.redactor.clean_report(&mut report);
        report
    }

    async fn begin_recording(&self, task: &Task) -> Result<Option<RecordingWriter>, InputError> {
        let Some(RecordOptions { path, keep_details }) = &self.record else { return Ok(None) };
        let recorder = Recorder::new(task, &self.settings, &self.namespace, self.redactor.clone(), *keep_details);
        RecordingWriter::create(path, recorder, self.out_of_time()).await.map(Some)
    }

    async fn prepare<T>(
        &mut self,
        task: impl Future<Output = Result<T, ResolveError>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<T, ResolveError> {
        let (mut task, mut expiry) = (pin!(task), pin!(self.sleep_until(self.settings.deadline)));
        let mut cause = String::new();
        let mut tell = |Trouble(trouble, next), cause: &mut String| {
            if trouble != *cause {
                on_update(Update::notice(format!("{trouble}; {next}")));
                *cause = trouble;
            }
        };
        loop {
            tokio::select! {
                biased;
                prepared = &mut task => {
                    while let Ok(trouble) = self.troubles.1.try_recv() {
                        tell(trouble, &mut cause);
                    }
                    return prepared;
                }
                () = self.interrupt.triggered() => return Err(ResolveError::Cluster(Halt(Outcome::Interrupted, cause))),
                () = &mut expiry => {
                    let cause = if cause.is_empty() { SILENT_DISCOVERY.to_owned() } else { cause };
                    return Err(ResolveError::Cluster(Halt(Outcome::TimedOut, cause)));
                }
                Some(trouble) = self.troubles.1.recv() => tell(trouble, &mut cause),
            }
        }
    }

    async fn drive(&self, task: Task, mut tape: Option<RecordingWriter>, on_update: &mut impl FnMut(Update)) -> Report {
        let watches = !task.looks_once();
        let (inbox, mut arrivals) = unbounded_channel();
        let (news, mut from_tasks) = unbounded_channel();
        let notices = news.clone();
        let notify = move |notice| drop(notices.send(Update::notice(notice)));
        let pod_secrets = Arc::new(PodSecrets::new(self.transport.clone(), self.redactor.clone(), notify));
        let mut outbox = Outbox::new(pod_secrets.clone(), self.redactor.clone());
        let mut tasks = Tasks::new(self.transport.clone(), inbox, self.settings.concurrency, pod_secrets);
        tasks.no_logs = self.no_logs;
        task.replies().for_each(|(resource, reply)| tasks.horizon.note_object(resource, reply));
        let mut run = Run::new(task, self.settings.clone());
        tasks.script.clone_from(&self.script);
        if let Some(entrance) = self.entrance.clone() {
            tasks.listen(entrance, news);
        }
        let (mut inputs, mut is_interrupted) = (Vec::new(), false);
        let mut report = loop {
            let server = self.transport.server_time();
            let server_lead = server.and_then(|time| time.duration_since(jiff::Timestamp::now()).try_into().ok());
            let now =
                Now { moment: Moment(self.began.elapsed()), server, server_lead: server_lead.unwrap_or_default() };
            // A plan goes on for a moment, to save its state.
            if !is_interrupted && self.interrupt.is_triggered() {
                inputs.push(Input::Halted(Outcome::Interrupted, String::new()));
                is_interrupted = true;
            }
            for input in inputs.drain(..) {
                tape.iter_mut().for_each(|tape| tape.input(&input));
                run.handle(input, now);
            }
            let (outputs, report) = run.advance(now);
            let carried_out = if report.is_some() { &[] } else { &outputs[..] };
            tape.iter_mut().for_each(|tape| tape.step(now, carried_out, run.next_wake()));
            for output in outputs {
                match output {
                    Output::Effect(Effect::Update(update)) => outbox.hold(update).into_iter().for_each(&mut *on_update),
                    Output::Effect(Effect::ReadSecrets(output)) => outbox.read_secrets(*output),
                    _ if report.is_some() => {}
                    Output::Effect(Effect::Open(id, interest)) => tasks.open(id, *interest, watches),
                    Output::Effect(Effect::Close(id)) => tasks.close(id),
                    Output::Effect(Effect::ReadLog(id, request)) => tasks.read_log(id, request),
                    Output::Send(id, request) => tasks.send(id, *request),
                    Output::Swapping(_) | Output::JobEnded { .. } => {}
                    Output::Cancel(id) => tasks.cancel(id),
                    Output::Permit(until) => tasks.permit.send_modify(|it| *it = self.began.checked_add(until.0)),
                    Output::Route(routes) => drop(tasks.routes.send_replace(routes)),
                }
            }
            if let Some(report) = report {
                break report;
            }
            tokio::select! {
                _ = arrivals.recv_many(&mut inputs, BATCH) => {}
                () = self.sleep_until(run.next_wake()) => {}
                () = self.interrupt.triggered(), if !is_interrupted => {}
                Some(update) = from_tasks.recv() => on_update(update),
                Some(update) = outbox.next() => on_update(update),
            }
        };
        drop(tasks);
        outbox.empty(self.out_of_time(), on_update).await;
        while let Ok(update) = from_tasks.try_recv() {
            on_update(update);
        }
        if let Some(tape) = tape {
            report.recording_error = tape.finish(self.out_of_time()).await.err();
        }
        report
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
