//! One object that is waited for: which version of it counts, and what must be watched for it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::diagnoser::Case;
use super::references::Concern;
use super::search::Found;
use super::stream::{Health, Stream};
use super::streams::{NotSynced, Streams};
use super::{TargetId, removal};
use crate::json::Json;
use crate::model::annotations::is_hook;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Detail, Object, Uid};
use crate::model::pin::Pin;
use crate::model::resource::{AUTOSCALERS, DEFINITIONS, EVENTS, JOBS, PODS, REPLICA_SETS, Resource, SERVICES};
use crate::model::store::Seen;
use crate::model::time::{Moment, Now, Tick};
use crate::model::views::workload::Workload;
use crate::rules::{
    Backend, History, PROBE_FAILURES, Reliance, Rule, Scaling, Verdict, awaited_field,
    has_liveness_without_readiness_probe, related_to_former_selector,
};
use crate::spec::annotations::{Skips, WaitAnnotations};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::{Criteria, ObjectReport, State};

/// How a target came to be one.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// We write it, and the reply is its pin. The others are pinned as they are first read.
    Written,
    Named,
    Selected,
    /// A workload that another target has found. It may be scaled, deleted and made anew as its owner pleases.
    Followed,
    /// Another object that the catalogue's rule for a target reads. Its operator may have yet to create it.
    Dependency,
}

pub struct Target {
    pub id: TargetId,
    pub spec: TargetSpec,
    pub rule: &'static Rule,
    pub origin: Origin,
    /// Whether it is watched and judged, but has no say in the outcome just now.
    pub is_aside: bool,
    /// Whether its write waits for other targets, which must then not wait for it.
    pub is_held_back: bool,
    /// The replicas that the command has asked of it.
    pub scaling: Option<Scaling>,
    /// Delivers the object itself: an interest in its name, or the selection that it belongs to.
    pub own: Interest,
    pub related: Vec<Interest>,
    /// For those of `related` that concern it only in part: the position of each, and which part.
    pub(super) concerns: Vec<(usize, Concern)>,
    pub(super) found: Found,
    /// The last verdict. It does not count while the target is blind.
    pub verdict: Option<Verdict>,
    pub blind: Option<NotSynced>,
    pub pin: Option<Pin>,
    /// The newest version of the pinned object.
    pub live: Option<Seen>,
    pub is_gone: bool,
    /// When it last went from unsettled to settled.
    pub settled_at: Option<Moment>,
    /// The same, or when it was first judged if it had settled by then.
    pub settled_since: Option<Moment>,
    /// Until then, events do not have it judged again.
    pub(super) rests_until: Moment,
    pub(super) history: History,
    pub(super) case: Case,
    /// Its children that have children, which may go before those do.
    pub(super) lineage: BTreeSet<Uid>,
    /// The last object of this name that was deleted. Its event can arrive before the reply to our write.
    departed: Option<Seen>,
}

impl Target {
    pub fn new(id: TargetId, spec: TargetSpec, own: Interest, origin: Origin) -> Self {
        Self {
            id,
            rule: Rule::of(&spec.resource),
            spec,
            origin,
            is_aside: false,
            is_held_back: false,
            scaling: None,
            own,
            related: Vec::new(),
            concerns: Vec::new(),
            found: Found::default(),
            verdict: None,
            blind: Some(NotSynced::Pending),
            pin: None,
            live: None,
            is_gone: false,
            settled_at: None,
            settled_since: None,
            rests_until: Moment::default(),
            history: History::default(),
            case: Case::default(),
            lineage: BTreeSet::new(),
            departed: None,
        }
    }

    pub fn pin(&mut self, pin: Pin) {
        self.live = Some(Seen { object: pin.object.clone(), at: pin.moment });
        (self.pin, self.is_gone, self.history) = (Some(pin), false, History::default());
        (self.verdict, self.blind) = (None, Some(NotSynced::Pending));
    }

