//! The kinds that keep pods running, and the objects that record their revisions.

use std::time::Duration;

use super::count;
use super::pod::container_specs;
use crate::json::{Json, items, text};
use crate::model::annotations::DEPLOYMENT_REVISION;
use crate::model::labels::Selector;
use crate::model::object::Object;
use crate::status::Condition;

pub const DEFAULT_PROGRESS_DEADLINE: Duration = Duration::from_secs(600);

/// A Deployment, DaemonSet, StatefulSet, ReplicaSet, ReplicationController or DeploymentConfig.
#[derive(Clone, Copy)]
pub struct Workload<'a>(pub &'a Object);

/// The pod counts in a workload's status.
#[derive(Clone, Copy)]
pub struct Counts {
    pub total: usize,
    pub updated: usize,
    pub available: usize,
}

impl<'a> Workload<'a> {
    pub fn wanted(self) -> usize {
        let replicas = &self.0.spec()["replicas"];
        if replicas.is_u64() { count(replicas) } else { 1 }
    }

    pub fn counts(self) -> Counts {
        self.counts_in(["replicas", "updatedReplicas", "availableReplicas"])
    }

    fn counts_in(self, fields: [&str; 3]) -> Counts {
        let [total, updated, available] = fields.map(|field| count(&self.0.status()[field]));
        Counts { total, updated, available }
    }

    /// How many of its pods are being deleted. Only newer servers say, and only of Deployments and ReplicaSets.
    pub fn stopping(self) -> usize {
        count(&self.0.status()["terminatingReplicas"])
    }

    pub fn grace_period(self) -> Duration {
        super::pod::grace_period(&self.0.spec()["template"]["spec"])
    }

    pub fn observed_generation(self) -> u64 {
        self.0.status()["observedGeneration"].as_u64().unwrap_or_default()
    }

    pub fn selector(self) -> Selector {
        let selector = &self.0.spec()["selector"];
        if selector["matchLabels"].is_object() || selector["matchExpressions"].is_array() {
            return Selector::from_structured(selector);
        }
        // A ReplicationController's is a plain map, which defaults to the template's labels.
        Selector::from_map(if selector.is_object() { selector } else { self.template_labels() })
    }

    pub fn template_labels(self) -> &'a Json {
        &self.0.spec()["template"]["metadata"]["labels"]
    }

    /// The name and image of each container in the template.
    pub fn images(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let containers = items(&self.0.spec()["template"]["spec"]["containers"]);
        containers.iter().map(|container| (text(&container["name"]), text(&container["image"])))
    }

    /// Whether the template gives this image to the container or init container of that name.
    pub fn has_image(self, name: &str, image: &str) -> bool {
        let spec = &self.0.spec()["template"]["spec"];
        container_specs(spec).any(|container| container["name"] == name && container["image"] == image)
    }

    /// The name and protocol of each named port in the template.
    pub fn named_ports(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let spec = &self.0.spec()["template"]["spec"];
        let ports = container_specs(spec).flat_map(|container| items(&container["ports"]));
        ports.filter_map(|port| Some((port["name"].as_str()?, text(&port["protocol"]))))
    }

    /// Whether a pod is ready, and has yet to stay so for `minReadySeconds` before the rollout goes on.
    pub fn has_pod_within_min_ready(self) -> bool {
        let of_any_kind = |fields: [&str; 2]| fields.map(|field| count(&self.0.status()[field])).into_iter().max();
        count(&self.0.spec()["minReadySeconds"]) > 0
            && of_any_kind(["readyReplicas", "numberReady"]) > of_any_kind(["availableReplicas", "numberAvailable"])
    }

    pub fn updates_on_delete(self) -> bool {
        self.0.spec()["updateStrategy"]["type"] == "OnDelete"
    }

    /// Why pods cannot be created or deleted, such as a quota.
    pub fn replica_failure(self) -> Option<Condition<'a>> {
        Condition::find_true(self.0.status(), "ReplicaFailure")
    }
}

#[derive(Clone, Copy)]
pub struct Deployment<'a>(pub &'a Object);

impl<'a> Deployment<'a> {
    pub fn is_paused(self) -> bool {
        self.0.spec()["paused"] == true
    }

