//! Reads Helm's record whenever it changes, and tells the core what is new. The core never gets the record itself.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::session::Routes;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::status::truncated;
use kubesettle_core::internal::task::{HelmState, HelmUpdate};
use kubesettle_core::internal::tracker::Subjects;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::sleep;

use super::process::HelmProcess;
use super::verdict::{CommandState, RevisionFacts, RevisionVerdict, WantedRevision};
use crate::client::api::{Discovery, EarlyExit, LatestResourceVersions, Transport};
use crate::client::helm::{HelmHistory, HelmRecord, HelmRevision, HookRecord, last_deployed};
use crate::client::release::Requests;
use crate::client::resolve::{IfUnserved, ResolveError, Resolver};
use crate::client::stream::{self, Sources};
use crate::commands::release::failure;
use crate::driver::{Driver, Extension};
use crate::{HelmStatus, InputError, Manifests, Targets, Update};

/// The record is listed at least this often, in case its watch is dead.
const MAX_LIST_INTERVAL: Duration = Duration::from_secs(10);
/// Helm's error can quote a whole object.
const MAX_DESCRIPTION_CHARS: usize = 400;

pub struct RecordWatcher {
    pub history: HelmHistory,
    pub process: Option<HelmProcess>,
    pub watches: bool,
    /// Whether a revision that is still to come is a failure.
    pub must_exist: bool,
    pub last_read: Mutex<LastRead>,
    sent: Mutex<Sent>,
    has_changed: Notify,
    transport: Arc<Transport>,
    resolver: Resolver,
    redactor: Arc<Redactor>,
}

/// Helm's record as it was last read.
pub struct LastRead {
    pub wanted: WantedRevision,
    pub revisions: Vec<HelmRevision>,
    /// The wanted revision. It stays after Helm has deleted it.
    record: Option<(HelmRevision, HelmRecord)>,
    members: Manifests,
}

impl LastRead {
    /// The wanted revision's record, as it was last read.
    pub fn record(&self) -> Option<&HelmRecord> {
        self.record.as_ref().map(|(_, record)| record)
    }
}

/// The result of one read of Helm's record.
pub struct Reading {
    pub verdict: RevisionVerdict,
    /// Whether the user's command was running before the read.
    was_running: bool,
}

/// What the updates so far have given the core.
#[derive(Default)]
struct Sent {
    verdict: Option<RevisionVerdict>,
    has_members: bool,
    /// When the latest hook was started.
    last_hook: Option<Timestamp>,
}

impl RecordWatcher {
    pub fn new(history: HelmHistory, revision: Option<u32>, driver: &Driver, resolver: Resolver) -> Self {
        let wanted = revision.map_or(WantedRevision::Latest, WantedRevision::Number);
        Self {
            history,
            process: None,
            watches: true,
            must_exist: false,
            last_read: Mutex::new(LastRead {
                wanted,
                revisions: Vec::new(),
                record: None,
                members: Manifests::default(),
            }),
            sent: Mutex::default(),
            has_changed: Notify::new(),
            transport: driver.transport(),
            resolver: resolver.allowing_other_namespaces(),
            redactor: driver.redactor.clone(),
        }
    }

    async fn next_update(&self, discovery: Discovery) -> Result<HelmUpdate, ResolveError> {
        self.start_process(&discovery).await?;
        let mut sent = self.sent.lock().await;
        loop {
            let Reading { verdict, was_running } = self.read(&discovery).await?;
            let last_read = self.last_read.lock().await;
            let last_hook = last_read.record().and_then(|record| record.started_hooks().last()?.started_at());
            if sent.verdict.as_ref() != Some(&verdict) || last_hook > sent.last_hook {
                let update = self.update(verdict.clone(), &last_read, &sent, &discovery).await?;
                *sent = Sent { verdict: Some(verdict), has_members: last_read.record.is_some(), last_hook };
                return Ok(update);
            }
            drop(last_read);
            let end_of_process = async {
                match &self.process {
                    Some(process) if was_running => process.wait().await,
                    _ => std::future::pending().await,
                }
            };
            tokio::select! {
                () = self.has_changed.notified() => {}
                () = end_of_process => {}
                () = sleep(MAX_LIST_INTERVAL) => {}
            }
        }
    }

