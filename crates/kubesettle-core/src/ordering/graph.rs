//! Walks over which objects wait for which. None recurses, as a chain can be as long as the input.

use std::collections::HashSet;

use super::Place;

/// The objects in an order that puts each after those that it waits for, and those that a cycle leaves no place for.
pub fn dependencies_first(places: &[Place]) -> (Vec<usize>, HashSet<usize>) {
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
pub fn find_cycle(places: &[Place]) -> Option<Vec<usize>> {
    let (_, stuck) = dependencies_first(places);
    let (mut path, mut visited, mut next) = (Vec::new(), HashSet::new(), *stuck.iter().min()?);
    while visited.insert(next) {
        path.push(next);
        next = *places[next].after.iter().find(|other| stuck.contains(other))?;
    }
    Some(path.into_iter().skip_while(|index| *index != next).collect())
}

/// Whether `object` cannot be written before `first` is, because of its wave or of what it waits for.
pub fn must_follow<'a>(place: impl Fn(usize) -> &'a Place, object: usize, first: usize) -> bool {
    place(object).wave > place(first).wave || reaches(place, object, first)
}

/// Whether `from` is `to`, or waits for it through any number of others.
pub fn reaches<'a>(place: impl Fn(usize) -> &'a Place, from: usize, to: usize) -> bool {
    let (mut unvisited, mut known) = (vec![from], HashSet::from([from]));
    while let Some(index) = unvisited.pop() {
        if index == to {
            return true;
        }
        unvisited.extend(place(index).after.iter().filter(|other| known.insert(**other)));
    }
    false
}
