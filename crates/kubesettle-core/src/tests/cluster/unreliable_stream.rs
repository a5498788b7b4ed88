//! The connection that carries one watch, with the faults that a real one can have.

use std::collections::VecDeque;

use fastrand::Rng;

use super::{Cluster, Watch};
use crate::tracker::stream::Observation;

pub struct UnreliableStream {
    in_transit: VecDeque<Observation>,
    /// Whether watching is forbidden, so that one list follows another.
    is_polled: bool,
    /// The longest pause after a delivery, in turns.
    max_delay: u32,
    /// For this many more turns, nothing arrives.
    delay: u32,
    /// Whether the watch has stopped delivering, with no error.
    pub is_stalled: bool,
}

impl UnreliableStream {
    pub fn new(is_polled: bool, random: &mut Rng) -> Self {
        let max_delay = if random.u8(..3) == 0 { 8 } else { 0 };
        Self { in_transit: VecDeque::new(), is_polled, max_delay, delay: 0, is_stalled: false }
    }

    pub fn has_more(&self, watch: &Watch, cluster: &Cluster) -> bool {
        !self.in_transit.is_empty() || !watch.has_listed() || !self.is_stalled && watch.is_behind(cluster)
    }

    /// Returns what arrives in one turn.
    pub fn take_turn(&mut self, watch: &mut Watch, cluster: &Cluster, random: &mut Rng) -> Vec<Observation> {
        if self.delay > 0 {
            self.delay -= 1;
            return Vec::new();
        }
        if self.in_transit.is_empty() {
            self.fetch(watch, cluster);
        }
        self.delay = random.u32(..=self.max_delay);
        let count = if random.bool() { self.in_transit.len() } else { random.usize(..=self.in_transit.len()) };
        self.in_transit.drain(..count).collect()
    }

    fn fetch(&mut self, watch: &mut Watch, cluster: &Cluster) {
        if !watch.has_listed() {
            self.in_transit.extend(watch.list(cluster));
        } else if self.is_polled {
            self.in_transit.push_back(Observation::Polling("forbidden".into()));
            self.in_transit.extend(watch.list(cluster));
        } else {
            self.in_transit.extend(watch.take_events(cluster));
        }
    }

    pub fn inject_fault(&mut self, watch: &mut Watch, random: &mut Rng) {
        let disconnected = Observation::Disconnected("reset".into());
        match random.u8(..12) {
            0..4 => self.delay = random.u32(..30),
            // Events come again, even from before the list.
            4..6 => watch.rewind(random.usize(..12)),
            6..8 => self.in_transit.extend([disconnected, Observation::Resumed]),
            // What was in transit is lost, whether events or the rest of a list.
            8..11 => {
                watch.expire();
                self.is_stalled = false;
                self.delay = random.u32(..5);
                self.in_transit = [disconnected].into();
            }
            _ => self.is_stalled = !self.is_polled,
        }
    }
}
