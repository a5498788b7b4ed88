//! Holds objects back until their wave has come and all that they depend on has settled.
//!
//! A gate opens only once fresh reads have confirmed it, and then stays open.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use super::entry::{Entry, Stage};
use crate::ordering::{Wave, must_follow};
use crate::rules::Verdict;
use crate::time::{Moment, Now};
use crate::tracker::{Round, TargetId, Tracker};
use crate::{Change, Update};

/// The API server learns of a webhook and its endpoints from caches. Until it has, a write can slip past it.
const WEBHOOK_TAKES_HOLD: Duration = Duration::from_secs(1);

/// What an object means for a gate that it is part of.
#[derive(Clone)]
enum Standing {
    /// It has settled, on the evidence of this target if it has one.
    Through(Option<TargetId>),
    /// It cannot settle before these objects have been written, as a Service cannot before its workload.
    Needs(Vec<usize>),
    Unsettled,
}

/// Gates that look open, and the reads that must confirm that.
struct Opening {
    /// `None` for the gate to the next wave.
    objects: Option<Vec<usize>>,
    evidence: Vec<TargetId>,
    round: Round,
}

#[derive(Default)]
pub struct Gates {
    later: BTreeMap<Wave, Vec<usize>>,
    wave: Option<Wave>,
    /// The objects of this wave, and those of earlier ones that had to be let off.
    members: Vec<usize>,
    /// How many of them, from the first, have been seen to pass.
    passed: usize,
    /// Those of this wave that wait for other objects.
    waiting: BTreeSet<usize>,
    opening: Option<Opening>,
    pub wake: Option<Moment>,
}

