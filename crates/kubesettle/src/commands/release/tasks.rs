//! Answers what the core asks about a release. The manifests and the record's Secrets stay on this side.

use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, OnceLock};

use futures::FutureExt;
use futures::future::BoxFuture;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{CRDS, HELM_MANAGER, Ownership, RELEASE, SECRETS};
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::session::{ReleaseCall, ReleaseRequest, Reply, Writes, WritesRequest};
use kubesettle_core::internal::spec::{Goal, HookEvent};
use kubesettle_core::internal::task::{Planned, Record, ReleaseAction, ReleaseId, ReleaseSpec, StoredRevision, Task};

use super::chart::ChartInput;
use super::failure;
use super::preview::Approval;
use super::take_over::{TakeOver, takes_over_helm, was_deployed_by_helm};
use crate::client::api::{Discovery, RecentLists, Transport};
use crate::client::check::{ReleaseCheck, WriteCheck, field_in_use};
use crate::client::release::{ReleaseStore, Requests, inspect};
use crate::client::resolve::{ResolveError, Resolver};
use crate::driver::{Driver, Extension};
use crate::input::manifest::StoredSettings;
use crate::util::digest::run_name;
use crate::util::lock::locked;
use crate::{Manifests, Prune, ReleaseOptions};

/// One command's access to one release.
pub struct ReleaseTasks {
    pub store: ReleaseStore,
    /// The command's own manifests, if it deploys any.
    input: Mutex<(Manifests, StoredSettings)>,
    /// What those manifests are rendered from, if it is a chart.
    pub(super) chart: Option<ChartInput>,
    /// Helm's release of the same name, if the command takes it over.
    pub(super) take_over: OnceLock<TakeOver>,
    /// Whose fields the writes may take. By default, they are made as the manager of the latest revision.
    pub(super) ownership: Option<Ownership>,
    pub forces_conflicts: bool,
    /// Whether objects may be taken from other releases.
    pub takes_ownership: bool,
    /// Whether a failure is to be rolled back, so that the manifests to go back to must be readable.
    may_roll_back: bool,
    creates_namespace: bool,
    /// What `--expect` has been checked against, until the lock is held.
    pub(super) approval: Mutex<Option<Approval>>,
    recent_lists: RecentLists,
    runner: String,
    user: OnceLock<String>,
    transport: Arc<Transport>,
    resolver: Resolver,
    pub(super) redactor: Arc<Redactor>,
    concurrency: NonZeroU16,
    /// The stored revision that was last read, by the id of its parts.
    last_read: Mutex<Option<(String, Manifests, StoredSettings)>>,
}

impl ReleaseTasks {
    pub fn new(id: ReleaseId, driver: &Driver, resolver: Resolver) -> Self {
        let runner = run_name();
        Self {
            store: ReleaseStore::new(id, runner.clone()),
            input: Mutex::default(),
            chart: None,
            take_over: OnceLock::new(),
            ownership: None,
            forces_conflicts: false,
            takes_ownership: false,
            may_roll_back: false,
            creates_namespace: false,
            approval: Mutex::default(),
            recent_lists: RecentLists::default(),
            runner,
            user: OnceLock::new(),
            transport: driver.transport(),
            resolver: resolver.allowing_other_namespaces(),
            redactor: driver.redactor.clone(),
            concurrency: driver.concurrency(),
            last_read: Mutex::default(),
        }
    }

    /// Makes these the manifests that the command deploys.
    pub fn deploying(
        self,
        manifests: Manifests,
        stored: StoredSettings,
        ownership: Ownership,
        release: &ReleaseOptions,
    ) -> Self {
        Self {
            input: Mutex::new((manifests, stored)),
            ownership: Some(ownership),
            takes_ownership: release.take_ownership,
            may_roll_back: release.rollback_on_failure,
            creates_namespace: release.create_namespace,
            ..self
        }
    }

    pub(super) fn input(&self) -> (Manifests, StoredSettings) {
        locked(&self.input).clone()
    }

