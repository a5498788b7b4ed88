//! One attempt at writing a manifest: the server-side apply, and what the plan needs before it.

use kubesettle_core::internal::commands::has_same_content;
use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::session::{Applied, ApplyRequest};
use kubesettle_core::internal::write::{Autoscaling, WriteBlocker, WritePlan, WritePlanner};

use super::removed_versions::RemovedVersions;
use super::{Writer, conflict, nulls, update};
use crate::client::api::{ApiResponse, Call, Failure, WriteMode};

/// A plan needs one round, one more after an update, and one for each earlier API version.
const MAX_ROUNDS: usize = 8;

pub enum AttemptOutcome {
    Accepted(ApiResponse),
    Blocked(WriteBlocker),
}

/// The write of one manifest, with what must be remembered from one attempt to the next.
pub struct ManifestWrite<'a> {
    pub writer: Writer<'a>,
    pub request: ApplyRequest,
    /// The object as the caller has just read it.
    prefetched: Option<Json>,
    /// The object or its absence, from the first read only: after a lost reply, a later one shows our own write.
    first_read: Option<Option<Json>>,
    /// The object as the latest attempt found it.
    pub live: Option<Json>,
    /// Whether an attempt has ended with no reply that shows whether it was written.
    pub may_have_been_written: bool,
    pub notes: Vec<String>,
    removed_versions: RemovedVersions,
    /// Whether this attempt has updated the object to what its plan expected.
    has_updated: bool,
}

impl<'a> ManifestWrite<'a> {
    pub fn new(writer: Writer<'a>, request: ApplyRequest, prefetched: Option<Json>) -> Self {
        Self {
            writer,
            request,
            prefetched,
            first_read: None,
            live: None,
            may_have_been_written: false,
            notes: Vec::new(),
            removed_versions: RemovedVersions::default(),
            has_updated: false,
        }
    }

    pub fn into_applied(self, object: Json, created: bool) -> Applied {
        let created = created || self.may_have_been_written && self.first_read == Some(None);
        Applied { object, created, before: self.first_read.flatten() }
    }

    /// Without a precondition every step can safely be repeated, so a retry starts from the top.
    pub async fn attempt(&mut self) -> Result<AttemptOutcome, Failure> {
        loop {
            match self.attempt_once().await {
                Err(failure) if self.removed_versions.learn_from(&failure) => self.request.read_first = true,
                other => return other,
            }
        }
    }

    async fn attempt_once(&mut self) -> Result<AttemptOutcome, Failure> {
        if let Some(already_written) = self.already_written().await? {
            return Ok(AttemptOutcome::Accepted(already_written));
        }
        if !self.request.read_first {
            match self.send(self.request.body.clone(), |_| false).await {
                // Someone has changed the object since it was checked.
                Err(failure) if matches!(failure.code(), Some(409 | 422)) => self.request.read_first = true,
                other => return other.map(AttemptOutcome::Accepted),
            }
        }
        self.live = self.read().await?;
        match self.live.clone() {
            Some(live) => self.write_existing(live).await,
            None => {
                let should_force = |failure: &Failure| conflict::may_force(failure, &self.request.ownership, None);
                self.send(self.request.body.clone(), should_force).await.map(AttemptOutcome::Accepted)
            }
        }
    }

    /// The object, if an attempt whose reply was lost has already written it. Sent again, the user's precondition would
    /// fail on our own write.
    async fn already_written(&self) -> Result<Option<ApiResponse>, Failure> {
        let ApplyRequest { target, body, ownership, dry_run, .. } = &self.request;
        if !self.may_have_been_written || *dry_run || body["metadata"]["resourceVersion"].is_null() {
            return Ok(None);
        }
        let body = update::without_precondition(body);
        let dry_run = Call::apply(target, &body, &ownership.manager, WriteMode::DryRun);
        let compare = async {
            let live = self.fetch(&Call::get_object(target)).await?;
            let expected = self.fetch(&dry_run).await?;
            if has_same_content(&live.body, &expected.body) { Ok(Some(live)) } else { Ok(None) }
        };
        let result: Result<_, Failure> = compare.await;
        match result {
            // The write itself will show whether that matters.
            Err(failure) if failure.is_server_status(&[403, 404, 409]) => Ok(None),
            other => other,
        }
    }

