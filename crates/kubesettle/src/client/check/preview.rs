//! Turns the findings of the check into the changes that a diff shows.

use std::collections::HashMap;

use futures::{StreamExt, TryStreamExt, stream};
use kubesettle_core::DiffAction;
use kubesettle_core::internal::diff::{CheckedWrite, ObjectChange, ServerAnswer, WriteContext};
use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::model::{ObjectKey, Ownership, is_built_in_group};
use kubesettle_core::internal::spec::TargetSpec;
use kubesettle_core::internal::task::{Live, Planned, Precheck};
use kubesettle_core::internal::write::{Autoscaling, WritePlanner};

use super::cause::RefusalCause;
use super::dry_run::{DryRun, DryRunResult};
use super::{DryRuns, Findings, ReleaseCheck, WriteCheck};
use crate::client::api::{Failure, Phrase, Unreachable};
use crate::client::write::Autoscalers;

const NEW_KIND_OR_NAMESPACE: &str = "the namespace or the CRD does not exist yet";
const EARLIER_STEP: &str = "an earlier step changes it first";

/// The objects as the earlier steps of a plan would leave them. The server cannot chain dry runs.
#[derive(Default)]
pub struct EarlierSteps(HashMap<ObjectKey, Json>);

impl EarlierSteps {
    pub fn note(&mut self, change: &ObjectChange) {
        if !matches!(change.action, DiffAction::Unchanged | DiffAction::Keep | DiffAction::Unknown) {
            self.0.insert(change.target.object_key(), change.settled_object());
        }
    }

    /// Whether they write a Job or a custom resource, either of which can create any object.
    pub fn may_create_anything(&self) -> bool {
        self.0.keys().any(|key| key.kind == "Job" || !is_built_in_group(&key.group))
    }

    /// `None` if they leave it as it is.
    pub(super) fn object(&self, target: &TargetSpec) -> Option<Live> {
        let object = self.0.get(&target.object_key())?;
        Some(if object.is_null() { Live::Absent } else { Live::Present(object.clone()) })
    }

    /// A step can run anything, so only what is wrong with the manifest itself is certain to stay so.
    pub(super) fn may_fix(&self, refused: &Planned, cause: RefusalCause) -> bool {
        let is_certain = match cause {
            RefusalCause::Unfixable => true,
            RefusalCause::Invalid | RefusalCause::Immutable => refused.target.resource.is_built_in(),
            _ => false,
        };
        !self.0.is_empty() && !is_certain
    }
}