    /// Replaces the command's manifests. From now on their secrets are hidden.
    pub(super) fn set_input(&self, manifests: Manifests, settings: StoredSettings) {
        manifests.hide_secrets_in(&self.redactor);
        *locked(&self.input) = (manifests, settings);
    }

    pub fn spec(&self, action: ReleaseAction) -> ReleaseSpec {
        ReleaseSpec::new(self.store.id.clone(), self.runner.clone(), action)
    }

    pub fn task(&self, action: ReleaseAction) -> Task {
        Task::Release(Box::new(self.spec(action)))
    }

    pub fn requests<'a>(&'a self, discovery: &'a Discovery) -> Requests<'a> {
        Requests { transport: &self.transport, discovery }
    }

    /// Reads the record before the lock is taken, so that a command that cannot work writes nothing at all.
    pub async fn read_ahead(&self, discovery: &Discovery) -> Result<Record, ResolveError> {
        let requests = self.requests(discovery);
        let (record, user, helm) =
            tokio::join!(self.store.load(requests), requests.user_name(), self.list_helm(requests));
        if let Some(user) = user {
            self.user.get_or_init(|| user);
        }
        self.check_helm(helm, &record?, requests).await
    }

    /// The manifests of a revision that the record in the cluster does not have yet.
    fn unsaved_manifests(&self, revision: &StoredRevision) -> (Manifests, StoredSettings) {
        match self.take_over.get() {
            Some(taken) if was_deployed_by_helm(revision) => (taken.manifests.clone(), taken.settings.clone()),
            _ => self.input(),
        }
    }

    /// The manifests of a revision of the record as it was last read. From now on their secrets are hidden.
    pub async fn stored_manifests(
        &self,
        revision: u32,
        discovery: &Discovery,
    ) -> Result<(Manifests, StoredSettings), ResolveError> {
        let record = self.store.record().await;
        let stored = record.kept_revision(revision).map_err(|error| failure(format!("{} {error}", self.store.id)))?;
        let Some(parts) = &stored.manifests else { return Ok(self.unsaved_manifests(stored)) };
        if let Some((id, manifests, settings)) = locked(&self.last_read).clone()
            && id == parts.id
        {
            return Ok((manifests, settings));
        }
        let text = self.store.manifests(self.requests(discovery), revision, parts).await?;
        let (manifests, settings) =
            Manifests::from_stored(revision, &text).map_err(|error| failure(error.to_string()))?;
        manifests.hide_secrets_in(&self.redactor);
        self.redactor.learn(settings.secret_values.iter().cloned().map(Vec::from), &[]);
        *locked(&self.last_read) = Some((parts.id.clone(), manifests.clone(), settings.clone()));
        Ok((manifests, settings))
    }

    /// The objects that this event writes, each with the release's annotation.
    pub async fn resolve(
        &self,
        manifests: &Manifests,
        event: HookEvent,
        run: &str,
        discovery: &Discovery,
    ) -> Result<Vec<Planned>, ResolveError> {
        let mut resolver = self.resolver.clone().with_discovery(discovery.clone());
        if !matches!(event, HookEvent::Install | HookEvent::Upgrade) {
            // The command's conditions, and a `depends-on` that names another event's object, are about the deploy.
            resolver = resolver.with_goal(Goal::Settled).ignoring_missing_dependencies();
        }
        let mut objects = resolver.writes(&manifests.for_event(event)?, run).await?;
        let mark = Json::from(self.store.id.mark());
        for planned in objects.iter_mut().filter(|planned| !planned.is_from_crds_folder) {
            planned.body["metadata"]["annotations"][RELEASE] = mark.clone();
        }
        Ok(objects)
    }