    async fn read(&mut self) -> Result<Option<Json>, Failure> {
        let live = match self.prefetched.take() {
            Some(prefetched) => Some(prefetched),
            None => match self.fetch(&Call::get_object(&self.request.target)).await {
                Ok(response) => Some(response.body),
                Err(failure) if failure.is_not_found(&self.request.target.name) => None,
                // The write itself will show whether that matters.
                Err(failure) if failure.is_server_status(&[403, 404]) => return Ok(None),
                Err(failure) => return Err(failure),
            },
        };
        self.first_read.get_or_insert_with(|| live.clone());
        Ok(live)
    }

    async fn write_existing(&mut self, mut live: Json) -> Result<AttemptOutcome, Failure> {
        self.has_updated = false;
        for _ in 0..MAX_ROUNDS {
            live = self.with_managed_fields(live).await?;
            let mut plan = self.plan(&live, &self.request.ownership).await?;
            self.removed_versions.relabel(&mut plan, &live);
            if let Some(blocker) = plan.blocker {
                return Ok(AttemptOutcome::Blocked(blocker));
            }
            let new_notes: Vec<_> = plan.notes.iter().filter(|note| !self.notes.contains(note)).cloned().collect();
            self.notes.extend(new_notes);
            if plan.managed_fields.is_some() || plan.empties_a_map {
                // No manager loses a field to a write that would then be refused.
                let preview = self.preview(&live, &plan, &self.request.ownership).await?;
                if self.request.dry_run {
                    return Ok(AttemptOutcome::Accepted(preview));
                }
                if plan.empties_a_map || !self.take_over(&live, &plan).await? {
                    live = self.patch(&live, update::operations(&live, &plan.expected)).await?;
                    self.has_updated = true;
                    continue;
                }
            }
            let should_force = |failure: &Failure| conflict::may_force(failure, &self.request.ownership, Some(&plan));
            // The take-over has moved the user's precondition since the plan was made.
            let mut body = plan.body.clone();
            if let Some(version) = body.at_mut(&["metadata", "resourceVersion"]) {
                version.clone_from(&self.request.body["metadata"]["resourceVersion"]);
            }
            let response = self.send(body, should_force).await?;
            if !plan.is_partial || self.request.dry_run {
                return Ok(AttemptOutcome::Accepted(response));
            }
            self.advance_precondition(&response.body);
            live = response.body;
        }
        Err(Failure::InvalidReply("the server does not keep the changes to the object's managedFields".to_owned()))
    }

