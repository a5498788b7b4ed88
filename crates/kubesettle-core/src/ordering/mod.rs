//! Works out, before the first write, when each object is written and what it waits for.

mod admission;
mod error;
mod graph;
pub mod group;
mod services;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;

use self::error::OrderingCause;
pub use self::error::OrderingError;
pub use self::graph::WriteOrder;
use self::graph::reaches;
use self::group::WriteGroup;
use self::services::through_services;
use crate::model::resource::{CRDS, NAMESPACES};
pub use crate::spec::annotations::Phase;
use crate::spec::annotations::{Hook, OrderingAnnotations};
use crate::spec::target::TargetSpec;

/// Objects that settle before those of the next wave are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wave {
    /// Its phase.
    pub phase: Phase,
    /// Its number within the phase.
    pub number: i64,
}

impl fmt::Display for Wave {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hooks = match self.phase {
            Phase::Pre => " of the pre-hooks",
            Phase::Main => "",
            Phase::Post => " of the post-hooks",
        };
        write!(f, "wave {}{hooks}", self.number)
    }
}

/// When an object is written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ApplyOrder {
    /// Its wave.
    pub wave: Wave,
    /// The objects that must have settled first, by their index.
    pub after: Vec<usize>,
}

/// An object whose order is to be worked out.
pub struct OrderInput<'a> {
    /// Which object.
    pub target: &'a TargetSpec,
    /// What its annotations say.
    pub ordering_annotations: &'a OrderingAnnotations,
    /// Its phase, which for a hook can depend on the command.
    pub phase: Phase,
}

/// What to do about a `depends-on` that names none of the objects.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    /// Return an error, since nothing would show that the dependency has settled.
    Refuse,
    /// Go on without it, since it does not affect the order of deletions.
    Ignore,
}

/// Works out the wave of each object, and the objects that it waits for.
///
/// # Errors
///
/// If a `depends-on` does not name exactly one of the objects, or they wait for each other in a cycle.
pub fn compute_order(objects: &[OrderInput<'_>], if_missing: IfMissing) -> Result<Vec<ApplyOrder>, OrderingError> {
    let mut orders = Vec::with_capacity(objects.len());
    let mut by_name = ByName::default();
    for (index, object) in objects.iter().enumerate() {
        orders.push(ApplyOrder {
            wave: Wave { phase: object.phase, number: object.ordering_annotations.number },
            after: Vec::new(),
        });
        by_name.0.entry(&object.target.name).or_default().push(index);
    }
    add_declared_dependencies(objects, &by_name, if_missing, &mut orders)?;
    add_namespaces_and_crds(objects, &by_name, &mut orders);
    check_for_cycles(objects, &orders)?;

    let mut awaited = orders.iter().flat_map(|order| order.after.iter().copied()).collect();
    line_up_helm_hooks(objects, &mut orders, &mut awaited);
    put_behind_webhooks(objects, &mut orders, &mut awaited);
    Ok(orders)
}

/// The indexes of the objects that have each name.
#[derive(Default)]
struct ByName<'a>(HashMap<&'a str, Vec<usize>>);

impl ByName<'_> {
    fn get(&self, name: &str) -> impl Iterator<Item = usize> {
        self.0.get(name).into_iter().flatten().copied()
    }
}

