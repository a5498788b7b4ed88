//! What a swap decides before its first step: the total, and whether it is safe at all.

use serde::{Deserialize, Serialize};

use super::pace::Course;
use crate::commands::autoscalers;
use crate::json::{Json, text};
use crate::model::annotations::SWAP;
use crate::model::object::Object;
use crate::model::views::workload::StatefulSet;
use crate::rules::ReplicaCounts;
use crate::session::request::RequestError;
use crate::spec::target::TargetSpec;
use crate::task::swap::SwapSpec;
use crate::{Criteria, WarningName};

/// Why a swap does not start, or cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum SwapError {
    #[error("the annotation {SWAP} on {workload} cannot be read; remove it")]
    DamagedAnnotation { workload: String },
    #[error("cannot write the annotation {SWAP}: {0}")]
    AnnotationRefused(RequestError),
    #[error("a swap of {} replicas from {} to {} is unfinished; finish it, or say how many replicas to move", .0.total, .0.from, .0.to)]
    OtherSwapUnfinished(SwapAnnotation),
    #[error("neither {from} nor {to} has replicas, so say how many are wanted")]
    NoReplicas { from: String, to: String },
    #[error("{0}; nothing was changed, and --force continues anyway")]
    NeedsForce(Hazard),
    #[error("the surge and the unavailability both come to 0 of {total} replicas, so no pod can move")]
    NoRoom { total: usize },
}

/// What only `--force` lets a swap pass over.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Hazard {
    #[error("cannot read the autoscalers: {0}")]
    UnreadableAutoscalers(RequestError),
    #[error("{workload} is managed by the autoscaler {autoscaler}, which would undo the steps")]
    Autoscaled { workload: String, autoscaler: String },
    #[error("scaling {workload} down would delete its volumes, as its retention policy asks")]
    DeletesVolumes { workload: String },
    #[error("the pods of {workload} cannot be seen, so only its own counts could be followed")]
    PodsNotVisible { workload: String },
    #[error("{} has more replicas than the {} of {}, and would lose some", .0.to, .0.total, .0.from)]
    ShrinksNewWorkload(SwapAnnotation),
}

/// The annotation on the old workload while a swap is unfinished. Every later version must read this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapAnnotation {
    /// The workload that it was written on. A Deployment copies its annotations to its ReplicaSets.
    pub from: String,
    pub to: String,
    pub total: u32,
    /// The replicas of the two before the first step.
    pub before: [u32; 2],
}

impl SwapAnnotation {
    /// Whether the two are still as this swap can have left them. If not, it was abandoned and its total is void.
    fn is_under_way(&self, from: &Side<'_>, to: &Side<'_>) -> bool {
        let present = [from.replicas(), to.replicas()];
        let has_grown = present[0] > self.before[0] || present[1] > self.total.max(self.before[1]);
        let was_set_anew = present[0] > 0 && from.was_set_by_others && present[1] == self.before[1];
        self.to == to.name() && !has_grown && !was_set_anew && present != self.before
    }
}

/// One of the two workloads, as it has been read.
pub struct Side<'a> {
    pub target: &'a TargetSpec,
    pub live: &'a Object,
    pub counts: &'a ReplicaCounts,
    /// Whether someone other than a swap has last set its replicas.
    pub was_set_by_others: bool,
}

impl Side<'_> {
    fn name(&self) -> String {
        self.target.reference().to_string()
    }

    fn replicas(&self) -> u32 {
        u32::try_from(self.counts.wanted).unwrap_or(u32::MAX)
    }

    fn annotation(&self) -> Result<Option<SwapAnnotation>, SwapError> {
        let Some(value) = self.live.annotations().get(SWAP) else { return Ok(None) };
        let annotation: SwapAnnotation =
            serde_json::from_str(text(value)).map_err(|_| SwapError::DamagedAnnotation { workload: self.name() })?;
        Ok(if annotation.from == self.name() { Some(annotation) } else { None })
    }

    fn hazard(&self, autoscaler_list: &Json) -> Option<Hazard> {
        let workload = self.name();
        if let Some(autoscaler) = autoscalers::find(autoscaler_list, &self.target.resource, self.live) {
            return Some(Hazard::Autoscaled { workload, autoscaler: autoscaler.name().to_owned() });
        }
        if StatefulSet(self.live).deletes_pvcs("whenScaled") {
            return Some(Hazard::DeletesVolumes { workload });
        }
        if !self.counts.is_from_pods {
            return Some(Hazard::PodsNotVisible { workload });
        }
        None
    }
}

