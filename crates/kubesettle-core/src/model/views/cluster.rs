//! Namespaces and quotas.

use super::quantity::amount;
use crate::json::{Json, items, text};
use crate::model::object::Object;
use crate::status::Condition;

#[derive(Clone, Copy)]
pub struct Namespace<'a>(pub &'a Object);

impl<'a> Namespace<'a> {
    /// The plural and group of each resource that the controller could not empty.
    ///
    /// It says so only in words: "Some resources are remaining: pods. has 1 resource instances, …".
    pub fn remaining_resources(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let message = Condition::find_true(self.0.status(), "NamespaceContentRemaining")
            .map(|condition| text(&condition.0["message"]));
        let entries = message.and_then(|message| message.split_once(": ")).map_or("", |(_, entries)| entries);
        entries.split(", ").filter_map(|entry| entry.split_once(' ')?.0.split_once('.'))
    }

    /// What the controller says holds up the deletion, with or without its count of what remains.
    pub fn obstacles(self, with_counts: bool) -> impl Iterator<Item = &'a str> {
        let conditions = items(&self.0.status()["conditions"]).iter().filter(|entry| Condition(entry).is_true());
        conditions
            .filter(move |entry| with_counts || !text(&entry["type"]).ends_with("Remaining"))
            .map(|entry| text(&entry["message"]))
    }
}

#[derive(Clone, Copy)]
pub struct Quota<'a>(pub &'a Object);

impl<'a> Quota<'a> {
    fn limits(self) -> impl Iterator<Item = (&'a str, &'a Json)> {
        self.0.spec()["hard"].as_object().into_iter().flatten()
    }

    /// Whether the limits in its spec are in force.
    ///
    /// Admission goes by the limits in the status, which keep their spelling for as long as their value stays.
    pub fn is_enforced(self) -> bool {
        let enforced = &self.0.status()["hard"];
        enforced.as_object().map_or(0, |all| all.len()) == self.limits().count()
            && self.limits().all(|(name, limit)| {
                enforced[name] == *limit || amount(limit).is_some_and(|wanted| Some(wanted) == amount(&enforced[name]))
            })
    }

    /// A limit whose use the controller has not counted.
    pub fn uncounted(self) -> Option<&'a str> {
        self.limits().map(|(name, _)| name).find(|name| self.0.status()["used"][name].is_null())
    }
}
