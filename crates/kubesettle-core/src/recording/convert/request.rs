//! The replies to a command's requests, and the reasons for which the driver halts it.

use super::release::masked_record;
use crate::Outcome;
use crate::model::cluster::ClusterId;
use crate::model::resource::{CONFIG_MAPS, DISCOVERY, Resource};
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::session::release::{Inspected, ReleaseCall, ReleaseRequest};
use crate::session::request::{Applied, ContentsRequest, PlainRequest, PrepareRequest, Reply, Request, Verb};
use crate::task::gitops::Ancestry;
use crate::task::readers::ReadersRequest;

/// The key by which a recorded reply names its request. No command has two requests in flight with the same key.
pub fn request_key(cluster: ClusterId, request: &Request) -> String {
    match cluster {
        ClusterId::Own => key_in_its_cluster(request),
        ClusterId::Members => format!("{} in the members' cluster", key_in_its_cluster(request)),
    }
}

fn key_in_its_cluster(request: &Request) -> String {
    match request {
        Request::Prepare(PrepareRequest { step, .. }) => format!("step {step}"),
        Request::Release(ReleaseRequest { id, call, .. }) => {
            let subject = match call {
                ReleaseCall::Load | ReleaseCall::Save(_) | ReleaseCall::Remove => "record",
                ReleaseCall::Clean => "cleaning",
                ReleaseCall::Prepare(_) => "writes",
                ReleaseCall::Inspect(_) => "members",
            };
            format!("release {} {subject}", id.mark())
        }
        Request::Readers(ReadersRequest { namespace, changes }) => {
            // Steps that run in parallel can ask about one namespace, but not about one object.
            let first = changes.keys().next().map(ToString::to_string).unwrap_or_default();
            format!("{namespace} {first} readers")
        }
        Request::HelmUpdate => "helm".to_owned(),
        Request::HelmObjects(id, revision) => format!("helm {} {revision}", id.mark()),
        Request::Kinds(_) => "kinds".to_owned(),
        Request::Ancestry(request) => format!("commit {}", request.other),
        Request::Reach(_) => "network".to_owned(),
        Request::Plain(PlainRequest { target, is_scale: true, .. }) => format!("{}/scale", target.stored_key()),
        Request::Plain(PlainRequest { target, verb: Verb::Patch(_), .. }) => {
            format!("{} patch", target.stored_key())
        }
        Request::Contents(ContentsRequest::OfNamespace(target) | ContentsRequest::OfDefinition(target, _)) => {
            format!("{} contents", target.stored_key())
        }
        other => other.target().map(|target| target.stored_key()).unwrap_or_default(),
    }
}

