//! The streams and requests that the driver has under way. Dropping them stops them.

use std::collections::HashMap;
use std::future::poll_fn;
use std::num::NonZeroU16;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use kubesettle_core::internal::commands::{Input, Routes};
use kubesettle_core::internal::model::Interest;
use kubesettle_core::internal::session::{Reply, Request, RequestId};
use kubesettle_core::internal::tracker::{LogNews, LogRequest, Observation, StreamId};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use crate::client::api::{Discovery, Halt, LatestResourceVersions, Throttle, Transport, Trouble};
use crate::client::check::WriteCheck;
use crate::client::pod_secrets::PodSecrets;
use crate::client::resolve::{LateKinds, ResolveError, Resolver};
use crate::client::stream::{Sources, logs};
use crate::client::tunnel::ListenConfig;
use crate::client::write::{Autoscalers, Writer};
use crate::client::{contents, stream, tunnel, write};
use crate::input::steps::Script;
use crate::{Outcome, Update};

const MAX_LOG_TAILS_AT_ONCE: usize = 8;

pub struct Tasks {
    transport: Arc<Transport>,
    pub horizon: Arc<LatestResourceVersions>,
    sources: Sources,
    throttle: Arc<Throttle>,
    concurrency: NonZeroU16,
    autoscalers: Arc<Autoscalers>,
    inbox: UnboundedSender<Input>,
    all: JoinSet<()>,
    streams: HashMap<StreamId, AbortHandle>,
    requests: HashMap<RequestId, AbortHandle>,
    log_tails: Arc<Semaphore>,
    pod_secrets: Arc<PodSecrets>,
    /// Whether nothing that a container has printed may reach the command.
    pub no_logs: bool,
    /// Until when requests may be sent, if there is a limit.
    pub permit: watch::Sender<Option<Instant>>,
    pub routes: watch::Sender<Routes>,
    /// What a plan's steps are worked out from.
    pub script: Option<(Arc<Script>, Resolver)>,
}

// A send to the inbox fails only once the command has ended, when nobody needs the news.
impl Tasks {
    pub fn new(
        transport: Arc<Transport>,
        inbox: UnboundedSender<Input>,
        concurrency: NonZeroU16,
        pod_secrets: Arc<PodSecrets>,
    ) -> Self {
        let (horizon, sources, autoscalers, all, streams, requests, permit, routes, script) = Default::default();
        let log_tails = Arc::new(Semaphore::new(MAX_LOG_TAILS_AT_ONCE));
        let throttle = Arc::new(Throttle::new(concurrency));
        Self {
            transport,
            horizon,
            sources,
            throttle,
            concurrency,
            autoscalers,
            inbox,
            all,
            streams,
            requests,
            log_tails,
            pod_secrets,
            no_logs: false,
            permit,
            routes,
            script,
        }
    }

    pub fn open(&mut self, id: StreamId, interest: Interest, watches: bool) {
        let (transport, inbox) = (self.transport.clone(), self.inbox.clone());
        let (no_logs, resource) = (self.no_logs, interest.resource.clone());
        let observe = move |observation: Observation| {
            let observation = if no_logs { observation.without_container_output(&resource) } else { observation };
            drop(inbox.send(Input::Observed(id, observation)));
        };
        let (horizon, source) = (self.horizon.clone(), self.sources.of(&interest.resource));
        let task = self
            .spawn(async move { stream::follow(&transport, (&horizon, &source), &interest, watches, observe).await });
        self.streams.insert(id, task);
    }

    pub fn close(&mut self, id: StreamId) {
        self.streams.remove(&id).iter().for_each(AbortHandle::abort);
    }

    pub fn read_log(&mut self, id: StreamId, request: LogRequest) {
        let (transport, inbox, tails) = (self.transport.clone(), self.inbox.clone(), self.log_tails.clone());
        let tell = move |news| drop(inbox.send(Input::Logged(id, news)));
        if self.no_logs {
            return tell(LogNews::Unavailable("logs are turned off".to_owned()));
        }
        let pod_secrets = self.pod_secrets.clone();
        let task = self.spawn(async move {
            let _turn = if request.follow { None } else { tails.acquire().await.ok() };
            match pod_secrets.learn(&request.namespace, &request.pod, &request.secrets).await {
                Ok(()) => logs::read(&transport, &request, tell).await,
                Err(unread) => tell(LogNews::Unavailable(unread.to_string())),
            }
            Ok(())
        });
        self.streams.insert(id, task);
    }

