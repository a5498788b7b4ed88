//! What the check adds for a release: whose each object is, and whether it needs a write at all.

use std::collections::HashSet;

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Ownership, RELEASE};
use kubesettle_core::internal::task::{Live, Planned, Precheck, Presence, Unchanged};
use kubesettle_core::internal::write::WritePlanner;

use super::cause::RefusalCause;
use crate::client::release::Fingerprints;

pub struct ReleaseCheck<'a> {
    /// The release's value of the annotation `kubesettle/release`.
    pub mark: String,
    pub fingerprints: &'a Fingerprints,
    /// Whether it may take objects from other releases.
    pub takes_ownership: bool,
    pub is_rollback: bool,
    /// Whether members are deleted before the first write.
    pub prunes_first: bool,
    /// The namespace that a deploy creates first, and a dry run does not.
    pub created_namespace: Option<&'a str>,
}

impl ReleaseCheck<'_> {
    /// Gives each object its presence. Returns the index of each that belongs to another release, with the refusal.
    pub(super) fn note_presence(
        &self,
        objects: &mut [Planned],
        live: &[Live],
        ownership: &Ownership,
    ) -> Vec<(usize, String)> {
        let written_twice = objects.iter().filter(|planned| planned.is_written_again);
        let written_twice: HashSet<_> = written_twice.map(|planned| planned.target.object_key()).collect();
        let mut foreign = Vec::new();
        let mut last_fields = Json::Null;
        for (index, (planned, live)) in objects.iter_mut().zip(live).enumerate() {
            let live = match live {
                Live::Present(live) => live,
                Live::Absent => {
                    planned.presence = Presence::Absent;
                    continue;
                }
                Live::Unknown => continue,
            };
            let metadata = &live["metadata"];
            let mark = metadata["annotations"][RELEASE].as_str();
            if let Some(other) = mark.filter(|mark| *mark != self.mark)
                && !self.takes_ownership
            {
                foreign.push((index, format!("it belongs to release {other}; --take-ownership moves it to this one")));
            }
            let mut unchanged = None;
            if !written_twice.contains(&planned.target.object_key()) && self.is_unchanged(planned, live, ownership) {
                // Most objects have the same fields as the one before, and then share their memory.
                if last_fields != *ownership.our_fields(live) {
                    last_fields = ownership.our_fields(live).clone();
                }
                let version = text(&metadata["resourceVersion"]).to_owned();
                unchanged = Some(Unchanged { version, fields: last_fields.clone() });
            }
            let is_marked = mark == Some(&self.mark);
            planned.presence = Presence::Present { uid: text(&metadata["uid"]).to_owned(), is_marked, unchanged };
        }
        foreign
    }

    fn is_unchanged(&self, planned: &Planned, live: &Json, ownership: &Ownership) -> bool {
        let planner = WritePlanner { resource: &planned.target.resource, manifest: &planned.body, live, ownership };
        // Whether the replicas are left to an autoscaler depends on there still being one.
        live["metadata"]["deletionTimestamp"].is_null()
            && live["metadata"]["resourceVersion"].is_string()
            && self.fingerprints.is_unchanged(&planned.body, ownership, live)
            && !planner.may_change_replicas()
    }

    /// Lifts a refusal that must not stop this release.
    pub(super) fn review_refusal(&self, planned: &mut Planned, cause: RefusalCause) {
        use RefusalCause::{Admission, Allocated, Immutable, Invalid, Missing, Policy, Quota, Webhook};
        let Precheck::Refused(reason) = &planned.precheck else { return };
        let exists = matches!(planned.presence, Presence::Present { .. });
        // The server has accepted this manifest before, so it is the change that it finds invalid.
        let cannot_change =
            matches!(cause, Immutable | Invalid) || cause == Admission && planned.target.resource.holds_data();
        let is_in_created_namespace =
            self.created_namespace.is_some_and(|name| planned.target.namespace.as_deref() == Some(name));
        if self.is_rollback && exists && cannot_change {
            planned.precheck = Precheck::Unchangeable(reason.clone());
        } else if self.prunes_first && matches!(cause, Allocated | Quota | Admission | Policy | Webhook)
            || cause == Missing && is_in_created_namespace
        {
            planned.precheck = Precheck::NeedsEarlierWrite;
        }
    }
}
