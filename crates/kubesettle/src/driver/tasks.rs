//! The streams and requests that the driver has under way. Dropping them stops them.

use std::collections::HashMap;
use std::future::{pending, poll_fn, ready};
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use kubesettle_core::internal::diagnoser::LogEvent;
use kubesettle_core::internal::model::{ClusterId, Filter, Interest, PerCluster};
use kubesettle_core::internal::session::{Input, Reply, Request, RequestId, Routes};
use kubesettle_core::internal::task::Task;
use kubesettle_core::internal::tracker::{LogRequest, Observation, StreamId};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{Semaphore, watch};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use super::{Driver, Extension};
use crate::client::api::{
    Discovery, EarlyExit, LatestResourceVersions, RecentLists, StartupDelay, Throttle, Transport,
};
use crate::client::pod_secrets::PodSecrets;
use crate::client::release::Requests;
use crate::client::resolve::ResolveError;
use crate::client::stream::{Sources, logs};
use crate::client::write::{Autoscalers, Writer};
use crate::client::{config_readers, contents, gitops, network, stream, write};
use crate::{Outcome, Update};

const MAX_LOG_TAILS_AT_ONCE: usize = 8;

pub struct Tasks {
    clients: PerCluster<Client>,
    sources: PerCluster<Sources>,
    inbox: UnboundedSender<Input>,
    all: JoinSet<()>,
    streams: HashMap<StreamId, AbortHandle>,
    requests: HashMap<RequestId, AbortHandle>,
    log_tails: Arc<Semaphore>,
    /// Whether a stream goes on after its list.
    watches: bool,
    /// Whether nothing that a container has printed may reach the command.
    no_logs: bool,
    /// Until when requests may be sent, if there is a limit.
    permit: watch::Sender<Option<Instant>>,
    routes: watch::Sender<Routes>,
}

/// What the requests of one command to one cluster share.
#[derive(Clone)]
struct Client {
    transport: Arc<Transport>,
    latest_versions: Arc<LatestResourceVersions>,
    throttle: Arc<Throttle>,
    autoscalers: Arc<Autoscalers>,
    pod_secrets: Arc<PodSecrets>,
    extension: Arc<dyn Extension>,
}

// A send to the inbox fails only once the command has ended, when nobody needs the input.
impl Tasks {
    pub fn new(driver: &Driver, task: &Task, inbox: UnboundedSender<Input>, updates: &UnboundedSender<Update>) -> Self {
        let clients = PerCluster::from_fn(|cluster| Client::new(driver, cluster, updates.clone()));
        for (resource, reply) in task.replies() {
            clients.own.latest_versions.note_object(resource, reply);
        }
        Self {
            clients,
            sources: PerCluster::default(),
            inbox,
            all: JoinSet::new(),
            streams: HashMap::new(),
            requests: HashMap::new(),
            log_tails: Arc::new(Semaphore::new(MAX_LOG_TAILS_AT_ONCE)),
            watches: !task.checks_once(),
            no_logs: driver.no_logs,
            permit: watch::Sender::default(),
            routes: watch::Sender::default(),
        }
    }

    pub fn start_extension(&mut self, updates: UnboundedSender<Update>) {
        let extension = self.clients.own.extension.clone();
        let routes = self.routes.subscribe();
        self.spawn(async move { extension.serve(routes, updates).await });
    }

    pub fn pod_secrets(&self, cluster: ClusterId) -> Arc<PodSecrets> {
        self.clients[cluster].pod_secrets.clone()
    }

    pub fn open(&mut self, cluster: ClusterId, id: StreamId, interest: Interest, recent_lists: &RecentLists) {
        let Self { watches, no_logs, .. } = *self;
        let is_whole_kind = interest.filter == Filter::all() && interest.fields.is_empty();
        let first_list =
            if is_whole_kind { recent_lists.get(&interest.resource, interest.namespace.as_deref()) } else { None };
        let inbox = self.inbox.clone();
        let resource = interest.resource.clone();
        let observe = move |observation: Observation| {
            let observation = if no_logs { observation.without_container_output(&resource) } else { observation };
            drop(inbox.send(Input::Observed(id, observation)));
        };
        let Client { transport, latest_versions, .. } = self.clients[cluster].clone();
        let source = self.sources[cluster].of(&interest.resource);
        let follow = async move {
            stream::follow(&transport, (&latest_versions, &source), &interest, first_list, watches, observe).await
        };
        let task = self.spawn(follow);
        self.streams.insert(id, task);
    }

