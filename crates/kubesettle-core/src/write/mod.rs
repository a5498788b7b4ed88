//! Plans the write of one manifest over the object that exists.
//!
//! A server-side apply removes a field only if our manager alone owns it. So the plan first moves to our manager
//! whatever an earlier manifest set, whichever tool wrote it, and moves away from it whatever has to stay.
//!
//! `clean` prepares the manifest. The plan then takes these steps:
//!
//! 1. `previous_manifest` finds the fields that earlier manifests set, and `restart_annotations` keeps two of them.
//! 2. `placeholders` and `replicas` find those that are left to a controller.
//! 3. `server_defaults` and `other_versions` add stale fields that no manifest owns to those that are dropped.
//! 4. `co_owned` takes the dropped fields from their other owners.
//! 5. `merge` predicts the object that results.

mod clean;
mod co_owned;
mod managed_fields;
mod merge;
mod other_versions;
mod placeholders;
mod previous_manifest;
mod replicas;
mod restart_annotations;
mod server_defaults;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use self::clean::{SERVER_ANNOTATIONS, SERVER_FIELDS, clean_manifest, pod_spec_path};
use self::managed_fields::{ManagedFields, Operation};
use self::previous_manifest::{LAST_APPLIED, PreviousManifest};
use self::replicas::ReplicaDecision;
pub use self::replicas::{Autoscaling, ScaleTarget};
use crate::json::Json;
use crate::model::field_path::FieldPath;
use crate::model::fieldset::FieldSet;
use crate::model::ownership::{KEPT_MANAGER, Ownership, UNKNOWN_MANAGER};
use crate::model::resource::Resource;

/// Plans the write of a manifest over a live object.
pub struct WritePlanner<'a> {
    /// The resource of the manifest and the live object.
    pub resource: &'a Resource,
    /// The manifest, as [`clean_manifest`] has left it.
    pub manifest: &'a Json,
    /// The live object, with its `managedFields`.
    pub live: &'a Json,
    /// Whose fields the write may take.
    pub ownership: &'a Ownership,
}

/// Why a write cannot give the object what the manifest says.
#[derive(Clone, Debug, PartialEq)]
pub enum WriteBlocker {
    /// The manifest changes an immutable field, so only a new object could match it.
    Immutable(String),
    /// Another deploy tool also owns a field that the manifest has dropped.
    CoOwned(String),
}

/// How to write a manifest.
#[derive(Clone, Debug)]
pub struct WritePlan {
    /// What to apply: the manifest, without the fields that are left to others.
    pub body: Json,
    /// The `managedFields` to give the object before the apply, if they differ from its own.
    pub managed_fields: Option<Json>,
    /// The object as it should be afterwards, before the server adds its defaults.
    pub expected: Json,
    /// Whether the write takes the last key out of a custom resource's map. The server would turn that map into null.
    pub empties_a_map: bool,
    /// Whether it only removes what was set in another API version, so that another plan must follow.
    pub is_partial: bool,
    /// Whether a conflict over the replica count is to be forced, whoever has set the count.
    pub forces_replicas: bool,
    /// What the user should know.
    pub notes: Vec<String>,
    /// Why the plan must not be carried out.
    pub blocker: Option<WriteBlocker>,
}

/// Whether the live object has had the update that a first plan called for.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Untouched,
    Updated,
}

impl WritePlan {
    /// Whether a plain apply of this manifest does all that the plan does.
    pub fn is_plain_for(&self, manifest: &Json) -> bool {
        self.managed_fields.is_none()
            && !self.empties_a_map
            && !self.is_partial
            && !self.forces_replicas
            && self.notes.is_empty()
            && self.blocker.is_none()
            && self.body == *manifest
    }
}

