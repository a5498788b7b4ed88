//! HorizontalPodAutoscalers, in `autoscaling/v1` and `v2`.

use std::ops::RangeInclusive;

use super::count;
use crate::json::text;
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::model::resource::{Resource, group_of};
use crate::status::Condition;

#[derive(Clone, Copy)]
pub struct Autoscaler<'a>(pub &'a Object);

impl<'a> Autoscaler<'a> {
    pub fn target(self) -> ObjectKey {
        let target = &self.0.spec()["scaleTargetRef"];
        let namespace = Some(self.0.namespace().unwrap_or_default());
        ObjectKey::new(group_of(text(&target["apiVersion"])), text(&target["kind"]), namespace, text(&target["name"]))
    }

    /// Whether this is the workload that it scales. It refers to that by name, and not by UID.
    pub fn scales(self, resource: &Resource, workload: &Object) -> bool {
        let ObjectKey { kind, name, .. } = self.target();
        self.0.namespace() == workload.namespace() && kind == resource.kind && name == workload.name()
    }

    pub fn bounds(self) -> RangeInclusive<usize> {
        let spec = self.0.spec();
        let min = if spec["minReplicas"].is_u64() { count(&spec["minReplicas"]) } else { 1 };
        min..=count(&spec["maxReplicas"])
    }

    /// How many replicas the controller last saw. `None` until it has read the target.
    pub fn seen_replicas(self) -> Option<usize> {
        let replicas = count(&self.0.status()["currentReplicas"]);
        let has_read_target = Condition::find(self.0.status(), "AbleToScale").map_or(replicas > 0, Condition::is_true);
        if has_read_target { Some(replicas) } else { None }
    }

    pub fn scaling_obstacle(self) -> Option<Condition<'a>> {
        Condition::find_false(self.0.status(), "AbleToScale")
    }

    /// Why it will never have metrics, if that lies in its own spec or in its workload's.
    pub fn misconfiguration(self) -> Option<Condition<'a>> {
        let reasons = ["InvalidMetricSourceType", "InvalidSelector", "AmbiguousSelector"];
        let inactive = Condition::find_false(self.0.status(), "ScalingActive")?;
        let is_misconfigured =
            reasons.contains(&inactive.reason()) || inactive.message().contains("missing request for");
        if is_misconfigured { Some(inactive) } else { None }
    }

    /// The controller's reason, which can be empty, if it has no metrics.
    pub fn lacks_metrics(self) -> Option<String> {
        let active = Condition::find(self.0.status(), "ScalingActive");
        let has_metrics =
            active.is_some_and(Condition::is_true) || self.0.status()["currentCPUUtilizationPercentage"].is_number();
        if has_metrics {
            return None;
        }
        Some(active.map(Condition::explanation).unwrap_or_default())
    }
}
