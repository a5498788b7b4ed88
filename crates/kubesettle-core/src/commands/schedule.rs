//! Paces a command's writes: those of one rank side by side, and none before all of a lower rank have been answered.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;

/// The objects, by their index, that are ready to be written or are being written.
pub struct Schedule<Rank> {
    queued: BTreeSet<(Rank, usize)>,
    /// Queued writes that could not be sent. They keep their turn, but are not tried until they are woken.
    blocked: BTreeSet<(Rank, usize)>,
    in_flight: BTreeMap<usize, Rank>,
    max_in_flight: usize,
}

impl<Rank: Copy + Ord> Schedule<Rank> {
    pub fn new(concurrency: NonZeroU16) -> Self {
        Self {
            queued: BTreeSet::new(),
            blocked: BTreeSet::new(),
            in_flight: BTreeMap::new(),
            max_in_flight: concurrency.get().into(),
        }
    }

    pub fn queue(&mut self, rank: Rank, index: usize) {
        self.queued.insert((rank, index));
    }

    /// Has a write tried again, if it is blocked.
    pub fn wake(&mut self, rank: Rank, index: usize) {
        if self.blocked.remove(&(rank, index)) {
            self.queue(rank, index);
        }
    }

    /// Whether every write has had its answer.
    pub fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.blocked.is_empty() && self.in_flight.is_empty()
    }

    fn has_room(&self) -> bool {
        self.in_flight.len() < self.max_in_flight
    }

    /// The rank whose writes may be sent now, unless it is above `highest`. There is none while too many are in flight.
    fn turn(&self, highest: Option<Rank>) -> Option<Rank> {
        let waiting = self.queued.first().into_iter().chain(self.blocked.first()).map(|(rank, _)| rank);
        let lowest = waiting.chain(self.in_flight.values()).min().copied();
        lowest.filter(|rank| self.has_room() && highest.is_none_or(|highest| *rank <= highest))
    }

    /// The writes whose turn it is, blocked or not, up to this rank.
    pub fn due(&self, highest: Option<Rank>) -> impl Iterator<Item = usize> {
        let turn = self.turn(highest);
        let is_due = move |(rank, _): &&(Rank, usize)| Some(*rank) == turn;
        self.queued.iter().take_while(is_due).chain(self.blocked.iter().take_while(is_due)).map(|(_, index)| *index)
    }

    /// Marks as sent as many due writes as there is room for. A write for which `prepare` gives nothing is blocked.
    pub fn send<T>(&mut self, highest: Option<Rank>, mut prepare: impl FnMut(usize) -> Option<T>) -> Vec<(usize, T)> {
        let Some(turn) = self.turn(highest) else { return Vec::new() };
        let mut sent = Vec::new();
        while self.has_room()
            && let Some(&(rank, index)) = self.queued.first().filter(|(rank, _)| *rank == turn)
        {
            self.queued.pop_first();
            if let Some(prepared) = prepare(index) {
                self.in_flight.insert(index, rank);
                sent.push((index, prepared));
            } else {
                self.blocked.insert((rank, index));
            }
        }
        sent
    }

    pub fn in_flight(&self) -> impl Iterator<Item = usize> {
        self.in_flight.keys().copied()
    }

    /// Notes that a write has had its answer, and returns its rank.
    pub fn finish(&mut self, index: usize) -> Option<Rank> {
        self.in_flight.remove(&index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blocked_write_keeps_its_turn_and_is_tried_again_only_when_it_is_woken() {
        let mut schedule = Schedule::new(NonZeroU16::MIN);
        schedule.queue(0, 10);
        schedule.queue(1, 11);
        assert_eq!(schedule.send(None, |_| None::<()>), []);
        assert_eq!(schedule.send(None, |_| Some(())), []);
        assert_eq!(Vec::from_iter(schedule.due(None)), [10]);
        schedule.wake(0, 10);
        assert_eq!(schedule.send(None, |_| Some(())), [(10, ())]);
    }
}
