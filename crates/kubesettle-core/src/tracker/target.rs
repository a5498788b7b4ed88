//! One object that is waited for: which version of it counts, and what must be watched for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::key_filter::KeyFilter;
use super::search::Found;
use super::stream::{Health, Stream};
use super::streams::{NotSynced, Streams};
use super::{TargetId, removal};
use crate::json::Json;
use crate::model::annotations::is_hook;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Detail, Object, Uid};
use crate::model::pin::Pin;
use crate::model::resource::{AUTOSCALERS, CRDS, EVENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::model::store::Seen;
use crate::model::time::{Moment, Now, Tick};
use crate::model::views::workload::Workload;
use crate::rules::{
    Dependency, DependencyStatus, History, PROBE_FAILURES, Rule, Scaling, ValueCheck, Verdict, awaited_field,
    has_liveness_without_readiness_probe, related_to_former_selector,
};
use crate::spec::annotations::{Skips, WaitAnnotations};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::{Criteria, Finding, ObjectReport, State};

/// How a target came to be one.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// We write it, and the reply is its pin. A target of any other origin is pinned when it is first read.
    Written,
    /// It is given by its name.
    Named,
    /// It matches the selection.
    Selected,
    /// A workload that another target has found. It may be scaled, deleted and made again as its owner pleases.
    Followed,
    /// Another object that the catalogue's rule for a target reads. Its operator may have yet to create it.
    Dependency,
    /// An object that a GitOps controller has written. It may be deleted and made again.
    Member,
    /// One run of a GitOps controller's hook. Its controller may try again, so its failure does not end the wait.
    Hook,
}

impl Origin {
    /// Whether the user has asked for the target, which was then not found through another.
    pub fn is_given_by_the_user(self) -> bool {
        matches!(self, Self::Written | Self::Named | Self::Selected)
    }
}

/// What gives a target its verdict, once the checks that every kind shares have passed.
#[derive(Clone)]
pub enum Judge {
    /// Its conditions, or the rule of its kind.
    Rule,
    /// The command, which has given this verdict or has yet to give one.
    Command(Option<Box<Verdict>>),
}

/// Whether a target counts for the outcome.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    /// It must settle, and is in the report.
    #[default]
    Reported,
    /// It is watched and judged, but has no say in the outcome and is not in the report.
    Background,
}

pub struct Target {
    pub id: TargetId,
    pub spec: TargetSpec,
    pub rule: &'static Rule,
    pub origin: Origin,
    pub(super) role: Role,
    pub(super) judge: Judge,
    /// Someone else has written it before this. A failure counts only by a list that has begun since.
    pub(super) written_before: Option<Tick>,
    /// Whether a failure has been deferred until such a list.
    pub(super) has_deferred_failure: bool,
    /// Whether its write waits for other targets, which must then not wait for it.
    pub is_held_back: bool,
    /// Whether it is expected to need no write, so that there are no early events to watch for.
    pub(super) is_likely_unchanged: bool,
    /// The replicas that the command has asked of it.
    pub scaling: Option<Scaling>,
    /// Delivers the object itself: an interest in its name, or the selection that it belongs to.
    pub own: Interest,
    pub related: Vec<Interest>,
    /// For each interest in `related` of which only some objects affect it: its position, and which objects.
    pub(super) key_filters: Vec<(usize, KeyFilter)>,
    pub(super) found: Found,
    /// The last verdict. It does not count while `not_synced` is set.
    pub verdict: Option<Verdict>,
    /// Why it cannot be judged just now.
    pub not_synced: Option<NotSynced>,
    pub pin: Option<Pin>,
    /// The newest version of the pinned object.
    pub live: Option<Seen>,
    /// Whether the pinned object has been deleted.
    pub is_gone: bool,
    /// Whether it was failed for a problem that has lasted, and not by its rule.
    pub is_out_of_patience: bool,
    /// When it last went from unsettled to settled.
    pub settled_at: Option<Moment>,
    /// Since when it has been settled, which may be since it was first judged.
    pub settled_since: Option<Moment>,
    /// Until then, events do not have it judged again.
    pub(super) throttled_until: Moment,
    pub history: History,
    /// Why it has not settled, as given to [`Tracker::set_findings`](super::Tracker::set_findings).
    pub findings: Vec<Finding>,
    /// Its children that have children, which may go before those do.
    pub(super) intermediate_owners: BTreeSet<Uid>,
    /// The last object of this name that was deleted. Its event can arrive before the reply to our write.
    last_deleted: Option<Seen>,
    /// Whether the pinned version was found to have all that the manifest sets, and so need not be compared again.
    pin_matches_manifest: bool,
}

