//! Holds objects back until their wave has come and all that they depend on has settled.
//!
//! A gate opens only once fresh reads have confirmed it, and then stays open.
//!
//! An object that cannot settle before a later one has been written, such as a Service ahead of its workload, is
//! *excused* at its own gate, and counts for a later gate.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::entry::{Entry, Stage};
use super::gate_status::{GateStatus, GateStatuses};
use crate::Update;
use crate::model::time::{Moment, Now};
use crate::ordering::{Wave, WriteOrder};
use crate::tracker::target::Target;
use crate::tracker::{GateRound, TargetId, Tracker};

/// Gates that look open, and the reads that must confirm that.
struct Opening {
    /// `None` for the gate to the next wave.
    objects: Option<Vec<usize>>,
    /// The targets that have settled for it, sorted.
    targets: Vec<TargetId>,
    round: GateRound,
}

/// Objects are known by their index among the entries. An object that is held up by another is checked again only when
/// that other has changed, so the work follows the changes.
#[derive(Default)]
pub struct Gates {
    order: WriteOrder,
    statuses: GateStatuses,
    /// The objects of the waves that have not begun.
    later: BTreeMap<Wave, Vec<usize>>,
    wave: Option<Wave>,
    /// The objects of this wave, and those of earlier ones that may no longer be excused.
    members: Vec<usize>,
    /// How many of them, from the first, have been seen to pass.
    passed: usize,
    /// The objects of earlier waves that had to be excused.
    excused: BTreeSet<usize>,
    /// For each object that has not been written, the objects that were excused because of it.
    excused_for: HashMap<usize, Vec<usize>>,
    /// The objects of this wave that wait for other objects, each with how many of these have been seen to pass.
    waiting: BTreeMap<usize, usize>,
    /// The objects among `waiting` that nothing is known to hold up.
    candidates: BTreeSet<usize>,
    /// For each object, those among `waiting` that it holds up.
    blocked_on: HashMap<usize, Vec<usize>>,
    /// The objects whose status may have changed since the gates were last checked.
    changed: BTreeSet<usize>,
    opening: Option<Opening>,
}

impl Gates {
    pub fn new(entries: &[Entry]) -> Self {
        let mut later = BTreeMap::<_, Vec<_>>::new();
        for (index, entry) in entries.iter().enumerate().filter(|(_, entry)| matches!(entry.stage, Stage::Gated)) {
            later.entry(entry.planned.order.wave).or_default().push(index);
        }
        let order = WriteOrder::new(entries.iter().map(|entry| entry.planned.order.clone()).collect());
        Self { later, order, ..Self::default() }
    }

    pub fn are_all_open(&self) -> bool {
        self.later.is_empty() && self.waiting.is_empty()
    }

    pub fn note_tracked(&mut self, index: usize, id: TargetId) {
        self.statuses.note_tracked(index, id);
    }

    /// Takes note of an object that has come to its end without a verdict from the tracker.
    pub fn note_decided(&mut self, index: usize) {
        self.changed.insert(index);
    }

    /// Takes note of an object that is no longer held back.
    pub fn note_released(&mut self, index: usize) {
        for other in self.excused_for.remove(&index).unwrap_or_default() {
            self.stop_excusing(other);
        }
    }

    fn stop_excusing(&mut self, index: usize) {
        if self.excused.remove(&index) {
            self.members.push(index);
        }
    }

    pub fn next_wake(&self, now: Moment) -> Option<Moment> {
        self.statuses.next_wake(now)
    }

    /// Gives up the gates, and returns all that they held.
    pub fn open_all(&mut self) -> Vec<usize> {
        std::mem::take(&mut self.later).into_values().flatten().collect()
    }

    /// Returns the objects of the next wave that wait for nothing else.
    pub fn begin_wave(&mut self, entries: &[Entry]) -> Vec<usize> {
        let Some((wave, members)) = self.later.pop_first() else { return Vec::new() };
        let is_free = |index: &usize| {
            let mut first = entries[*index].planned.order.after.iter().map(|other| &entries[*other]);
            first.all(|other| matches!(other.stage, Stage::LeftOut))
        };
        let (free, waiting): (Vec<_>, Vec<_>) = members.iter().copied().partition(is_free);
        self.members.extend(members);
        self.wave = Some(wave);
        self.waiting = waiting.iter().map(|index| (*index, 0)).collect();
        self.candidates = waiting.into_iter().collect();
        free
    }

    /// Returns the objects that may be written from now on.
    pub fn open(&mut self, entries: &[Entry], is_all_written: bool, tracker: &mut Tracker, now: Now) -> Vec<usize> {
        self.handle_changes(entries, tracker, now.moment);
        let opening = self.opening.take().or_else(|| {
            if !self.waiting.is_empty() {
                self.find_free_dependents(entries, tracker, now.moment)
            } else if is_all_written && !self.later.is_empty() {
                self.find_end_of_wave(entries, tracker, now.moment)
            } else {
                None
            }
        });
        let Some(mut opening) = opening else { return Vec::new() };
        if !tracker.confirms_gate(&opening.targets, &mut opening.round, now) {
            self.opening = Some(opening);
            return Vec::new();
        }
        if let Some(objects) = opening.objects {
            for index in &objects {
                self.waiting.remove(index);
                self.candidates.remove(index);
            }
            return objects;
        }
        self.end_wave(&opening.targets, entries, tracker, now.moment);
        let free = self.begin_wave(entries);
        if free.is_empty() { self.open(entries, false, tracker, now) } else { free }
    }

