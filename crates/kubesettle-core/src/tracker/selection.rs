//! Targets that are chosen by their labels or fields, and come and go with them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::streams::NotSynced;
use super::target::{Origin, Role};
use super::{TargetId, Tracker};
use crate::Update;
use crate::model::interest::{Filter, Interest};
use crate::model::labels::Selector;
use crate::model::object::{Object, Uid};
use crate::model::pin::Write;
use crate::model::resource::Resource;
use crate::model::store::Seen;
use crate::model::time::{Moment, Now};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;

/// The objects that a command is about.
pub enum Subjects {
    /// These objects.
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
    /// The objects that may have joined or left it, each with the index of its kind.
    changed: Vec<(usize, Arc<Object>)>,
    /// Why its members are not known just now.
    pub not_synced: Option<NotSynced>,
    /// Whether the members are fixed. What is to go is chosen once, or a replacement would be waited for as well.
    is_closed: bool,
    scope: Scope,
    goal: Goal,
    /// The role of the members of a closed selection.
    role: Role,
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
        if !self.is_closed {
            self.changed.extend(versions.map(|object| (kind, object.clone())));
        }
        true
    }

    pub fn kind_of(&self, resource: &Resource) -> Option<usize> {
        self.interests.iter().position(|interest| interest.resource == *resource)
    }

    /// Whether it has been read and has no member. That is neither success nor failure.
    pub fn is_unmatched(&self) -> bool {
        !self.interests.is_empty() && !self.is_closed && self.not_synced.is_none() && self.members.is_empty()
    }

    /// Says what was looked for, if it is unmatched.
    pub fn unmatched(&self) -> Option<String> {
        if !self.is_unmatched() {
            return None;
        }
        let kinds: Vec<_> = self.interests.iter().map(|interest| &*interest.resource.plural).collect();
        let Scope { labels, fields, .. } = &self.scope;
        let labels = if labels.is_empty() { String::new() } else { format!(" with labels {labels}") };
        let fields = if fields.is_empty() { String::new() } else { format!(" where {fields}") };
        Some(format!("there are no {}{labels}{fields}", kinds.join(" or ")))
    }

    fn spec_of(&self, resource: &Resource, object: &Object) -> TargetSpec {
        let mut spec = TargetSpec::named(resource.clone(), object.namespace().unwrap_or_default(), object.name());
        spec.goal = self.goal.clone();
        spec
    }
}

impl Tracker {
    /// Adds targets that we do not write.
    pub fn add_subjects(&mut self, subjects: Subjects, role: Role, now: Moment) {
        match subjects {
            Subjects::Objects(specs) => {
                for spec in specs {
                    self.add_named(spec, role, now);
                }
            }
            Subjects::Selected(resources, scope, goal) => self.select(resources, scope, goal, role),
        }
    }

    fn select(&mut self, resources: Vec<Resource>, scope: Scope, goal: Goal, role: Role) {
        let mut interests = Vec::new();
        for resource in resources {
            let any_member = TargetSpec { goal: goal.clone(), ..TargetSpec::named(resource.clone(), "", "") };
            let detail = any_member.judged_by(&self.criteria).interest().detail;
            let interest =
                Interest::new(resource, scope.namespace.as_deref(), Filter::Labels(scope.labels.clone()), detail);
            let interest =
                Interest { fields: scope.fields.as_str().into(), ..interest.with_conditions(goal.conditions()) };
            self.watches.streams.want(&interest);
            interests.push(interest);
        }
        let not_synced = Some(NotSynced::Pending);
        self.selection = Selection { interests, is_stale: true, not_synced, scope, goal, role, ..Selection::default() };
    }

    /// An object that the caller has written is measured against that write.
    fn add_named(&mut self, mut spec: TargetSpec, role: Role, now: Moment) {
        let Some(reply) = spec.written.take() else {
            self.add_target(spec, Origin::Named, role);
            return;
        };
        let id = self.add_target(spec, Origin::Written, role);
        let write = Write::of_caller(&reply);
        if let Some(object) = self.read(id, reply) {
            self.pin(id, object, Some(write), Now::new(now, None));
        }
    }