    async fn answer(&self, call: ReleaseCall, discovery: Discovery) -> Result<Reply, ResolveError> {
        let requests = self.requests(&discovery);
        Ok(match call {
            ReleaseCall::Load => {
                let before_the_lock = self.store.record().await;
                if self.store.load(requests).await? != before_the_lock {
                    // Another runner has changed the release, perhaps after these lists were read.
                    self.recent_lists.clear();
                }
                let record = self.record_with_take_over().await;
                self.check_approval_again(&record, &discovery).await?;
                Reply::Record(Box::new(record))
            }
            ReleaseCall::Save(record) => Reply::Record(Box::new(self.save(*record, requests).await?)),
            ReleaseCall::Clean => self.store.clean(requests).await.map(|()| Reply::Deleted)?,
            ReleaseCall::Remove => self.store.remove(requests).await.map(|()| Reply::Deleted)?,
            ReleaseCall::Prepare(request) => Reply::Writes(Box::new(self.prepare(request, &discovery).await?)),
            ReleaseCall::Inspect(members) => Reply::Inspected(inspect(requests, &members).await?),
        })
    }

    async fn save(&self, mut record: Record, requests: Requests<'_>) -> Result<Record, ResolveError> {
        for revision in record.revisions.iter_mut().filter(|revision| revision.runner == self.runner) {
            revision.user = self.user.get().cloned();
            // `history` prints these, and does not know the Secrets of the pods.
            revision.diagnosis_texts().for_each(|text| self.redactor.hide(text));
        }
        let restart_on_change = self.resolver.restarts_on_change();
        let manifests_of = |revision: &StoredRevision| {
            let (manifests, settings) = self.unsaved_manifests(revision);
            manifests.to_stored(&StoredSettings { restart_on_change, ..settings })
        };
        Ok(self.store.save(requests, record, manifests_of).await?)
    }

    async fn prepare(&self, request: WritesRequest, discovery: &Discovery) -> Result<Writes, ResolveError> {
        let record = self.store.record().await;
        let mut writes = self.unchecked_writes(&request, &record, discovery).await?;
        let release = self.release_check(&request, &record);
        self.deploy_check(discovery).run_for_release(&mut writes.objects, &writes.ownership, &release).await?;
        Ok(writes)
    }

    /// The manifests of a revision, or with none those of the command.
    pub(super) async fn manifests_of(
        &self,
        revision: Option<u32>,
        discovery: &Discovery,
    ) -> Result<(Manifests, StoredSettings), ResolveError> {
        match revision {
            Some(revision) => self.stored_manifests(revision, discovery).await,
            None => Ok(self.input()),
        }
    }

    /// The writes of one event, before their objects have been read.
    pub(super) async fn unchecked_writes(
        &self,
        WritesRequest { revision, event, run, .. }: &WritesRequest,
        record: &Record,
        discovery: &Discovery,
    ) -> Result<Writes, ResolveError> {
        let deploys_the_input = revision.is_none() && event.is_a_deploy();
        if deploys_the_input {
            self.render_chart(*event, record, discovery).await?;
        }
        let (manifests, settings) = self.manifests_of(*revision, discovery).await?;
        let mut objects = self.resolve(&manifests, *event, run, discovery).await?;
        for planned in &mut objects {
            planned.restarts_on_change |= settings.restart_on_change;
        }
        if deploys_the_input {
            self.check_deploy(&objects, record, discovery).await?;
        }
        Ok(Writes {
            objects,
            ownership: self.ownership(record),
            restores_configuration: deploys_the_input
                && self.restores_configuration(&manifests, record, discovery).await,
            other_hooks: manifests.hook_keys(&self.store.id.namespace),
        })
    }

    pub fn write_check<'a>(&'a self, discovery: &'a Discovery) -> WriteCheck<'a> {
        WriteCheck::new(&self.transport, discovery, self.concurrency)
    }

    /// The check that comes just before the writes. The streams of the written objects begin with its lists.
    pub(super) fn deploy_check<'a>(&'a self, discovery: &'a Discovery) -> WriteCheck<'a> {
        WriteCheck { recent_lists: Some(&self.recent_lists), ..self.write_check(discovery) }
    }

