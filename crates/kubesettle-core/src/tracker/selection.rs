//! Targets that are chosen by their labels or fields, and come and go with them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::streams::NotSynced;
use super::target::Origin;
use super::{TargetId, Tracker};
use crate::model::interest::{Filter, Interest};
use crate::model::labels::Selector;
use crate::model::object::{Object, Uid};
use crate::model::pin::Write;
use crate::model::resource::Resource;
use crate::model::store::Seen;
use crate::model::time::{Moment, Now};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::{Outcome, Update};

/// The objects that a command is about.
pub enum Subjects {
    /// These.
    Objects(Vec<TargetSpec>),
    /// Whatever is of these kinds and in this scope, with the goal that each has.
    Selected(Vec<Resource>, Scope, Goal),
}

/// Which objects of a kind are selected.
#[derive(Clone, Default)]
pub struct Scope {
    /// `None` for all namespaces.
    pub namespace: Option<String>,
    /// Their labels.
    pub labels: Selector,
    /// A field selector, or nothing.
    pub fields: String,
}

#[derive(Default)]
pub struct Selection {
    /// One for each kind.
    pub interests: Vec<Interest>,
    /// Whether all its members must be worked out again.
    is_stale: bool,
    /// The objects that may have joined or left it, each with the place of its kind.
    changed: Vec<(usize, Arc<Object>)>,
    pub blind: Option<NotSynced>,
    /// Whether the members are fixed. What is to go is chosen once, or a replacement would be waited for as well.
    is_closed: bool,
    scope: Scope,
    goal: Goal,
    adds_aside: bool,
    members: BTreeMap<(usize, Uid), TargetId>,
    has_had_members: bool,
}

impl Selection {
    pub fn has_work(&self) -> bool {
        (self.is_stale || !self.changed.is_empty()) && !self.is_closed
    }

    /// Any object of this resource may have changed.
    pub fn note_list(&mut self, resource: &Resource) {
        self.is_stale |= self.kind_of(resource).is_some();
    }

    /// Takes the versions of an object from before and after an event. Returns whether their kind is selected.
    pub fn note_event<'a>(&mut self, resource: &Resource, versions: impl Iterator<Item = &'a Arc<Object>>) -> bool {
        let Some(kind) = self.kind_of(resource) else { return false };
        self.changed.extend(versions.filter(|_| !self.is_closed).map(|object| (kind, object.clone())));
        true
    }

    pub fn kind_of(&self, resource: &Resource) -> Option<usize> {
        self.interests.iter().position(|interest| interest.resource == *resource)
    }

    /// Whether it has been read and has no member. That is neither success nor failure.
    pub fn is_unmatched(&self) -> bool {
        !self.interests.is_empty() && !self.is_closed && self.blind.is_none() && self.members.is_empty()
    }

    /// Says what was looked for, if it is unmatched.
    pub fn unmatched(&self) -> Option<String> {
        self.is_unmatched().then(|| {
            let kinds: Vec<_> = self.interests.iter().map(|interest| &*interest.resource.plural).collect();
            let Scope { labels, fields, .. } = &self.scope;
            let labels = if labels.is_empty() { String::new() } else { format!(" with labels {labels}") };
            let fields = if fields.is_empty() { String::new() } else { format!(" where {fields}") };
            format!("there are no {}{labels}{fields}", kinds.join(" or "))
        })
    }

    fn spec_of(&self, resource: &Resource, object: &Object) -> TargetSpec {
        let mut spec = TargetSpec::named(resource.clone(), object.namespace().unwrap_or_default(), object.name());
        spec.goal = self.goal.clone();
        spec
    }
}

impl Tracker {
    /// Adds targets that we do not write. Those that are set aside have no say until they are taken up.
    pub fn add_subjects(&mut self, subjects: Subjects, aside: bool, moment: Moment) {
        match subjects {
            Subjects::Objects(specs) => specs.into_iter().for_each(|spec| self.add_named(spec, aside, moment)),
            Subjects::Selected(resources, scope, goal) => {
                let interest = |resource: Resource| {
                    let any_member = TargetSpec { goal: goal.clone(), ..TargetSpec::named(resource.clone(), "", "") };
                    let (filter, detail) =
                        (Filter::Labels(scope.labels.clone()), any_member.judged_by(&self.criteria).interest().detail);
                    let interest = Interest::new(resource, scope.namespace.as_deref(), filter, detail);
                    Interest { fields: scope.fields.clone(), ..interest.testing(goal.conditions()) }
                };
                let interests: Vec<_> = resources.into_iter().map(interest).collect();
                interests.iter().for_each(|interest| self.streams.want(interest));
                let blind = Some(NotSynced::Pending);
                self.selection = Selection {
                    interests,
                    is_stale: true,
                    blind,
                    scope,
                    goal,
                    adds_aside: aside,
                    ..Selection::default()
                };
            }
        }
    }

