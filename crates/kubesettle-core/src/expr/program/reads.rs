//! What the text of a program shows that it reads.

use crate::json::Json;
use crate::status::{Condition, Field, ObservedGeneration};

#[derive(Debug, Default)]
pub struct Reads {
    /// The fields that it reads, each from the top of the object, in the order of the text.
    pub(super) paths: Vec<Vec<String>>,
    /// Its quoted texts. One that is the type of a condition is taken to mean that condition.
    pub(super) texts: Vec<String>,
    /// The texts that are certainly the types of conditions.
    pub(super) condition_types: Vec<String>,
    /// Whether it reads the time.
    pub clock: bool,
}

impl Reads {
    pub fn includes(&self, top_level: &str) -> bool {
        self.paths.iter().any(|path| path.first().is_some_and(|first| first == top_level))
    }

    pub fn is_only_about(&self, top_level: &str) -> bool {
        self.includes(top_level) && self.paths.iter().all(|path| path.first().is_some_and(|first| first == top_level))
    }

    /// The object's conditions that it names.
    pub fn conditions<'a>(&self, object: &'a Json) -> Vec<Condition<'a>> {
        let mut all = if self.has_conditions() { Condition::latest(&object["status"]) } else { Vec::new() };
        all.retain(|condition| self.texts.iter().any(|text| text == condition.name()));
        all
    }

    /// The generation that what it reads describes. `None` if it reads no status.
    pub fn observed_generation(&self, object: &Json) -> Option<ObservedGeneration> {
        let status = &object["status"];
        let has_status = status.as_object().is_some_and(|fields| !fields.is_empty());
        if !self.includes("status") || !has_status {
            return None;
        }
        let mut named = self.conditions(object);
        if named.is_empty() && self.condition_types.is_empty() && self.has_conditions() {
            named = Condition::latest(status);
        }
        // A false condition may never be written again, as Degraded is not while all is well.
        if named.iter().any(|condition| condition.is_true()) {
            named.retain(|condition| condition.is_true());
        }
        let parts = named.iter().map(|condition| condition.0).chain([status]);
        let oldest = parts.filter_map(|part| ObservedGeneration::of(part).0).min();
        // A field names no generation, so that of the conditions beside it is used.
        Some(ObservedGeneration(oldest.or(ObservedGeneration::newest_in(status).0)))
    }

    /// Whether it reads a field of the status other than the conditions, or a condition that the object has.
    pub(super) fn has_evidence_in(&self, object: &Json) -> bool {
        let is_other_field = |path: &Vec<String>| matches!(&path[..], [first, second, ..] if first == "status" && second != "conditions");
        self.paths.iter().any(is_other_field) || !self.conditions(object).is_empty()
    }

    pub(super) fn has_conditions(&self) -> bool {
        self.paths.iter().any(|path| path.last().is_some_and(|last| last == "conditions"))
    }

    /// The fields that it reads, with their values in this object.
    pub fn fields(&self, object: &Json) -> Vec<Field> {
        let named = self.conditions(object);
        let present = named.iter().map(|condition| Field::of_condition("status", condition.name(), Some(*condition)));
        let missing =
            self.condition_types.iter().filter(|name| named.iter().all(|condition| condition.name() != *name));
        let conditions: Vec<_> = present.chain(missing.map(|name| Field::of_condition("status", name, None))).collect();
        let is_outer = |path: &Vec<String>| {
            self.paths.iter().any(|other| other.len() > path.len() && other.starts_with(path))
                || !conditions.is_empty() && *path == ["status", "conditions"]
        };
        let field = |path: &Vec<String>| Field::new(path.join("."), path.iter().fold(object, |json, name| &json[name]));
        let mut fields: Vec<_> = self.paths.iter().filter(|path| !is_outer(path)).map(field).collect();
        fields.extend(conditions);
        fields
    }

    /// Its first few fields in words. With `is_brief`, conditions come without their explanations.
    pub fn describe(&self, object: &Json, is_brief: bool) -> String {
        const MAX_FIELDS: usize = 4;
        let conditions = self.conditions(object);
        let mut fields = self.fields(object);
        let is_informative = |field: &Field| {
            field.path != "metadata.uid" && field.value.as_ref().is_some_and(|value| !value.starts_with("a map of "))
        };
        // Where nothing else is there to see, a field that the rule depends on is missing.
        if fields.iter().any(is_informative) || fields.len() > MAX_FIELDS {
            fields.retain(is_informative);
        }
        let describe = |field: &Field| match conditions
            .iter()
            .find(|condition| field.path == format!("status.conditions[{}]", condition.name()))
        {
            Some(condition) if is_brief => condition.state(),
            Some(condition) => condition.describe(),
            None => field.to_string(),
        };
        fields.sort_by_key(|field| !field.path.starts_with("status"));
        let seen: Vec<_> = fields.iter().take(MAX_FIELDS).map(describe).collect();
        seen.join("; ")
    }

    pub(super) fn note_path(&mut self, path: Vec<String>) {
        if !self.paths.contains(&path) {
            self.paths.push(path);
        }
    }
}
