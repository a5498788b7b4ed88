//! One stream of the world's changes, with the faults that a real one can have.

use std::collections::VecDeque;

use fastrand::Rng;

use super::world::{Event, World};
use crate::model::interest::Interest;
use crate::model::object::ResourceVersion;
use crate::tracker::stream::Observation;

pub struct Feed {
    interest: Interest,
    /// How much of the log it has passed. `None` while a list has yet to reach the server.
    position: Option<usize>,
    on_the_way: VecDeque<Observation>,
    is_polled: bool,
    /// The longest that it rests after each arrival, in turns.
    lag: u32,
    /// For so many more turns, nothing arrives.
    delay: u32,
    /// Its watch brings nothing more, and gives no sign of that.
    pub is_dead: bool,
}

impl Feed {
    pub fn new(interest: Interest, is_polled: bool, random: &mut Rng) -> Self {
        let lag = if random.u8(..3) == 0 { 8 } else { 0 };
        Self { interest, position: None, on_the_way: VecDeque::new(), is_polled, lag, delay: 0, is_dead: false }
    }

    pub fn has_news(&self, world: &World) -> bool {
        let has_events = |position| !self.is_dead && world.log[position..].iter().any(|it| self.carries(it));
        !self.on_the_way.is_empty() || self.position.is_none_or(has_events)
    }

    fn carries(&self, event: &Event) -> bool {
        event.resource == self.interest.resource
    }

    /// What arrives in one turn.
    pub fn take_turn(&mut self, world: &World, random: &mut Rng) -> Vec<Observation> {
        if self.delay > 0 {
            self.delay -= 1;
            return Vec::new();
        }
        if self.on_the_way.is_empty() {
            self.fetch(world);
        }
        self.delay = random.u32(..=self.lag);
        let count = if random.bool() { self.on_the_way.len() } else { random.usize(..=self.on_the_way.len()) };
        self.on_the_way.drain(..count).collect()
    }

    fn fetch(&mut self, world: &World) {
        match self.position.replace(world.log.len()) {
            Some(position) if !self.is_polled => {
                let events: Vec<_> = world.log[position..].iter().filter_map(|it| self.observe(it)).collect();
                self.on_the_way.extend(events);
            }
            earlier => {
                self.on_the_way.extend(earlier.map(|_| Observation::Polling("forbidden".into())));
                self.on_the_way.push_back(Observation::ListStarted);
                let items: Vec<_> = world.present.values().filter_map(|it| self.observe(&world.log[*it])).collect();
                self.on_the_way.extend(items);
                self.on_the_way.push_back(Observation::ListEnded(ResourceVersion(world.log.len().to_string())));
            }
        }
    }

    fn observe(&self, event: &Event) -> Option<Observation> {
        let object = self.carries(event).then(|| self.interest.read(event.object.clone()))?;
        assert!(self.interest.includes(&object));
        Some(if event.is_deletion { Observation::Deleted(object) } else { Observation::Seen(object) })
    }

    pub fn break_down(&mut self, random: &mut Rng) {
        let broken = Observation::Disconnected("reset".into());
        match random.u8(..12) {
            0..4 => self.delay = random.u32(..30),
            // Events come again, even from before the list.
            4..6 => self.position = self.position.map(|position| position.saturating_sub(random.usize(..12))),
            6..8 => self.on_the_way.extend([broken, Observation::Resumed]),
            // What was on its way is lost, be it events or the rest of a list.
            8..11 => {
                (self.position, self.is_dead, self.delay) = (None, false, random.u32(..5));
                self.on_the_way = [broken].into();
            }
            _ => self.is_dead = !self.is_polled,
        }
    }
}
