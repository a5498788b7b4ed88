//! Works out, before the first write, when each object is written and what it waits for.

mod admission;
pub mod annotations;
mod graph;
pub mod group;
mod services;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};
use std::fmt;

use self::annotations::OrderingAnnotations;
pub use self::graph::WriteOrder;
use self::graph::reaches;
use self::group::Group;
use self::services::through_services;
use crate::model::resource::{DEFINITIONS, NAMESPACES};
use crate::spec::target::TargetSpec;

/// Hooks come before and after the other objects, whatever their waves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    /// Helm's `pre-` hooks and Argo CD's `PreSync`.
    Pre,
    /// All else.
    #[default]
    Main,
    /// Helm's `post-` hooks and Argo CD's `PostSync`.
    Post,
}

/// Objects that settle before those of the next wave are written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Wave {
    /// Its phase.
    pub phase: Phase,
    /// Its place in the phase.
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

/// An object that is to be given a place.
pub struct Unplaced<'a> {
    /// Which object.
    pub target: &'a TargetSpec,
    /// What its annotations say.
    pub cues: &'a OrderingAnnotations,
    /// Its phase, which for a hook can depend on the command.
    pub phase: Phase,
}

/// Why there is no order, and the index of the object to point at.
#[derive(Debug)]
pub struct OrderingError(pub usize, pub String);

/// What to do about a `depends-on` that names none of the objects.
#[derive(Clone, Copy, PartialEq)]
pub enum IfMissing {
    /// Nothing would show that it has settled.
    Refuse,
    /// It has no bearing on the order of deletions.
    Ignore,
}

/// The place of each object.
pub fn arrange(objects: &[Unplaced<'_>], if_missing: IfMissing) -> Result<Vec<ApplyOrder>, OrderingError> {
    let wave = |object: &Unplaced<'_>| Wave { phase: object.phase, number: object.cues.number };
    let mut places: Vec<_> =
        objects.iter().map(|object| ApplyOrder { wave: wave(object), after: Vec::new() }).collect();
    let mut by_name = HashMap::<&str, Vec<usize>>::new();
    for (index, object) in objects.iter().enumerate() {
        by_name.entry(&object.target.name).or_default().push(index);
    }
    let named = |name: &str| by_name.get(name).into_iter().flatten().copied();

    for (index, Unplaced { target, cues, .. }) in objects.iter().enumerate() {
        for dependency in &cues.depends_on {
            let meant: Vec<_> =
                named(&dependency.name).filter(|it| dependency.means(objects[*it].target, target)).collect();
            let fault = match meant.iter().map(|it| objects[*it].target.reference()).collect::<Vec<_>>()[..] {
                [] if if_missing == IfMissing::Refuse => "is not among these manifests (a kind needs its full name)",
                [ref first, ref rest @ ..] if rest.iter().any(|other| other != first) => "could be several objects",
                _ => {
                    places[index].after.extend(meant.first());
                    continue;
                }
            };
            return Err(OrderingError(
                index,
                format!("{} depends on {}, which {fault}", target.reference(), dependency.source),
            ));
        }
    }
    for (index, Unplaced { target, .. }) in objects.iter().enumerate() {
        let find = |name: &str, resource| named(name).find(|it| objects[*it].target.resource == resource);
        let namespace = target.namespace.as_deref().and_then(|name| find(name, NAMESPACES));
        let definition = find(&target.resource.definition_name(), DEFINITIONS);
        // As in Argo CD, these move up to the wave of their first user.
        for foundation in namespace.into_iter().chain(definition) {
            places[foundation].wave = places[foundation].wave.min(places[index].wave);
        }
        let held_namespace = namespace.filter(|namespace| !objects[*namespace].cues.depends_on.is_empty());
        places[index].after.extend(held_namespace.into_iter().chain(definition));
    }
    check(objects, &places)?;
    let mut awaited = places.iter().flat_map(|place| place.after.iter().copied()).collect();
    line_up_helm_hooks(objects, &mut places, &mut awaited);
    put_behind_webhooks(objects, &mut places, &mut awaited);
    Ok(places)
}

fn check(objects: &[Unplaced<'_>], places: &[ApplyOrder]) -> Result<(), OrderingError> {
    let name = |index: usize| objects[index].target.reference().to_string();
    if let Some(cycle) = graph::find_cycle(places).or_else(|| graph::find_cycle(&through_services(objects, places))) {
        let names: Vec<_> = cycle.iter().chain(cycle.first()).map(|index| name(*index)).collect();
        return Err(OrderingError(
            cycle[0],
            format!("these objects depend on each other in a cycle: {}", names.join(" -> ")),
        ));
    }
    for (index, place) in places.iter().enumerate() {
        if let Some(later) = place.after.iter().find(|other| places[**other].wave > place.wave) {
            let (ours, theirs) = (place.wave, places[*later].wave);
            let cycle =
                format!("{} in {ours} depends on {} in {theirs}, which waits for it", name(index), name(*later));
            return Err(OrderingError(index, format!("these objects form a cycle: {cycle}")));
        }
    }
    Ok(())
}

/// Adds a wait that no annotation asks for, unless one asks for the opposite.
///
/// `awaited` has the objects that any other waits for.
fn wait_if_possible(places: &mut [ApplyOrder], awaited: &mut HashSet<usize>, index: usize, first: usize) {
    if !reaches(places, first, index, |_| awaited.contains(&index)) {
        places[index].after.push(first);
        awaited.insert(first);
    }
}

/// Helm runs the hooks of one weight one after the other, by name.
fn line_up_helm_hooks(objects: &[Unplaced<'_>], places: &mut [ApplyOrder], awaited: &mut HashSet<usize>) {
    let is_run =
        |it: &Unplaced<'_>| it.target.runs_once() && it.cues.hook.as_ref().is_some_and(annotations::Hook::is_helms);
    let mut hooks: Vec<_> = (0..objects.len()).filter(|index| is_run(&objects[*index])).collect();
    hooks.sort_by_key(|index| (places[*index].wave, &objects[*index].target.name));
    for pair in hooks.windows(2) {
        if places[pair[0]].wave == places[pair[1]].wave {
            wait_if_possible(places, awaited, pair[1], pair[0]);
        }
    }
}

fn put_behind_webhooks(objects: &[Unplaced<'_>], places: &mut [ApplyOrder], awaited: &mut HashSet<usize>) {
    let webhooks = objects.iter().enumerate().filter(|(_, object)| object.target.is_webhook());
    for (webhook, configuration) in webhooks.filter_map(|(index, it)| Some((index, it.target.manifest.as_ref()?))) {
        for (index, Unplaced { target, .. }) in objects.iter().enumerate() {
            if places[index].wave >= places[webhook].wave
                && Group::of(&target.resource) > Group::Admission
                && admission::awaits(configuration, target)
            {
                wait_if_possible(places, awaited, index, webhook);
            }
        }
    }
}

/// For each object, a number that is higher than those of all that it is written after.
pub fn tiers(targets: &[&TargetSpec], places: &[ApplyOrder]) -> Vec<usize> {
    let mut ranks: Vec<_> =
        targets.iter().zip(places).map(|(it, place)| (place.wave, Group::of(&it.resource), 0)).collect();
    for index in graph::dependencies_first(places).0 {
        let above =
            places[index].after.iter().map(|other| ranks[*other]).map(|(wave, group, depth)| (wave, group, depth + 1));
        ranks[index] = above.fold(ranks[index], Ord::max);
    }
    let mut distinct = ranks.clone();
    distinct.sort();
    distinct.dedup();
    ranks.iter().map(|rank| distinct.partition_point(|other| other < rank)).collect()
}
