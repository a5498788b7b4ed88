//! Walks the graph of which objects wait for which. No walk recurses, as a chain can be as long as the input.

use std::collections::{HashSet, VecDeque};

use super::ApplyOrder;

/// Sorts the objects so that each comes after its dependencies. Also returns the objects that are in or behind a cycle.
pub fn dependencies_first(orders: &[ApplyOrder]) -> (Vec<usize>, HashSet<usize>) {
    let mut dependents = vec![Vec::new(); orders.len()];
    for (index, order) in orders.iter().enumerate() {
        for other in &order.after {
            dependents[*other].push(index);
        }
    }
    let mut unmet: Vec<_> = orders.iter().map(|order| order.after.len()).collect();
    let mut free: Vec<_> = (0..orders.len()).filter(|index| unmet[*index] == 0).collect();
    let mut sorted = Vec::new();
    while let Some(index) = free.pop() {
        sorted.push(index);
        for &dependent in &dependents[index] {
            unmet[dependent] -= 1;
            if unmet[dependent] == 0 {
                free.push(dependent);
            }
        }
    }
    (sorted, (0..orders.len()).filter(|index| unmet[*index] > 0).collect())
}

/// Objects of which each waits for the next, and the last for the first.
pub fn find_cycle(orders: &[ApplyOrder]) -> Option<Vec<usize>> {
    let (_, stuck) = dependencies_first(orders);
    let mut next = *stuck.iter().min()?;
    let mut path = Vec::new();
    let mut visited = HashSet::new();
    while visited.insert(next) {
        path.push(next);
        next = *orders[next].after.iter().find(|other| stuck.contains(other))?;
    }
    Some(path.into_iter().skip_while(|index| *index != next).collect())
}

/// Which objects cannot be written before which others.
#[derive(Default)]
pub struct WriteOrder {
    orders: Vec<ApplyOrder>,
    /// For each object, the length of the longest chain of objects that it waits for.
    depths: Vec<usize>,
}

impl WriteOrder {
    pub fn new(orders: Vec<ApplyOrder>) -> Self {
        let mut depths = vec![0; orders.len()];
        for index in dependencies_first(&orders).0 {
            depths[index] = orders[index].after.iter().map(|other| depths[*other] + 1).max().unwrap_or(0);
        }
        Self { orders, depths }
    }

    /// Whether `object` cannot be written before `first` is, because of its wave or of what it waits for.
    pub fn must_follow(&self, object: usize, first: usize) -> bool {
        let may_wait_for_first = |index: usize| self.depths[index] > self.depths[first];
        self.orders[object].wave > self.orders[first].wave || reaches(&self.orders, object, first, may_wait_for_first)
    }
}

/// Whether `from` is `to`, or waits for it through any number of others.
///
/// The search goes on only from objects that `may_lead_there`.
pub fn reaches(orders: &[ApplyOrder], from: usize, to: usize, may_lead_there: impl Fn(usize) -> bool) -> bool {
    let mut unvisited = VecDeque::from([from]);
    let mut known = HashSet::from([from]);
    while let Some(index) = unvisited.pop_front() {
        if index == to {
            return true;
        }
        if may_lead_there(index) {
            unvisited.extend(orders[index].after.iter().filter(|other| known.insert(**other)));
        }
    }
    false
}
