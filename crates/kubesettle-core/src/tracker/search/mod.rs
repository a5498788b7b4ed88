//! Finds the objects that a target's verdict depends on and that the command does not name.

mod followed;
mod owned;
mod services;
mod workloads;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::followed::Followed;
pub use self::owned::workloads_and_pods;
pub use self::workloads::workload_of;
use super::target::{Origin, Target};
use super::{TargetId, Tracker};

use crate::model::interest::Interest;
use crate::model::object::{Object, Uid};
use crate::model::resource::{PODS, SERVICES};
use crate::model::store::Seen;
use crate::model::views::routing::GATEWAY_GROUP;
use crate::rules::Rule;
use crate::spec::goal::Goal;

/// What has been found for one target.
#[derive(Default)]
pub struct Found {
    /// The workloads that it owns, or that its pods belong to. Each is a background target.
    pub workloads: BTreeSet<TargetId>,
    /// The pods that it owns with no workload in between.
    pub pods: Vec<Seen>,
    /// The Services that selected its pods before our write, and may not reach the new ones.
    pub services: Vec<Arc<Object>>,
    /// Where the objects that it owns are looked for.
    pub interests: BTreeSet<Interest>,
    /// The UIDs of the target, and of the custom resources between it and its workloads.
    pub owners: BTreeSet<Uid>,
}

impl Target {
    /// Whether it is a custom resource whose workloads must have settled too.
    pub fn follows_what_it_owns(&self) -> bool {
        let resource = &self.spec.resource;
        let is_custom = Rule::is_by_convention(resource) || resource.is(GATEWAY_GROUP, "Gateway");
        is_custom
            && self.may_search()
            && !self.spec.custom_rules.iter().any(|rule| rule.is_for_a_kind_without_controller())
    }

    fn may_search(&self) -> bool {
        matches!(self.spec.goal, Goal::Settled) && self.is_judged_by_its_rule() && self.origin != Origin::Followed
    }
}

impl Tracker {
    /// Brings up to date what has been found for the target. Returns what it must read for that beside its rule's.
    pub(super) fn search(&mut self, id: TargetId) -> Vec<Interest> {
        let Some(target) = self.target(id) else { return Vec::new() };
        if target.follows_what_it_owns() {
            self.search_owned(id);
            Vec::new()
        } else if target.may_search() && target.spec.resource == PODS && target.origin == Origin::Selected {
            self.search_behind_pod(id);
            Vec::new()
        } else if !target.may_search() || target.pin.is_none() {
            self.forget_found(id);
            Vec::new()
        } else if target.spec.resource == SERVICES {
            self.search_workloads_behind_service(id)
        } else {
            self.search_affected_services(id)
        }
    }

    pub(super) fn forget_found(&mut self, id: TargetId) {
        self.follow_workloads(id, Vec::new());
        if let Some(target) = self.targets.get_mut(id) {
            self.watches.set_owned(target, BTreeSet::new(), BTreeSet::new());
        }
    }
}