impl Gates {
    pub fn new(entries: &[Entry]) -> Self {
        let mut later = BTreeMap::<_, Vec<_>>::new();
        for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| matches!(entry.stage, Stage::Gated)) {
            later.entry(entry.planned.place.wave).or_default().push(index);
        }
        Self { later, ..Self::default() }
    }

    pub fn are_all_open(&self) -> bool {
        self.later.is_empty() && self.waiting.is_empty()
    }

    /// Gives up the gates, and returns all that they held.
    pub fn open_all(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.later).into_values().flatten().collect()
    }

    /// Returns the objects of the next wave that wait for nothing else.
    pub fn begin_wave(&mut self, entries: &[Entry]) -> Vec<usize> {
        let Some((wave, members)) = self.later.pop_first() else { return Vec::new() };
        let is_free = |index: &usize| {
            let mut first = entries[*index].planned.place.after.iter().map(|other| &entries[*other]);
            first.all(|other| matches!(other.stage, Stage::LeftOut))
        };
        let (free, waiting): (Vec<_>, Vec<_>) = members.iter().copied().partition(is_free);
        self.members.extend(members);
        (self.wave, self.waiting) = (Some(wave), waiting.into_iter().collect());
        free
    }

    /// Returns the objects that may be written from now on.
    pub fn open(&mut self, entries: &[Entry], is_all_written: bool, tracker: &mut Tracker, now: Now) -> Vec<usize> {
        self.wake = None;
        let is_settled = |id: &TargetId| tracker.target(*id).is_some_and(|target| target.is_settled());
        let opening = self.opening.take().filter(|opening| opening.evidence.iter().all(is_settled));
        let Some(mut opening) = opening.or_else(|| self.find_opening(entries, is_all_written, tracker, now)) else {
            return Vec::new();
        };
        if !tracker.has_reread(&opening.evidence, &mut opening.round, now) {
            self.opening = Some(opening);
            return Vec::new();
        }
        if let Some(objects) = opening.objects {
            self.waiting.retain(|index| objects.binary_search(index).is_err());
            return objects;
        }
        let passed: BTreeSet<_> = opening.evidence.into_iter().collect();
        self.members.retain(|index| entries[*index].tracked.is_some_and(|id| !passed.contains(&id)));
        if let Some(wave) = self.wave {
            tracker.notify(Update::notice(format!("{wave} has settled")));
        }
        let free = self.begin_wave(entries);
        if free.is_empty() { self.open(entries, false, tracker, now) } else { free }
    }

    fn find_opening(
        &mut self,
        entries: &[Entry],
        is_all_written: bool,
        tracker: &Tracker,
        now: Now,
    ) -> Option<Opening> {
        let (mut known, wake) = (HashMap::new(), &mut self.wake);
        // The targets that show these objects to have settled, if they all have or are let off.
        let mut pass = |objects: &[usize], lets_off: &dyn Fn(usize) -> bool| -> Option<Vec<TargetId>> {
            let mut evidence = Vec::new();
            for index in objects {
                match known.entry(*index).or_insert_with(|| standing(*index, entries, tracker, wake, now)) {
                    Standing::Through(id) => evidence.extend(*id),
                    Standing::Needs(unwritten) if unwritten.iter().any(|it| lets_off(*it)) => {}
                    Standing::Needs(_) | Standing::Unsettled => return None,
                }
            }
            Some(evidence)
        };
        if self.waiting.is_empty() {
            let evidence = (is_all_written && !self.later.is_empty()).then(|| {
                // Going on from the last that stood in the way, a large wave is not gone through for each event.
                let rest = self.members.get(self.passed..)?;
                self.passed += rest.iter().take_while(|index| pass(&[**index], &|_| true).is_some()).count();
                (self.passed == self.members.len()).then(|| self.passed = 0)?;
                pass(&self.members, &|_| true)
            })??;
            return Some(Opening { objects: None, evidence, round: Round::default() });
        }
        let place = |index: usize| &entries[index].planned.place;
        let (mut objects, mut evidence) = (Vec::new(), BTreeSet::new());
        for index in self.waiting.iter().copied() {
            let waits_for_it = |other| must_follow(place, other, index);
            if let Some(shown) = pass(&place(index).after, &waits_for_it) {
                objects.push(index);
                evidence.extend(shown);
            }
        }
        let evidence = evidence.into_iter().collect();
        (!objects.is_empty()).then(|| Opening { objects: Some(objects), evidence, round: Round::default() })
    }

    /// What keeps a gated object from being written, if anything has not settled.
    pub fn obstacle(&self, index: usize, entries: &[Entry], tracker: &Tracker) -> Option<String> {
        if !self.waiting.contains(&index) {
            return Some(format!("{} has not settled", self.wave?));
        }
        let first = entries[index].planned.place.after.iter().map(|other| &entries[*other]);
        let is_settled = |it: &Entry| it.tracked.and_then(|id| tracker.target(id)).is_some_and(|it| it.is_settled());
        let unsettled = first.filter(|it| !matches!(it.stage, Stage::LeftOut)).find(|it| !is_settled(it))?;
        Some(format!("{} has not settled", unsettled.planned.target.reference()))
    }
}

fn standing(index: usize, entries: &[Entry], tracker: &Tracker, wake: &mut Option<Moment>, now: Now) -> Standing {
    let entry = &entries[index];
    let (change, id, target) = match (&entry.stage, entry.tracked.and_then(|id| Some((id, tracker.target(id)?)))) {
        (Stage::LeftOut | Stage::Decided(Verdict { settled: true, .. }, _), _) => return Standing::Through(None),
        (Stage::Written(change), Some((id, target))) => (*change, id, target),
        _ => return Standing::Unsettled,
    };
    if !target.is_settled() {
        let unwritten = tracker.held_back_behind(id);
        let index_of = |id: &TargetId| entries.iter().position(|entry| entry.tracked == Some(*id));
        return Standing::Needs(unwritten.iter().filter_map(index_of).collect());
    }
    let is_new = target.spec.is_webhook() && (change != Change::Unchanged || target.settled_at.is_some());
    match target.settled_since.filter(|_| is_new).map(|since| since + WEBHOOK_TAKES_HOLD) {
        Some(due) if due > now.moment => {
            *wake = Some(wake.map_or(due, |wake| wake.min(due)));
            Standing::Unsettled
        }
        _ => Standing::Through(Some(id)),
    }
}
