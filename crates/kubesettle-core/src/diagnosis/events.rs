//! Finds an object's events, quotes them, and groups those that no known cause explains.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::problem::Problem;
use crate::Cause;
use crate::model::object::Object;
use crate::model::store::Store;
use crate::model::views::event::Event;
use crate::rules::named;
use crate::status::with_reason;

const MAX_REASONS: usize = 5;
const MAX_EARLIER_MESSAGES: usize = 2;

/// Where the events that have been read are kept.
pub trait EventStores {
    /// The stores that can hold the events of objects in this namespace. `None` stands for cluster-scoped objects.
    fn event_stores(&self, namespace: Option<&str>) -> Vec<&Store>;
}

/// The events that have been read, of any object.
pub struct Events<'a>(pub &'a dyn EventStores);

impl<'a> Events<'a> {
    /// The events whose involved object has this one's UID, newest first.
    pub fn about(&self, object: &Object) -> Vec<Event<'a>> {
        let stores = self.0.event_stores(object.namespace());
        let tied = stores.into_iter().flat_map(|store| store.related_to(object.uid()));
        let mut events: Vec<_> = tied.map(|seen| Event(&seen.object)).collect();
        events.sort_by_cached_key(|event| Reverse(event.last_seen()));
        events
    }

    pub fn warnings_about(&self, object: &Object) -> Vec<Event<'a>> {
        self.about(object).into_iter().filter(|event| event.is_warning()).collect()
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

/// One problem for each kind of object and reason, however many objects and events there are.
pub fn fold_by_reason(mut all: Vec<Unexplained<'_>>) -> Vec<Problem> {
    all.sort_by_cached_key(|unexplained| Reverse(unexplained.event.last_seen()));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for unexplained in &all {
        let key = (unexplained.kind, unexplained.event.reason());
        if groups.len() < MAX_REASONS || groups.contains_key(&key) {
            groups.entry(key).or_default().push(unexplained);
        }
    }
    groups.into_iter().filter_map(|((kind, reason), group)| problem_of_group(kind, reason, &group)).collect()
}

fn problem_of_group(kind: &str, reason: &str, group: &[&Unexplained<'_>]) -> Option<Problem> {
    let newest = group.first()?;
    let mut names: Vec<_> = group.iter().map(|unexplained| unexplained.name).collect();
    names.sort_unstable();
    names.dedup();
    let times = group.iter().fold(0, |sum: usize, unexplained| sum.saturating_add(unexplained.event.times()));
    let mut messages = vec![newest.event.message()];
    for message in group
        .iter()
        .filter(|unexplained| unexplained.name == newest.name)
        .map(|unexplained| unexplained.event.message())
    {
        if messages.len() <= MAX_EARLIER_MESSAGES && !messages.contains(&message) {
            messages.push(message);
        }
    }
    let noun = kind.to_lowercase();
    let objects = if let [only] = names[..] { format!("{noun} {only}") } else { named(names.iter().copied(), &noun) };
    let next_step = "fix what the event names; the logs of the controller that reports it may say more";
    let mut problem = Problem::new(Cause::WarningEvent, with_reason(reason, newest.event.message()), next_step)
        .grouped_by(&format!("{kind} {reason}"))
        .with_evidence([format!("a Warning event of {objects}{}", repeats(times))])
        .with_evidence(messages.iter().skip(1).map(|message| format!("earlier: {message}")));
    if kind == "Pod" {
        problem.finding.pods = names.into_iter().map(str::to_owned).collect();
    }
    Some(problem)
}