    pub(super) fn release_check(&self, request: &WritesRequest, record: &Record) -> ReleaseCheck<'_> {
        ReleaseCheck {
            mark: self.store.id.mark(),
            fingerprints: &self.store.fingerprints,
            takes_ownership: self.takes_ownership,
            is_rollback: request.event == HookEvent::Rollback,
            prunes_first: request.prune == Prune::First && !record.members.is_empty(),
            created_namespace: if self.creates_namespace { Some(&self.store.id.namespace) } else { None },
        }
    }

    async fn check_deploy(
        &self,
        objects: &[Planned],
        record: &Record,
        discovery: &Discovery,
    ) -> Result<(), ResolveError> {
        let has_only_hooks = objects.iter().all(|planned| planned.hook.is_some() || planned.is_from_crds_folder);
        if has_only_hooks && record.members.iter().any(|member| !member.is_hook && member.since > 0) {
            return Err(failure(format!(
                "the manifests have only hooks, so all of {} would be pruned; to remove it, use delete --release",
                self.store.id
            )));
        }
        for crd in objects.iter().filter(|planned| planned.is_from_crds_folder && planned.target.resource == CRDS) {
            if let Some(loss) = field_in_use(self.requests(discovery), crd).await? {
                return Err(failure(format!(
                    "{loss}, so nothing was written; --helm-arg=--skip-crds leaves the CRDs as they are, and `apply -f` \
                     writes one without this check"
                )));
            }
        }
        self.hide_earlier_secrets(record, discovery).await;
        if self.may_roll_back
            && let Some(settled) = record.last_settled()
        {
            self.stored_manifests(settled.number, discovery).await?;
        }
        Ok(())
    }

    /// Pods that are about to be replaced, and the logs of earlier runs, can quote values that a Secret no longer has.
    async fn hide_earlier_secrets(&self, record: &Record, discovery: &Discovery) {
        let has_secret_values = !locked(&self.input).1.secret_values.is_empty();
        if !has_secret_values && !record.members.iter().any(|member| member.guess_resource() == SECRETS) {
            return;
        }
        let since = record.last_settled().map_or(0, |settled| settled.number);
        for revision in record.revisions.iter().rev().filter(|revision| revision.number >= since) {
            // Old manifests that are damaged must not keep new ones from being deployed.
            drop(self.stored_manifests(revision.number, discovery).await);
        }
    }

    /// Whether these undo a failed revision's configuration, as the revert of a commit does.
    async fn restores_configuration(&self, manifests: &Manifests, record: &Record, discovery: &Discovery) -> bool {
        let Some(settled) = record.last_settled().filter(|settled| record.revisions.last() != Some(settled)) else {
            return false;
        };
        let stored = self.stored_manifests(settled.number, discovery).await;
        stored.is_ok_and(|(stored, _)| manifests.has_the_configuration_of(&stored))
    }

    fn ownership(&self, record: &Record) -> Ownership {
        let mut ownership = self.ownership.clone().unwrap_or_else(|| {
            let manager = record.revisions.last().map(|latest| latest.field_manager.clone()).unwrap_or_default();
            Ownership { manager, take_over: Vec::new(), force: self.forces_conflicts }
        });
        // The deploy that has taken the release over may have failed before it wrote these.
        if record.members.iter().any(|member| member.is_from_helm) && !takes_over_helm(&ownership) {
            ownership.take_over.push(HELM_MANAGER.to_owned());
        }
        ownership
    }
}

impl Extension for ReleaseTasks {
    fn answer_release(
        &self,
        request: ReleaseRequest,
        discovery: Discovery,
    ) -> BoxFuture<'_, Result<Reply, ResolveError>> {
        self.answer(request.call, discovery).boxed()
    }

    fn take_recent_lists(&self) -> RecentLists {
        self.recent_lists.take()
    }

    fn note_write(&self, manifest: &Json, ownership: &Ownership, written: &Json) {
        self.store.fingerprints.note_write(manifest, ownership, written);
    }
}