    pub fn pin_as_read(&mut self, held: &Seen, tick: Tick, now: Now) {
        self.pin = Some(Pin { object: held.object.clone(), at: tick, moment: now.moment, write: None });
        self.live = Some(held.clone());
    }

    pub fn note_deletion(&mut self, object: &Arc<Object>, now: Now) {
        if self.spec.name == object.name() && self.spec.namespace.as_deref() == object.namespace() {
            self.departed = Some(Seen { object: object.clone(), at: now.moment });
        }
    }

    pub fn is_settled(&self) -> bool {
        self.blind.is_none() && self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }

    pub fn has_failed(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.state == State::Failed)
    }

    /// Whether it is a workload with a rollout under way, or with a spec that may begin one.
    pub fn is_rolling_out(&self) -> bool {
        let is_unobserved = |live: &Seen| live.object.generation() > Some(Workload(&live.object).observed_generation());
        let goes_on = |verdict: &Verdict| [State::Progressing, State::Failed].contains(&verdict.state);
        self.verdict.as_ref().is_some_and(goes_on)
            && (self.history.is_rolling_out || self.live.as_ref().is_some_and(is_unobserved))
    }

    /// Whether its last state was an end that its removal does not take back.
    pub fn has_expired(&self) -> bool {
        self.pin.is_some() && self.departed.iter().chain(&self.live).any(|last| (self.rule.expires)(&last.object))
    }

    /// Whether its manifest makes it a hook, which may be deleted once it has done its work.
    pub(super) fn is_hook(&self) -> bool {
        (self.origin == Origin::Named || self.spec.runs_once())
            && self.spec.manifest.as_ref().is_some_and(|it| is_hook(it.annotations()))
    }

    /// Whether its removal would be a normal end, so that its last state decides.
    pub(super) fn expires(&self, object: &Object) -> bool {
        (self.rule.expires)(object) || self.is_hook()
    }

    /// Whether an annotation says not to wait for it.
    pub fn is_skipped(&self) -> bool {
        let Skips { create, update, .. } = self.spec.directives.skips;
        match self.pin.as_ref().map(|pin| &pin.write) {
            Some(Some(write)) if write.created => create,
            Some(Some(_)) => update,
            // Whoever names an object on the command line wants to wait for it.
            _ if matches!(self.origin, Origin::Named | Origin::Dependency) && self.spec.manifest.is_none() => false,
            _ => create && update && matches!(self.spec.goal, Goal::Settled),
        }
    }

    pub(super) fn is_judged_by_its_rule(&self) -> bool {
        !self.spec.goal.is_gone() && self.spec.conditions().is_empty() && !self.is_skipped()
    }

    pub fn object_or_manifest(&self) -> Option<&Object> {
        self.live.as_ref().map(|live| &*live.object).or(self.spec.manifest.as_deref())
    }

    pub fn pod_labels(&self) -> Option<&Json> {
        (self.rule.pod_labels)(self.object_or_manifest()?)
    }

    pub fn reliance(&self) -> Option<Reliance> {
        let object = self.object_or_manifest().filter(|_| self.is_judged_by_its_rule())?;
        let TargetSpec { resource, namespace, written_rules, .. } = &self.spec;
        let written = written_rules.iter().find_map(|rule| rule.dependencies(resource, namespace.as_ref()?, object));
        written.map(Reliance::Dependencies).or_else(|| (self.rule.relies_on)(object))
    }

    pub fn as_backend(&self) -> Backend {
        Backend {
            object: self.spec.reference(),
            verdict: self.verdict.clone().filter(|_| self.blind.is_none()),
            refusal: if let Some(NotSynced::Denied(reason)) = &self.blind { Some(reason.clone()) } else { None },
            live: self.live.as_ref().map(|live| live.object.clone()),
            replaced: self.pin.as_ref().and_then(Pin::replaced),
            is_aside: self.is_aside,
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

    pub fn held<'a>(&self, stream: &'a Stream) -> Option<&'a Seen> {
        stream.store.get(self.spec.namespace.as_deref(), &self.spec.name)
    }

    /// Brings `live` up to date with the stream, unless the stream is still behind the pin.
    pub fn follow(&mut self, stream: &Stream, criteria: &Criteria, tick: Tick, now: Now) {
        if !matches!(stream.health, Health::Live | Health::Unserved) {
            return;
        }
        let held = self.held(stream);
        if let Some(pin) = self.pin.as_ref().filter(|pin| stream.has_reached(pin)) {
            let is_pinned = |seen: &&Seen| seen.object.uid() == pin.object.uid();
            let held = held.filter(is_pinned);
            self.is_gone = held.is_none();
            if let Some(newest) = held.or(self.departed.as_ref().filter(is_pinned)) {
                self.live = Some(newest.clone());
            }
            // A StatefulSet's pod is known by its name, which each replacement takes.
            let keeps_its_name = pin.object.controller().is_some_and(|owner| owner["kind"] == "StatefulSet");
            if self.is_gone && keeps_its_name && self.origin == Origin::Named && !self.spec.goal.is_gone() {
                (self.pin, self.live, self.is_gone) = (None, None, false);
            }
        }
        if self.origin == Origin::Followed && self.was_deleted_or_scaled_to_zero() {
            (self.pin, self.live, self.is_gone, self.verdict) = (None, None, false, None);
        }
        if let Some(pin) = &mut self.pin {
            pin.object.share_with(self.live.as_ref().map(|live| &live.object));
        }
        // What was to go and was never there has gone, whatever takes its name later.
        self.is_gone |=
            held.is_none() && self.pin.is_none() && matches!(self.spec.goal, Goal::Gone { once_created: false });
        if let Some(held) = held.filter(|_| self.pin.is_none() && !self.is_gone && self.origin != Origin::Written) {
            // An operator can copy the annotations of its custom resource to the workloads.
            if self.spec.manifest.is_none() && self.origin != Origin::Followed {
                self.spec.directives =
                    WaitAnnotations::of_live(held.object.metadata(), &self.spec.resource).unwrap_or_default();
            }
            if self.forerunner(&held.object, criteria).is_none() {
                self.pin_as_read(held, tick, now);
            }
        }
    }

    /// Counts only what has happened since the object was pinned.
    fn was_deleted_or_scaled_to_zero(&self) -> bool {
        let Some((pin, live)) = self.pin.as_ref().zip(self.live.as_ref()) else { return false };
        self.is_gone || Workload(&live.object).wanted() == 0 && Workload(&pin.object).wanted() > 0
    }

    /// The verdict on an object that has the target's name but is not yet the one that is waited for.
    pub(super) fn forerunner(&self, object: &Object, criteria: &Criteria) -> Option<Verdict> {
        if self.spec.goal.is_gone() {
            return None;
        }
        if self.is_leaving(object) {
            return Some(Verdict::unsettled(State::Terminating, removal::being_deleted(object)));
        }
        let compares = self.origin != Origin::Written && !criteria.any_revision && !self.is_skipped();
        let manifest = self.spec.manifest.as_ref().filter(|_| compares && self.spec.goal.is_about_the_release())?;
        awaited_field(&self.spec.resource, manifest, object).map(Verdict::progressing)
    }

    /// Whether it is being deleted, and that is not what the wait is about.
    pub(super) fn is_leaving(&self, object: &Object) -> bool {
        object.is_terminating()
            && !self.expires(object)
            && !self.spec.conditions().iter().any(|condition| condition.is_about_deletion())
    }

    /// The interest that must replace its own, if what has been read of the object shows that more is needed.
    pub fn deeper_interest(&self) -> Option<Interest> {
        Some(self.spec.interest_given(self.object_or_manifest())).filter(|needed| !self.own.is_as_deep_as(needed))
    }

    /// What its verdict needs watched. Before a write the manifest tells, so that watches open early.
    pub fn wanted_interests(&self, streams: &Streams, now: Moment) -> Vec<Interest> {
        if self.spec.goal.is_gone() {
            return removal::interests(self, streams);
        }
        // A list from before that of the object itself could not confirm a success, and would be read again.
        let is_too_soon =
            self.origin != Origin::Written && self.verdict.is_none() && streams.in_view(&self.own).is_err();
        let Some(object) = self.object_or_manifest().filter(|_| self.is_judged_by_its_rule() && !is_too_soon) else {
            return Vec::new();
        };
        let pinned = self.pin.as_ref().map_or(object, |pin| &pin.object);
        // A rule that is written for the kind needs no hint from its CRD.
        let is_decided = self.spec.written_rules.iter().any(|rule| rule.always_decides());
        let related = (self.rule.related)(&self.spec.resource, object, pinned).into_iter();
        let related = related.filter(|(resource, _)| !is_decided || *resource != DEFINITIONS);
        // A workload that we scale must have our number, whoever else has changed it.
        let related = related.filter(|(resource, _)| self.scaling.is_none() || *resource != AUTOSCALERS);
        let related = related.chain(self.scaling.iter().filter_map(Scaling::related));
        let service_pin = self.pin.iter().filter(|_| self.spec.resource == SERVICES);
        let related = related.chain(service_pin.flat_map(related_to_former_selector));
        let drain = self.verdict.as_ref().and_then(|verdict| verdict.drain.as_ref());
        let related = related.chain(drain.into_iter().flat_map(|drain| drain.related(&self.history, now)));
        let related = related.map(|(resource, filter)| self.interest_beside(resource, filter, Detail::Related));
        // A faulty manifest must not make us list a whole namespace.
        let mut related: Vec<_> = related.filter(|it| self.pin.is_some() || it.filter != Filter::all()).collect();
        // ReplicaSets only tell whose and how old each pod is.
        if self.has_no_pod_to_sort(object, &related, streams) {
            related.retain(|interest| interest.resource != REPLICA_SETS);
        } else if self.may_fail_liveness_unseen(object) {
            let events = self.interest_beside(EVENTS, Filter::all(), Detail::Related);
            related.push(Interest { fields: PROBE_FAILURES.to_owned(), ..events });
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
        let is_empty = |pods: &Interest| match streams.in_view(pods) {
            Ok(stream) => stream.store.cost_of(pods) == 0,
            Err(blind) => blind == NotSynced::Pending,
        };
        let stays_at_zero = Workload(object).wanted() == 0 && self.scaling.is_none() && !self.is_aside;
        stays_at_zero && related.iter().any(|interest| interest.resource == PODS && is_empty(interest))
    }

    /// An interest in the target's namespace.
    pub(super) fn interest_beside(&self, resource: Resource, filter: Filter, detail: Detail) -> Interest {
        let filter = if matches!(&filter, Filter::Labels(it) if !it.is_valid()) { Filter::all() } else { filter };
        Interest::new(resource, self.spec.namespace.as_deref(), filter, detail)
    }

    pub fn report(&self) -> ObjectReport {
        let unknown = |message: String| Verdict::unsettled(State::Unknown, message);
        let report = self.spec.report(match (&self.blind, &self.verdict) {
            (None, Some(verdict)) => verdict.clone(),
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), Some(last)) if !last.settled => {
                unknown(format!("{reason}; last seen: {}", last.message))
            }
            (Some(NotSynced::Disconnected(reason) | NotSynced::Denied(reason)), _) => unknown(reason.clone()),
            (_, Some(last)) if !last.settled => last.clone(),
            _ => unknown("its present state has not been read".to_owned()),
        });
        ObjectReport {
            findings: if report.settled { Vec::new() } else { self.case.findings.clone() },
            settled_after: self.settled_since.filter(|_| report.settled).map(|moment| moment.0),
            last_seen: self.live.as_ref().map(|live| live.object.clone()),
            ..report
        }
    }
}
