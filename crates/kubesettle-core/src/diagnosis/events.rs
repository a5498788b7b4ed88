//! Which events count as evidence, and how repeats are folded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::symptom::Symptom;
use crate::Cause;
use crate::model::object::Object;
use crate::model::store::Store;
use crate::model::views::event::Event;
use crate::rules::{Context, named};
use crate::status::with_reason;

const MAX_REASONS: usize = 5;
const MAX_EARLIER_MESSAGES: usize = 2;

/// Where the events that have been read are kept.
pub trait EventStores {
    /// Those that can hold the events of objects in this namespace. `None` stands for cluster-scoped objects.
    fn event_stores(&self, namespace: Option<&str>) -> Vec<&Store>;
}

/// The events that have been read, of any object.
pub struct Events<'a>(pub &'a dyn EventStores);

impl<'a> Events<'a> {
    /// Those whose involved object has its UID, newest first.
    pub fn about(&self, object: &Object) -> Vec<Event<'a>> {
        let stores = self.0.event_stores(object.namespace());
        let tied = stores.into_iter().flat_map(|store| store.tied_to(object.uid()));
        let mut events: Vec<_> = tied.map(|seen| Event(&seen.object)).collect();
        events.sort_by_cached_key(|event| Reverse(event.last_seen()));
        events
    }

    pub fn warnings_about(&self, object: &Object) -> Vec<Event<'a>> {
        self.about(object).into_iter().filter(|event| event.is_warning()).collect()
    }
}

/// A second on the server's clock, before which nothing counts. `None` lets everything count.
#[derive(Clone, Copy)]
pub struct Horizon(Option<i64>);

impl Horizon {
    /// The last change to the target's spec, whoever made it.
    pub fn of_spec(cx: &Context<'_>) -> Self {
        let object = cx.object();
        let of_spec =
            Self(object.authorship().spec_written_at.or_else(|| object.last_written_at()).map(Timestamp::as_second));
        // A controller that writes to the object after us, as to add a finalizer, must not hide what came between.
        if cx.pin.write.is_some() { Self(of_spec.0.min(Self::of_write(cx).0)) } else { of_spec }
    }

    /// Our own write, even one that changed nothing. With no write, the last change to the spec.
    pub fn of_write(cx: &Context<'_>) -> Self {
        let Some(write) = &cx.pin.write else { return Self::of_spec(cx) };
        if write.created {
            return Self(None);
        }
        let replied_at = cx.now.server_time_at(cx.pin.moment).map(Timestamp::as_second);
        let stamped = cx.pin.our_stamp().map(Timestamp::as_second);
        // The stamp is exact, but only a write that changes one of our fields moves it.
        Self(if cx.pin.changed_the_spec() { stamped.or(replied_at) } else { stamped.max(replied_at) })
    }

    pub fn admits(self, time: Option<Timestamp>) -> bool {
        time.map(Timestamp::as_second) >= self.0
    }

    /// All events of an object that is itself new count, so that a node's clock cannot hide them.
    pub fn admits_event(self, event: Event<'_>, about: &Object) -> bool {
        self.admits(event.last_seen()) || about.created_at().is_some() && self.admits(about.created_at())
    }
}

/// Such as "event BackOff (3 times): …".
pub fn quote(event: Event<'_>) -> String {
    with_reason(format!("event {}{}", event.reason(), repeats(event.times())), event.message())
}

pub fn repeats(times: usize) -> String {
    if times > 1 { format!(" ({times} times)") } else { String::new() }
}

/// A Warning event that no cause has explained, with the kind and name of its object.
pub struct Unexplained<'a> {
    pub kind: &'a str,
    pub name: &'a str,
    pub event: Event<'a>,
}

/// One symptom for each kind of object and reason, however many objects and events there are.
pub fn fold_by_reason(mut all: Vec<Unexplained<'_>>) -> Vec<Symptom> {
    all.sort_by_cached_key(|it| Reverse(it.event.last_seen()));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for unexplained in &all {
        let key = (unexplained.kind, unexplained.event.reason());
        if groups.len() < MAX_REASONS || groups.contains_key(&key) {
            groups.entry(key).or_default().push(unexplained);
        }
    }
    groups.into_iter().filter_map(|((kind, reason), group)| folded(kind, reason, &group)).collect()
}

fn folded(kind: &str, reason: &str, group: &[&Unexplained<'_>]) -> Option<Symptom> {
    let newest = group.first()?;
    let mut names: Vec<_> = group.iter().map(|it| it.name).collect();
    names.sort_unstable();
    names.dedup();
    let times = group.iter().fold(0, |sum: usize, it| sum.saturating_add(it.event.times()));
    let mut messages = vec![newest.event.message()];
    for message in group.iter().filter(|it| it.name == newest.name).map(|it| it.event.message()) {
        if messages.len() <= MAX_EARLIER_MESSAGES && !messages.contains(&message) {
            messages.push(message);
        }
    }
    let noun = kind.to_lowercase();
    let objects = if let [only] = names[..] { format!("{noun} {only}") } else { named(names.iter().copied(), &noun) };
    let next_step = "mend what the event names; the logs of the controller that reports it may say more";
    let mut symptom = Symptom::new(Cause::WarningEvent, with_reason(reason, newest.event.message()), next_step)
        .grouped_by(&format!("{kind} {reason}"))
        .showing([format!("a Warning event of {objects}{}", repeats(times))])
        .showing(messages.iter().skip(1).map(|message| format!("earlier: {message}")));
    if kind == "Pod" {
        symptom.finding.pods = names.into_iter().map(str::to_owned).collect();
    }
    Some(symptom)
}