    pub fn send(&mut self, id: RequestId, request: Request) {
        let (transport, inbox, script) = (self.transport.clone(), self.inbox.clone(), self.script.clone());
        let permit = request.needs_permit().then(|| self.permit.subscribe());
        if matches!(request, Request::Prepare { .. }) {
            // The steps so far may have added or deleted some.
            self.autoscalers = Arc::default();
        }
        let (horizon, throttle, autoscalers) = (self.horizon.clone(), self.throttle.clone(), self.autoscalers.clone());
        let concurrency = self.concurrency;
        let reply = move |reply| drop(inbox.send(Input::Replied(id, reply)));
        let task = self.spawn(while_permitted(permit, async move {
            match request {
                Request::Apply(apply) => {
                    let writer = Writer { transport: &transport, throttle: &throttle, autoscalers: &autoscalers };
                    Ok(writer.apply(&horizon, apply, reply).await?)
                }
                Request::Delete(delete) => Ok(write::delete(&transport, &throttle, delete, reply).await?),
                Request::Contents(request) => {
                    let read = async |discovery| contents::read(&transport, &discovery, request, &reply).await;
                    reply(Reply::Contents(with_discovery(&transport, &reply, read).await?));
                    Ok(())
                }
                Request::Plain(plain) => Ok(write::plain(&transport, &horizon, Some(&throttle), &plain, reply).await?),
                Request::Reach(endpoint) => {
                    crate::client::network::reach(&endpoint, reply).await;
                    Ok(())
                }
                Request::Prepare { step, run, may_have_lost_kinds } => {
                    let (script, resolver) =
                        script.ok_or_else(|| Halt(Outcome::Failed, "there is no plan".to_owned()))?;
                    let resolver = resolver.with_late_kinds(if may_have_lost_kinds {
                        LateKinds::Assume
                    } else {
                        LateKinds::Await
                    });
                    prepare(transport, &script, resolver, (step, &run), concurrency, reply).await
                }
            }
        }));
        // Only when the map is full, so that many requests under way are not gone through for each new one.
        if self.requests.len() == self.requests.capacity() {
            self.requests.retain(|_, task| !task.is_finished());
            self.requests.reserve(self.requests.len());
        }
        self.requests.insert(id, task);
    }

    pub fn cancel(&mut self, id: RequestId) {
        self.requests.remove(&id).iter().for_each(AbortHandle::abort);
    }

    pub fn listen(&mut self, entrance: ListenConfig, news: UnboundedSender<Update>) {
        let tell = move |update| drop(news.send(update));
        self.spawn(tunnel::run(self.transport.clone(), entrance, self.routes.subscribe(), tell));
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

/// Stands still once the permit has run out, until the command cancels it.
///
/// A process that was suspended can wake a retry before it wakes the command that would have called it off.
async fn while_permitted<T>(permit: Option<watch::Receiver<Option<Instant>>>, work: impl Future<Output = T>) -> T {
    let mut work = pin!(work);
    let has_run_out =
        || permit.as_ref().and_then(|permit| *permit.borrow()).is_some_and(|until| until <= Instant::now());
    poll_fn(|context| if has_run_out() { Poll::Pending } else { work.as_mut().poll(context) }).await
}

/// Gives the work a discovery whose troubles are passed on as retries.
async fn with_discovery<T>(
    transport: &Arc<Transport>,
    reply: &impl Fn(Reply),
    work: impl AsyncFnOnce(Discovery) -> T,
) -> T {
    let (troubles, mut heard) = unbounded_channel();
    let mut work = pin!(work(Discovery::new(transport.clone(), troubles)));
    loop {
        tokio::select! {
            result = &mut work => return result,
            Some(Trouble(trouble, next)) = heard.recv() => reply(Reply::Retrying(format!("{trouble}; {next}"))),
        }
    }
}

async fn prepare(
    transport: Arc<Transport>,
    script: &Script,
    resolver: Resolver,
    (step, run): (usize, &str),
    concurrency: NonZeroU16,
    reply: impl Fn(Reply),
) -> Result<(), Halt> {
    let work = async |discovery: Discovery| {
        let mut task = script.task(resolver.with_discovery(discovery.clone()), step, run).await?;
        WriteCheck { transport: &transport, discovery: &discovery, concurrency }.run(&mut task).await?;
        Ok(task)
    };
    let last = with_discovery(&transport, &reply, work).await;
    reply(match last {
        Ok(task) => Reply::Prepared(Box::new(task)),
        Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => Reply::Refused(error.to_string()),
        Err(ResolveError::Cluster(Halt(Outcome::Failed, reason))) => Reply::Refused(reason),
        Err(ResolveError::Cluster(halt)) => return Err(halt),
    });
    Ok(())
}