impl format::Reply {
    /// `resource` is that of the request's target, if it has one.
    pub fn record(reply: &Reply, resource: Option<&Resource>, mask: &mut Mask) -> Self {
        let resource = &resource.cloned().unwrap_or(DISCOVERY);
        match reply {
            Reply::Applied(Applied { object, created, before }) => Self::Applied {
                object: mask.object(object, resource),
                created: *created,
                before: before.as_ref().map(|before| mask.object(before, resource)),
            },
            Reply::Deleted => Self::Deleted,
            // The only ConfigMap that a command asks for with a plain request is the state of a plan.
            Reply::Answered(state) if *resource == CONFIG_MAPS => Self::Answered(mask.plan_state(state)),
            Reply::Answered(object) => Self::Answered(mask.object(object, resource)),
            Reply::Missing(reason) => Self::Missing(mask.message(reason)),
            Reply::Contents(contents) => Self::Contents(contents.clone()),
            Reply::Readers(readers) => Self::Readers(readers.clone()),
            Reply::Reached => Self::Reached,
            Reply::Conflict => Self::Conflict,
            Reply::Prepared(task) => Self::Prepared(Box::new(format::Task::record(task, mask))),
            Reply::Record(record) => Self::Record(Box::new(masked_record(record))),
            Reply::Writes(writes) => Self::Writes(Box::new(format::Writes::record(writes, mask))),
            Reply::Inspected(found) => {
                let masked = |found: &Inspected| match found {
                    Inspected::Unreadable(reason) => Inspected::Unreadable(mask.message(reason)),
                    other => other.clone(),
                };
                Self::Inspected(found.iter().map(masked).collect())
            }
            Reply::Helm(update) => Self::Helm(Box::new(format::HelmUpdate::record(update, mask))),
            Reply::Objects(keys) => Self::Objects(keys.iter().map(format::ObjectKey::record).collect()),
            Reply::Kinds(resources) => Self::Kinds(resources.iter().map(format::Resource::record).collect()),
            Reply::Ancestry(Ancestry::Unknown(reason)) => Self::Ancestry(Ancestry::Unknown(mask.message(reason))),
            Reply::Ancestry(ancestry) => Self::Ancestry(ancestry.clone()),
            Reply::Immutable(reason) => Self::Immutable(mask.message_about_a_write(reason)),
            Reply::Uncheckable => Self::Uncheckable,
            Reply::Refused(reason) => Self::Refused(mask.message_about_a_write(reason)),
            Reply::Retrying(reason) => Self::Retrying(mask.message_about_a_write(reason)),
            Reply::Note(note) => Self::Note(mask.message_about_a_write(note)),
            Reply::Warning(warning) => Self::Warning(mask.message_about_a_write(warning)),
        }
    }

    pub fn restore(&self) -> Reply {
        match self {
            Self::Applied { object, created, before } => {
                Reply::Applied(Applied { object: object.clone(), created: *created, before: before.clone() })
            }
            Self::Deleted => Reply::Deleted,
            Self::Answered(object) => Reply::Answered(object.clone()),
            Self::Missing(reason) => Reply::Missing(reason.clone()),
            Self::Contents(contents) => Reply::Contents(contents.clone()),
            Self::Readers(readers) => Reply::Readers(readers.clone()),
            Self::Reached => Reply::Reached,
            Self::Conflict => Reply::Conflict,
            Self::Prepared(task) => match task.clone().restore() {
                Ok(task) => Reply::Prepared(Box::new(task)),
                Err(error) => Reply::Refused(error.to_string()),
            },
            Self::Record(record) => Reply::Record(record.clone()),
            Self::Writes(writes) => match writes.clone().restore() {
                Ok(writes) => Reply::Writes(Box::new(writes)),
                Err(error) => Reply::Refused(error.to_string()),
            },
            Self::Inspected(found) => Reply::Inspected(found.clone()),
            Self::Helm(update) => match update.clone().restore() {
                Ok(update) => Reply::Helm(Box::new(update)),
                Err(error) => Reply::Refused(error.to_string()),
            },
            Self::Objects(keys) => Reply::Objects(keys.iter().map(format::ObjectKey::restore).collect()),
            Self::Kinds(resources) => Reply::Kinds(resources.iter().cloned().map(format::Resource::restore).collect()),
            Self::Ancestry(ancestry) => Reply::Ancestry(ancestry.clone()),
            Self::Immutable(reason) => Reply::Immutable(reason.clone()),
            Self::Uncheckable => Reply::Uncheckable,
            Self::Refused(reason) => Reply::Refused(reason.clone()),
            Self::Retrying(reason) => Reply::Retrying(reason.clone()),
            Self::Note(note) => Reply::Note(note.clone()),
            Self::Warning(warning) => Reply::Warning(warning.clone()),
        }
    }
}

impl format::Halt {
    pub fn record(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Interrupted => Self::Interrupted,
            Outcome::Unreachable => Self::Unreachable,
            _ => Self::Failed,
        }
    }

    pub fn restore(self) -> Outcome {
        match self {
            Self::Interrupted => Outcome::Interrupted,
            Self::Unreachable => Outcome::Unreachable,
            Self::Failed => Outcome::Failed,
        }
    }
}
