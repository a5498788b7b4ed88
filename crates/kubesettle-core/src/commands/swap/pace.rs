//! How far a swap may go from where the two workloads stand.

use crate::rules::ReplicaCounts;
use crate::task::swap::{Allowance, SwapStrategy};

impl Allowance {
    fn of(self, total: usize, divide: fn(usize, usize) -> usize) -> usize {
        match self {
            Self::Pods(pods) => pods as usize,
            Self::Percent(percent) => divide(total.saturating_mul(percent as usize), 100),
        }
    }
}

/// A strategy, worked out for one total.
#[derive(Clone, Copy, Debug)]
pub enum Bounds {
    NoOverlap,
    Within { surge: usize, unavailable: usize },
}

impl SwapStrategy {
    /// Whether a pod could move at any total.
    #[doc(hidden)]
    pub fn leaves_room(self) -> bool {
        self.bounds(100).is_some()
    }

    /// `None` if they leave no room to move a single pod.
    pub(super) fn bounds(self, total: usize) -> Option<Bounds> {
        let Self::Rolling { max_surge, max_unavailable } = self else { return Some(Bounds::NoOverlap) };
        let surge = max_surge.of(total, usize::div_ceil);
        let unavailable = max_unavailable.of(total, usize::div_euclid);
        if surge == 0 && unavailable == 0 && total > 0 {
            return None;
        }
        Some(Bounds::Within { surge, unavailable })
    }
}

/// The replicas that the workload that shrinks and the one that grows are to end with, and the way there.
#[derive(Clone, Copy, Debug)]
pub struct Course {
    pub goal: [usize; 2],
    pub bounds: Bounds,
    /// Whether pods that are not ready are removed before others have taken their place, as those of a failed release are.
    pub drops_unready: bool,
}

impl Course {
    /// The replicas to set now. Neither number relies on the other's having been set.
    pub fn next(&self, shrinking: &ReplicaCounts, growing: &ReplicaCounts) -> [usize; 2] {
        let [floor, ceiling] = self.goal;
        let Bounds::Within { surge, unavailable } = self.bounds else {
            let has_gone = shrinking.wanted == floor && shrinking.max_pods() == floor;
            return [floor, if has_gone { ceiling } else { growing.wanted }];
        };
        let total = floor.saturating_add(ceiling);
        let room = total.saturating_add(surge).saturating_sub(shrinking.max_pods().saturating_add(growing.stopping));
        let grown = room.max(growing.wanted).min(ceiling);

        let needed = total.saturating_sub(unavailable).saturating_sub(growing.ready_at(grown.min(growing.wanted)));
        let fewest = if self.drops_unready { floor } else { needed.max(floor) };
        let is_safe = |replicas: usize| shrinking.ready_at(replicas) >= needed.min(shrinking.ready);
        // Which pods are left of a step before is known only once its surplus has been told to stop.
        if shrinking.staying > shrinking.wanted || shrinking.wanted <= fewest {
            return [shrinking.wanted.max(floor), grown];
        }
        // The fewer replicas, the fewer ready ones, so the safe numbers are those from some point on.
        let mut low = fewest;
        let mut high = shrinking.wanted;
        while low < high {
            let middle = low + (high - low) / 2;
            if is_safe(middle) { high = middle } else { low = middle + 1 }
        }
        [high, grown]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::ScaleDownOrder;

    fn pods(wanted: usize, ready: usize, stopping: usize, scale_down_order: ScaleDownOrder) -> ReplicaCounts {
        ReplicaCounts { wanted, staying: wanted, stopping, ready, scale_down_order, is_from_pods: true }
    }

    #[test]
    fn table() {
        let usual = |wanted, ready, stopping| pods(wanted, ready, stopping, ScaleDownOrder::UnreadyFirst);
        let ordered = |all: &[bool]| pods(3, 2, 0, ScaleDownOrder::HighestOrdinalFirst(all.to_vec()));
        for ((surge, unavailable), old, new, expected) in [
            ((1, 0), usual(3, 3, 0), usual(0, 0, 0), [3, 1]),
            ((1, 0), usual(3, 3, 0), usual(1, 0, 0), [3, 1]),
            ((1, 0), usual(3, 3, 0), usual(1, 1, 0), [2, 1]),
            ((1, 0), usual(2, 2, 1), usual(1, 1, 0), [2, 1]),
            ((0, 1), usual(3, 3, 0), usual(0, 0, 0), [2, 0]),
            ((5, 5), usual(3, 3, 0), usual(0, 0, 0), [0, 3]),
            // An old release that is broken does not block its replacement.
            ((1, 0), usual(3, 0, 0), usual(1, 1, 0), [2, 1]),
            ((1, 0), ordered(&[true, true, false]), usual(1, 1, 0), [2, 1]),
            ((1, 0), ordered(&[false, true, true]), usual(1, 1, 0), [3, 1]),
            ((1, 0), pods(3, 2, 0, ScaleDownOrder::Unknown), usual(1, 1, 0), [3, 1]),
        ] {
            let course = Course { goal: [0, 3], bounds: Bounds::Within { surge, unavailable }, drops_unready: false };
            assert_eq!(course.next(&old, &new), expected, "{old:?} {new:?}");
        }
    }

    #[test]
    fn a_surge_is_rounded_up_and_an_unavailability_down() {
        let bounds = |surge: &str, unavailable: &str, total| {
            let (max_surge, max_unavailable) = (surge.parse().unwrap(), unavailable.parse().unwrap());
            format!("{:?}", SwapStrategy::Rolling { max_surge, max_unavailable }.bounds(total))
        };
        assert_eq!(bounds("25%", "25%", 10), "Some(Within { surge: 3, unavailable: 2 })");
        assert_eq!(bounds("0", "25%", 3), "None");
        assert!(["-1", "1.5", "%", "a%", ""].iter().all(|text| text.parse::<Allowance>().is_err()));
    }
}
