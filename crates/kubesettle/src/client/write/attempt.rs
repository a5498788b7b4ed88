//! One attempt at writing a manifest: the server-side apply, and what the plan needs before it.

use kubesettle_core::internal::commands::has_same_content;
use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::model::Ownership;
use kubesettle_core::internal::session::{Applied, ApplyRequest};
use kubesettle_core::internal::write::{Autoscaling, Obstacle, Subject, WritePlan};

use super::gone_versions::GoneVersions;
use super::{Writer, conflict, nulls, update};
use crate::client::api::{Answer, Call, Failure};

/// A plan needs one round, one more after an update, and one for each earlier API version.
const MAX_ROUNDS: usize = 8;

pub enum Attempted {
    Accepted(Answer),
    Blocked(Obstacle),
}

pub struct Write<'a> {
    pub writer: Writer<'a>,
    pub request: ApplyRequest,
    /// The object as the caller has just read it.
    given: Option<Json>,
    /// The object or its absence, from the first read only: after a lost reply, a later one shows our own write.
    first_read: Option<Option<Json>>,
    /// The object as the latest attempt found it.
    pub live: Option<Json>,
    /// Whether an attempt has ended without word of what became of it.
    pub may_have_landed: bool,
    pub notes: Vec<String>,
    gone_versions: GoneVersions,
    /// Whether this attempt has updated the object to what its plan expected.
    has_updated: bool,
}

impl<'a> Write<'a> {
    pub fn new(writer: Writer<'a>, request: ApplyRequest, given: Option<Json>) -> Self {
        Self {
            writer,
            request,
            given,
            first_read: None,
            live: None,
            may_have_landed: false,
            notes: Vec::new(),
            gone_versions: GoneVersions::default(),
            has_updated: false,
        }
    }

    pub fn into_applied(self, object: Json, created: bool) -> Applied {
        let created = created || self.may_have_landed && self.first_read == Some(None);
        Applied { object, created, before: self.first_read.flatten() }
    }

    /// Without a precondition every step can safely be repeated, so a retry starts from the top.
    pub async fn attempt(&mut self) -> Result<Attempted, Failure> {
        loop {
            match self.attempt_once().await {
                Err(failure) if self.gone_versions.learn_from(&failure) => self.request.read_first = true,
                other => return other,
            }
        }
    }

    async fn attempt_once(&mut self) -> Result<Attempted, Failure> {
        if let Some(landed) = self.landed().await? {
            return Ok(Attempted::Accepted(landed));
        }
        if !self.request.read_first {
            match self.send(self.request.body.clone(), |_| false).await {
                // Someone has changed the object since it was checked.
                Err(failure) if matches!(failure.code(), Some(409 | 422)) => self.request.read_first = true,
                other => return other.map(Attempted::Accepted),
            }
        }
        self.live = self.read().await?;
        match self.live.clone() {
            Some(live) => self.write_over(live).await,
            None => {
                let wins = |failure: &Failure| conflict::is_ours_to_win(failure, &self.request.ownership, None);
                self.send(self.request.body.clone(), wins).await.map(Attempted::Accepted)
            }
        }
    }

    /// The object, if an attempt whose reply was lost has already written it. Sent again, the user's precondition would
    /// fail on our own write.
    async fn landed(&self) -> Result<Option<Answer>, Failure> {
        let ApplyRequest { target, body, ownership, dry_run, .. } = &self.request;
        if !self.may_have_landed || *dry_run || body["metadata"]["resourceVersion"].is_null() {
            return Ok(None);
        }
        let body = update::without_precondition(body);
        let dry_run = Call::apply(target, &body, &ownership.manager, true);
        let compare = async {
            let live = self.fetch(&Call::get_object(target)).await?;
            let is_as_asked = has_same_content(&live.body, &self.fetch(&dry_run).await?.body);
            Ok::<_, Failure>(is_as_asked.then_some(live))
        };
        match compare.await {
            // The write itself will show whether that matters.
            Err(failure) if failure.is_the_servers(&[403, 404, 409]) => Ok(None),
            other => other,
        }
    }

    async fn read(&mut self) -> Result<Option<Json>, Failure> {
        let live = match self.given.take() {
            Some(given) => Some(given),
            None => match self.fetch(&Call::get_object(&self.request.target)).await {
                Ok(answer) => Some(answer.body),
                Err(failure) if failure.is_absence_of(&self.request.target.name) => None,
                // The write itself will show whether that matters.
                Err(failure) if failure.is_the_servers(&[403, 404]) => return Ok(None),
                Err(failure) => return Err(failure),
            },
        };
        self.first_read.get_or_insert_with(|| live.clone());
        Ok(live)
    }

