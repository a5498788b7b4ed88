//! One object that is waited for: which version of it counts, and the checks that every kind shares.

use std::sync::Arc;

use serde_json::Value;

use super::Tick;
use super::interest::{Filter, Interest};
use super::pin::Pin;
use super::spec::TargetSpec;
use super::store::Seen;
use super::stream::{Health, Stream};
use super::streams::Streams;
use crate::api::labels::Selector;
use crate::api::object::{Detail, Object};
use crate::rules::{Backend, Context, History, Rule, Verdict, apply_policy};
use crate::time::{Moment, Now};
use crate::{Criteria, ObjectReport, State, WarningName};

/// What gives a target its pin.
#[derive(Clone, Copy, PartialEq)]
pub enum PinnedBy {
    Write,
    FirstRead,
}

/// Why no verdict can be given just now.
#[derive(Clone, Debug, PartialEq)]
pub enum Blind {
    /// The write has not returned, or a list has not ended.
    Pending,
    Disconnected(String),
    /// We may not read the target itself.
    Denied(String),
}

pub struct Target {
    pub spec: TargetSpec,
    pub rule: &'static Rule,
    /// Delivers the object itself: an interest in its name, or the selection that it belongs to.
    pub own: Interest,
    pub related: Vec<Interest>,
    /// The last verdict. It does not count while the target is blind.
    pub verdict: Option<Verdict>,
    pub blind: Option<Blind>,
    pinned_by: PinnedBy,
    pin: Option<Pin>,
    /// The newest version of the pinned object.
    live: Option<Seen>,
    is_gone: bool,
    /// The last object of this name that was deleted. Its event can arrive before the reply to our write.
    departed: Option<Seen>,
    history: History,
}

impl Target {
    pub fn new(spec: TargetSpec, own: Interest, pinned_by: PinnedBy) -> Self {
        Self {
            rule: Rule::of(&spec.resource),
            spec,
            own,
            related: Vec::new(),
            verdict: None,
            blind: Some(Blind::Pending),
            pinned_by,
            pin: None,
            live: None,
            is_gone: false,
            departed: None,
            history: History::default(),
        }
    }

    pub fn pin(&mut self, pin: Pin, now: Now) {
        self.live = Some(Seen { object: pin.object.clone(), at: now.moment });
        (self.pin, self.is_gone, self.history) = (Some(pin), false, History::default());
        (self.verdict, self.blind) = (None, Some(Blind::Pending));
    }

    pub fn note_deletion(&mut self, object: &Arc<Object>, now: Now) {
        if self.spec.name == object.name() && self.spec.namespace.as_deref() == object.namespace() {
            self.departed = Some(Seen { object: object.clone(), at: now.moment });
        }
    }

    pub fn is_settled(&self) -> bool {
        self.blind.is_none() && self.verdict.as_ref().is_some_and(|verdict| verdict.settled)
    }

    pub fn draining_since(&self) -> Option<Moment> {
        self.history.draining_since
    }

