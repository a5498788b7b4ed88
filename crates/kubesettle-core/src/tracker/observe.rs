//! Stores what a stream delivers, and queues the targets that it may affect.

use std::collections::BTreeSet;

use super::Tracker;
use super::stream::{Health, Impact, Observation, StreamId};
use super::watches::Watches;
use crate::Update;
use crate::model::time::Now;

impl Tracker {
    /// Whether the tracker has opened this stream, and still has a use for it.
    pub fn has_stream(&self, id: StreamId) -> bool {
        self.narrow_reads.contains(id) || self.watches.streams.get(id).is_some()
    }

    /// Takes in what a stream has delivered. Nothing is judged until [`Self::advance`].
    pub fn observe(&mut self, id: StreamId, observation: Observation, now: Now) {
        if self.narrow_reads.contains(id) {
            return self.narrow_reads.observe(id, observation, now.moment, &mut self.outbox);
        }
        if self.wait.is_frozen {
            return;
        }
        let Watches { streams, subscribers, notices } = &mut self.watches;
        let Some(stream) = streams.get_mut(id) else { return };
        let tick = self.outbox.next_tick();
        let resource = stream.interest.resource.clone();
        if let Some(notice) = notices.about(&resource, &observation, now.moment) {
            self.outbox.notify(Update::notice(notice));
        }
        // Unlike the first, a later list comes in no order to those of the other streams.
        if matches!(observation, Observation::ListEnded(_)) && stream.listed.is_some() {
            self.confirmation.note_evidence(None, tick);
        }
        let is_deletion = matches!(observation, Observation::Deleted(_));
        let owner_kinds = stream.store.custom_owner_kind_count();
        match stream.observe(observation, tick, now.moment) {
            Impact::None => {}
            Impact::All => {
                self.queue.extend(subscribers.of_namespace(&resource, stream.interest.namespace.as_deref()));
                if matches!(stream.health, Health::Denied(_)) {
                    let refused = stream.interest.clone();
                    streams.fall_back_from(&refused);
                }
                self.selection.note_list(&resource);
            }
            Impact::Object(object, previous) => {
                // An owner of a kind that has not been read may itself belong to a target.
                if stream.store.custom_owner_kind_count() > owner_kinds {
                    self.queue.extend(subscribers.of_namespace(&resource, object.namespace()));
                }
                let versions = [Some(&object), previous.as_ref()].into_iter().flatten();
                let affected: BTreeSet<_> =
                    versions.clone().flat_map(|version| subscribers.of_object(&resource, version)).collect();
                if self.selection.note_event(&resource, versions) || !affected.is_empty() {
                    self.confirmation.note_evidence(Some(id), tick);
                }
                for target_id in affected {
                    if is_deletion
                        && let Some(target) = self.targets.get_mut(target_id)
                        && target.spec.resource == resource
                    {
                        target.note_deletion(&object, now);
                    }
                    if !self.defer_if_throttled(target_id, now.moment) {
                        self.queue.push(target_id);
                    }
                }
            }
        }
    }
}
