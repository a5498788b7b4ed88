//! Reads Helm's record whenever it changes, and tells the core what is new. The record itself stays on this side.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use jiff::Timestamp;
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::session::Routes;
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{HelmState, HelmUpdate};
use kubesettle_core::internal::tracker::Subjects;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{Mutex, Notify, watch};
use tokio::time::sleep;

use super::process::HelmProcess;
use super::standing::{CommandState, Standing, Wanted};
use crate::client::api::{Discovery, EarlyExit, LatestResourceVersions, Transport};
use crate::client::helm::{HelmHistory, HelmRecord, HelmRevision, HookRecord, last_deployed};
use crate::client::release::Requests;
use crate::client::resolve::{IfUnserved, ResolveError, Resolver};
use crate::client::stream::{self, Sources};
use crate::driver::{Driver, Extension};
use crate::{InputError, Manifests, Outcome, Targets, Update};

/// The record is listed at least this often, in case its watch is dead.
const MAX_LIST_INTERVAL: Duration = Duration::from_secs(10);
/// Helm's error can quote a whole object.
const MAX_DESCRIPTION_CHARS: usize = 400;

pub struct Follower {
    pub history: HelmHistory,
    pub process: Option<HelmProcess>,
    pub watches: bool,
    /// Whether a revision that is still to come is a failure.
    pub must_exist: bool,
    pub known: Mutex<Known>,
    told: Mutex<Told>,
    has_changed: Notify,
    transport: Arc<Transport>,
    resolver: Resolver,
    redactor: Arc<Redactor>,
}

/// Helm's record as it was last read.
pub struct Known {
    pub wanted: Wanted,
    pub revisions: Vec<HelmRevision>,
    /// The wanted revision. It stays after Helm has deleted it.
    record: Option<(HelmRevision, HelmRecord)>,
    manifests: Manifests,
}

impl Known {
    /// Whether the revision has a `post-upgrade` hook, that Helm may yet run.
    pub fn has_post_upgrade_hooks_ahead(&self) -> bool {
        let Some((_, record)) = &self.record else { return false };
        let has_started = |hook: &HookRecord| hook.started_at().is_some() && !hook.is_for("pre-upgrade");
        record.hooks_for("post-upgrade").any(|hook| !has_started(hook))
    }
}

/// What the core has been told.
#[derive(Default)]
struct Told {
    standing: Option<(HelmState, String)>,
    has_members: bool,
    /// When the latest hook was started.
    last_hook: Option<Timestamp>,
}

impl Follower {
    pub fn new(history: HelmHistory, revision: Option<u32>, driver: &Driver, resolver: Resolver) -> Self {
        let wanted = revision.map_or(Wanted::Latest, Wanted::Number);
        Self {
            history,
            process: None,
            watches: true,
            must_exist: false,
            known: Mutex::new(Known { wanted, revisions: Vec::new(), record: None, manifests: Manifests::default() }),
            told: Mutex::default(),
            has_changed: Notify::new(),
            transport: driver.transport(),
            resolver: resolver.allowing_other_namespaces(),
            redactor: driver.redactor.clone(),
        }
    }