    /// The revisions are listed first. They show which one the command adds, and that its work can be followed at all.
    async fn start_process(&self, discovery: &Discovery) -> Result<(), ResolveError> {
        let Some(process) = &self.process else { return Ok(()) };
        if process.has_started().await {
            return Ok(());
        }
        let earlier = self.history.list(self.requests(discovery)).await?;
        self.last_read.lock().await.wanted =
            WantedRevision::NotAmong(earlier.into_iter().map(|revision| revision.uid).collect());
        let started = process.start().await;
        started.map_err(|error| InputError::new(format!("cannot run {}: {error}", process.name)).into())
    }

    /// The message of the latest update.
    pub async fn last_message(&self) -> Option<String> {
        self.sent.lock().await.verdict.as_ref().map(|verdict| verdict.message.clone())
    }

    pub async fn read(&self, discovery: &Discovery) -> Result<Reading, ResolveError> {
        let command = match &self.process {
            Some(process) => Some(CommandState { name: &process.name, exit: process.status().await }),
            None => None,
        };
        let requests = self.requests(discovery);
        let mut last_read = self.last_read.lock().await;
        last_read.revisions = self.history.list(requests).await?;
        self.read_wanted(&mut last_read, requests).await?;

        let LastRead { wanted, revisions, record, .. } = &*last_read;
        let latest_goes_back_to = match (record, revisions.last()) {
            (Some((own, record)), Some(latest)) if own.uid == latest.uid => record.rollback_to(),
            // The later record only adds to the message, so it is no error if that record cannot be read.
            (Some(_), Some(latest)) => self
                .history
                .read(requests, latest.number)
                .await
                .ok()
                .flatten()
                .and_then(|(_, later)| later.rollback_to()),
            _ => None,
        };
        let description = &record.as_ref().map(|(_, record)| self.description_of(record)).unwrap_or_default();
        let id = &self.history.id;
        let mut verdict = RevisionFacts { id, wanted, revisions, description, latest_goes_back_to, command }.judge();
        if verdict.state == HelmState::Absent && self.must_exist && command.is_none() {
            verdict.state = HelmState::Failed;
        }
        Ok(Reading { verdict, was_running: command.is_some_and(|command| command.exit.is_none()) })
    }

    /// Reads the wanted revision, if the list shows a change in it.
    async fn read_wanted(&self, last_read: &mut LastRead, requests: Requests<'_>) -> Result<(), ResolveError> {
        let Some(listed) = last_read.wanted.find(&last_read.revisions).cloned() else { return Ok(()) };
        last_read.wanted = WantedRevision::Seen { number: listed.number, uid: listed.uid.clone() };
        if last_read.record.as_ref().is_some_and(|(read, _)| *read == listed) {
            return Ok(());
        }
        let read = self.history.read(requests, listed.number).await?;
        let Some((revision, record)) = read.filter(|(revision, _)| revision.uid == listed.uid) else {
            last_read.revisions.retain(|revision| revision.uid != listed.uid);
            return Ok(());
        };
        if last_read.record.is_none() {
            let name = self.history.name_of(record.version);
            let unreadable = |error| failure(format!("cannot read the manifests of {name}: {error}"));
            self.hide_secrets_of(&record).map_err(unreadable)?;
            last_read.members = record.members(&name, &self.history.id.namespace).map_err(unreadable)?;
            self.hide_earlier_secrets(&last_read.revisions, listed.number, requests).await;
        }
        for listed in last_read.revisions.iter_mut().filter(|listed| listed.uid == revision.uid) {
            *listed = revision.clone();
        }
        last_read.record = Some((revision, record));
        Ok(())
    }

    fn hide_secrets_of(&self, record: &HelmRecord) -> Result<(), InputError> {
        record.manifests(&self.history.name_of(record.version))?.hide_secrets_in(&self.redactor);
        Ok(())
    }

