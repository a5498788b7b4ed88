//! One list and watch, as the tracker knows it.

use std::cmp::Ordering;
use std::sync::Arc;
use std::time::Duration;

use crate::json::Json;
use crate::model::interest::Interest;
use crate::model::object::{Object, ResourceVersion};
use crate::model::pin::Pin;
use crate::model::resource::{EVENTS, PODS, Resource};
use crate::model::store::Store;
use crate::model::time::{Moment, Tick};
use crate::model::views::container_output::{remove_from_event, remove_from_states};

/// How long a list may take for each of its objects.
const LIST_TIME_PER_OBJECT: Duration = Duration::from_millis(1);

/// Identifies one opening of a stream. What arrives under the id of a closed one is ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId(pub(super) Tick);

impl StreamId {
    /// For a command that passes on the streams of others under ids of its own.
    pub(crate) fn relayed(number: usize) -> Self {
        Self(Tick(number as u64))
    }
}

/// What a stream reports.
#[derive(Clone, Debug)]
pub enum Observation {
    /// A list begins. Until it ends, `Seen` gives its items.
    ListStarted,
    /// The list is complete, as of this position.
    ListEnded(ResourceVersion),
    /// An object was listed, added or changed.
    Seen(Arc<Object>),
    /// An object was deleted or no longer matches. This is its last state.
    Deleted(Arc<Object>),
    /// Changes are not arriving, for this reason. The driver keeps trying.
    Disconnected(String),
    /// The watch goes on from where it broke off.
    Resumed,
    /// It cannot be watched, for this reason. Lists follow one another instead, and each stands until the next ends.
    Polling(String),
    /// The server refuses for good, for this reason.
    Denied(String),
    /// The server does not serve this kind just now, so no such object exists. A list follows once it does.
    Unserved,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Health {
    Listing,
    Live,
    Down(String),
    Denied(String),
    Unserved,
}

/// Which targets an observation affects.
pub enum Impact {
    None,
    /// The targets that are interested in the object as it is now, or as it was.
    Object(Arc<Object>, Option<Arc<Object>>),
    All,
}

pub struct Stream {
    /// Also the time of its opening: its first list is sure to be younger than that.
    pub id: StreamId,
    pub interest: Interest,
    pub store: Store,
    pub health: Health,
    pub opened_at: Moment,
    /// When its first list ended, or should have: one that has failed or stalled is older than its end.
    pub read_until: Moment,
    /// When its first list since the opening ended.
    pub listed: Option<Tick>,
    /// Whether the watch broke since the last list, so that it may be replaying the past.
    pub interrupted: bool,
    /// When it last delivered an object or the end of a list.
    pub delivered_at: Moment,
    is_polled: bool,
    position: ResourceVersion,
    /// What it holds is sure to be younger than this.
    read_after: Tick,
    incoming: Option<Listing>,
    /// Objects of one kind have much in common, such as their defaults or their pod template.
    last_seen: Option<Arc<Object>>,
}

/// A list that has not ended.
struct Listing {
    began: Tick,
    objects: Vec<Arc<Object>>,
}

impl Observation {
    /// Leaves out termination messages and what probes and hooks printed, which can be the end of a container's log.
    pub fn without_container_output(self, resource: &Resource) -> Self {
        let edit = match resource {
            _ if *resource == PODS => remove_from_states,
            _ if *resource == EVENTS => |event: &mut Json| remove_from_event(event, "its output is not shown"),
            _ => return self,
        };
        match self {
            Self::Seen(object) => Self::Seen(Arc::new(object.edited(edit))),
            Self::Deleted(object) => Self::Deleted(Arc::new(object.edited(edit))),
            other => other,
        }
    }
}

impl Stream {
    pub fn new(id: StreamId, interest: Interest, now: Moment) -> Self {
        Self {
            id,
            interest,
            store: Store::default(),
            health: Health::Listing,
            opened_at: now,
            read_until: now,
            listed: None,
            interrupted: false,
            delivered_at: now,
            is_polled: false,
            position: ResourceVersion::default(),
            read_after: Tick::default(),
            incoming: None,
            last_seen: None,
        }
    }

    /// Starts again from a new list. The verdicts that rest on what it holds stand meanwhile.
    pub fn reopen(&mut self, id: StreamId, now: Moment) {
        self.id = id;
        self.opened_at = now;
        self.read_until = now;
        self.listed = None;
        self.incoming = None;
        self.is_polled = false;
    }