    /// For an object that has no `managedFields`, the server works them out in any apply, even an empty dry run.
    pub async fn with_managed_fields(&self, mut live: Json) -> Result<Json, Failure> {
        if live["metadata"]["managedFields"].is_array() {
            return Ok(live);
        }
        let ApplyRequest { target, body, ownership, .. } = &self.request;
        let empty = json!({"apiVersion": body["apiVersion"], "kind": body["kind"], "metadata": {"name": target.name}});
        // Admission may refuse the object as it is, and accept it as the manifest has it.
        for body in [&empty, body] {
            match self.fetch(&Call::apply(target, body, &ownership.manager, WriteMode::DryRun).force()).await {
                Ok(response) => {
                    live["metadata"]["managedFields"] = response.body["metadata"]["managedFields"].clone();
                    break;
                }
                Err(failure) if failure.is_permanent() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(live)
    }

    pub async fn plan(&self, live: &Json, ownership: &Ownership) -> Result<WritePlan, Failure> {
        let ApplyRequest { target, body, autoscaling, .. } = &self.request;
        let subject = WritePlanner { resource: &target.resource, manifest: body, live, ownership };
        let autoscaling = match autoscaling {
            Some(known) => *known,
            None if subject.may_change_replicas() => self.writer.autoscalers.of(self.writer.transport, target).await?,
            None => Autoscaling::Off,
        };
        Ok(if self.has_updated { subject.plan_after_update(autoscaling) } else { subject.plan(autoscaling) })
    }

    /// The server's answer to a plan that takes more than an apply. Nothing is written.
    ///
    /// Dry runs cannot be chained. So a dry run of the apply finds conflicts and unknown fields, and one of an update
    /// finds what is wrong with the result.
    pub async fn preview(&self, live: &Json, plan: &WritePlan, ownership: &Ownership) -> Result<ApiResponse, Failure> {
        let target = &self.request.target;
        if let Err(failure) = self.fetch(&Call::apply(target, &plan.body, &ownership.manager, WriteMode::DryRun)).await
        {
            let is_about_result = is_about_content(&failure) || self.removed_versions.is_cause_of(&failure);
            if !is_about_result && !conflict::may_force(&failure, ownership, Some(plan)) {
                return Err(failure);
            }
        }
        let mut operations = update::operations(live, &plan.expected);
        operations.extend(plan.body["metadata"]["resourceVersion"].as_str().map(update::precondition));
        self.fetch(&Call::json_patch(target, operations).written_by(&ownership.manager, WriteMode::DryRun)).await
    }

    /// Sets the object's `managedFields`, so that one apply, and so one rollout, both changes fields and drops others.
    ///
    /// Returns false if admission refuses. It sees the object as it is, which the manifest may be about to fix.
    async fn take_over(&mut self, live: &Json, plan: &WritePlan) -> Result<bool, Failure> {
        let operation = json!({"op": "add", "path": "/metadata/managedFields", "value": plan.managed_fields});
        match self.patch(live, vec![operation]).await {
            Ok(_) => Ok(true),
            Err(failure) if is_about_content(&failure) => {
                // Once the object is as planned, an update can do no more for it.
                if has_same_content(live, &plan.expected) { Err(failure) } else { Ok(false) }
            }
            Err(failure) => Err(failure),
        }
    }

    /// Patches this very version of the object.
    async fn patch(&mut self, live: &Json, mut operations: Vec<Json>) -> Result<Json, Failure> {
        operations.extend(live["metadata"]["resourceVersion"].as_str().map(update::precondition));
        let ApplyRequest { target, ownership, .. } = &self.request;
        let patched = self
            .fetch(&Call::json_patch(target, operations).written_by(&ownership.manager, WriteMode::Persist))
            .await?
            .body;
        self.advance_precondition(&patched);
        Ok(patched)
    }

    /// Moves the user's precondition past our own write, since it held until then.
    fn advance_precondition(&mut self, written: &Json) {
        if let Some(expected) = self.request.body.at_mut(&["metadata", "resourceVersion"]) {
            expected.clone_from(&written["metadata"]["resourceVersion"]);
        }
    }

    /// Applies the body, and forces a conflict if `should_force` says so.
    async fn send(&self, mut body: Json, should_force: impl Fn(&Failure) -> bool) -> Result<ApiResponse, Failure> {
        let ApplyRequest { target, ownership, dry_run, .. } = &self.request;
        let mode = if *dry_run { WriteMode::DryRun } else { WriteMode::Persist };
        let mut is_forced = false;
        loop {
            let mut call = Call::apply(target, &body, &ownership.manager, mode);
            if is_forced {
                call = call.force();
            }
            match self.fetch(&call).await {
                Err(failure) if !is_forced && should_force(&failure) => is_forced = true,
                Err(failure) if nulls::remove_refused(&mut body, &failure) => {}
                other => return other,
            }
        }
    }

    async fn fetch(&self, call: &Call) -> Result<ApiResponse, Failure> {
        self.writer.transport.fetch(call).await
    }
}

/// Whether validation or admission may have refused what the object would hold.
fn is_about_content(failure: &Failure) -> bool {
    failure.is_server_status(&[403, 422]) || failure.is_admission_denial()
}