impl WriteCheck<'_> {
    pub(super) fn is_written_by_an_earlier_step(&self, planned: &Planned) -> bool {
        self.earlier_steps.is_some_and(|steps| steps.object(&planned.target).is_some())
    }

    /// Checks the writes as an apply does, and returns what it has found for each.
    pub async fn preview_writes(
        &self,
        objects: &mut [Planned],
        ownership: &Ownership,
        release: Option<&ReleaseCheck<'_>>,
        which: DryRuns,
    ) -> Result<Vec<CheckedWrite>, Unreachable> {
        let Findings { live, dry_runs, mut unread } = self.check(objects, ownership, release, which).await?;
        let mut dry_runs = dry_runs.into_iter();
        let autoscalers = Autoscalers::default();
        let mut checked = Vec::new();
        for (index, (planned, live)) in objects.iter_mut().zip(live).enumerate() {
            let autoscaling = self.autoscaling_of(planned, &live, ownership, &autoscalers).await?;
            let mut write =
                CheckedWrite { live, autoscaling, answer: ServerAnswer::Nothing, notes: Vec::new(), unread: None };
            match dry_runs.next() {
                Some(DryRun { result: DryRunResult::Refused(_, refusal), .. })
                    if refusal.failure.as_ref().is_some_and(is_forbidden_to_the_user) =>
                {
                    compare_on_the_client(planned, &mut write, refusal.reason, unread.remove(&index));
                }
                Some(DryRun { result, object, notes }) => {
                    write.answer = self.answer_of(planned, result, object);
                    write.notes = notes;
                }
                None => {}
            }
            checked.push(write);
        }
        Ok(checked)
    }

    async fn autoscaling_of(
        &self,
        planned: &Planned,
        live: &Live,
        ownership: &Ownership,
        autoscalers: &Autoscalers,
    ) -> Result<Autoscaling, Unreachable> {
        let Planned { target, body, autoscaling, .. } = planned;
        let may_change_replicas =
            |live| WritePlanner { resource: &target.resource, manifest: body, live, ownership }.may_change_replicas();
        match (autoscaling, live) {
            (Some(known), _) => Ok(*known),
            (None, Live::Present(live)) if may_change_replicas(live) => {
                let listed = self.send(planned, |_| false, || autoscalers.of(self.transport, target)).await?;
                Ok(listed.unwrap_or(Autoscaling::Unknown))
            }
            (None, _) => Ok(Autoscaling::Off),
        }
    }

    fn answer_of(&self, planned: &Planned, result: DryRunResult, object: Option<Json>) -> ServerAnswer {
        let unchecked = |reason: &str| ServerAnswer::Unchecked(reason.to_owned());
        match (result, object) {
            _ if self.is_written_by_an_earlier_step(planned) => unchecked(EARLIER_STEP),
            _ if planned.kind_is_new => unchecked(NEW_KIND_OR_NAMESPACE),
            (DryRunResult::Refused(cause, refusal), _) => match cause {
                _ if planned.precheck != Precheck::NeedsEarlierWrite => ServerAnswer::Nothing,
                RefusalCause::Missing => unchecked(NEW_KIND_OR_NAMESPACE),
                RefusalCause::Unchecked => unchecked(&format!("it cannot answer: {}", refusal.reason)),
                _ => unchecked(&format!("an earlier write may end its refusal: {}", refusal.reason)),
            },
            (DryRunResult::Replaced, _) => ServerAnswer::Replaced,
            (DryRunResult::Created, Some(object)) => ServerAnswer::Created(object),
            (_, Some(object)) => ServerAnswer::Updated(object),
            (_, None) => ServerAnswer::Nothing,
        }
    }

    /// The changes of an apply that is no release.
    pub async fn preview_apply(
        &self,
        mut objects: Vec<Planned>,
        ownership: &Ownership,
        which: DryRuns,
    ) -> Result<Vec<ObjectChange>, Unreachable> {
        let checked = self.preview_writes(&mut objects, ownership, None, which).await?;
        Ok(ObjectChange::of_writes(&objects, checked, &WriteContext { ownership, is_release: false, earlier: None }))
    }

    /// Reads objects that have no manifest.
    pub async fn read_targets(&self, targets: &[TargetSpec]) -> Result<Vec<Live>, Unreachable> {
        self.read_all(&targets.iter().map(without_manifest).collect::<Vec<_>>()).await
    }

    /// The deletions of those of these objects that exist. `action` is `Prune` or `Delete`.
    pub async fn preview_deletions(
        &self,
        targets: Vec<TargetSpec>,
        action: DiffAction,
        which: DryRuns,
    ) -> Result<Vec<ObjectChange>, Unreachable> {
        let live = self.read_targets(&targets).await?;
        let mut deletions = Vec::new();
        for (target, live) in targets.into_iter().zip(live).filter(|(_, live)| *live != Live::Absent) {
            deletions.push(self.preview_deletion(target, live, action, which));
        }
        stream::iter(deletions).buffered(self.concurrency.get().into()).try_collect().await
    }

    async fn preview_deletion(
        &self,
        target: TargetSpec,
        live: Live,
        action: DiffAction,
        which: DryRuns,
    ) -> Result<ObjectChange, Unreachable> {
        let Live::Present(live) = live else { return Ok(ObjectChange::unknown(target)) };
        let planned = without_manifest(&target);
        let mut change = ObjectChange::of_deletion(target, live, action);
        if self.is_written_by_an_earlier_step(&planned) {
            change.unchecked = Some(EARLIER_STEP.to_owned());
        } else if which == DryRuns::Always {
            // The deploy may be what repairs or removes a webhook that is down.
            match self.dry_run_deletion(&planned, |failure| failure.says(Phrase::WebhookCallFailed)).await? {
                None => {}
                Some(failure) if is_forbidden_to_the_user(&failure) => {
                    change.unchecked = Some("this user may not delete it".to_owned());
                }
                Some(failure) if RefusalCause::of(&failure) == RefusalCause::Unchecked => {
                    change.unchecked = Some(format!("it cannot answer: {failure}"));
                }
                Some(failure) => change.refuse(format!("it cannot be deleted: {failure}")),
            }
        }
        Ok(change)
    }
}

/// For a user who may not make this write. Someone else will, so that is no refusal, and what this user cannot read says
/// nothing of what that write will find. `unread` is why the workload's configuration is not known.
fn compare_on_the_client(planned: &mut Planned, write: &mut CheckedWrite, refusal: String, unread: Option<String>) {
    if let Precheck::Refused(reason) = &planned.precheck
        && (*reason == refusal || Some(reason) == unread.as_ref())
    {
        planned.precheck = Precheck::Nothing;
    }
    write.answer =
        ServerAnswer::Unchecked("this user may only read, so the fields were compared on the client".to_owned());
    write.unread = unread;
    if write.autoscaling == Autoscaling::Unknown {
        write.unread = Some("this user may not list the autoscalers, which may own the replicas".to_owned());
    }
}

fn is_forbidden_to_the_user(failure: &Failure) -> bool {
    failure.says(Phrase::UserForbidden) && !failure.is_admission_denial()
}

fn without_manifest(target: &TargetSpec) -> Planned {
    let body = json!({"apiVersion": target.resource.api_version(), "kind": target.resource.kind});
    Planned::new(target.clone(), body, false)
}