/// What the swap is to do.
pub struct Decision {
    pub annotation: SwapAnnotation,
    pub course: Course,
    /// Whether the old workload must have the annotation until the swap is complete.
    pub needs_annotation: bool,
    /// Whether the old workload has this very annotation already.
    pub is_resumed: bool,
    /// Whether the new workload has the annotation of a swap in the other direction.
    pub has_opposite_annotation: bool,
}

/// `autoscalers` is the list of those in the namespace.
pub fn decide(
    spec: &SwapSpec,
    [old, new]: &[Side<'_>; 2],
    autoscalers: &Result<Json, Hazard>,
    criteria: &Criteria,
) -> Result<Decision, SwapError> {
    let on_old = old.annotation()?;
    let on_new = new.annotation()?;
    let forward = on_old.as_ref().filter(|annotation| annotation.is_under_way(old, new));
    let backward = on_new.as_ref().filter(|annotation| annotation.is_under_way(new, old));
    let unfinished = forward.or(backward);
    let annotation = new_annotation(spec, old, new, unfinished, on_old.as_ref())?;
    let total = annotation.total as usize;
    let has_steps = [old.counts.wanted, new.counts.wanted] != [0, total];
    if has_steps && !spec.force {
        if let Some(hazard) = hazard(old, new, autoscalers, criteria) {
            return Err(SwapError::NeedsForce(hazard));
        }
        if spec.replicas.is_none() && new.counts.wanted > total && unfinished.is_none() {
            return Err(SwapError::NeedsForce(Hazard::ShrinksNewWorkload(annotation)));
        }
    }
    let bounds = spec.strategy.bounds(total).ok_or(SwapError::NoRoom { total })?;
    Ok(Decision {
        course: Course { goal: [0, total], bounds, drops_unready: false },
        needs_annotation: has_steps || on_old.is_some(),
        is_resumed: on_old.as_ref() == Some(&annotation),
        has_opposite_annotation: on_new.is_some_and(|opposite| opposite.to == annotation.from),
        annotation,
    })
}

/// Works out the total, and what to go back to. `unfinished` is a swap between these two, in either direction.
fn new_annotation(
    spec: &SwapSpec,
    old: &Side<'_>,
    new: &Side<'_>,
    unfinished: Option<&SwapAnnotation>,
    on_old: Option<&SwapAnnotation>,
) -> Result<SwapAnnotation, SwapError> {
    let from = old.name();
    let to = new.name();
    let present = [old.replicas(), new.replicas()];
    let (total, before) = match (unfinished, on_old) {
        (Some(unfinished), _) if unfinished.to == to => (unfinished.total, unfinished.before),
        // This swap turns an unfinished one around.
        (Some(unfinished), _) => (unfinished.total, [unfinished.total, 0]),
        (None, Some(other)) if other.to != to && spec.replicas.is_none() => {
            return Err(SwapError::OtherSwapUnfinished(other.clone()));
        }
        _ => (spec.default_total(present), present),
    };
    if total == 0 && spec.replicas.is_none() {
        return Err(SwapError::NoReplicas { from, to });
    }
    Ok(SwapAnnotation { from, to, total: spec.replicas.unwrap_or(total), before })
}

fn hazard(old: &Side<'_>, new: &Side<'_>, autoscalers: &Result<Json, Hazard>, criteria: &Criteria) -> Option<Hazard> {
    let list = match autoscalers {
        Ok(list) => list,
        Err(unreadable) if criteria.strictness.refuses(WarningName::SkippedCheck) => return Some(unreadable.clone()),
        Err(_) => &Json::Null,
    };
    old.hazard(list).or_else(|| new.hazard(list))
}
