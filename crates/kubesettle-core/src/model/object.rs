//! An object as the cluster sent it.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::annotations::{HELM_RELEASE_NAME, HELM_RELEASE_NAMESPACE};
use super::authorship::{Authorship, is_paused_by_its_manifest, last_template_edit, replicas_are_scaled};
use super::ownership::Manager;
use super::resource::Resource;
use super::{ownership, trim};
use crate::expr::condition::{Condition, Reading, Secrecy};
use crate::json::{Json, items, text, timestamp};

/// Tells an object from any earlier or later one of the same name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uid(Arc<str>);

impl Uid {
    pub(crate) fn read(json: &Json) -> Option<Self> {
        json.as_str().map(|uid| Self(uid.into()))
    }
}

/// A position in one resource's history.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceVersion(pub String);

impl ResourceVersion {
    /// The one in the metadata of an object or a list.
    pub fn of(json: &Json) -> Self {
        Self(text(&json["metadata"]["resourceVersion"]).to_owned())
    }

    /// The order of two positions. The API server's own are integers; an extension server's need not be.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        Some(self.0.parse::<u128>().ok()?.cmp(&other.0.parse().ok()?))
    }
}

/// How much of an object is kept. Each level includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Enough to know that it exists. The server is asked for no more.
    Metadata,
    /// The fields that rules read from an object related to their target.
    Related,
    /// All but `managedFields`.
    Full,
}

/// Immutable JSON. It never holds a Secret's values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    json: Json,
    uid: Uid,
    version: ResourceVersion,
    managers: Box<[Manager]>,
    /// Read only where a generation may not show whether the status is current:
    /// for custom resources, and for the pods of older servers.
    authorship: Authorship,
    /// The results of the conditions that were tested before values were dropped, for a Secret or a recording.
    readings: Vec<(Condition, Reading)>,
}

impl Object {
    /// Reads what the server sent, or a manifest, and drops what is not needed.
    pub fn new(mut json: Json, resource: &Resource, detail: Detail) -> Self {
        let metadata = &json["metadata"];
        // Some extension servers give no UID. The name is then all the identity that there is.
        let uid = Uid::read(&metadata["uid"])
            .unwrap_or_else(|| Uid(format!("{}/{}", text(&metadata["namespace"]), text(&metadata["name"])).into()));
        let version = ResourceVersion::of(&json);
        let managers = ownership::managers(&json).into();
        let mut authorship = if !resource.is_built_in() {
            Authorship::of(&json)
        } else if resource.is("", "Pod") && metadata["generation"].is_null() {
            Authorship::of_pod_without_generation(&json)
        } else {
            Authorship::default()
        };
        authorship.replicas_are_scaled = replicas_are_scaled(&json);
        authorship.is_paused_by_its_manifest = is_paused_by_its_manifest(&json);
        authorship.template_edit = last_template_edit(&json);
        trim::trim(&mut json, resource, detail);
        // The items of a list do not repeat their type.
        if let (Some(fields), Detail::Full) = (json.as_object_mut(), detail) {
            let stated = [("apiVersion", resource.api_version().into()), ("kind", (*resource.kind).into())];
            let missing: Vec<_> = stated.into_iter().filter(|(name, _)| !fields.contains_key(name)).collect();
            if !missing.is_empty() {
                fields.extend(missing);
            }
        }
        Self { json, uid, version, managers, authorship, readings: Vec::new() }
    }

    /// Like [`Self::new`], but first tests these conditions, which need the values of a Secret.
    pub(crate) fn with_secret_conditions(
        json: Json,
        resource: &Resource,
        detail: Detail,
        conditions: &BTreeSet<Condition>,
    ) -> Self {
        let read = |condition: &Condition| (condition.clone(), condition.evaluate(&json, Secrecy::Secret));
        let readings = conditions.iter().map(read).collect();
        Self { readings, ..Self::new(json, resource, detail) }
    }

    /// Adds what a recording has stored of the object besides its JSON.
    pub(crate) fn restored(
        self,
        version: ResourceVersion,
        managers: Vec<Manager>,
        authorship: Authorship,
        readings: Vec<(Condition, Reading)>,
    ) -> Self {
        Self { version, managers: managers.into(), authorship, readings, ..self }
    }

