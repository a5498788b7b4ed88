//! What a command asks the driver to send, and what comes back.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::contents::Contents;
use super::release::{Inspected, ReleaseCall, ReleaseRequest, Writes};
use crate::json::{Json, Text};
use crate::model::ownership::Ownership;
use crate::model::reference::ObjectKey;
use crate::model::resource::{LEASES, Resource};
use crate::rules::Verdict;
use crate::spec::target::TargetSpec;
use crate::task::Task;
use crate::task::delete::Cascade;
use crate::task::gitops::{Ancestry, AncestryRequest};
use crate::task::helm::HelmUpdate;
use crate::task::network::Endpoint;
use crate::task::readers::{Reader, ReadersRequest};
use crate::task::release::ReleaseId;
use crate::task::release::record::Record;
use crate::tracker::Tracker;
use crate::write::Autoscaling;
use crate::{State, Update};

/// Pairs a reply with its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) usize);

/// The driver retries it until it has a final answer, is cancelled, or the command ends.
pub enum Request {
    /// A server-side apply.
    Apply(ApplyRequest),
    /// A deletion.
    Delete(DeleteRequest),
    /// A read of what would go with a namespace or a CRD.
    Contents(ContentsRequest),
    /// A search for the containers that have read a ConfigMap or a Secret at start.
    Readers(ReadersRequest),
    /// Any other call of the API.
    Plain(PlainRequest),
    /// Attempts to reach something other than the cluster.
    Reach(Endpoint),
    /// Work out the task of a plan's step. Earlier steps may have added the kinds that it needs.
    Prepare(PrepareRequest),
    /// A request about the record or the manifests of a release.
    Release(ReleaseRequest),
    /// Read Helm's record. Each request after the first is answered only once there is something new.
    HelmUpdate,
    /// Read which objects this revision in Helm's record has.
    HelmObjects(ReleaseId, u32),
    /// Find the resources of these kinds, each given by its group and its name.
    Kinds(BTreeSet<(Text, Text)>),
    /// A question for Git.
    Ancestry(AncestryRequest),
}

impl Request {
    pub(crate) fn target(&self) -> Option<&TargetSpec> {
        match self {
            Self::Apply(ApplyRequest { target, .. })
            | Self::Delete(DeleteRequest { target, .. })
            | Self::Contents(ContentsRequest::OfNamespace(target) | ContentsRequest::OfDefinition(target, _))
            | Self::Plain(PlainRequest { target, .. }) => Some(target),
            Self::Readers(_)
            | Self::Reach(_)
            | Self::Prepare(_)
            | Self::Release(_)
            | Self::HelmUpdate
            | Self::HelmObjects(..)
            | Self::Kinds(_)
            | Self::Ancestry(_) => None,
        }
    }

    /// Whether it may store texts that quote a container.
    pub fn stores_a_diagnosis(&self) -> bool {
        matches!(self, Self::Release(ReleaseRequest { call: ReleaseCall::Save(_), .. }))
    }

    /// Whether [`Output::Permit`](super::Output::Permit) limits it.
    pub fn needs_permit(&self) -> bool {
        match self {
            Self::Apply(_) | Self::Delete(_) => true,
            Self::Release(ReleaseRequest { call, .. }) => {
                matches!(call, ReleaseCall::Save(_) | ReleaseCall::Clean | ReleaseCall::Remove)
            }
            _ => self.target().is_some_and(|target| target.resource != LEASES),
        }
    }
}

/// Asks for the task of one step.
pub struct PrepareRequest {
    /// The step's index in the plan.
    pub step: usize,
    /// Names this run of the step, and stays the same when it is resumed.
    pub run: String,
    /// Whether the plan may have removed kinds that the step has dealt with, which will then not come back.
    pub may_have_lost_kinds: bool,
}

/// Whose contents to read.
pub enum ContentsRequest {
    /// Of these, only those that matter to its deletion are wanted.
    OfNamespace(TargetSpec),
    /// With the resource that it defines, unless it serves no version.
    OfDefinition(TargetSpec, Option<Resource>),
}

/// One call, whose answer the command reads itself.
pub struct PlainRequest {
    /// Which object. For a list only its kind and namespace count.
    pub target: TargetSpec,
    /// Whether it is about the object's `scale` subresource.
    pub is_scale: bool,
    /// What to do.
    pub verb: Verb,
}

/// What a [`PlainRequest`] does. Each write must be safe to repeat, as one with a `resourceVersion` is.
pub enum Verb {
    /// Read it.
    Get,
    /// Read all of its kind.
    List,
    /// Read those of its kind that match this field selector.
    ListByFields(String),
    /// Create it with this content.
    Create(Json),
    /// Replace it with this.
    Replace(Json),
    /// Apply this JSON merge patch.
    Patch(Json),
}

impl Verb {
    /// The request that does this to the object.
    pub fn of(self, target: &TargetSpec) -> PlainRequest {
        PlainRequest { target: target.clone(), is_scale: false, verb: self }
    }

    /// The request that does this to the object's `scale` subresource.
    pub(crate) fn of_scale(self, target: &TargetSpec) -> PlainRequest {
        PlainRequest { is_scale: true, ..self.of(target) }
    }
}

/// The deletion of one object.
pub struct DeleteRequest {
    /// Which object.
    pub target: TargetSpec,
    /// A later object of the same name is spared. `None` if the server gives no UIDs.
    pub uid: Option<String>,
    /// What becomes of its children.
    pub cascade: Cascade,
    /// In seconds, in place of the object's own.
    pub grace_period: Option<u64>,
    /// Whether the server should only check it.
    pub dry_run: bool,
}

