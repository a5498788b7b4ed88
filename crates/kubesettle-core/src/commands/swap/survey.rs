//! What a swap decides before its first step: the total, and whether it is safe at all.

use serde::{Deserialize, Serialize};

use super::{SWAP, SwapOrder};
use crate::json::{Json, items, text};
use crate::model::object::{Detail, Object};
use crate::model::resource::AUTOSCALERS;
use crate::model::views::autoscaler::Autoscaler;
use crate::model::views::workload::StatefulSet;
use crate::rules::ReplicaCounts;
use crate::spec::target::TargetSpec;

/// The annotation on the old workload while a swap is unfinished. Every later version must read this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Saved {
    /// A Deployment copies its annotations to its ReplicaSets, for which they were not meant.
    pub from: String,
    pub to: String,
    pub total: u32,
    /// The replicas of the two before the first step.
    pub before: [u32; 2],
}

impl Saved {
    /// Whether the two are still as this swap can have left them. If not, it was abandoned and its total is void.
    fn is_under_way(&self, from: &Side<'_>, to: &Side<'_>) -> bool {
        let present = [from.replicas(), to.replicas()];
        let has_grown = present[0] > self.before[0] || present[1] > self.total.max(self.before[1]);
        let was_set_anew = present[0] > 0 && from.was_set_by_others && present[1] == self.before[1];
        !has_grown && !was_set_anew && present != self.before
    }
}

/// One of the two workloads, as it has been read.
pub struct Side<'a> {
    pub target: &'a TargetSpec,
    pub live: &'a Object,
    pub census: &'a ReplicaCounts,
    /// Whether someone other than a swap has last set its replicas.
    pub was_set_by_others: bool,
}

impl Side<'_> {
    fn name(&self) -> String {
        self.target.reference().to_string()
    }

    fn replicas(&self) -> u32 {
        u32::try_from(self.census.wanted).unwrap_or(u32::MAX)
    }

    pub fn saved(&self) -> Result<Option<Saved>, String> {
        let Some(value) = self.live.annotations().get(SWAP) else { return Ok(None) };
        let saved: Saved = serde_json::from_str(text(value))
            .map_err(|_| format!("the annotation {SWAP} on {} cannot be read; remove it", self.name()))?;
        Ok((saved.from == self.name()).then_some(saved))
    }

    fn hazard(&self, autoscalers: &[Object]) -> Option<String> {
        let name = self.name();
        if let Some(autoscaler) = autoscalers.iter().find(|it| Autoscaler(it).scales(&self.target.resource, self.live))
        {
            return Some(format!(
                "{name} is managed by the autoscaler {}, which would undo the steps",
                autoscaler.name()
            ));
        }
        if StatefulSet(self.live).deletes_claims("whenScaled") {
            return Some(format!("scaling {name} down would delete its volumes, as its retention policy asks"));
        }
        (!self.census.is_from_pods)
            .then(|| format!("the pods of {name} cannot be seen, so only its own counts could be followed"))
    }
}

/// The swap between these two that is unfinished, in either direction.
pub fn unfinished(old: &Side<'_>, new: &Side<'_>) -> Result<Option<Saved>, String> {
    let forward = old.saved()?.filter(|saved| saved.to == new.name() && saved.is_under_way(old, new));
    let backward = new.saved()?.filter(|saved| saved.to == old.name() && saved.is_under_way(new, old));
    Ok(forward.or(backward))
}

/// The total, and what to go back to.
pub fn terms(order: &SwapOrder, old: &Side<'_>, new: &Side<'_>) -> Result<Saved, String> {
    let (from, to) = (old.name(), new.name());
    let present = [old.replicas(), new.replicas()];
    let (total, before) = match (unfinished(old, new)?, old.saved()?) {
        (Some(saved), _) if saved.to == to => (saved.total, saved.before),
        // This swap turns an unfinished one around.
        (Some(saved), _) => (saved.total, [saved.total, 0]),
        (None, Some(saved)) if saved.to != to && order.replicas.is_none() => {
            let Saved { to, total, .. } = saved;
            return Err(format!(
                "a swap of {total} replicas from {from} to {to} is unfinished; finish it, or say how many replicas to move"
            ));
        }
        // The same command again, after it has succeeded, must not scale the new workload to zero.
        _ if order.earlier.is_some_and(|it| it.stands) && present[1] > 0 => (present[1], present),
        _ if present[0] == 0 => (present[1].max(order.earlier.map_or(0, |it| it.total)), present),
        _ => (present[0], present),
    };
    if total == 0 && order.replicas.is_none() {
        return Err(format!("neither {from} nor {to} has replicas, so say how many are wanted"));
    }
    Ok(Saved { from, to, total: order.replicas.unwrap_or(total), before })
}

/// Why the swap must be forced, given the list of the namespace's autoscalers.
pub fn hazard(sides: [&Side<'_>; 2], autoscalers: &Json) -> Option<String> {
    let read = |item: &Json| Object::new(item.clone(), &AUTOSCALERS, Detail::Related);
    let autoscalers: Vec<_> = items(&autoscalers["items"]).iter().map(read).collect();
    sides.into_iter().find_map(|side| side.hazard(&autoscalers))
}