    pub fn observe(&mut self, observation: Observation, tick: Tick, now: Moment) -> Impact {
        if matches!(observation, Observation::Seen(_) | Observation::Deleted(_) | Observation::ListEnded(_)) {
            self.delivered_at = now;
        }
        match observation {
            Observation::ListStarted => {
                self.incoming = Some(Listing { began: tick, objects: Vec::new() });
                // A list that we did not ask for means that events were lost.
                let has_gap = self.listed.is_some() && self.health == Health::Live && !self.is_polled;
                if has_gap { self.change_health(Health::Listing) } else { Impact::None }
            }
            Observation::ListEnded(position) => {
                let Some(Listing { began, objects }) = self.incoming.take() else { return Impact::None };
                if self.listed.is_none() && !self.interrupted {
                    let expected = LIST_TIME_PER_OBJECT.saturating_mul(objects.len().try_into().unwrap_or(u32::MAX));
                    self.read_until = now.min(self.opened_at + expected);
                }
                self.store.replace_all(objects, now);
                self.listed.get_or_insert(tick);
                self.position = position;
                self.read_after = began;
                self.interrupted = false;
                self.change_health(Health::Live)
            }
            Observation::Seen(mut object) => {
                let held = self.store.get(object.namespace(), object.name()).map(|held| &held.object);
                object.share_with(held.or(self.last_seen.as_ref()));
                self.last_seen = Some(object.clone());
                let Some(listing) = &mut self.incoming else {
                    return self
                        .apply_event(object, |store, object| store.insert(object.clone(), now).map(|old| old.object));
                };
                listing.objects.push(object);
                Impact::None
            }
            Observation::Deleted(object) => {
                self.apply_event(object, |store, object| store.remove(object).map(|old| old.object))
            }
            Observation::Disconnected(reason) => {
                self.incoming = None;
                self.interrupted = true;
                self.change_health(Health::Down(reason))
            }
            Observation::Resumed if self.listed.is_some() => self.change_health(Health::Live),
            Observation::Resumed => Impact::None,
            Observation::Polling(_) => {
                self.is_polled = true;
                Impact::None
            }
            Observation::Denied(reason) => self.change_health(Health::Denied(reason)),
            Observation::Unserved => {
                self.store = Store::default();
                self.incoming = None;
                self.listed.get_or_insert(tick);
                self.change_health(Health::Unserved)
            }
        }
    }

    fn change_health(&mut self, health: Health) -> Impact {
        self.health = health;
        Impact::All
    }

    fn apply_event(
        &mut self,
        object: Arc<Object>,
        apply: impl FnOnce(&mut Store, &Arc<Object>) -> Option<Arc<Object>>,
    ) -> Impact {
        // A watch delivers in order, so an event from before our position is a repeat.
        if object.version().compare(&self.position) == Some(Ordering::Less) {
            return Impact::None;
        }
        self.position = object.version().clone();
        let previous = apply(&mut self.store, &object);
        Impact::Object(object, previous)
    }

    /// Whether its first list since the opening is under way, and has not failed.
    pub fn is_being_listed(&self) -> bool {
        self.listed.is_none() && matches!(self.health, Health::Listing | Health::Live)
    }

    /// Whether it has been listed, and an unbroken watch has followed the list.
    pub fn is_watched(&self) -> bool {
        self.listed.is_some() && self.health == Health::Live && !self.interrupted && !self.is_polled
    }

    /// Whether it has delivered an event from after a list with this position.
    pub fn is_past(&self, position: &ResourceVersion) -> bool {
        // Some extension servers give every list the version 0.
        position.0 != "0" && self.position.compare(position) == Some(Ordering::Greater)
    }

    /// Whether what it holds, or lacks, is at least as new as the pinned object.
    pub fn has_reached(&self, pin: &Pin) -> bool {
        let pinned = &pin.object;
        if self.health == Health::Unserved {
            // That reply may be from before the CRD that our write rests on.
            return pin.write.is_none();
        }
        match self.position.compare(pinned.version()) {
            Some(order) => order != Ordering::Less,
            None => {
                let is_as_new = |held: &Object| match held.version().compare(pinned.version()) {
                    Some(order) => order != Ordering::Less,
                    None => held.generation() >= pinned.generation(),
                };
                let held = self.store.get(pinned.namespace(), pinned.name()).map(|held| &held.object);
                self.read_after > pin.at || held.is_some_and(|held| held.uid() == pinned.uid() && is_as_new(held))
            }
        }
    }
}