/// A server-side apply of one object.
pub struct ApplyRequest {
    /// Which object.
    pub target: TargetSpec,
    /// The manifest.
    pub body: Json,
    /// Whose fields it may take.
    pub ownership: Arc<Ownership>,
    /// Whether the server should only check it.
    pub dry_run: bool,
    /// Whether to read the object first, because a plain apply may not do.
    pub read_first: bool,
    /// How an autoscaler among this command's objects scales it, if one does.
    pub autoscaling: Option<Autoscaling>,
    /// Whether its kind or namespace comes from this same command, so that the server may not know it yet.
    pub has_new_kind_or_namespace: bool,
    /// Whether this command has changed its CRD or a quota on it, so that the server may still go by the old one.
    pub has_changed_crd_or_quota: bool,
    /// Whether the server refused it before an earlier write of this command, which may take a moment to act.
    pub was_refused_before: bool,
}

/// A reply to a request. All but `Retrying`, `Warning` and `Note` are final.
pub enum Reply {
    /// The server accepted the apply.
    Applied(Applied),
    /// The server accepted the deletion, or the object had already gone.
    Deleted,
    /// The server accepted a plain request, and returned this.
    Answered(Json),
    /// What a plain request is about does not exist, in the server's words.
    Missing(String),
    /// A plain write met another version than it names, or an object that it was to create.
    Conflict,
    /// This is what a namespace or a CRD holds.
    Contents(Contents),
    /// These containers have read what has changed.
    Readers(Vec<Reader>),
    /// The endpoint has answered as it must.
    Reached,
    /// This is the step's task.
    Prepared(Box<Task>),
    /// This is the release's record.
    Record(Box<Record>),
    /// These are the release's writes.
    Writes(Box<Writes>),
    /// This is how the release's members are.
    Inspected(Vec<Inspected>),
    /// This is new in Helm's record.
    Helm(Box<HelmUpdate>),
    /// Helm's revision has these objects.
    Objects(Vec<ObjectKey>),
    /// These of the kinds are served, each in its preferred version.
    Kinds(Vec<Resource>),
    /// This is what Git says.
    Ancestry(Ancestry),
    /// A dry run cannot check it, since its kind or namespace does not exist yet.
    Uncheckable,
    /// The server refused an apply only because it changes fields that cannot be changed. This names them.
    Immutable(String),
    /// The server refused for good, for this reason.
    Refused(String),
    /// An attempt failed for this reason, and another will follow.
    Retrying(String),
    /// The server sent this warning.
    Warning(String),
    /// The write does something that the user should know of.
    Note(String),
}

impl Reply {
    pub(crate) fn is_final(&self) -> bool {
        !matches!(self, Self::Retrying(_) | Self::Warning(_) | Self::Note(_))
    }

    /// The reason in a final reply that the command has no use for.
    pub(crate) fn into_refusal(self) -> String {
        match self {
            Self::Refused(reason) | Self::Missing(reason) | Self::Immutable(reason) => reason,
            _ => UNEXPECTED_REPLY.to_owned(),
        }
    }

    /// The result of a [`PlainRequest`], given its final reply.
    pub(crate) fn into_object(self) -> Result<Json, RequestError> {
        match self {
            Self::Answered(object) => Ok(object),
            Self::Missing(reason) => Err(RequestError::NotFound(reason)),
            Self::Conflict => Err(RequestError::Conflict),
            other => Err(RequestError::Refused(other.into_refusal())),
        }
    }
}

const UNEXPECTED_REPLY: &str = "the server's answer does not fit the request";

/// Why a [`PlainRequest`] has failed for good. The texts are the server's.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{0}")]
    NotFound(String),
    /// A write met another version than it names, or an object that it was to create. A command that can meet this
    /// reads the object again, so the text is seen only where no conflict was possible.
    #[error("{UNEXPECTED_REPLY}")]
    Conflict,
    #[error("{0}")]
    Refused(String),
}

/// An accepted apply.
pub struct Applied {
    /// The object as the server returned it.
    pub object: Json,
    /// Whether the write created it.
    pub created: bool,
    /// The object before the write, if it was read first.
    pub before: Option<Json>,
}

/// A request that has had no final answer.
#[derive(Default)]
pub(crate) struct Unanswered {
    last_error: Option<String>,
}

impl Unanswered {
    /// Passes a warning, a note or a retry on to the user. Gives back any other reply, which is final.
    pub fn handle(&mut self, reply: Reply, target: &TargetSpec, tracker: &mut Tracker) -> Option<Reply> {
        let notice = match reply {
            Reply::Warning(warning) => format!("the server warns: {warning}"),
            Reply::Note(note) => note,
            Reply::Retrying(error) if self.last_error.as_ref() == Some(&error) => return None,
            Reply::Retrying(error) => format!("not accepted yet: {}; trying again", self.last_error.insert(error)),
            last => return Some(last),
        };
        tracker.notify(Update::notice_about(target.reference(), notice));
        None
    }

    pub fn is_retrying(&self) -> bool {
        self.last_error.is_some()
    }

    /// `noun` is what the request is called.
    pub fn verdict(&self, noun: &str) -> Verdict {
        let message = match &self.last_error {
            None => format!("the server has not answered the {noun}"),
            Some(error) => format!("the {noun} has not been accepted; the last error was: {error}"),
        };
        Verdict::unsettled(State::Unknown, message)
    }
}
