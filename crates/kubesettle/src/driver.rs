//! The one loop that runs every command: it carries out what the core asks for, and tells it what happened.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;

use kubesettle_core::internal::{
    Effect, Input, Interest, LogRequest, Moment, Now, Output, Recorder, Redactor, Request, RequestId, Run, Settings,
    StreamId, Task,
};
use tokio::sync::Semaphore;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};

use crate::api::{Discovery, Halt, Transport, Trouble};
use crate::recording::Tape;
use crate::resolve::Setback;
use crate::{InputError, Interrupt, Outcome, RecordOptions, Report, Update, WaitOptions, logs, stream, write};

/// Inputs that are waiting are taken together, up to this many, and judged once.
const BATCH: usize = 4096;
const MOST_LOG_TAILS_AT_ONCE: usize = 8;

pub struct Driver {
    transport: Arc<Transport>,
    settings: Settings,
    interrupt: Interrupt,
    record: Option<RecordOptions>,
    /// The one that goes without saying.
    namespace: String,
    /// All that the caller is told passes through it.
    redactor: Arc<Redactor>,
    began: Instant,
    troubles: (UnboundedSender<Trouble>, UnboundedReceiver<Trouble>),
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
            namespace: namespace.to_owned(),
            redactor: Arc::new(redactor),
            began: Instant::now(),
            troubles: unbounded_channel(),
        }
    }

    pub fn discovery(&self) -> Discovery {
        Discovery::new(self.transport.clone(), self.troubles.0.clone())
    }

    /// Works out the task, which may need discovery, and runs it. One deadline covers both.
    pub async fn run(
        mut self,
        task: impl Future<Output = Result<Task, Setback>>,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let redactor = self.redactor.clone();
        let mut on_update = |mut update| {
            redactor.clean_update(&mut update);
            on_update(update);
        };
        let mut report = match self.prepare(task, &mut on_update).await {
            Ok(task) => {
                let tape = self.begin_recording(&task)?;
                self.drive(task, tape, &mut on_update).await
            }
            Err(Setback::Input(error)) => return Err(error),
            Err(Setback::Cluster(Halt(outcome, cause))) => {
                let mut report = Report::without_objects(outcome, cause);
                report.elapsed = self.began.elapsed();
                report
            }
        };
        let ran_out =
            report.outcome == Outcome::TimedOut || report.outcome == Outcome::Unreachable && report.cause.is_none();
        if let Some(silence) = self.transport.never_reached().filter(|_| ran_out) {
            (report.outcome, report.cause) = (Outcome::Unreachable, Some(silence));
        }
        redactor.clean_report(&mut report);
        Ok(report)
    }

    fn begin_recording(&self, task: &Task) -> Result<Option<Tape>, InputError> {
        let Some(RecordOptions { path, keeps_details }) = &self.record else { return Ok(None) };
        let recorder = Recorder::new(task, &self.settings, &self.namespace, self.redactor.clone(), *keeps_details);
        Tape::create(path, recorder).map(Some)
    }

    async fn prepare(
        &mut self,
        task: impl Future<Output = Result<Task, Setback>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<Task, Setback> {
        let (mut task, mut expiry) = (pin!(task), pin!(self.sleep_until(self.settings.deadline)));
        let mut cause = "the server has not said which kinds it serves".to_owned();
        loop {
            tokio::select! {
                biased;
                prepared = &mut task => return prepared,
                () = self.interrupt.triggered() => return Err(Setback::Cluster(Halt(Outcome::Interrupted, cause))),
                () = &mut expiry => return Err(Setback::Cluster(Halt(Outcome::TimedOut, cause))),
                Some(Trouble(trouble, next)) = self.troubles.1.recv() => if trouble != cause {
                    on_update(Update::Notice(None, format!("{trouble}; {next}")));
                    cause = trouble;
                },
            }
        }
    }

    async fn drive(&self, task: Task, mut tape: Option<Tape>, on_update: &mut impl FnMut(Update)) -> Report {
        let watches = !task.looks_once();
        let mut run = Run::new(task, self.settings.clone());
        let (inbox, mut arrivals) = unbounded_channel();
        let (all, streams, log_tails) =
            (JoinSet::new(), HashMap::new(), Arc::new(Semaphore::new(MOST_LOG_TAILS_AT_ONCE)));
        let mut tasks = Tasks { transport: &self.transport, inbox, all, streams, log_tails };
        let mut inputs = Vec::new();
        loop {
            let now = Now { moment: Moment(self.began.elapsed()), server: self.transport.server_time() };
            inputs.extend(self.interrupt.is_triggered().then(|| Input::Halted(Outcome::Interrupted, String::new())));
            for input in inputs.drain(..) {
                tape.iter_mut().for_each(|tape| tape.input(&input));
                run.handle(input, now);
            }
            let (outputs, report) = run.advance(now);
            let carried_out = if report.is_some() { &[] } else { &outputs[..] };
            if let Some(Err(failure)) = tape.as_mut().map(|tape| tape.step(now, carried_out, run.next_wake())) {
                tape = None;
                on_update(Update::Notice(None, format!("{failure}; going on without it")));
            }
            for output in outputs {
                match output {
                    Output::Effect(Effect::Update(update)) => on_update(update),
                    _ if report.is_some() => {}
                    Output::Effect(Effect::Open(id, interest)) => tasks.open(id, *interest, watches),
                    Output::Effect(Effect::Close(id)) => tasks.close(id),
                    Output::Effect(Effect::ReadLog(id, request)) => tasks.read_log(id, request),
                    Output::Send(id, request) => tasks.send(id, *request),
                }
            }
            if let Some(report) = report {
                return report;
            }
            tokio::select! {
                _ = arrivals.recv_many(&mut inputs, BATCH) => {}
                () = self.sleep_until(run.next_wake()) => {}
                () = self.interrupt.triggered() => {}
            }
        }
    }

    fn sleep_until(&self, moment: Moment) -> tokio::time::Sleep {
        sleep(moment.0.saturating_sub(self.began.elapsed()))
    }
}