    /// Saves memory by sharing the parts that it has in common with another version of it, or with a sibling.
    pub(crate) fn share_with(self: &mut Arc<Self>, other: Option<&Arc<Self>>) {
        match (Arc::get_mut(self), other) {
            (Some(own), Some(other)) if own.version == other.version && *own == **other => *self = other.clone(),
            (Some(own), Some(other)) => own.json.share_with(&other.json),
            _ => {}
        }
    }

    pub(crate) fn edited(&self, edit: impl FnOnce(&mut Json)) -> Self {
        let mut copy = self.clone();
        edit(&mut copy.json);
        copy
    }

    pub(crate) fn readings(&self) -> &[(Condition, Reading)] {
        &self.readings
    }

    pub(crate) fn test(&self, condition: &Condition) -> Reading {
        match self.readings.iter().find(|(tested, _)| tested == condition) {
            Some((_, reading)) => reading.clone(),
            None => condition.evaluate(&self.json, Secrecy::Public),
        }
    }

    /// The position of its last change.
    pub fn version(&self) -> &ResourceVersion {
        &self.version
    }

    pub(crate) fn json(&self) -> &Json {
        &self.json
    }

    pub(crate) fn uid(&self) -> &Uid {
        &self.uid
    }

    pub(crate) fn managers(&self) -> &[Manager] {
        &self.managers
    }

    /// When any manager last wrote to the object itself, and not to a subresource such as its status.
    pub(crate) fn last_written_at(&self) -> Option<Timestamp> {
        self.managers.iter().filter_map(|manager| manager.wrote_at).max()
    }

    pub(crate) fn authorship(&self) -> &Authorship {
        &self.authorship
    }

    pub(crate) fn metadata(&self) -> &Json {
        &self.json["metadata"]
    }

    pub(crate) fn spec(&self) -> &Json {
        &self.json["spec"]
    }

    pub(crate) fn status(&self) -> &Json {
        &self.json["status"]
    }

    pub(crate) fn name(&self) -> &str {
        text(&self.metadata()["name"])
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.metadata()["namespace"].as_str()
    }

    pub(crate) fn generation(&self) -> Option<u64> {
        self.metadata()["generation"].as_u64()
    }

    pub(crate) fn labels(&self) -> &Json {
        &self.metadata()["labels"]
    }

    pub(crate) fn annotations(&self) -> &Json {
        &self.metadata()["annotations"]
    }

    /// The release of Helm's that its annotations name, as `NAMESPACE/NAME`.
    pub(crate) fn helm_release(&self) -> Option<String> {
        let annotations = self.annotations();
        Some(format!("{}/{}", annotations[HELM_RELEASE_NAMESPACE].as_str()?, annotations[HELM_RELEASE_NAME].as_str()?))
    }

    pub(crate) fn created_at(&self) -> Option<Timestamp> {
        timestamp(&self.metadata()["creationTimestamp"])
    }

    pub(crate) fn finalizers(&self) -> impl Iterator<Item = &str> {
        items(&self.metadata()["finalizers"]).iter().map(text)
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.metadata()["deletionTimestamp"].is_string()
    }

    /// When its deletion was asked for. `deletionTimestamp` itself is when the grace period ends.
    pub(crate) fn deletion_asked_at(&self) -> Option<Timestamp> {
        timestamp(&self.metadata()["deletionTimestamp"])?.checked_sub(self.deletion_grace_period()).ok()
    }

    pub(crate) fn deletion_grace_period(&self) -> Duration {
        Duration::from_secs(self.metadata()["deletionGracePeriodSeconds"].as_u64().unwrap_or_default())
    }

    /// Its owner references.
    pub(crate) fn owners(&self) -> impl Iterator<Item = &Json> {
        items(&self.metadata()["ownerReferences"]).iter()
    }

    /// The references to its owners other than the controller, and for an event to the object that it is about.
    pub(crate) fn other_references(&self) -> impl Iterator<Item = &Json> {
        let owners = self.owners().filter(|owner| owner["controller"] != true);
        owners.chain(self.json.get("involvedObject"))
    }

    /// The owner reference of the object that controls this one.
    pub(crate) fn controller(&self) -> Option<&Json> {
        self.owners().find(|owner| owner["controller"] == true)
    }

    pub(crate) fn controller_uid(&self) -> Option<Uid> {
        Uid::read(&self.controller()?["uid"])
    }
}