    pub fn has_failed(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.state == State::Failed)
    }

    fn object_or_manifest(&self) -> Option<&Object> {
        self.live.as_ref().map(|live| &*live.object).or(self.spec.manifest.as_deref())
    }

    pub fn pod_labels(&self) -> Option<&Value> {
        (self.rule.pod_labels)(self.object_or_manifest()?)
    }

    pub fn backend_selector(&self) -> Option<Selector> {
        (self.rule.backends)(self.object_or_manifest()?)
    }

    /// Brings `live` up to date with the stream, unless the stream is still behind the pin.
    pub fn follow(&mut self, stream: &Stream, tick: Tick) {
        if stream.health != Health::Live {
            return;
        }
        let held = stream.store.get(self.spec.namespace.as_deref(), &self.spec.name);
        let Some(pin) = &self.pin else {
            if let (Some(held), PinnedBy::FirstRead) = (held, self.pinned_by) {
                self.pin = Some(Pin { object: held.object.clone(), at: tick, write: None });
                self.live = Some(held.clone());
            }
            return;
        };
        if stream.has_reached(pin) {
            let is_pinned = |seen: &&Seen| seen.object.uid() == pin.object.uid();
            let held = held.filter(is_pinned);
            self.is_gone = held.is_none();
            if let Some(newest) = held.or(self.departed.as_ref().filter(is_pinned)) {
                self.live = Some(newest.clone());
            }
        }
    }

    /// What its rule needs watched. Before the object is known the manifest tells, so that watches open early.
    pub fn wanted_interests(&self) -> Vec<Interest> {
        let Some(object) = self.object_or_manifest() else { return Vec::new() };
        let pinned = self.pin.as_ref().map_or(object, |pin| &pin.object);
        let interests = (self.rule.related)(object, pinned).into_iter().filter_map(|(resource, selector)| {
            let selector = if selector.is_valid() { selector } else { Selector::default() };
            // A faulty manifest must not make us list a whole namespace.
            (self.pin.is_some() || !selector.is_empty()).then(|| Interest {
                resource,
                namespace: self.spec.namespace.clone(),
                filter: Filter::Labels(selector),
                detail: Detail::Related,
            })
        });
        interests.collect()
    }

    /// Returns whether a user would see a change. A failure is final.
    pub fn judge(&mut self, streams: &Streams, backends: &[Backend], criteria: &Criteria, now: Now) -> bool {
        if self.has_failed() {
            return false;
        }
        match self.look(streams, backends, criteria, now) {
            Ok(verdict) => {
                // The old pods that it lists are its workloads', so the time already spent on them counts.
                let spent_by_backends = backends.iter().filter_map(|backend| backend.draining_since);
                self.history.draining_since = spent_by_backends.chain(self.history.draining_since).min();
                let verdict = apply_policy(verdict, &criteria.strictness, &mut self.history, now.moment);
                let changed = !self.verdict.as_ref().is_some_and(|last| last.reads_as(&verdict));
                (self.verdict, self.blind) = (Some(verdict), None);
                changed
            }
            Err(blind) => {
                self.blind = Some(blind);
                false
            }
        }
    }

    fn look(&self, streams: &Streams, backends: &[Backend], criteria: &Criteria, now: Now) -> Result<Verdict, Blind> {
        if self.pin.is_none() && self.pinned_by == PinnedBy::Write {
            return Err(Blind::Pending);
        }
        let mut skipped = Vec::new();
        match in_view(streams, &self.own) {
            // The write's reply shows that it exists, and for such a kind that is all there is to know.
            Err(Blind::Denied(reason)) if self.pin.is_some() && self.rule.detail == Detail::Metadata => {
                skipped.push(reason)
            }
            other => drop(other?),
        }
        let (Some(pin), Some(live)) = (&self.pin, &self.live) else {
            return Ok(Verdict::unsettled(State::Absent, "it does not exist; waiting for it to appear"));
        };
        if let Some(verdict) = self.common_checks(pin, &live.object) {
            return Ok(verdict);
        }
        let mut related = Vec::new();
        for interest in &self.related {
            match in_view(streams, interest) {
                Err(Blind::Denied(reason)) => skipped.push(reason),
                other => related.push((&interest.resource, &other?.store)),
            }
        }
        let (resource, manifest, history) = (&self.spec.resource, self.spec.manifest.as_deref(), self.history);
        let verdict =
            (self.rule.judge)(&Context { resource, live, pin, manifest, history, related, backends, criteria, now });
        Ok(skipped.into_iter().fold(verdict, |verdict, reason| verdict.warn(WarningName::SkippedCheck, reason)))
    }

    fn common_checks(&self, pin: &Pin, live: &Object) -> Option<Verdict> {
        // An object that was already on its way out when we wrote it did not end as a result of our write.
        let written_while_terminating = pin.write.is_some() && pin.object.is_terminating();
        if !(self.rule.expires)(live) || written_while_terminating {
            if self.is_gone {
                return Some(Verdict::failed("it was deleted during the wait"));
            }
            if live.is_terminating() {
                return Some(Verdict::unsettled(State::Terminating, "it is being deleted"));
            }
        }
        Some(Verdict::failed(format!("superseded: {}", pin.superseded_by(live, self.rule.release?)?)))
    }

    pub fn report(&self) -> ObjectReport {
        let unknown = |message: String| Verdict::unsettled(State::Unknown, message);
        self.spec.report(match (&self.blind, &self.verdict) {
            (None, Some(verdict)) => verdict.clone(),
            (Some(Blind::Disconnected(reason) | Blind::Denied(reason)), Some(last)) if !last.settled => {
                unknown(format!("{reason}; last seen: {}", last.message))
            }
            (Some(Blind::Disconnected(reason) | Blind::Denied(reason)), _) => unknown(reason.clone()),
            (_, Some(last)) if !last.settled => last.clone(),
            _ => unknown("its present state has not been read".to_owned()),
        })
    }
}

/// The stream behind an interest, if a verdict may rest on it.
pub fn in_view<'a>(streams: &'a Streams, interest: &Interest) -> Result<&'a Stream, Blind> {
    let stream = streams.serving(interest).ok_or(Blind::Pending)?;
    let cannot_read = |reason| format!("cannot read {}: {reason}", interest.resource.plural);
    match &stream.health {
        Health::Live => Ok(stream),
        Health::Listing => Err(Blind::Pending),
        Health::Down(reason) => Err(Blind::Disconnected(cannot_read(reason))),
        Health::Denied(reason) => Err(Blind::Denied(cannot_read(reason))),
    }
}
