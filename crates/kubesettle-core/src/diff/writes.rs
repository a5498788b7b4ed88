//! The change that a write would make, from what the check before an apply has found out about it.

use super::change::ObjectChange;
use super::client_side::as_stored;
use super::content::{content, remove_generated_addresses, remove_generated_values, written_status};
use super::digest::DigestPart;
use super::hooks::{EarlierManifests, without_generated_name, without_name};
use crate::DiffAction;
use crate::json::{Json, items, text};
use crate::model::ownership::Ownership;
use crate::model::resource::SERVICES;
use crate::task::apply::{Live, Planned, Precheck, Replacement};
use crate::write::{Autoscaling, WritePlanner};

/// What the check before an apply has found out about one write.
pub struct CheckedWrite {
    /// The object before the write.
    pub live: Live,
    /// Whether an autoscaler has it as its target.
    pub autoscaling: Autoscaling,
    /// What the server has said.
    pub answer: ServerAnswer,
    /// The server's warnings, and our own remarks on the write.
    pub notes: Vec<String>,
    /// What the write depends on, and could not be read.
    pub unread: Option<String>,
}

/// What the dry runs of a write have shown. A refusal is in the write's [`Precheck`].
pub enum ServerAnswer {
    /// There was no need to ask, or the server has refused.
    Nothing,
    /// The write would create this object.
    Created(Json),
    /// The write would leave this object.
    Updated(Json),
    /// The object that exists can be deleted, and the new one created.
    Replaced,
    /// The server cannot say, for this reason.
    Unchecked(String),
}

/// What the writes of one apply have in common.
pub struct WriteContext<'a> {
    /// Whose fields they may take.
    pub ownership: &'a Ownership,
    /// Whether they are those of a release.
    pub is_release: bool,
    /// `None` outside a release, and if they cannot be read.
    pub earlier: Option<&'a EarlierManifests>,
}

impl ObjectChange {
    /// The changes that these writes make. `checked` has an item for each.
    pub fn of_writes(objects: &[Planned], checked: Vec<CheckedWrite>, context: &WriteContext<'_>) -> Vec<Self> {
        let written = objects.iter().zip(checked).filter(|(planned, _)| !planned.is_left_out());
        written.map(|(planned, checked)| Self::of_write(planned, checked, context)).collect()
    }

    fn of_write(planned: &Planned, checked: CheckedWrite, context: &WriteContext<'_>) -> Self {
        let CheckedWrite { live, autoscaling, answer, notes, unread } = checked;
        let manifest = planned.cleaned_body();
        let is_run = matches!(planned.replacement, Replacement::EachRun(_)) || planned.is_written_again;
        // A release deletes the hooks whose policy asks for it, so that each deploy creates them.
        let is_deleted_hook = context.is_release && planned.hook.is_some() && live == Live::Absent;
        let unchecked = if let ServerAnswer::Unchecked(reason) = &answer { Some(reason.clone()) } else { None };

        let mut change = match (live, answer) {
            (live, _) if is_run || is_deleted_hook => Self::of_hook(planned, &manifest, &live, context),
            (Live::Present(live), _) if planned.unchanged().is_some() => {
                Self::new(planned.target.clone(), DiffAction::Unchanged, live.clone(), live)
            }
            (Live::Present(live), answer) => Self::of_update(planned, &manifest, live, answer, autoscaling, context),
            (_, ServerAnswer::Created(result)) => Self::of_creation(planned, &manifest, result),
            (Live::Absent, _) => Self::of_creation(planned, &manifest, manifest.clone()),
            (Live::Unknown, _) => Self::new(planned.target.clone(), DiffAction::Unknown, Json::Null, manifest),
        };
        change.wave = planned.order.wave;
        if change.is_change {
            change.notes.extend(notes);
        }
        change.unchecked = unchecked;
        change.unread = unread;
        match &planned.precheck {
            Precheck::Unchangeable(reason) if planned.may_stay_in_a_rollback() => {
                let kept = Self::kept(change.target, change.before, format!("it cannot go back: {reason}"));
                // `--expect` makes no dry run, and so takes this for an ordinary write.
                change = Self { is_change: true, digest_part: change.digest_part, ..kept };
            }
            Precheck::Refused(reason) | Precheck::Unchangeable(reason) => change.refuse(reason.clone()),
            _ => {}
        }
        change
    }