    /// The pods of the revision before can print values that its Secrets no longer have.
    async fn hide_earlier_secrets(&self, revisions: &[HelmRevision], number: u32, requests: Requests<'_>) {
        let earlier = &revisions[..revisions.partition_point(|revision| revision.number < number)];
        if let Some(deployed) = last_deployed(earlier)
            && let Ok(Some((_, record))) = self.history.read(requests, deployed.number).await
        {
            drop(self.hide_secrets_of(&record));
        }
    }

    /// Helm's description is redacted before it is cut, since a part of a value would not be recognised.
    fn description_of(&self, record: &HelmRecord) -> String {
        let mut description = record.info.description.clone();
        self.redactor.hide(&mut description);
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        truncated(&description, MAX_DESCRIPTION_CHARS)
    }

    async fn update(
        &self,
        RevisionVerdict { state, message }: RevisionVerdict,
        last_read: &LastRead,
        sent: &Sent,
        discovery: &Discovery,
    ) -> Result<HelmUpdate, ResolveError> {
        let mut update = HelmUpdate { state, message, ..HelmUpdate::default() };
        let Some((revision, record)) = &last_read.record else { return Ok(update) };
        update.created_at = revision.created_at;
        update.updated_at = revision.updated_at;
        let before = last_read.revisions.iter().rfind(|other| other.number < revision.number);
        update.follows_a_failure =
            record.rollback_to().is_some() && before.is_some_and(|before| before.status == HelmStatus::Failed);
        // The objects are now those of a later revision, or have gone.
        if last_read.revisions.last() != Some(revision) {
            return Ok(update);
        }
        if !sent.has_members {
            update.members = self.targets(last_read.members.clone().for_comparison(), discovery).await?;
        }
        let started = record.started_hooks();
        update.runs_a_nameless_hook = started.last().is_some_and(|hook| hook.name.is_empty() && hook.may_be_running());
        let events = match revision.status {
            HelmStatus::PendingInstall => ["pre-install", "post-install"],
            HelmStatus::PendingRollback => ["pre-rollback", "post-rollback"],
            _ => ["pre-upgrade", "post-upgrade"],
        };
        [update.pre_hooks, update.post_hooks] = events.map(|event| record.progress_of_hooks(event));
        let can_be_watched = |hook: &&HookRecord| hook.is_awaited() && !hook.name.is_empty();
        for hook in started.into_iter().filter(can_be_watched).filter(|hook| hook.started_at() > sent.last_hook) {
            update.hooks.extend(self.targets(hook.manifests()?, discovery).await?);
        }
        Ok(update)
    }

    async fn targets(&self, manifests: Manifests, discovery: &Discovery) -> Result<Vec<TargetSpec>, ResolveError> {
        if manifests.is_empty() {
            return Ok(Vec::new());
        }
        let resolver = self.resolver.clone().with_discovery(discovery.clone());
        match resolver.subjects(&Targets::Manifests(manifests), IfUnserved::DoNotWait).await? {
            Subjects::Objects(targets) => Ok(targets),
            Subjects::Selected(..) => Ok(Vec::new()),
        }
    }

    fn requests<'a>(&'a self, discovery: &'a Discovery) -> Requests<'a> {
        Requests { transport: &self.transport, discovery }
    }

    /// The watch only says when to look. If it is refused, the record is still listed from time to time.
    async fn watch(&self) -> Result<(), EarlyExit> {
        if self.watches
            && let Some(interest) = self.history.interest()
        {
            let source = Sources::default().of(&interest.resource);
            let state = (&LatestResourceVersions::default(), &*source);
            stream::follow(&self.transport, state, &interest, None, true, |_| self.has_changed.notify_one()).await?;
        }
        Ok(())
    }
}

impl Extension for RecordWatcher {
    fn next_helm_update(&self, discovery: Discovery) -> BoxFuture<'_, Result<HelmUpdate, ResolveError>> {
        self.next_update(discovery).boxed()
    }

    fn serve(&self, _: watch::Receiver<Routes>, _: UnboundedSender<Update>) -> BoxFuture<'_, Result<(), EarlyExit>> {
        self.watch().boxed()
    }
}