    async fn write_over(&mut self, mut live: Json) -> Result<Attempted, Failure> {
        self.has_updated = false;
        for _ in 0..MAX_ROUNDS {
            live = self.with_managed_fields(live).await?;
            let mut plan = self.plan(&live, &self.request.ownership).await?;
            self.gone_versions.relabel(&mut plan, &live);
            if let Some(obstacle) = plan.obstacle {
                return Ok(Attempted::Blocked(obstacle));
            }
            let new_notes: Vec<_> = plan.notes.iter().filter(|note| !self.notes.contains(note)).cloned().collect();
            self.notes.extend(new_notes);
            if plan.managed_fields.is_some() || plan.empties_a_map {
                // No manager loses a field to a write that would then be refused.
                let preview = self.preview(&live, &plan, &self.request.ownership).await?;
                if self.request.dry_run {
                    return Ok(Attempted::Accepted(preview));
                }
                if plan.empties_a_map || !self.take_over(&live, &plan).await? {
                    live = self.patch(&live, update::operations(&live, &plan.expected)).await?;
                    self.has_updated = true;
                    continue;
                }
            }
            let wins = |failure: &Failure| conflict::is_ours_to_win(failure, &self.request.ownership, Some(&plan));
            // The take-over has moved the user's precondition since the plan was made.
            let mut body = plan.body.clone();
            if let Some(version) = body.at_mut(&["metadata", "resourceVersion"]) {
                version.clone_from(&self.request.body["metadata"]["resourceVersion"]);
            }
            let answer = self.send(body, wins).await?;
            if !plan.is_partial || self.request.dry_run {
                return Ok(Attempted::Accepted(answer));
            }
            self.follow_version(&answer.body);
            live = answer.body;
        }
        Err(Failure::Garbled("the server does not keep the changes to the object's managedFields".to_owned()))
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
            match self.fetch(&Call::apply(target, body, &ownership.manager, true).query("force", "true")).await {
                Ok(answer) => {
                    live["metadata"]["managedFields"] = answer.body["metadata"]["managedFields"].clone();
                    break;
                }
                Err(failure) if failure.is_final() => {}
                Err(failure) => return Err(failure),
            }
        }
        Ok(live)
    }

    pub async fn plan(&self, live: &Json, ownership: &Ownership) -> Result<WritePlan, Failure> {
        let ApplyRequest { target, body, autoscaling, .. } = &self.request;
        let subject = Subject { resource: &target.resource, manifest: body, live, ownership };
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
    pub async fn preview(&self, live: &Json, plan: &WritePlan, ownership: &Ownership) -> Result<Answer, Failure> {
        let target = &self.request.target;
        if let Err(failure) = self.fetch(&Call::apply(target, &plan.body, &ownership.manager, true)).await {
            let is_about_the_result = is_about_the_content(&failure) || self.gone_versions.explain(&failure);
            if !is_about_the_result && !conflict::is_ours_to_win(&failure, ownership, Some(plan)) {
                return Err(failure);
            }
        }
        let mut operations = update::operations(live, &plan.expected);
        operations.extend(plan.body["metadata"]["resourceVersion"].as_str().map(update::precondition));
        self.fetch(&Call::json_patch(target, operations).by(&ownership.manager, true)).await
    }

    /// Sets the object's `managedFields`, so that one apply, and so one rollout, both changes fields and drops others.
    ///
    /// Returns false if admission refuses. It sees the object as it is, which the manifest may be about to mend.
    async fn take_over(&mut self, live: &Json, plan: &WritePlan) -> Result<bool, Failure> {
        let operation = json!({"op": "add", "path": "/metadata/managedFields", "value": plan.managed_fields});
        match self.patch(live, vec![operation]).await {
            Ok(_) => Ok(true),
            Err(failure) if is_about_the_content(&failure) => {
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
        let patched = self.fetch(&Call::json_patch(target, operations).by(&ownership.manager, false)).await?.body;
        self.follow_version(&patched);
        Ok(patched)
    }

    /// The user's precondition held until our own write moved the version.
    fn follow_version(&mut self, written: &Json) {
        if let Some(expected) = self.request.body.at_mut(&["metadata", "resourceVersion"]) {
            expected.clone_from(&written["metadata"]["resourceVersion"]);
        }
    }

    /// Applies the body, and forces a conflict if `wins` says so.
    async fn send(&self, mut body: Json, wins: impl Fn(&Failure) -> bool) -> Result<Answer, Failure> {
        let ApplyRequest { target, ownership, dry_run, .. } = &self.request;
        let mut is_forced = false;
        loop {
            let call = Call::apply(target, &body, &ownership.manager, *dry_run);
            match self.fetch(&if is_forced { call.query("force", "true") } else { call }).await {
                Err(failure) if !is_forced && wins(&failure) => is_forced = true,
                Err(failure) if nulls::remove_refused(&mut body, &failure) => {}
                other => return other,
            }
        }
    }

    async fn fetch(&self, call: &Call) -> Result<Answer, Failure> {
        self.writer.transport.fetch(call).await
    }
}

/// Whether validation or admission may have refused what the object would hold.
fn is_about_the_content(failure: &Failure) -> bool {
    failure.is_the_servers(&[403, 422]) || failure.is_a_denial()
}
