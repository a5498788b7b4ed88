//! Notes which values of ConfigMaps and Secrets an apply changes, and which containers had started by then.
//!
//! The pods are listed between the writes of the configuration and those of the workloads. So no time has to be
//! compared, which has only whole seconds and comes from each node's own clock.

use std::collections::{BTreeMap, HashMap};

use super::stale_config::StaleConfig;
use crate::json::Json;
use crate::model::object::Object;
use crate::model::views::startup_config::{ConfigName, changed_keys};
use crate::session::reactive::CommandOutput;
use crate::session::request::{Applied, Reply, Request, RequestId};
use crate::spec::goal::Goal;
use crate::task::apply::Planned;
use crate::task::readers::{ConfigChange, ReadersRequest};

pub struct ConfigChanges {
    /// For each namespace, the changes whose readers have not been asked for, with the index of the first one's entry.
    unlisted: BTreeMap<String, (usize, ReadersRequest)>,
    /// The requests under way. Each has the id of an entry whose write has been answered.
    listing: HashMap<usize, ReadersRequest>,
    found: StaleConfig,
}

impl ConfigChanges {
    pub fn new(found: StaleConfig) -> Self {
        Self { unlisted: BTreeMap::new(), listing: HashMap::new(), found }
    }

    /// Takes note of the accepted write of the entry at `index`. `listed` is the object as our watch had it before.
    pub fn note_write(&mut self, index: usize, planned: &Planned, applied: &Applied, listed: Option<&Object>) {
        let target = &planned.target;
        let Some(namespace) = &target.namespace else { return };
        if starts_unawaited_rollout(planned, applied, listed) {
            self.found.ignore_pods_of(target);
        }
        let Some(config) = ConfigName::of(&target.resource, &target.name).filter(|_| planned.checks_readers) else {
            return;
        };
        let change = match applied.before.as_ref().or(planned.content_before.as_ref()) {
            Some(before) => ConfigChange::Keys(changed_keys(before, &applied.object)),
            None if applied.created => ConfigChange::Created,
            None => return,
        };
        if matches!(&change, ConfigChange::Keys(keys) if keys.is_empty()) {
            return;
        }
        let empty = || (index, ReadersRequest { namespace: namespace.clone(), changes: BTreeMap::new() });
        let (_, request) = self.unlisted.entry(namespace.clone()).or_insert_with(empty);
        request.changes.insert(config, change);
    }

    pub fn has_unlisted(&self) -> bool {
        !self.unlisted.is_empty()
    }

    pub fn is_listing(&self) -> bool {
        !self.listing.is_empty()
    }

    pub fn is_listing_as(&self, id: usize) -> bool {
        self.listing.contains_key(&id)
    }

    pub fn list_readers(&mut self, outputs: &mut Vec<CommandOutput>) {
        for (id, request) in std::mem::take(&mut self.unlisted).into_values() {
            outputs.push(CommandOutput::Send(RequestId(id), Box::new(Request::Readers(request.clone()))));
            self.listing.insert(id, request);
        }
    }

    pub fn on_reply(&mut self, id: usize, reply: Reply) {
        if reply.is_final()
            && let Some(request) = self.listing.remove(&id)
        {
            self.found.add(request, reply);
        }
    }
}

/// Whether the write changes a pod template, and the apply may end before the pods have been replaced.
fn starts_unawaited_rollout(Planned { target, .. }: &Planned, applied: &Applied, listed: Option<&Object>) -> bool {
    let is_awaited =
        matches!(target.goal, Goal::Settled) && target.conditions().is_empty() && !target.wait_annotations.skips.update;
    let has_other_template = |before: &Json| before["spec"]["template"] != applied.object["spec"]["template"];
    !is_awaited && applied.before.as_ref().or(listed.map(Object::json)).is_some_and(has_other_template)
}
