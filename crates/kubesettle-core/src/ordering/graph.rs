//! Walks over which objects wait for which. None recurses, as a chain can be as long as the input.

use std::collections::{HashSet, VecDeque};

use super::ApplyOrder;

/// The objects in an order that puts each after those that it waits for, and those that a cycle leaves no place for.
pub fn dependencies_first(places: &[ApplyOrder]) -> (Vec<usize>, HashSet<usize>) {
    let mut dependents = vec![Vec::new(); places.len()];
    for (index, place) in places.iter().enumerate() {
        place.after.iter().for_each(|other| dependents[*other].push(index));
    }
    let mut unmet: Vec<_> = places.iter().map(|place| place.after.len()).collect();
    let mut free: Vec<_> = (0..places.len()).filter(|index| unmet[*index] == 0).collect();
    let mut order = Vec::new();
    while let Some(index) = free.pop() {
        order.push(index);
        for dependent in &dependents[index] {
            unmet[*dependent] -= 1;
            free.extend((unmet[*dependent] == 0).then_some(*dependent));
        }
    }
    (order, (0..places.len()).filter(|index| unmet[*index] > 0).collect())
}

/// Objects of which each waits for the next, and the last for the first.
pub fn find_cycle(places: &[ApplyOrder]) -> Option<Vec<usize>> {
    let (_, stuck) = dependencies_first(places);
    let (mut path, mut visited, mut next) = (Vec::new(), HashSet::new(), *stuck.iter().min()?);
    while visited.insert(next) {
        path.push(next);
        next = *places[next].after.iter().find(|other| stuck.contains(other))?;
    }
    Some(path.into_iter().skip_while(|index| *index != next).collect())
}

/// Which objects cannot be written before which others.
#[derive(Default)]
pub struct WriteOrder {
    places: Vec<ApplyOrder>,
    /// For each object, the length of the longest chain of objects that it waits for.
    depths: Vec<usize>,
}

impl WriteOrder {
    pub fn new(places: Vec<ApplyOrder>) -> Self {
        let mut depths = vec![0; places.len()];
        for index in dependencies_first(&places).0 {
            depths[index] = places[index].after.iter().map(|other| depths[*other] + 1).max().unwrap_or(0);
        }
        Self { places, depths }
    }

    /// Whether `object` cannot be written before `first` is, because of its wave or of what it waits for.
    pub fn must_follow(&self, object: usize, first: usize) -> bool {
        let may_wait_for_first = |index: usize| self.depths[index] > self.depths[first];
        self.places[object].wave > self.places[first].wave || reaches(&self.places, object, first, may_wait_for_first)
    }
}

/// Whether `from` is `to`, or waits for it through any number of others.
///
/// The search goes on only from objects that `may_lead_there`.
pub fn reaches(places: &[ApplyOrder], from: usize, to: usize, may_lead_there: impl Fn(usize) -> bool) -> bool {
    let mut unvisited = VecDeque::from([from]);
    let mut known = HashSet::from([from]);
    while let Some(index) = unvisited.pop_front() {
        if index == to {
            return true;
        }
        if may_lead_there(index) {
            unvisited.extend(places[index].after.iter().filter(|other| known.insert(**other)));
        }
    }
    false
}