    /// One that the caller has written is measured against that write.
    fn add_named(&mut self, mut spec: TargetSpec, aside: bool, moment: Moment) {
        let reply = spec.written.take();
        let id = self.add(spec, if reply.is_some() { Origin::Written } else { Origin::Named }, aside);
        if let Some((write, object)) = reply.and_then(|reply| Some((Write::of_caller(&reply), self.read(id, reply)?))) {
            self.pin(id, object, Some(write), Now::new(moment, None));
        }
    }

    pub(super) fn update_selection(&mut self, now: Now) {
        if !self.selection.has_work() {
            return;
        }
        let (was_unmatched, changed) = (self.selection.is_unmatched(), std::mem::take(&mut self.selection.changed));
        let is_whole = self.selection.is_stale || self.selection.blind.is_some() || self.selection.goal.is_gone();
        let changed = Some(&changed[..]).filter(|_| !is_whole);
        let matches = self.matches(changed);
        (self.selection.is_stale, self.selection.blind) = (false, matches.as_ref().err().cloned());
        let Ok(matches) = matches else { return };
        self.selection.has_had_members |= !matches.is_empty();
        match self.selection.goal {
            _ if self.criteria.must_exist && !self.selection.has_had_members => self.dead_end = Some(Outcome::Failed),
            Goal::Gone { once_created: true } if matches.is_empty() => {}
            Goal::Gone { .. } => self.close_selection(matches, now),
            _ => self.update_members(matches, changed),
        }
        let goes_on = self.dead_end.is_none() && !self.is_one_look;
        if let Some(unmatched) = self.selection.unmatched().filter(|_| goes_on && !was_unmatched) {
            self.notify(Update::notice(format!("{unmatched}; waiting for one to appear")));
        }
    }

    /// Each match, with the place of its kind among the selection's. With `changed`, only those of the same names.
    fn matches(&self, changed: Option<&[(usize, Arc<Object>)]>) -> Result<Vec<(usize, Seen)>, NotSynced> {
        let mut matches = Vec::new();
        for (kind, interest) in self.selection.interests.iter().enumerate() {
            let store = &self.streams.in_view(interest)?.store;
            let of_kind = changed.into_iter().flatten().filter(|(other, _)| *other == kind);
            let named = of_kind.filter_map(|(_, object)| store.get(object.namespace(), object.name()));
            let all = named.chain(changed.is_none().then(|| store.all()).into_iter().flatten());
            matches.extend(all.filter(|seen| interest.includes(&seen.object)).map(|seen| (kind, seen.clone())));
        }
        Ok(matches)
    }

    fn update_members(&mut self, matches: Vec<(usize, Seen)>, changed: Option<&[(usize, Arc<Object>)]>) {
        let members = &mut self.selection.members;
        let mut former = match changed {
            Some(changed) => {
                changed.iter().filter_map(|(kind, it)| members.remove_entry(&(*kind, it.uid().clone()))).collect()
            }
            None => std::mem::take(members),
        };
        for (kind, Seen { object, .. }) in matches {
            let key = (kind, object.uid().clone());
            let id = former.remove(&key).or(self.selection.members.get(&key).copied()).unwrap_or_else(|| {
                let interest = self.selection.interests[kind].clone();
                let spec = self.selection.spec_of(&interest.resource, &object);
                self.insert(spec, Some(interest), Origin::Selected, false)
            });
            self.selection.members.insert(key, id);
        }
        for (key, id) in former {
            // A Job that its TTL removes has still succeeded or failed.
            if self.targets.get(&id).is_some_and(|target| target.has_failed() || target.has_expired()) {
                self.selection.members.insert(key, id);
            } else if let Some(left) = self.retire(id) {
                self.notify(Update::Unselected { object: left.reference() });
            }
        }
    }

    /// From here on each is watched by its name, so that losing a label does not pass for having gone.
    fn close_selection(&mut self, matches: Vec<(usize, Seen)>, now: Now) {
        for (kind, held) in matches {
            let spec = self.selection.spec_of(&self.selection.interests[kind].resource, &held.object);
            let id = self.add(spec, Origin::Selected, self.selection.adds_aside);
            if let Some(target) = self.targets.get_mut(&id) {
                target.pin_as_read(&held, self.tick, now);
            }
        }
        self.selection.interests.iter().for_each(|interest| self.streams.release(interest));
        self.selection.is_closed = true;
    }
}