impl Target {
    pub fn new(id: TargetId, spec: TargetSpec, own: Interest, origin: Origin, role: Role) -> Self {
        Self {
            id,
            rule: Rule::of(&spec.resource),
            spec,
            origin,
            role,
            judge: Judge::Rule,
            written_before: None,
            has_deferred_failure: false,
            is_held_back: false,
            is_likely_unchanged: false,
            scaling: None,
            own,
            related: Vec::new(),
            key_filters: Vec::new(),
            found: Found::default(),
            verdict: None,
            not_synced: Some(NotSynced::Pending),
            pin: None,
            live: None,
            is_gone: false,
            is_out_of_patience: false,
            settled_at: None,
            settled_since: None,
            throttled_until: Moment::default(),
            history: History::default(),
            findings: Vec::new(),
            intermediate_owners: BTreeSet::new(),
            last_deleted: None,
            pin_matches_manifest: false,
        }
    }

    pub fn pin(&mut self, pin: Pin) {
        self.live = Some(Seen { object: pin.object.clone(), at: pin.moment });
        self.pin = Some(pin);
        self.pin_matches_manifest = false;
        self.is_gone = false;
        self.history = History::default();
        self.forget_verdict();
    }

    pub(super) fn forget_verdict(&mut self) {
        self.verdict = None;
        self.not_synced = Some(NotSynced::Pending);
    }

    /// Makes way for another object of the same name.
    pub(super) fn unpin(&mut self) {
        self.pin = None;
        self.live = None;
        self.is_gone = false;
    }

    pub fn pin_as_read(&mut self, stored: &Seen, tick: Tick, now: Now) {
        self.pin = Some(Pin { object: stored.object.clone(), at: tick, moment: now.moment, write: None });
        self.pin_matches_manifest = false;
        self.live = Some(stored.clone());
    }

    pub fn note_deletion(&mut self, object: &Arc<Object>, now: Now) {
        if self.spec.name == object.name() && self.spec.namespace.as_deref() == object.namespace() {
            self.last_deleted = Some(Seen { object: object.clone(), at: now.moment });
        }
    }

    pub fn is_background(&self) -> bool {
        self.role == Role::Background
    }

    /// Whether it has pods of its own. A Service has pods too, but only those of others.
    pub fn runs_pods(&self) -> bool {
        self.rule.pods.is_some() && self.spec.resource != SERVICES
    }

    /// Whether what it owns must be searched for, as no rule knows.
    pub fn has_unknown_descendants(&self) -> bool {
        self.rule.pods.is_none() && !self.spec.resource.is_built_in()
    }

    /// When time alone may change its verdict.
    pub(super) fn next_wake(&self) -> Option<Moment> {
        if self.not_synced.is_some() {
            return None;
        }
        Some(self.verdict.as_ref()?.wake?.max(self.throttled_until))
    }

    pub fn is_settled(&self) -> bool {
        self.not_synced.is_none() && self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }

    pub fn has_failed(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.state == State::Failed)
    }

    /// Whether it is a workload with a rollout under way, or with a spec that may begin one.
    pub fn is_rolling_out(&self) -> bool {
        let is_unobserved = |live: &Seen| live.object.generation() > Some(Workload(&live.object).observed_generation());
        let is_unfinished = |verdict: &Verdict| [State::Progressing, State::Failed].contains(&verdict.state);
        self.verdict.as_ref().is_some_and(is_unfinished)
            && (self.history.is_rolling_out || self.live.as_ref().is_some_and(is_unobserved))
    }

    /// Whether its last state was an end that its removal does not take back.
    pub fn has_expired(&self) -> bool {
        self.pin.is_some() && self.last_deleted.iter().chain(&self.live).any(|last| (self.rule.expires)(&last.object))
    }

    /// Whether its manifest makes it a hook, which may be deleted once it has done its work.
    pub(super) fn is_hook(&self) -> bool {
        (matches!(self.origin, Origin::Named | Origin::Hook) || self.spec.runs_once())
            && self.spec.manifest.as_ref().is_some_and(|manifest| is_hook(manifest.annotations()))
    }

    /// Whether its removal would be a normal end, so that its last state decides.
    pub(super) fn expires(&self, object: &Object) -> bool {
        (self.rule.expires)(object) || self.is_hook()
    }

    /// Whether an annotation says not to wait for it.
    pub fn is_skipped(&self) -> bool {
        let Skips { create, update, .. } = self.spec.wait_annotations.skips;
        match self.pin.as_ref().map(|pin| &pin.write) {
            Some(Some(write)) if write.created => create,
            Some(Some(_)) => update,
            // Whoever names an object on the command line wants to wait for it.
            _ if matches!(self.origin, Origin::Named | Origin::Dependency) && self.spec.manifest.is_none() => false,
            _ => create && update && matches!(self.spec.goal, Goal::Settled),
        }
    }

    pub fn is_judged_by_its_rule(&self) -> bool {
        !self.spec.goal.is_gone()
            && self.spec.conditions().is_empty()
            && !self.is_skipped()
            && !self.is_judged_by_command()
    }

    pub fn is_judged_by_command(&self) -> bool {
        matches!(self.judge, Judge::Command(_))
    }

    /// Whether the streams may still show it as it was before the write that it must be judged by.
    pub(super) fn may_be_outdated(&self, streams: &Streams) -> bool {
        let Some((written, stream)) = self.written_before.zip(streams.serving(&self.own)) else { return false };
        stream.id.0 < written || stream.listed.is_none()
    }

    /// The newest version of the pinned object, unless it has been deleted.
    pub fn existing_object(&self) -> Option<&Object> {
        if self.is_gone { None } else { self.live.as_ref().map(|live| &*live.object) }
    }

    pub fn object_or_manifest(&self) -> Option<&Object> {
        self.live.as_ref().map(|live| &*live.object).or(self.spec.manifest.as_deref())
    }

    pub fn pod_labels(&self) -> Option<&Json> {
        (self.rule.pod_labels)(self.object_or_manifest()?)
    }

    /// Which other targets its rule reads.
    pub(super) fn depends_on(&self) -> Option<Dependency> {
        if !self.is_judged_by_its_rule() {
            return None;
        }
        let object = self.object_or_manifest()?;
        let TargetSpec { resource, namespace, custom_rules, .. } = &self.spec;
        let written = custom_rules.iter().find_map(|rule| rule.dependencies(resource, namespace.as_ref()?, object));
        written.map(Dependency::Linked).or_else(|| (self.rule.depends_on)(object))
    }

    pub fn as_dependency(&self) -> DependencyStatus {
        DependencyStatus {
            object: self.spec.reference(),
            verdict: if self.not_synced.is_none() { self.verdict.clone() } else { None },
            refusal: if let Some(NotSynced::Denied(reason)) = &self.not_synced { Some(reason.clone()) } else { None },
            live: self.live.as_ref().map(|live| live.object.clone()),
            replaced: self.pin.as_ref().and_then(Pin::replaced),
            is_implicit: self.is_background(),
            is_skipped: self.is_skipped(),
            is_rolling_out: self.is_rolling_out(),
            settled_at: self.settled_at,
            draining_since: self.history.draining_since,
        }
    }

    /// All that its verdict reads.
    pub(super) fn interests(&self) -> impl Iterator<Item = &Interest> {
        self.related.iter().chain(&self.found.interests).chain([&self.own])
    }

    /// The object that the stream holds under the target's name.
    pub fn stored_in<'a>(&self, stream: &'a Stream) -> Option<&'a Seen> {
        stream.store.get(self.spec.namespace.as_deref(), &self.spec.name)
    }

    /// Brings `live` up to date with the stream, unless the stream is still behind the pin.
    pub(super) fn sync_with(&mut self, stream: &Stream, criteria: &Criteria, tick: Tick, now: Now) {
        if !matches!(stream.health, Health::Live | Health::Unserved) {
            return;
        }
        let stored = self.stored_in(stream);
        if let Some(pin) = self.pin.as_ref().filter(|pin| stream.has_reached(pin)) {
            let is_pinned = |seen: &&Seen| seen.object.uid() == pin.object.uid();
            let stored = stored.filter(is_pinned);
            self.is_gone = stored.is_none();
            if let Some(newest) = stored.or(self.last_deleted.as_ref().filter(is_pinned)) {
                self.live = Some(newest.clone());
            }
            // A StatefulSet's pod is known by its name, which each replacement takes.
            let keeps_its_name = pin.object.controller().is_some_and(|owner| owner["kind"] == "StatefulSet");
            if self.is_gone && keeps_its_name && self.origin == Origin::Named && !self.spec.goal.is_gone() {
                self.unpin();
            }
        }
        if self.origin == Origin::Member && self.is_gone && (stored.is_some() || !self.has_expired()) {
            self.unpin();
        }
        if self.origin == Origin::Followed && self.was_deleted_or_scaled_to_zero() {
            self.unpin();
            self.verdict = None;
        }
        if let Some(pin) = &mut self.pin {
            pin.object.share_with(self.live.as_ref().map(|live| &live.object));
        }
        // What was to go and was never there has gone, whatever takes its name later.
        self.is_gone |=
            stored.is_none() && self.pin.is_none() && matches!(self.spec.goal, Goal::Gone { once_created: false });
        if let Some(stored) = stored
            && self.pin.is_none()
            && !self.is_gone
            && self.origin != Origin::Written
        {
            // An operator can copy the annotations of its custom resource to the workloads.
            if self.spec.manifest.is_none() && self.origin != Origin::Followed {
                self.spec.wait_annotations =
                    WaitAnnotations::of_live(stored.object.metadata(), &self.spec.resource).unwrap_or_default();
            }
            if self.verdict_if_not_current(&stored.object, criteria).is_none() {
                self.pin_as_read(stored, tick, now);
                self.pin_matches_manifest = true;
            }
        }
    }

    /// Counts only what has happened since the object was pinned.
    fn was_deleted_or_scaled_to_zero(&self) -> bool {
        let Some((pin, live)) = self.pin.as_ref().zip(self.live.as_ref()) else { return false };
        self.is_gone || Workload(&live.object).wanted() == 0 && Workload(&pin.object).wanted() > 0
    }

    /// The verdict on an object that has the target's name but is not yet the one that is waited for.
    pub(super) fn verdict_if_not_current(&self, object: &Object, criteria: &Criteria) -> Option<Verdict> {
        if self.spec.goal.is_gone() {
            return None;
        }
        if self.is_being_deleted(object) {
            return Some(Verdict::unsettled(State::Terminating, removal::being_deleted(object)));
        }
        let compares =
            !matches!(self.origin, Origin::Written | Origin::Hook) && !criteria.any_revision && !self.is_skipped();
        if !compares || !self.spec.goal.is_about_the_release() {
            return None;
        }
        let manifest = self.spec.manifest.as_ref()?;
        let is_pinned_version = self.pin.as_ref().is_some_and(|pin| std::ptr::eq(object, &*pin.object));
        match &self.spec.helm_write {
            Some(write) => write.verdict_on_difference(&self.spec.resource, manifest, object),
            None if is_pinned_version && self.pin_matches_manifest => None,
            None => {
                awaited_field(&self.spec.resource, manifest, object, ValueCheck::MustAgree).map(Verdict::progressing)
            }
        }
    }

    /// Whether its object has been seen, and was then the one that is waited for.
    pub fn is_current(&self, criteria: &Criteria) -> bool {
        self.live.as_ref().is_some_and(|live| self.verdict_if_not_current(&live.object, criteria).is_none())
    }

    /// Whether it is being deleted, and that is not what the wait is about.
    pub(super) fn is_being_deleted(&self, object: &Object) -> bool {
        object.is_terminating()
            && !self.expires(object)
            && !self.spec.conditions().iter().any(|condition| condition.is_about_deletion())
    }

    /// The interest that must replace its own, if what has been read of the object shows that more is needed.
    pub fn deeper_interest(&self) -> Option<Interest> {
        let needed = self.spec.interest_given(self.object_or_manifest());
        if self.own.is_as_detailed_as(&needed) { None } else { Some(needed) }
    }

    /// What its verdict needs watched. Before a write the manifest tells, so that watches open early.
    pub fn wanted_interests(&self, streams: &Streams, now: Moment) -> Vec<Interest> {
        if self.spec.goal.is_gone() {
            return removal::interests(self, streams);
        }
        // A list from before that of the object itself could not confirm a success, and would be read again.
        let is_too_soon =
            self.origin != Origin::Written && self.verdict.is_none() && streams.synced(&self.own).is_err();
        if is_too_soon || (self.is_likely_unchanged && self.pin.is_none()) || !self.is_judged_by_its_rule() {
            return Vec::new();
        }
        let Some(object) = self.object_or_manifest() else { return Vec::new() };
        let to_interest = |(resource, filter)| self.interest_in_namespace(resource, filter, Detail::Related);
        let mut related: Vec<_> = self.related_objects(object, now).into_iter().map(to_interest).collect();
        // An invalid manifest must not make us list a whole namespace.
        if self.pin.is_none() {
            related.retain(|interest| interest.filter != Filter::all());
        }

        // ReplicaSets only tell whose and how old each pod is.
        if self.has_no_pod_to_sort(object, &related, streams) {
            related.retain(|interest| interest.resource != REPLICA_SETS);
        } else if self.may_fail_liveness_unseen(object) {
            let events = self.interest_in_namespace(EVENTS, Filter::all(), Detail::Related);
            related.push(Interest { fields: PROBE_FAILURES.into(), ..events });
        }
        related
    }

    /// The other objects that its rule, its scaling and its draining read.
    fn related_objects(&self, object: &Object, now: Moment) -> Vec<(Resource, Filter)> {
        let pinned = self.pin.as_ref().map_or(object, |pin| &pin.object);
        let mut related = (self.rule.related)(&self.spec.resource, object, pinned);
        // A rule that is written for the kind needs no hint from its CRD.
        if self.spec.custom_rules.iter().any(|rule| rule.always_decides()) {
            related.retain(|(resource, _)| *resource != CRDS);
        }
        if let Some(scaling) = &self.scaling {
            // A workload that we scale must have our number, whoever else has changed it.
            related.retain(|(resource, _)| *resource != AUTOSCALERS);
            related.extend(scaling.related());
        }
        if let Some(pin) = &self.pin
            && self.spec.resource == SERVICES
        {
            related.extend(related_to_former_selector(pin));
        }
        if let Some(drain) = self.verdict.as_ref().and_then(|verdict| verdict.drain.as_ref()) {
            related.extend(drain.related(&self.history, now));
        }
        related
    }

    /// Whether one of its containers can be Ready while its liveness probe fails. A Job is not judged by its pods.
    fn may_fail_liveness_unseen(&self, object: &Object) -> bool {
        let resource = &self.spec.resource;
        self.rule.pods.is_some() && *resource != JOBS && has_liveness_without_readiness_probe(resource, object)
    }

    /// Whether it wants no pods and is to stay so, and none is known to be left.
    fn has_no_pod_to_sort(&self, object: &Object, related: &[Interest], streams: &Streams) -> bool {
        let is_empty = |pods: &Interest| match streams.synced(pods) {
            Ok(stream) => stream.store.cost_of(pods) == 0,
            Err(reason) => reason == NotSynced::Pending,
        };
        let stays_at_zero = Workload(object).wanted() == 0 && self.scaling.is_none() && !self.is_background();
        stays_at_zero && related.iter().any(|interest| interest.resource == PODS && is_empty(interest))
    }

    /// An interest in the target's namespace.
    pub fn interest_in_namespace(&self, resource: Resource, filter: Filter, detail: Detail) -> Interest {
        let filter =
            if matches!(&filter, Filter::Labels(selector) if !selector.is_valid()) { Filter::all() } else { filter };
        Interest::new(resource, self.spec.namespace.as_deref(), filter, detail)
    }

    pub fn report(&self) -> ObjectReport {
        let unknown = |message: String| Verdict::unsettled(State::Unknown, message);
        let report = self.spec.report(match (&self.not_synced, &self.verdict) {
            (None, Some(verdict)) => verdict.clone(),
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), Some(last)) if !last.settled => {
                unknown(format!("{reason}; last seen: {}", last.message)).quoting(last)
            }
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), _) => unknown(reason.clone()),
            (_, Some(last)) if !last.settled => last.clone(),
            _ => unknown("its current state has not been read".to_owned()),
        });
        ObjectReport {
            findings: if report.settled { Vec::new() } else { self.findings.clone() },
            settled_after: if report.settled { self.settled_since.map(|moment| moment.0) } else { None },
            last_seen: self.live.as_ref().map(|live| live.object.clone()),
            ..report
        }
    }
}