/// The streams and requests under way. Dropping this stops them.
struct Tasks<'a> {
    transport: &'a Arc<Transport>,
    inbox: UnboundedSender<Input>,
    all: JoinSet<()>,
    streams: HashMap<StreamId, AbortHandle>,
    log_tails: Arc<Semaphore>,
}

// A send to the inbox fails only once the command has ended, when nobody needs the news.
impl Tasks<'_> {
    fn open(&mut self, id: StreamId, interest: Interest, watches: bool) {
        let (transport, inbox) = (self.transport.clone(), self.inbox.clone());
        let observe = move |observation| drop(inbox.send(Input::Observed(id, observation)));
        let task = self.spawn(async move { stream::follow(&transport, &interest, watches, observe).await });
        self.streams.insert(id, task);
    }

    fn close(&mut self, id: StreamId) {
        if let Some(task) = self.streams.remove(&id) {
            task.abort();
        }
    }

    fn read_log(&mut self, id: StreamId, request: LogRequest) {
        let (transport, inbox, tails) = (self.transport.clone(), self.inbox.clone(), self.log_tails.clone());
        self.spawn(async move {
            let _turn = if request.follow { None } else { tails.acquire().await.ok() };
            logs::read(&transport, &request, |news| drop(inbox.send(Input::Logged(id, news)))).await;
            Ok(())
        });
    }

    fn send(&mut self, id: RequestId, request: Request) {
        let (transport, inbox) = (self.transport.clone(), self.inbox.clone());
        let reply = move |reply| drop(inbox.send(Input::Replied(id, reply)));
        self.spawn(async move {
            match request {
                Request::Apply(apply) => Ok(write::apply(&transport, apply, reply).await?),
                Request::Delete(delete) => Ok(write::delete(&transport, delete, reply).await?),
            }
        });
    }

    fn spawn(&mut self, work: impl Future<Output = Result<(), Halt>> + Send + 'static) -> AbortHandle {
        while self.all.try_join_next().is_some() {}
        let inbox = self.inbox.clone();
        self.all.spawn(async move {
            if let Err(Halt(outcome, reason)) = work.await {
                drop(inbox.send(Input::Halted(outcome, reason)));
            }
        })
    }
}
