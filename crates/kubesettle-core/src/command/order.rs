//! The order of writes. A group is written side by side, once the group before has been accepted.

use std::collections::{BTreeMap, BTreeSet};

use crate::api::resource::Resource;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    Foundations,
    /// What the server or a controller looks up as soon as a binding, token Secret, claim or Ingress is written.
    Referents,
    Configuration,
    Workloads,
    /// After the workloads, which may be what serves them.
    Admission,
    CustomResources,
}

impl Group {
    pub fn of(resource: &Resource) -> Self {
        match (&*resource.group, &*resource.kind) {
            ("apps.openshift.io", "DeploymentConfig") => Self::Workloads,
            _ if !resource.is_built_in() => Self::CustomResources,
            (_, "Namespace" | "CustomResourceDefinition") => Self::Foundations,
            (_, "ServiceAccount" | "Role" | "ClusterRole" | "StorageClass" | "IngressClass") => Self::Referents,
            ("apps" | "batch" | "autoscaling", _) | (_, "Pod" | "ReplicationController") => Self::Workloads,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Admission,
            _ => Self::Configuration,
        }
    }
}

const MOST_WRITES_IN_FLIGHT: usize = 16;

/// Which of a command's objects, by their index, are to be written when.
#[derive(Default)]
pub struct Schedule {
    /// The groups to come, last first.
    later: Vec<Vec<usize>>,
    /// The present group's unsent writes.
    pub queued: BTreeSet<usize>,
    pub in_flight: BTreeSet<usize>,
}

impl Schedule {
    pub fn new(objects: impl Iterator<Item = (usize, impl Ord)>) -> Self {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (index, group) in objects {
            groups.entry(group).or_default().push(index);
        }
        Self { later: groups.into_values().rev().collect(), ..Self::default() }
    }

    /// Whether every write of the present group has had its answer.
    pub fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.in_flight.is_empty()
    }

    pub fn is_done(&self) -> bool {
        self.is_idle() && self.is_in_last_group()
    }

    pub fn is_in_last_group(&self) -> bool {
        self.later.is_empty()
    }

    /// Queues the next group, and returns it.
    pub fn advance(&mut self) -> Vec<usize> {
        let group = self.later.pop().unwrap_or_default();
        self.queued.extend(&group);
        group
    }

    /// Marks as sent as many as there is room for, of the queued writes for which `prepare` gives something.
    pub fn send<T>(&mut self, mut prepare: impl FnMut(usize) -> Option<T>) -> Vec<(usize, T)> {
        let prepared = self.queued.iter().filter_map(|index| Some((*index, prepare(*index)?)));
        let sent: Vec<_> = prepared.take(MOST_WRITES_IN_FLIGHT - self.in_flight.len()).collect();
        for (index, _) in &sent {
            self.queued.remove(index);
            self.in_flight.insert(*index);
        }
        sent
    }

    pub fn is_full(&self) -> bool {
        self.in_flight.len() == MOST_WRITES_IN_FLIGHT
    }
}
