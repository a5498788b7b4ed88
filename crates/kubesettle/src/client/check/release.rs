//! What the check adds for a release: whose each object is, and whether it needs a write at all.

use std::collections::HashSet;

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Ownership, RELEASE};
use kubesettle_core::internal::task::{Planned, Precheck, Presence, Unchanged};
use kubesettle_core::internal::write::WritePlanner;

use super::cause::RefusalCause;
use super::live::Live;
use super::{WriteCheck, restart};
use crate::client::api::Unreachable;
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
}

impl WriteCheck<'_> {
    /// Gives each object its presence and its forecast. An object that is unchanged gets no dry run.
    pub async fn run_for_release(
        &self,
        objects: &mut [Planned],
        ownership: &Ownership,
        release: &ReleaseCheck<'_>,
    ) -> Result<(), Unreachable> {
        let live = self.read_all(objects).await?;
        if release.is_rollback {
            restart::extend_to_rollback(objects, &live);
        }
        let mut restart_errors = self.add_restart_annotations(objects, &live, ownership).await?;
        if release.is_rollback {
            // It is better to go back without a restart than not at all.
            restart_errors.clear();
        }
        let written_twice = objects.iter().filter(|planned| planned.is_written_again);
        let written_twice: HashSet<_> = written_twice.map(|planned| planned.target.object_key()).collect();
        let mut foreign = Vec::new();
        let mut last_fields = Json::Null;
        for (index, (planned, live)) in objects.iter_mut().zip(&live).enumerate() {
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
            if let Some(other) = mark.filter(|mark| *mark != release.mark)
                && !release.takes_ownership
            {
                foreign.push((index, format!("it belongs to release {other}; --take-ownership moves it to this one")));
            }
            let mut unchanged = None;
            if !written_twice.contains(&planned.target.object_key()) && release.is_unchanged(planned, live, ownership) {
                // Most objects have the same fields as the one before, and then share their memory.
                if last_fields != *ownership.our_fields(live) {
                    last_fields = ownership.our_fields(live).clone();
                }
                let version = text(&metadata["resourceVersion"]).to_owned();
                unchanged = Some(Unchanged { version, fields: last_fields.clone() });
            }
            let is_marked = mark == Some(&release.mark);
            planned.presence = Presence::Present { uid: text(&metadata["uid"]).to_owned(), is_marked, unchanged };
        }

        self.note_stuck_hooks(objects, &live).await?;
        for (index, cause) in self.forecast(objects, live, ownership).await? {
            release.review_refusal(&mut objects[index], cause);
        }
        let restart_refusals = restart_errors.into_iter().map(|(index, error)| (index, error.to_string()));
        for (index, reason) in restart_refusals.chain(foreign) {
            objects[index].precheck = Precheck::Refused(reason);
        }
        Ok(())
    }
}

impl ReleaseCheck<'_> {
    fn is_unchanged(&self, planned: &Planned, live: &Json, ownership: &Ownership) -> bool {
        let planner = WritePlanner { resource: &planned.target.resource, manifest: &planned.body, live, ownership };
        // Whether the replicas are left to an autoscaler depends on there still being one.
        live["metadata"]["deletionTimestamp"].is_null()
            && live["metadata"]["resourceVersion"].is_string()
            && self.fingerprints.is_unchanged(&planned.body, ownership, live)
            && !planner.may_change_replicas()
    }

    /// Lifts a refusal that must not stop this release.
    fn review_refusal(&self, planned: &mut Planned, cause: RefusalCause) {
        use RefusalCause::{Admission, Allocated, Immutable, Invalid, Policy, Quota, Webhook};
        let Precheck::Refused(reason) = &planned.precheck else { return };
        let exists = matches!(planned.presence, Presence::Present { .. });
        // The server has accepted this manifest before, so it is the change that it finds invalid.
        let cannot_change =
            matches!(cause, Immutable | Invalid) || cause == Admission && planned.target.resource.holds_data();
        if self.is_rollback && exists && cannot_change {
            planned.precheck = Precheck::Unchangeable(reason.clone());
        } else if self.prunes_first && matches!(cause, Allocated | Quota | Admission | Policy | Webhook) {
            planned.precheck = Precheck::NeedsEarlierWrite;
        }
    }
}