    pub fn close(&mut self, id: StreamId) {
        if let Some(task) = self.streams.remove(&id) {
            task.abort();
        }
    }

    pub fn read_log(&mut self, cluster: ClusterId, id: StreamId, request: LogRequest) {
        let inbox = self.inbox.clone();
        let emit = move |event| drop(inbox.send(Input::Logged(id, event)));
        if self.no_logs {
            return emit(LogEvent::Unavailable("logs are turned off".to_owned()));
        }
        let Client { transport, pod_secrets, .. } = self.clients[cluster].clone();
        let tails = self.log_tails.clone();
        let task = self.spawn(async move {
            let _permit = if request.follow { None } else { tails.acquire().await.ok() };
            match pod_secrets.learn(&request.namespace, &request.pod, &request.secrets).await {
                Ok(()) => logs::read(&transport, &request, emit).await,
                Err(unread) => emit(LogEvent::Unavailable(unread.to_string())),
            }
            Ok(())
        });
        self.streams.insert(id, task);
    }

    pub fn send(&mut self, cluster: ClusterId, id: RequestId, request: Request) {
        self.send_after(ready(()), cluster, id, request);
    }

    /// Sends the request once `first` has ended.
    pub fn send_after(
        &mut self,
        first: impl Future<Output = ()> + Send + 'static,
        cluster: ClusterId,
        id: RequestId,
        request: Request,
    ) {
        if matches!(request, Request::Prepare(_) | Request::Release(_)) {
            // The steps or stages so far may have added or deleted autoscalers.
            self.clients[cluster].autoscalers = Arc::default();
        }
        let permit = if request.needs_permit() { Some(self.permit.subscribe()) } else { None };
        let inbox = self.inbox.clone();
        let reply = move |reply| drop(inbox.send(Input::Replied(id, reply)));
        let client = self.clients[cluster].clone();
        let task = self.spawn(async move {
            first.await;
            while_permitted(permit, client.send(request, reply)).await
        });
        // Only when the map is full, so that many requests under way are not gone through for each new one.
        if self.requests.len() == self.requests.capacity() {
            self.requests.retain(|_, task| !task.is_finished());
            self.requests.reserve(self.requests.len());
        }
        self.requests.insert(id, task);
    }

    pub fn cancel(&mut self, id: RequestId) {
        if let Some(task) = self.requests.remove(&id) {
            task.abort();
        }
    }

    pub fn permit_until(&self, limit: Option<Instant>) {
        self.permit.send_replace(limit);
    }

    pub fn route(&self, routes: Routes) {
        self.routes.send_replace(routes);
    }

    fn spawn(&mut self, work: impl Future<Output = Result<(), EarlyExit>> + Send + 'static) -> AbortHandle {
        while self.all.try_join_next().is_some() {}
        let inbox = self.inbox.clone();
        self.all.spawn(async move {
            if let Err(EarlyExit(outcome, reason)) = work.await {
                drop(inbox.send(Input::Halted(outcome, reason)));
            }
        })
    }
}

impl Client {
    fn new(driver: &Driver, cluster: ClusterId, updates: UnboundedSender<Update>) -> Self {
        let transport = driver.transport_to(cluster).clone();
        let notify = move |notice| drop(updates.send(Update::notice(notice)));
        Self {
            pod_secrets: Arc::new(PodSecrets::new(transport.clone(), driver.redactor.clone(), notify)),
            transport,
            latest_versions: Arc::default(),
            throttle: Arc::new(Throttle::new(driver.settings.concurrency)),
            autoscalers: Arc::default(),
            extension: driver.extension.clone(),
        }
    }