    pub(super) fn update_selection(&mut self, now: Now) {
        if !self.selection.has_work() {
            return;
        }
        let was_unmatched = self.selection.is_unmatched();
        let changed = std::mem::take(&mut self.selection.changed);
        let is_whole = self.selection.is_stale || self.selection.not_synced.is_some() || self.selection.goal.is_gone();
        let changed = if is_whole { None } else { Some(&changed[..]) };
        let matches = self.matches(changed);
        self.selection.is_stale = false;
        self.selection.not_synced = matches.as_ref().err().cloned();
        let Ok(matches) = matches else { return };
        self.selection.has_had_members |= !matches.is_empty();
        match self.selection.goal {
            _ if self.criteria.must_exist && !self.selection.has_had_members => self.wait.fail(),
            Goal::Gone { once_created: true } if matches.is_empty() => {}
            Goal::Gone { .. } => self.close_selection(matches, now),
            _ => self.update_members(matches, changed),
        }
        let goes_on = self.wait.may_succeed() && !self.checks_once;
        if goes_on
            && !was_unmatched
            && let Some(unmatched) = self.selection.unmatched()
        {
            self.notify(Update::notice(format!("{unmatched}; waiting for one to appear")));
        }
    }

    /// Each match, with the index of its kind among the selection's. With `changed`, only those of the same names.
    fn matches(&self, changed: Option<&[(usize, Arc<Object>)]>) -> Result<Vec<(usize, Seen)>, NotSynced> {
        let mut matches = Vec::new();
        for (kind, interest) in self.selection.interests.iter().enumerate() {
            let store = &self.watches.streams.synced(interest)?.store;
            let candidates: Vec<_> = match changed {
                Some(changed) => {
                    let of_kind = changed.iter().filter(|(other, _)| *other == kind);
                    of_kind.filter_map(|(_, object)| store.get(object.namespace(), object.name())).collect()
                }
                None => store.all().collect(),
            };
            let included = candidates.into_iter().filter(|seen| interest.includes(&seen.object));
            matches.extend(included.map(|seen| (kind, seen.clone())));
        }
        Ok(matches)
    }

    fn update_members(&mut self, matches: Vec<(usize, Seen)>, changed: Option<&[(usize, Arc<Object>)]>) {
        let members = &mut self.selection.members;
        let mut former = match changed {
            Some(changed) => changed
                .iter()
                .filter_map(|(kind, object)| members.remove_entry(&(*kind, object.uid().clone())))
                .collect(),
            None => std::mem::take(members),
        };
        for (kind, Seen { object, .. }) in matches {
            let key = (kind, object.uid().clone());
            let id = former.remove(&key).or(self.selection.members.get(&key).copied()).unwrap_or_else(|| {
                let interest = self.selection.interests[kind].clone();
                let spec = self.selection.spec_of(&interest.resource, &object);
                self.insert(spec, Some(interest), Origin::Selected, Role::Reported)
            });
            self.selection.members.insert(key, id);
        }
        for (key, id) in former {
            // A Job that its TTL removes has still succeeded or failed.
            if self.targets.get(id).is_some_and(|target| target.has_failed() || target.has_expired()) {
                self.selection.members.insert(key, id);
            } else if let Some(left) = self.remove_target(id) {
                self.notify(Update::Unselected { object: left.reference() });
            }
        }
    }

    /// From here on each member is watched by its name, so that losing a label does not pass for having gone.
    fn close_selection(&mut self, matches: Vec<(usize, Seen)>, now: Now) {
        for (kind, held) in matches {
            let spec = self.selection.spec_of(&self.selection.interests[kind].resource, &held.object);
            let id = self.add_target(spec, Origin::Selected, self.selection.role);
            if let Some(target) = self.targets.get_mut(id) {
                target.pin_as_read(&held, self.outbox.tick(), now);
            }
        }
        for interest in &self.selection.interests {
            self.watches.streams.release(interest);
        }
        self.selection.is_closed = true;
    }
}
