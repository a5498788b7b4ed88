//! The requests of the wait, and the answers that it keeps.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::json::Text;
use crate::model::cluster::{ClusterId, PerCluster};
use crate::model::reference::ObjectKey;
use crate::model::resource::{Resource, WELL_KNOWN};
use crate::model::time::Moment;
use crate::session::Requests;
use crate::session::request::{Reply, Request, RequestId};
use crate::spec::target::TargetSpec;
use crate::task::gitops::AncestryRequest;
use crate::task::release::ReleaseId;
use crate::tracker::streams::NotSynced;

/// The CRD of a member's kind can be among the members, and is served a moment after its write.
const DISCOVER_AGAIN_AFTER: Duration = Duration::from_secs(2);

/// An object in one of the two clusters.
pub type ClusterObject = (ClusterId, ObjectKey);
/// A group and a kind.
type Kind = (Text, Text);
type HelmRevision = (ClusterId, String, u32);

/// What a request has asked.
pub enum Question {
    Kinds(ClusterId, BTreeSet<Kind>),
    HelmObjects(HelmRevision),
    Ancestry(AncestryRequest),
    Refresh(ClusterObject),
}

/// What discovery has said of a kind.
#[derive(Clone)]
enum Discovered {
    Served(Resource),
    UnservedAt(Moment),
    Refused(String),
}

#[derive(Default)]
pub struct Questions {
    unsent: Vec<(ClusterId, RequestId, Request)>,
    unanswered: BTreeMap<RequestId, Question>,
    last_id: usize,
    kinds: PerCluster<BTreeMap<Kind, Discovered>>,
    wanted_kinds: PerCluster<BTreeSet<Kind>>,
    /// `None` until the answer has come.
    helm_objects: BTreeMap<HelmRevision, Option<Result<Vec<ObjectKey>, String>>>,
    /// When a kind that a member needs is looked for again.
    pub next_discovery: Option<Moment>,
}

impl Questions {
    pub fn ask(&mut self, cluster: ClusterId, request: Request, question: Question) {
        self.last_id += 1;
        self.unsent.push((cluster, RequestId(self.last_id), request));
        self.unanswered.insert(RequestId(self.last_id), question);
    }

    pub fn are_all_answered(&self) -> bool {
        self.unanswered.is_empty()
    }

    /// The object as a target, or `None` if the cluster does not serve its kind.
    pub fn resolve(&mut self, (cluster, key): &ClusterObject) -> Result<Option<TargetSpec>, NotSynced> {
        let kind = (key.group.clone(), key.kind.clone());
        let well_known = WELL_KNOWN.iter().find(|(resource, _)| resource.is(&key.group, &key.kind));
        let well_known = well_known.map(|(resource, _)| Discovered::Served(resource.clone()));
        match well_known.or_else(|| self.kinds[*cluster].get(&kind).cloned()) {
            Some(Discovered::Served(resource)) => {
                Ok(Some(TargetSpec::named(resource, key.namespace.as_deref().unwrap_or_default(), &key.name)))
            }
            Some(Discovered::UnservedAt(_)) => Ok(None),
            Some(Discovered::Refused(reason)) => Err(NotSynced::Denied(reason)),
            None => {
                self.wanted_kinds[*cluster].insert(kind);
                Err(NotSynced::Pending)
            }
        }
    }

    /// Asks discovery again for the kind of this object, once that is due.
    pub fn discover_again(&mut self, (cluster, key): &ClusterObject, now: Moment) {
        let kind = (key.group.clone(), key.kind.clone());
        let Some(Discovered::UnservedAt(at)) = self.kinds[*cluster].get(&kind) else { return };
        let due = *at + DISCOVER_AGAIN_AFTER;
        if due <= now {
            self.wanted_kinds[*cluster].insert(kind);
        } else {
            self.next_discovery = Some(self.next_discovery.map_or(due, |next| next.min(due)));
        }
    }

    /// The objects of a revision in Helm's record.
    pub fn helm_objects(
        &mut self,
        cluster: ClusterId,
        id: &ReleaseId,
        number: u32,
    ) -> Result<Vec<ObjectKey>, NotSynced> {
        let revision = (cluster, id.mark(), number);
        if let Some(answer) = self.helm_objects.get(&revision) {
            return answer.clone().ok_or(NotSynced::Pending)?.map_err(NotSynced::Denied);
        }
        self.helm_objects.insert(revision.clone(), None);
        self.ask(cluster, Request::HelmObjects(id.clone(), number), Question::HelmObjects(revision));
        Err(NotSynced::Pending)
    }

    /// Sends what has been asked. One request for kinds at a time serves all that are wanted by then.
    pub fn send(&mut self, requests: &mut Requests) {
        for cluster in ClusterId::ALL {
            let is_under_way = |question: &Question| matches!(question, Question::Kinds(other, _) if *other == cluster);
            if !self.wanted_kinds[cluster].is_empty() && !self.unanswered.values().any(is_under_way) {
                let kinds = std::mem::take(&mut self.wanted_kinds[cluster]);
                self.ask(cluster, Request::Kinds(kinds.clone()), Question::Kinds(cluster, kinds));
            }
        }
        for (cluster, id, request) in self.unsent.drain(..) {
            requests.send_to(cluster, id, request);
        }
    }

    /// Takes a final reply. It is given back with its question, unless it is one that is kept here.
    pub fn note_reply(&mut self, id: RequestId, reply: Reply, now: Moment) -> Option<(Question, Reply)> {
        match (self.unanswered.remove(&id)?, reply) {
            (Question::Kinds(cluster, kinds), reply) => self.note_kinds(cluster, kinds, reply, now),
            (Question::HelmObjects(revision), Reply::Objects(objects)) => {
                self.helm_objects.insert(revision, Some(Ok(objects)));
            }
            (Question::HelmObjects(revision), refusal) => {
                self.helm_objects.insert(revision, Some(Err(refusal.into_refusal())));
            }
            other => return Some(other),
        }
        None
    }

    fn note_kinds(&mut self, cluster: ClusterId, kinds: BTreeSet<Kind>, reply: Reply, now: Moment) {
        let served = if let Reply::Kinds(served) = reply { Ok(served) } else { Err(reply.into_refusal()) };
        for kind in kinds {
            let discovered = match &served {
                Ok(served) => match served.iter().find(|resource| resource.is(&kind.0, &kind.1)) {
                    Some(resource) => Discovered::Served(resource.clone()),
                    None => Discovered::UnservedAt(now),
                },
                Err(reason) => Discovered::Refused(reason.clone()),
            };
            self.wanted_kinds[cluster].remove(&kind);
            self.kinds[cluster].insert(kind, discovered);
        }
    }
}