    /// Takes note of the objects that the tracker has judged since the last call, and returns them.
    pub fn take_judged(&mut self, tracker: &mut Tracker) -> Vec<usize> {
        let judged = tracker.take_judged();
        let is_settled = |id: &TargetId| tracker.target(*id).is_some_and(|target| target.is_settled());
        if let Some(opening) = &self.opening
            && judged.iter().any(|id| !is_settled(id) && opening.targets.binary_search(id).is_ok())
        {
            self.opening = None;
        }
        let judged: Vec<_> = judged.into_iter().filter_map(|id| self.statuses.index_of(id)).collect();
        if !self.are_all_open() {
            self.changed.extend(&judged);
        }
        judged
    }

    fn handle_changes(&mut self, entries: &[Entry], tracker: &Tracker, now: Moment) {
        self.changed.extend(self.statuses.take_woken(now));
        for index in std::mem::take(&mut self.changed) {
            self.stop_excusing(index);
            if self.blocked_on.contains_key(&index)
                && !matches!(self.statuses.of(index, entries, tracker, now), GateStatus::Unsettled)
            {
                self.candidates.extend(self.blocked_on.remove(&index).unwrap_or_default());
            }
        }
    }

    fn find_end_of_wave(&mut self, entries: &[Entry], tracker: &Tracker, now: Moment) -> Option<Opening> {
        let mut status = |index| self.statuses.of(index, entries, tracker, now);
        let targets = pass(&self.members, &mut self.passed, &mut status, |_| true).ok()?;
        Some(Opening::new(None, targets))
    }

    fn find_free_dependents(&mut self, entries: &[Entry], tracker: &Tracker, now: Moment) -> Option<Opening> {
        let mut known = HashMap::new();
        let mut status =
            |index| known.entry(index).or_insert_with(|| self.statuses.of(index, entries, tracker, now)).clone();
        let mut targets = Vec::new();
        for index in std::mem::take(&mut self.candidates) {
            let Some(passed) = self.waiting.get_mut(&index) else { continue };
            let waits_for_it = |other| self.order.must_follow(other, index);
            match pass(&entries[index].planned.order.after, passed, &mut status, waits_for_it) {
                Ok(settled) => {
                    self.candidates.insert(index);
                    targets.extend(settled);
                }
                Err(obstacle) => self.blocked_on.entry(obstacle).or_default().push(index),
            }
        }
        if self.candidates.is_empty() {
            return None;
        }
        Some(Opening::new(Some(self.candidates.iter().copied().collect()), targets))
    }

    /// The members that are not among `targets` have been excused, and count for a later gate.
    fn end_wave(&mut self, targets: &[TargetId], entries: &[Entry], tracker: &mut Tracker, now: Moment) {
        let mut members = std::mem::take(&mut self.members);
        members.retain(|index| entries[*index].tracked.is_some_and(|id| targets.binary_search(&id).is_err()));
        for index in members {
            if let GateStatus::Needs(unwritten) = self.statuses.of(index, entries, tracker, now) {
                self.excused.insert(index);
                for other in unwritten {
                    self.excused_for.entry(other).or_default().push(index);
                }
            } else {
                self.members.push(index);
            }
        }
        if let Some(wave) = self.wave {
            tracker.notify(Update::notice(format!("{wave} has settled")));
        }
    }

    /// What keeps a gated object from being written, if anything has not settled.
    pub fn obstacle(&self, index: usize, entries: &[Entry], tracker: &Tracker) -> Option<String> {
        if !self.waiting.contains_key(&index) {
            return Some(format!("{} has not settled", self.wave?));
        }
        let first = entries[index].planned.order.after.iter().map(|other| &entries[*other]);
        let is_settled =
            |entry: &Entry| entry.tracked.and_then(|id| tracker.target(id)).is_some_and(Target::is_settled);
        let unsettled =
            first.filter(|entry| !matches!(entry.stage, Stage::LeftOut)).find(|entry| !is_settled(entry))?;
        Some(format!("{} has not settled", unsettled.planned.target.reference()))
    }
}

impl Opening {
    fn new(objects: Option<Vec<usize>>, mut targets: Vec<TargetId>) -> Self {
        targets.sort();
        targets.dedup();
        Self { objects, targets, round: GateRound::default() }
    }
}

/// The targets that show these objects to have settled, if they all have or are excused. Otherwise one that has not.
///
/// It goes on from the last that stood in the way, which `passed` keeps, so that many objects are not gone through
/// for each event. Once it has reached the end, it checks the earlier ones again.
fn pass(
    objects: &[usize],
    passed: &mut usize,
    status: &mut impl FnMut(usize) -> GateStatus,
    excuses: impl Fn(usize) -> bool,
) -> Result<Vec<TargetId>, usize> {
    let mut targets = Vec::new();
    let first = std::mem::take(passed).min(objects.len());
    for position in (first..objects.len()).chain(0..first) {
        match status(objects[position]) {
            GateStatus::Passed(id) => targets.extend(id),
            GateStatus::Needs(unwritten) if unwritten.iter().copied().any(&excuses) => {}
            GateStatus::Needs(_) | GateStatus::Unsettled => {
                *passed = position;
                return Err(objects[position]);
            }
        }
    }
    Ok(targets)
}
