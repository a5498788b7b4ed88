//! The pods of a workload or a Service, for a command that must pick one.

use std::sync::Arc;

use super::streams::NotSynced;
use super::{TargetId, Tracker};
use crate::model::object::Object;
use crate::model::resource::{DEPLOYMENTS, JOBS, PODS, SERVICES};
use crate::model::time::{Moment, Now};
use crate::model::views::workload::{Deployment, Workload};
use crate::rules::{Context, unobserved, why_not_ready};

/// A pod that has not ended and is not being deleted.
pub struct Member {
    pub pod: Arc<Object>,
    /// Whether it is not about to be replaced by a newer revision.
    pub is_current: bool,
    /// Whether a rule would count it as ready.
    pub is_proven: bool,
    /// When it will be proven, if nothing else happens.
    pub wake: Option<Moment>,
}

impl Tracker {
    /// The target's pods. There are none if the target does not exist.
    pub fn members(&self, id: TargetId, now: Now) -> Result<Vec<Member>, NotSynced> {
        let target = self.targets.get(id).ok_or(NotSynced::Pending)?;
        self.watches.streams.synced(&target.own)?;
        let (Some(pin), Some(live)) = (&target.pin, &target.live) else { return Ok(Vec::new()) };
        if target.is_gone {
            return Ok(Vec::new());
        }
        let (related, refusals) = self.watches.streams.stores(&target.related)?;
        let resource = &target.spec.resource;
        let cx = Context {
            resource,
            live,
            pin,
            manifest: None,
            history: target.history,
            related,
            dependencies: &[],
            criteria: &self.criteria,
            checks_once: false,
            now,
        };
        let Some(pods) = target.rule.pods.and_then(|pods| pods(&cx)) else {
            return refusals.into_iter().next().map_or(Ok(Vec::new()), |reason| Err(NotSynced::Denied(reason)));
        };
        let is_paused = *resource == DEPLOYMENTS && Deployment(&live.object).is_paused();
        // Until the controller has acted on the newest spec, the pods of the previous revision look current.
        let is_behind = ![PODS, SERVICES, JOBS].contains(resource) && unobserved(&cx).is_some()
            || *resource == DEPLOYMENTS && Workload(&live.object).counts().updated == 0;
        let current = pods.current.iter().chain(&pods.kept).map(|pod| (pod, !is_behind));
        let members = current.chain(pods.old.iter().map(|pod| (pod, false))).map(|(pod, is_current)| {
            let why_not_ready = why_not_ready(pod, &cx);
            Member {
                pod: pod.object.clone(),
                is_current: is_current || is_paused,
                is_proven: why_not_ready.is_none(),
                wake: why_not_ready.and_then(|why_not_ready| why_not_ready.wake),
            }
        });
        Ok(members.collect())
    }
}