impl WritePlanner<'_> {
    /// Plans the write. `autoscaling` may be `Off` unless [`Self::may_change_replicas`].
    pub fn plan(&self, autoscaling: Autoscaling) -> WritePlan {
        self.plan_from(Stage::Untouched, autoscaling)
    }

    /// Plans the rest of a write, once the object has been updated to what an earlier plan expected.
    pub fn plan_after_update(&self, autoscaling: Autoscaling) -> WritePlan {
        self.plan_from(Stage::Updated, autoscaling)
    }

    fn plan_from(&self, stage: Stage, autoscaling: Autoscaling) -> WritePlan {
        let Self { resource, manifest, live, ownership } = *self;
        let original = ManagedFields::of(live);
        let owned = original.all_fields();
        let mut managers = original.clone();
        let (mut ours, in_other_versions) = self.extract_previous_fields(&mut managers);
        let mut body = manifest.clone();
        restart_annotations::keep(resource, live, &ours, &mut body);
        let mut notes = Vec::new();

        // Fields that are left to a controller are not applied, and leave our entry so that the apply keeps them.
        let mut left_to_others = placeholders::filled_in(self, &original, &owned, &ours);
        notes.extend(
            left_to_others
                .iter()
                .map(|path| format!("{path} is empty in the manifest, and keeps the value that it has")),
        );
        let decision = self.decide_replicas(&original, ours.contains(&replicas::path()), autoscaling);
        if let ReplicaDecision::KeepLive(count) = decision {
            notes.push(replicas::note(count, autoscaling));
            left_to_others.extend([replicas::path()]);
        }
        for path in left_to_others.iter() {
            path.remove_from(&mut body);
        }
        let mut kept = ours.extract(|path| left_to_others.contains(path));

        // Dropped fields stay in our entry, and leave those of others, so that the apply removes them.
        let is_dropped = |path: &FieldPath| path.is_set_in(live) && !path.is_set_in(&body);
        if stage == Stage::Updated {
            // The update has removed them, so these are defaults that the server has put back.
            ours.extract(is_dropped);
        }
        let mut dropped: FieldSet = ours.iter().filter(|path| is_dropped(path)).cloned().collect();
        let mut outdated = server_defaults::outdated(self, &dropped, &original, &owned);
        outdated.extend(self.last_applied_annotation());
        if !in_other_versions.is_empty() {
            outdated.extend(other_versions::unowned(self, &owned));
        }
        ours.extend(outdated.clone());
        dropped.extend(outdated);
        server_defaults::reset_ip_family_policy(self, &dropped, &mut body);
        let remaining = co_owned::take_from_other_owners(&mut managers, &dropped, &body, ownership);
        notes.extend(remaining.notes);
        let immutable = server_defaults::dropped_immutable_field(self, &dropped).map(WriteBlocker::Immutable);

        let mut owned_by_others = managers.all_fields();
        owned_by_others.extend(kept.clone());
        dropped.extend(in_other_versions.iter().flat_map(|(_, fields)| fields.clone()));
        let removed = merge::removed(&dropped, &body, &owned_by_others);
        let expected = merge::merged(live, &removed, &body, &owned);

        // The fields that `original-first-apply` still owns are to stay. Under that name the next apply would take
        // them over, since the last-applied annotation that ruled them out will have gone.
        if !dropped.is_empty() {
            for entry in managers.0.iter_mut().filter(|entry| entry.manager() == UNKNOWN_MANAGER) {
                kept.extend(std::mem::take(&mut entry.fields));
            }
        }
        let is_partial = !in_other_versions.is_empty();
        managers.give(kept, KEPT_MANAGER, Operation::Update, &resource.api_version());
        self.give_to_us(&mut managers, ours, in_other_versions);
        WritePlan {
            managed_fields: if managers == original { None } else { Some(managers.to_json()) },
            empties_a_map: stage == Stage::Untouched
                && !resource.is_built_in()
                && leaves_an_empty_map(&removed, &expected),
            blocker: immutable.or(remaining.refusal.map(WriteBlocker::CoOwned)),
            forces_replicas: decision == ReplicaDecision::ForceManifest,
            body,
            expected,
            is_partial,
            notes,
        }
    }

    /// The managers that have set fields which the manifest does not have, and which the write leaves alone.
    pub fn other_authors(&self) -> Vec<String> {
        let mut managers = ManagedFields::of(self.live);
        self.extract_previous_fields(&mut managers);
        let is_foreign = |path: &FieldPath| {
            !path.is_under(&["metadata"]) && !path.is_under(&["status"]) && !path.is_set_in(self.manifest)
        };
        let authors =
            managers.0.iter().filter(|entry| entry.is_for_main_resource() && entry.fields.iter().any(is_foreign));
        authors.map(|entry| entry.manager().to_owned()).collect()
    }

    /// Takes out the fields that earlier manifests set. Returns those that this API version can name, and then the
    /// others by their version.
    fn extract_previous_fields(&self, managers: &mut ManagedFields) -> (FieldSet, Vec<(String, FieldSet)>) {
        let previous = PreviousManifest::of(self);
        let mut ours = FieldSet::default();
        let mut in_other_versions = BTreeMap::<_, FieldSet>::new();
        for entry in &mut managers.0 {
            let fields = previous.extract(entry);
            // Versions mostly have the same fields. Such an entry needs no apply of its own.
            let fits_this_version = entry.api_version() == self.resource.api_version()
                || fields.iter().all(|path| path.find(self.live).is_some());
            if fits_this_version {
                ours.extend(fields);
            } else {
                in_other_versions.entry(entry.api_version().to_owned()).or_default().extend(fields);
            }
        }
        (ours, in_other_versions.into_iter().collect())
    }

    /// One apply can remove the fields of one version only. The others wait under our own name, for the next plan.
    fn give_to_us(&self, managers: &mut ManagedFields, ours: FieldSet, in_other_versions: Vec<(String, FieldSet)>) {
        let mut by_version = in_other_versions;
        by_version.insert(0, (self.resource.api_version(), ours));
        if let Some((version, fields)) = by_version.pop() {
            managers.give(fields, &self.ownership.manager, Operation::Apply, &version);
        }
        for (version, fields) in by_version {
            managers.give(fields, &self.ownership.manager, Operation::Update, &version);
        }
    }

    /// kubectl's copy of an earlier manifest is out of date from now on, and may hold an old password.
    fn last_applied_annotation(&self) -> Option<FieldPath> {
        let path = FieldPath::of(&["metadata", "annotations", LAST_APPLIED]);
        if path.is_set_in(self.live) { Some(path) } else { None }
    }
}

fn leaves_an_empty_map(removed: &FieldSet, expected: &Json) -> bool {
    let mut parents =
        removed.iter().filter(|path| !path.is_under(&["metadata"])).filter_map(|path| path.ancestors().next());
    parents.any(|parent| parent.find(expected).and_then(Json::as_object).is_some_and(|map| map.is_empty()))
}
