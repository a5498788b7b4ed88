//! The one loop that runs every command: it carries out what the core asks for, and tells it what happened.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::{
    Command, Effect, Input, Interest, Moment, Now, Output, Request, RequestId, Run, StreamId,
};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep};

use crate::api::{Discovery, Halt, Transport, Trouble};
use crate::resolve::Setback;
use crate::{Criteria, InputError, Outcome, Report, Update, stream, write};

/// Inputs that are waiting are taken together, up to this many, and judged once.
const BATCH: usize = 4096;

pub struct Driver {
    transport: Arc<Transport>,
    criteria: Criteria,
    began: Instant,
    deadline: Moment,
    troubles: (UnboundedSender<Trouble>, UnboundedReceiver<Trouble>),
}

impl Driver {
    /// Starts the clock.
    pub fn new(transport: Arc<Transport>, criteria: Criteria, timeout: Duration) -> Self {
        Self { transport, criteria, began: Instant::now(), deadline: Moment(timeout), troubles: unbounded_channel() }
    }

    pub fn discovery(&self) -> Discovery {
        Discovery::new(self.transport.clone(), self.troubles.0.clone())
    }

    /// Works out the command, which may need discovery, and runs it. One deadline covers both.
    pub async fn run<C: Command>(
        mut self,
        command: impl Future<Output = Result<C, Setback>>,
        mut on_update: impl FnMut(Update),
    ) -> Result<Report, InputError> {
        let mut report = match self.prepare(command, &mut on_update).await {
            Ok(command) => self.drive(command, &mut on_update).await,
            Err(Setback::Input(error)) => return Err(error),
            Err(Setback::Cluster(Halt(outcome, cause))) => Report::without_objects(outcome, cause),
        };
        let ran_out =
            report.outcome == Outcome::TimedOut || report.outcome == Outcome::Unreachable && report.cause.is_none();
        if let Some(silence) = self.transport.never_reached().filter(|_| ran_out) {
            (report.outcome, report.cause) = (Outcome::Unreachable, Some(silence));
        }
        Ok(report)
    }

    async fn prepare<C>(
        &mut self,
        command: impl Future<Output = Result<C, Setback>>,
        on_update: &mut impl FnMut(Update),
    ) -> Result<C, Setback> {
        let (mut command, mut expiry) = (pin!(command), pin!(self.sleep_until(self.deadline)));
        let mut cause = "the server has not said which kinds it serves".to_owned();
        loop {
            tokio::select! {
                biased;
                prepared = &mut command => return prepared,
                () = &mut expiry => return Err(Setback::Cluster(Halt(Outcome::TimedOut, cause))),
                Some(Trouble(trouble, next)) = self.troubles.1.recv() => if trouble != cause {
                    on_update(Update::Notice(None, format!("{trouble}; {next}")));
                    cause = trouble;
                },
            }
        }
    }

    async fn drive(&self, command: impl Command, on_update: &mut impl FnMut(Update)) -> Report {
        let watches = !command.looks_once();
        let mut run = Run::new(command, self.criteria.clone(), self.deadline);
        let (inbox, mut arrivals) = unbounded_channel();
        let mut tasks = Tasks { transport: &self.transport, inbox, all: JoinSet::new(), streams: HashMap::new() };
        let mut inputs = Vec::new();
        loop {
            let now = Now { moment: Moment(self.began.elapsed()), server: self.transport.server_time() };
            inputs.drain(..).for_each(|input| run.handle(input, now));
            let (outputs, report) = run.advance(now);
            for output in outputs {
                match output {
                    Output::Effect(Effect::Update(update)) => on_update(update),
                    _ if report.is_some() => {}
                    Output::Effect(Effect::Open(id, interest)) => tasks.open(id, *interest, watches),
                    Output::Effect(Effect::Close(id)) => tasks.close(id),
                    Output::Send(id, request) => tasks.send(id, *request),
                }
            }
            if let Some(report) = report {
                return report;
            }
            tokio::select! {
                _ = arrivals.recv_many(&mut inputs, BATCH) => {}
                () = self.sleep_until(run.next_wake()) => {}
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