    /// Gives `reply` any number of retries and warnings, and then the final reply.
    async fn send(self, request: Request, reply: impl Fn(Reply) + Send + Sync) -> Result<(), EarlyExit> {
        let Self { transport, latest_versions, throttle, autoscalers, extension, .. } = &self;
        match request {
            Request::Apply(apply) => {
                let written = if apply.dry_run { None } else { Some((apply.body.clone(), apply.ownership.clone())) };
                let note_and_reply = |answer: Reply| {
                    if let (Reply::Applied(applied), Some((manifest, ownership))) = (&answer, &written) {
                        extension.note_write(manifest, ownership, &applied.object);
                    }
                    reply(answer);
                };
                Writer { transport, throttle, autoscalers }.apply(latest_versions, apply, note_and_reply).await?;
            }
            Request::Delete(delete) => write::delete(transport, throttle, delete, reply).await?,
            Request::Plain(plain) => {
                write::send_request(transport, latest_versions, Some(throttle), &plain, reply).await?
            }
            Request::Readers(request) => reply(config_readers::list(transport, throttle, &request).await?),
            Request::Reach(endpoint) => network::reach(&endpoint, reply).await,
            Request::Contents(request) => {
                let read = async |discovery| contents::read(transport, &discovery, request, &reply).await;
                reply(Reply::Contents(with_discovery(transport, &reply, read).await?));
            }
            Request::Prepare(request) => {
                let prepare = async |discovery| extension.prepare_step(request, discovery).await;
                let task = with_discovery(transport, &reply, prepare).await;
                reply(final_reply(task.map(|task| Reply::Prepared(Box::new(task))))?);
            }
            Request::HelmUpdate => {
                let next = async |discovery| extension.next_helm_update(discovery).await;
                let update = with_discovery(transport, &reply, next).await;
                reply(final_reply(update.map(|update| Reply::Helm(Box::new(update))))?);
            }
            Request::HelmObjects(id, revision) => {
                let read = async |discovery| {
                    gitops::helm_objects(Requests { transport, discovery: &discovery }, id, revision).await
                };
                reply(with_discovery(transport, &reply, read).await?);
            }
            Request::Kinds(kinds) => {
                let find = async |discovery| gitops::find_kinds(&discovery, &kinds).await;
                reply(with_discovery(transport, &reply, find).await?);
            }
            Request::Ancestry(request) => reply(Reply::Ancestry(extension.ancestry(request).await)),
            Request::Release(request) => {
                let answer = async |discovery| extension.answer_release(request, discovery).await;
                reply(final_reply(with_discovery(transport, &reply, answer).await)?);
            }
        }
        Ok(())
    }
}

/// Stops polling the work for as long as the permit has run out.
///
/// A process that was suspended can wake a retry before it wakes the command that would have called it off.
async fn while_permitted<T>(permit: Option<watch::Receiver<Option<Instant>>>, work: impl Future<Output = T>) -> T {
    let Some(mut permit) = permit else { return work.await };
    let mut work = pin!(work);
    loop {
        let poll_if_permitted = poll_fn(|context| {
            let has_run_out = permit.borrow_and_update().is_some_and(|until| until <= Instant::now());
            if has_run_out { Poll::Ready(None) } else { work.as_mut().poll(context).map(Some) }
        });
        if let Some(result) = poll_if_permitted.await {
            return result;
        }
        if permit.changed().await.is_err() {
            return pending().await;
        }
    }
}

/// The reply to a request that the extension has answered. An error in the input is then only a refusal.
fn final_reply(result: Result<Reply, ResolveError>) -> Result<Reply, EarlyExit> {
    match result {
        Ok(reply) => Ok(reply),
        Err(ResolveError::Input(error) | ResolveError::UnknownKind(error)) => Ok(Reply::Refused(error.to_string())),
        Err(ResolveError::Cluster(EarlyExit(Outcome::Failed, reason))) => Ok(Reply::Refused(reason)),
        Err(ResolveError::Cluster(halt)) => Err(halt),
    }
}

/// Gives the work a discovery whose troubles are passed on as retries.
async fn with_discovery<T>(
    transport: &Arc<Transport>,
    reply: &impl Fn(Reply),
    work: impl AsyncFnOnce(Discovery) -> T,
) -> T {
    let (delays, mut received) = unbounded_channel();
    let mut work = pin!(work(Discovery::new(transport.clone(), delays)));
    loop {
        tokio::select! {
            result = &mut work => return result,
            Some(StartupDelay(reason, next)) = received.recv() => reply(Reply::Retrying(format!("{reason}; {next}"))),
        }
    }
}
