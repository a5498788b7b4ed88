//! The requests that only a release makes, and their replies.
//!
//! The driver keeps the manifests and the Secrets of the record, so that neither passes through here or into a recording.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::json::{Json, text};
use crate::model::annotations::{RELEASE, keep_marker, prune_marker};
use crate::model::object::{Detail, Object};
use crate::model::ownership::Ownership;
use crate::model::resource::Resource;
use crate::model::views::workload::deletes_pvcs;
use crate::spec::annotations::HookEvent;
use crate::task::apply::Planned;
use crate::task::release::record::{Member, Record};
use crate::task::release::{Prune, ReleaseId};

/// A request about one release.
pub struct ReleaseRequest {
    /// Which release.
    pub id: ReleaseId,
    /// What to do.
    pub call: ReleaseCall,
}

/// What a [`ReleaseRequest`] does. Each is safe to repeat.
pub enum ReleaseCall {
    /// Read the record. The reply is `Record`.
    Load,
    /// Replace the record in one step, unless someone else has changed it. The reply is the `Record` as it was stored.
    Save(Box<Record>),
    /// Delete the stored manifests that the record no longer refers to. The reply is `Deleted`.
    Clean,
    /// Delete the record. The reply is `Deleted`.
    Remove,
    /// Work out and check the writes for one event. The reply is `Writes`.
    Prepare(WritesRequest),
    /// Read what decides whether these members may be deleted. The reply is `Inspected`, with an item for each.
    Inspect(Vec<Member>),
}

/// Asks for the writes of one event.
pub struct WritesRequest {
    /// The revision whose manifests to take. `None` for those of the command.
    pub revision: Option<u32>,
    /// Decides which of the manifests are written.
    pub event: HookEvent,
    /// Names this run of the hooks.
    pub run: String,
    /// When dropped members are deleted, which may be what makes room for a write.
    pub prune: Prune,
}

/// The writes of one event, each with what the check has found out about it.
pub struct Writes {
    /// In the order given.
    pub objects: Vec<Planned>,
    /// Whose fields they may take.
    pub ownership: Ownership,
    /// The stored keys of the hooks that the manifests have for other events.
    pub other_hooks: BTreeSet<String>,
    /// Whether the latest revision has not settled, and these have the ConfigMaps and Secrets of the last that has.
    pub restores_configuration: bool,
}

/// A member as it is in the cluster. Recordings store it as it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Inspected {
    /// No object has its name, or its kind no longer exists.
    Gone,
    /// It cannot be read, for this reason.
    Unreadable(String),
    /// This object has its name.
    Present(Box<LiveMember>),
}

/// The facts about an object that decide whether a release may delete it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveMember {
    /// The version of its kind that is served now, as an entry of discovery.
    pub(crate) resource: Json,
    pub(crate) uid: String,
    /// Its annotation `kubesettle/release`.
    pub(crate) mark: Option<String>,
    /// The release of Helm's that its annotations name, in the same form.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub helm_release: Option<String>,
    /// The UIDs of its owners.
    pub(crate) owners: Vec<String>,
    pub(crate) managers: Vec<String>,
    pub(crate) keep_marker: Option<String>,
    pub(crate) prune_marker: Option<String>,
    /// Whether it is a StatefulSet whose PVCs go with it.
    pub(crate) deletes_pvcs: bool,
    /// Another object that its deletion would harm.
    #[serde(rename = "need")]
    pub blocker: Option<DeletionBlocker>,
}

/// What stands in the way of a deletion, apart from the object itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum DeletionBlocker {
    /// The pod of this name uses it, and has not ended.
    UsedBy(String),
    /// The object of this kind and name holds data, and would go with it.
    Owns(String),
    /// Neither can be ruled out, for this reason.
    Unknown(String),
}

impl Inspected {
    /// For a dry run, whose writes have not replaced the pods that use the old configuration.
    pub(crate) fn ignore_users(&mut self) {
        if let Self::Present(live) = self {
            live.blocker.take_if(|blocker| matches!(blocker, DeletionBlocker::UsedBy(_)));
        }
    }
}

impl LiveMember {
    /// Reads an object as the server has sent it.
    pub fn of(json: &Json, resource: &Resource) -> Self {
        let object = Object::new(json.clone(), resource, Detail::Metadata);
        Self {
            resource: resource.to_discovery_entry(),
            uid: text(&json["metadata"]["uid"]).to_owned(),
            mark: object.annotations()[RELEASE].as_str().map(str::to_owned),
            helm_release: object.helm_release(),
            owners: object.owners().map(|owner| text(&owner["uid"]).to_owned()).collect(),
            managers: object.managers().iter().map(|manager| manager.name.clone()).collect(),
            keep_marker: keep_marker(&object, resource),
            prune_marker: prune_marker(&object),
            deletes_pvcs: deletes_pvcs(&json["spec"], "whenDeleted"),
            blocker: None,
        }
    }

    /// Its UID.
    pub fn uid(&self) -> &str {
        &self.uid
    }
}