/// Makes each object wait for those in its `depends-on`.
fn add_declared_dependencies(
    objects: &[OrderInput<'_>],
    by_name: &ByName<'_>,
    if_missing: IfMissing,
    orders: &mut [ApplyOrder],
) -> Result<(), OrderingError> {
    let keys: Vec<_> = objects.iter().map(|object| object.target.object_key()).collect();
    for (index, OrderInput { target, ordering_annotations, .. }) in objects.iter().enumerate() {
        for pattern in &ordering_annotations.depends_on {
            let mut matches =
                by_name.get(&pattern.name).filter(|other| pattern.matches(&keys[*other], target.namespace.as_deref()));
            let object = || Box::new(target.reference());
            let Some(first) = matches.next() else {
                if if_missing == IfMissing::Ignore {
                    continue;
                }
                let cause = OrderingCause::MissingDependency { object: object(), entry: pattern.source.clone() };
                return Err(OrderingError(index, cause));
            };
            if matches.any(|other| objects[other].target.reference() != objects[first].target.reference()) {
                let cause = OrderingCause::AmbiguousDependency { object: object(), entry: pattern.source.clone() };
                return Err(OrderingError(index, cause));
            }
            orders[index].after.push(first);
        }
    }
    Ok(())
}

/// Makes sure that no object is written before its Namespace and its CRD, where those are among the objects.
fn add_namespaces_and_crds(objects: &[OrderInput<'_>], by_name: &ByName<'_>, orders: &mut [ApplyOrder]) {
    let find = |name: &str, resource| by_name.get(name).find(|index| objects[*index].target.resource == resource);
    for (index, OrderInput { target, .. }) in objects.iter().enumerate() {
        let namespace = target.namespace.as_deref().and_then(|name| find(name, NAMESPACES));
        let crd = find(&target.resource.crd_name(), CRDS);
        // As in Argo CD, these move up to the wave of their first user.
        for foundation in namespace.into_iter().chain(crd) {
            orders[foundation].wave = orders[foundation].wave.min(orders[index].wave);
        }
        // The order of kinds puts a Namespace first, unless it has to wait for something itself.
        if let Some(namespace) = namespace
            && !objects[namespace].ordering_annotations.depends_on.is_empty()
        {
            orders[index].after.push(namespace);
        }
        orders[index].after.extend(crd);
    }
}

fn check_for_cycles(objects: &[OrderInput<'_>], orders: &[ApplyOrder]) -> Result<(), OrderingError> {
    let reference = |index: usize| objects[index].target.reference();
    if let Some(cycle) = graph::find_cycle(orders).or_else(|| graph::find_cycle(&through_services(objects, orders))) {
        return Err(OrderingError(cycle[0], OrderingCause::Cycle(cycle.into_iter().map(reference).collect())));
    }
    for (index, order) in orders.iter().enumerate() {
        if let Some(&later) = order.after.iter().find(|other| orders[**other].wave > order.wave) {
            let cause = OrderingCause::DependencyInLaterWave {
                object: Box::new(reference(index)),
                wave: order.wave,
                dependency: Box::new(reference(later)),
                later_wave: orders[later].wave,
            };
            return Err(OrderingError(index, cause));
        }
    }
    Ok(())
}

/// Makes the object at `index` wait for `first`, unless `first` already waits for it.
///
/// `awaited` has the objects that any other waits for.
fn wait_if_possible(orders: &mut [ApplyOrder], awaited: &mut HashSet<usize>, index: usize, first: usize) {
    if !reaches(orders, first, index, |_| awaited.contains(&index)) {
        orders[index].after.push(first);
        awaited.insert(first);
    }
}

/// Helm runs the hooks of one weight one after the other, by name.
fn line_up_helm_hooks(objects: &[OrderInput<'_>], orders: &mut [ApplyOrder], awaited: &mut HashSet<usize>) {
    let is_run_by_helm = |object: &OrderInput<'_>| {
        object.target.runs_once() && object.ordering_annotations.hook.as_ref().is_some_and(Hook::is_from_helm)
    };
    let mut hooks: Vec<_> = (0..objects.len()).filter(|index| is_run_by_helm(&objects[*index])).collect();
    hooks.sort_by_key(|index| (orders[*index].wave, &objects[*index].target.name));
    for &[earlier, later] in hooks.array_windows() {
        if orders[earlier].wave == orders[later].wave {
            wait_if_possible(orders, awaited, later, earlier);
        }
    }
}

/// Makes each custom resource wait for the webhook configurations that would see its write.
fn put_behind_webhooks(objects: &[OrderInput<'_>], orders: &mut [ApplyOrder], awaited: &mut HashSet<usize>) {
    for (webhook, object) in objects.iter().enumerate().filter(|(_, object)| object.target.is_webhook()) {
        let Some(configuration) = &object.target.manifest else { continue };
        for (index, OrderInput { target, .. }) in objects.iter().enumerate() {
            if orders[index].wave >= orders[webhook].wave
                && WriteGroup::of(&target.resource) > WriteGroup::Admission
                && admission::awaits(configuration, target)
            {
                wait_if_possible(orders, awaited, index, webhook);
            }
        }
    }
}

/// For each object, a number that is higher than the numbers of all the objects that are written before it.
pub fn tiers(targets: &[&TargetSpec], orders: &[ApplyOrder]) -> Vec<usize> {
    // A rank is a wave, a group of kinds, and a depth in the chain of dependencies.
    let mut ranks: Vec<_> =
        targets.iter().zip(orders).map(|(target, order)| (order.wave, WriteGroup::of(&target.resource), 0)).collect();
    for index in graph::dependencies_first(orders).0 {
        for &dependency in &orders[index].after {
            let (wave, group, depth) = ranks[dependency];
            ranks[index] = ranks[index].max((wave, group, depth + 1));
        }
    }
    let mut distinct = ranks.clone();
    distinct.sort();
    distinct.dedup();
    ranks.iter().map(|rank| distinct.partition_point(|other| other < rank)).collect()
}