    pub fn deadline(self) -> Duration {
        self.0.spec()["progressDeadlineSeconds"].as_u64().map_or(DEFAULT_PROGRESS_DEADLINE, Duration::from_secs)
    }

    /// Whether its controller says that a rollout is under way. `None` if it has no deadline, or is of another kind.
    pub fn is_rolling_out(self) -> Option<bool> {
        Some(Condition::find(self.0.status(), "Progressing")?.reason() != "NewReplicaSetAvailable")
    }

    pub fn exceeded_deadline(self) -> Option<Condition<'a>> {
        Condition::find(self.0.status(), "Progressing")
            .filter(|condition| condition.reason() == "ProgressDeadlineExceeded")
    }
}

/// The revision number on a Deployment or one of its ReplicaSets.
pub fn deployment_revision(object: &Object) -> Option<u64> {
    text(&object.annotations()[DEPLOYMENT_REVISION]).parse().ok()
}

#[derive(Clone, Copy)]
pub struct DaemonSet<'a>(pub &'a Object);

impl DaemonSet<'_> {
    pub fn wanted(self) -> usize {
        count(&self.0.status()["desiredNumberScheduled"])
    }

    pub fn counts(self) -> Counts {
        Workload(self.0).counts_in(["currentNumberScheduled", "updatedNumberScheduled", "numberAvailable"])
    }

    /// How many nodes have a pod although they would not be given one now.
    pub fn misscheduled(self) -> usize {
        count(&self.0.status()["numberMisscheduled"])
    }
}

#[derive(Clone, Copy)]
pub struct StatefulSet<'a>(pub &'a Object);

impl<'a> StatefulSet<'a> {
    /// How many pods, from the first, keep their revision.
    pub fn partition(self) -> usize {
        count(&self.0.spec()["updateStrategy"]["rollingUpdate"]["partition"])
    }

    /// A pod's index among the replicas, from 0. `None` if it is not among them.
    pub fn index_of(self, pod: &Object) -> Option<usize> {
        let ordinal: usize = pod.name().rsplit_once('-')?.1.parse().ok()?;
        let index = ordinal.checked_sub(count(&self.0.spec()["ordinals"]["start"]))?;
        if index < Workload(self.0).wanted() { Some(index) } else { None }
    }

    /// Whether the controller acts on a pod only while all those before it are ready.
    pub fn is_ordered(self) -> bool {
        self.0.spec()["podManagementPolicy"] != "Parallel"
    }

    /// Whether it has its PVCs deleted at this event, which is `whenScaled` or `whenDeleted`.
    pub fn deletes_pvcs(self, event: &str) -> bool {
        deletes_pvcs(self.0.spec(), event)
    }

    /// The controller makes the update revision the current one once all pods have it and are ready.
    pub fn is_between_revisions(self) -> bool {
        self.0.status()["currentRevision"].as_str().is_some_and(|current| current != self.update_revision())
    }

    pub fn update_revision(self) -> &'a str {
        text(&self.0.status()["updateRevision"])
    }
}

/// The label that ties a pod to a ControllerRevision.
pub fn revision_hash(object: &Object) -> Option<&str> {
    object.labels()["controller-revision-hash"].as_str()
}

/// A ControllerRevision's number in its owner's history.
pub fn revision_number(revision: &Object) -> usize {
    count(&revision.json()["revision"])
}

#[derive(Clone, Copy)]
pub struct DeploymentConfig<'a>(pub &'a Object);

impl<'a> DeploymentConfig<'a> {
    /// The number of its newest rollout, or 0 before the first.
    pub fn latest_version(self) -> usize {
        count(&self.0.status()["latestVersion"])
    }

    pub fn has_trigger(self, kind: &str) -> bool {
        items(&self.0.spec()["triggers"]).iter().any(|trigger| trigger["type"] == kind)
    }

    pub fn progress(self) -> Option<Condition<'a>> {
        Condition::find(self.0.status(), "Progressing")
    }
}

/// Whether a StatefulSet with this spec has its PVCs deleted at this event, which is `whenScaled` or `whenDeleted`.
pub fn deletes_pvcs(spec: &Json, event: &str) -> bool {
    spec["persistentVolumeClaimRetentionPolicy"][event] == "Delete" && !items(&spec["volumeClaimTemplates"]).is_empty()
}