    async fn next_update(&self, discovery: Discovery) -> Result<HelmUpdate, ResolveError> {
        self.start_process(&discovery).await?;
        let mut told = self.told.lock().await;
        loop {
            let (standing, was_running) = self.look(&discovery).await?;
            let known = self.known.lock().await;
            let last_hook = known.record.as_ref().and_then(|(_, record)| record.started_hooks().last()?.started_at());
            if told.standing.as_ref() != Some(&standing) || last_hook > told.last_hook {
                let update = self.update(standing.clone(), &known, &told, &discovery).await?;
                *told = Told { standing: Some(standing), has_members: known.record.is_some(), last_hook };
                return Ok(update);
            }
            drop(known);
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
        self.known.lock().await.wanted = Wanted::NotAmong(earlier.into_iter().map(|revision| revision.uid).collect());
        let started = process.start().await;
        started.map_err(|error| InputError::new(format!("cannot run {}: {error}", process.name)).into())
    }

    /// Reads the record. Returns the revision's standing, and whether the command was running before that.
    pub async fn look(&self, discovery: &Discovery) -> Result<((HelmState, String), bool), ResolveError> {
        let command = match &self.process {
            Some(process) => Some(CommandState { name: &process.name, exit: process.status().await }),
            None => None,
        };
        let requests = self.requests(discovery);
        let mut known = self.known.lock().await;
        known.revisions = self.history.list(requests).await?;
        self.read_wanted(&mut known, requests).await?;

        let Known { wanted, revisions, record, .. } = &*known;
        let latest_goes_back_to = match (record, revisions.last()) {
            (Some((own, record)), Some(latest)) if own.uid == latest.uid => record.rollback_to(),
            // It only adds to the message, so its damage is no error.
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
        let (mut state, message) =
            Standing { id, wanted, revisions, description, latest_goes_back_to, command }.judge();
        if state == HelmState::Absent && self.must_exist && command.is_none() {
            state = HelmState::Failed;
        }
        Ok(((state, message), command.is_some_and(|command| command.exit.is_none())))
    }

    /// Reads the wanted revision, if the list shows a change in it.
    async fn read_wanted(&self, known: &mut Known, requests: Requests<'_>) -> Result<(), ResolveError> {
        let Some(listed) = known.wanted.find(&known.revisions).cloned() else { return Ok(()) };
        known.wanted = Wanted::Seen { number: listed.number, uid: listed.uid.clone() };
        if known.record.as_ref().is_some_and(|(read, _)| *read == listed) {
            return Ok(());
        }
        let read = self.history.read(requests, listed.number).await?;
        known.revisions.retain(|revision| revision.number != listed.number);
        let Some((revision, record)) = read.filter(|(revision, _)| revision.uid == listed.uid) else { return Ok(()) };
        if known.record.is_none() {
            known.manifests = self.manifests_of(&record)?;
            self.hide_earlier_secrets(&known.revisions, requests).await;
        }
        known.revisions.push(revision.clone());
        known.revisions.sort_by_key(|revision| revision.number);
        known.record = Some((revision, record));
        Ok(())
    }

    /// From now on their secrets are hidden.
    fn manifests_of(&self, record: &HelmRecord) -> Result<Manifests, ResolveError> {
        let name = format!("revision {} of Helm's {}", record.version, self.history.id);
        let unreadable = |error| EarlyExit(Outcome::Failed, format!("cannot read the manifests of {name}: {error}"));
        let manifests = record.manifests(&name).map_err(unreadable).map_err(ResolveError::Cluster)?;
        manifests.hide_secrets_in(&self.redactor);
        Ok(manifests)
    }

    /// The pods of the revision before can print values that its Secrets no longer have.
    async fn hide_earlier_secrets(&self, others: &[HelmRevision], requests: Requests<'_>) {
        if let Some(earlier) = last_deployed(others)
            && let Ok(Some((_, record))) = self.history.read(requests, earlier.number).await
        {
            drop(self.manifests_of(&record));
        }
    }

    /// It is redacted before it is cut, since a part of a value would not be recognised.
    fn description_of(&self, record: &HelmRecord) -> String {
        let mut description = record.info.description.clone();
        self.redactor.hide(&mut description);
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        match description.char_indices().nth(MAX_DESCRIPTION_CHARS) {
            Some((end, _)) => format!("{}…", &description[..end]),
            None => description,
        }
    }

    async fn update(
        &self,
        (state, message): (HelmState, String),
        known: &Known,
        told: &Told,
        discovery: &Discovery,
    ) -> Result<HelmUpdate, ResolveError> {
        let mut update = HelmUpdate { state, message, ..HelmUpdate::default() };
        let Some((revision, record)) = &known.record else { return Ok(update) };
        update.created_at = revision.created_at;
        update.updated_at = revision.updated_at;
        // The objects are now those of a later revision, or have gone.
        if known.revisions.last() != Some(revision) {
            return Ok(update);
        }
        if !told.has_members {
            let members = known.manifests.clone().lasting().without_placeholders();
            update.members = self.targets(members, discovery).await?;
        }
        let started = record.started_hooks();
        update.runs_a_nameless_hook = started.last().is_some_and(|hook| hook.name.is_empty() && hook.may_be_running());
        let pre_event = revision.status.to_string().replace("pending-", "pre-");
        update.has_pre_hooks = record.hooks_for(&pre_event).any(HookRecord::is_awaited);
        let can_be_watched = |hook: &&HookRecord| hook.is_awaited() && !hook.name.is_empty();
        for hook in started.into_iter().filter(can_be_watched).filter(|hook| hook.started_at() > told.last_hook) {
            let mut manifests = Manifests::default();
            manifests.read_from_helm(&hook.name, &hook.document())?;
            manifests.include_hooks();
            update.hooks.extend(self.targets(manifests, discovery).await?);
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
            stream::follow(&self.transport, state, &interest, true, |_| self.has_changed.notify_one()).await?;
        }
        Ok(())
    }
}

impl Extension for Follower {
    fn next_helm_update(&self, discovery: Discovery) -> BoxFuture<'_, Result<HelmUpdate, ResolveError>> {
        self.next_update(discovery).boxed()
    }

    fn serve(&self, _: watch::Receiver<Routes>, _: UnboundedSender<Update>) -> BoxFuture<'_, Result<(), EarlyExit>> {
        self.watch().boxed()
    }
}
