//! Paces a command's writes: those of one rank side by side, and none before all of a lower rank have been answered.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;

/// The objects, by their index, that are ready to be written or are being written.
pub struct Schedule<Rank> {
    queued: BTreeSet<(Rank, usize)>,
    in_flight: BTreeMap<usize, Rank>,
    most_in_flight: usize,
}

impl<Rank: Copy + Ord> Schedule<Rank> {
    pub fn new(concurrency: NonZeroU16) -> Self {
        Self { queued: BTreeSet::new(), in_flight: BTreeMap::new(), most_in_flight: concurrency.get().into() }
    }

    pub fn queue(&mut self, rank: Rank, index: usize) {
        self.queued.insert((rank, index));
    }

    /// Whether every write has had its answer.
    pub fn is_idle(&self) -> bool {
        self.queued.is_empty() && self.in_flight.is_empty()
    }

    fn lowest_rank(&self) -> Option<Rank> {
        self.queued.first().map(|(rank, _)| rank).into_iter().chain(self.in_flight.values()).min().copied()
    }

    /// The queued writes whose turn it is, up to this rank. There are none while too many are in flight.
    pub fn due(&self, highest: Option<Rank>) -> impl Iterator<Item = usize> {
        let has_room = self.in_flight.len() < self.most_in_flight;
        let turn = self.lowest_rank().filter(|rank| has_room && highest.is_none_or(|highest| *rank <= highest));
        self.queued.iter().take_while(move |(rank, _)| Some(*rank) == turn).map(|(_, index)| *index)
    }

    /// Marks as sent as many as there is room for, of the due writes for which `prepare` gives something.
    pub fn send<T>(&mut self, highest: Option<Rank>, mut prepare: impl FnMut(usize) -> Option<T>) -> Vec<(usize, T)> {
        let Some(rank) = self.lowest_rank() else { return Vec::new() };
        let prepared = self.due(highest).filter_map(|index| Some((index, prepare(index)?)));
        let sent: Vec<_> = prepared.take(self.most_in_flight - self.in_flight.len()).collect();
        for (index, _) in &sent {
            self.queued.remove(&(rank, *index));
            self.in_flight.insert(*index, rank);
        }
        sent
    }

    pub fn in_flight(&self) -> impl Iterator<Item = usize> {
        self.in_flight.keys().copied()
    }

    /// Notes that a write has had its answer, and gives its rank.
    pub fn finish(&mut self, index: usize) -> Option<Rank> {
        self.in_flight.remove(&index)
    }
}