    fn of_creation(planned: &Planned, manifest: &Json, mut result: Json) -> Self {
        remove_generated_values(&planned.target.resource, &mut result, manifest, &Json::Null);
        let mut written = content(manifest);
        if let Some(status) = written_status(&planned.target.resource, manifest) {
            written["status"] = status.clone();
        }
        Self {
            shown: Some((Json::Null, content(&result))),
            digest_part: DigestPart::New(written),
            ..Self::new(planned.target.clone(), DiffAction::Create, Json::Null, result)
        }
    }

    fn of_update(
        planned: &Planned,
        manifest: &Json,
        live: Json,
        answer: ServerAnswer,
        autoscaling: Autoscaling,
        context: &WriteContext<'_>,
    ) -> Self {
        let resource = &planned.target.resource;
        let planner = WritePlanner { resource, manifest, live: &live, ownership: context.ownership };
        let expected = planner.plan(autoscaling).expected;
        let is_replaced = matches!(answer, ServerAnswer::Replaced) || live["metadata"]["deletionTimestamp"].is_string();
        let is_by_server = matches!(answer, ServerAnswer::Updated(_));
        let after = match answer {
            ServerAnswer::Updated(mut result) => {
                remove_generated_values(resource, &mut result, manifest, &live);
                result
            }
            _ if is_replaced => recreated(&planner),
            _ => as_stored(&expected, &live, resource),
        };

        let (mut old, mut new) = (content(&live), content(&after));
        if is_by_server && written_status(resource, manifest).is_some() && live["status"] != after["status"] {
            old["status"] = live["status"].clone();
            new["status"] = after["status"].clone();
        }
        let action = if is_replaced {
            DiffAction::Recreate
        } else if planned.is_adopted() {
            DiffAction::Adopt
        } else if old == new {
            DiffAction::Unchanged
        } else {
            DiffAction::Update
        };
        let after = if action == DiffAction::Unchanged { live.clone() } else { after };
        Self {
            shown: if old == new { None } else { Some((old, new)) },
            digest_part: DigestPart::of_update(resource, manifest, &live, &expected),
            ..Self::new(planned.target.clone(), action, live, after)
        }
    }

    fn of_hook(planned: &Planned, manifest: &Json, live: &Live, context: &WriteContext<'_>) -> Self {
        let Planned { target, .. } = planned;
        let before = if let Live::Present(live) = live { live.clone() } else { Json::Null };
        let mut shown = match context.earlier {
            Some(earlier) => earlier.compare(target, manifest),
            // The ordinary manifest of the same object is compared with the live one.
            None if before.is_null() || planned.is_written_again => None,
            None => {
                let planner =
                    WritePlanner { resource: &target.resource, manifest, live: &before, ownership: context.ownership };
                let after = as_stored(&planner.plan(Autoscaling::Off).expected, &before, &target.resource);
                Some((content(&before), content(&after))).filter(|(old, new)| old != new)
            }
        };
        let is_change = shown.is_some();
        let mut notes = Vec::new();
        if context.earlier.is_none() && before.is_null() && target.runs_once() {
            notes.push("there is no earlier run to compare it with".to_owned());
            shown = Some((Json::Null, without_generated_name(&content(manifest))));
        }
        let written = if target.runs_once() { without_name(&content(manifest)) } else { content(manifest) };
        Self {
            is_change,
            notes,
            shown,
            digest_part: DigestPart::New(written),
            ..Self::new(target.clone(), DiffAction::Hook, before, manifest.clone())
        }
    }
}

/// The object that is created in place of the live one. It has the same defaults, and nothing that others have set.
fn recreated(planner: &WritePlanner<'_>) -> Json {
    let WritePlanner { resource, manifest, live, .. } = *planner;
    let take_over = items(&live["metadata"]["managedFields"]).iter().map(|entry| text(&entry["manager"]).to_owned());
    let ownership = Ownership { take_over: take_over.collect(), ..planner.ownership.clone() };
    let expected = WritePlanner { ownership: &ownership, ..*planner }.plan(Autoscaling::Off).expected;
    let mut object = as_stored(&expected, live, resource);
    // A take-over leaves the replicas that someone has scaled to.
    if resource.is_built_in() && manifest["spec"]["replicas"].is_null() && live["spec"]["replicas"].is_number() {
        object["spec"]["replicas"] = 1.into();
    }
    if *resource == SERVICES {
        remove_generated_addresses(&mut object, manifest, &Json::Null);
    }
    object
}
