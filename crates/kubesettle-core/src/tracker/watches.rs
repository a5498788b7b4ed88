//! Keeps the streams, and the subscriptions to them, in step with what the targets need.

use std::collections::BTreeSet;

use super::notices::Notices;
use super::streams::Streams;
use super::subscribers::Subscribers;
use super::target::Target;
use crate::model::index_key::IndexKey;
use crate::model::interest::Interest;
use crate::model::object::Uid;

#[derive(Default)]
pub struct Watches {
    pub streams: Streams,
    pub subscribers: Subscribers,
    pub notices: Notices,
}

impl Watches {
    /// Watches the target's own object.
    pub fn add_target(&mut self, target: &Target) {
        self.streams.want(&target.own);
        self.subscribers.add(&target.spec.interest(), target.id);
    }

    pub fn remove_target(&mut self, target: &Target) {
        self.streams.release(&target.own);
        self.subscribers.remove(&target.spec.interest(), target.id);
    }

    /// Replaces the interest that delivers the target's own object.
    pub fn set_own(&mut self, target: &mut Target, own: Interest) {
        self.streams.want(&own);
        self.streams.release(&target.own);
        target.own = own;
    }

    /// Replaces the interests in the objects that the target's rule reads.
    pub fn set_related(&mut self, target: &mut Target, wanted: Vec<Interest>) {
        let key_filter = |(position, interest)| Some((position, target.key_filter_for(interest)?));
        let key_filters: Vec<_> = wanted.iter().enumerate().filter_map(key_filter).collect();
        if target.related == wanted && target.key_filters == key_filters {
            return;
        }
        for interest in &wanted {
            self.streams.want(interest);
        }
        for (position, interest) in target.related.iter().enumerate() {
            self.streams.release(interest);
            match target.key_filter_at(position) {
                Some(filter) => self.subscribers.remove_keys(interest, filter.keys(), target.id),
                None => self.subscribers.remove(interest, target.id),
            }
        }
        target.related = wanted;
        target.key_filters = key_filters;
        for (position, interest) in target.related.iter().enumerate() {
            match target.key_filter_at(position) {
                Some(filter) => self.subscribers.add_filtered(interest, filter, target.id),
                None => self.subscribers.add(interest, target.id),
            }
        }
    }

    /// Has the target judged again for each change, within these interests, to what these owners own.
    pub fn set_owned(&mut self, target: &mut Target, interests: BTreeSet<Interest>, owners: BTreeSet<Uid>) {
        let found = &mut target.found;
        if found.interests == interests && found.owners == owners {
            return;
        }
        for interest in &interests {
            self.streams.want(interest);
        }
        let former_keys: Vec<_> = found.owners.iter().map(IndexKey::owner).collect();
        for interest in &found.interests {
            self.streams.release(interest);
            self.subscribers.remove_keys(interest, &former_keys, target.id);
        }
        found.interests = interests;
        found.owners = owners;
        let keys: Vec<_> = found.owners.iter().map(IndexKey::owner).collect();
        for interest in &found.interests {
            self.subscribers.add_keys(interest, &keys, target.id);
        }
    }
}
