//! Keeps private values out of a recording.
//!
//! Each value gets a numbered placeholder. What was equal stays equal, so a replay sees the same changes and
//! reveals no value.

mod conditions;
mod objects;
mod read_fields;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use self::read_fields::ReadFields;
use crate::model::labels::Selector;
use crate::model::object::Uid;
use crate::model::resource::Resource;
use crate::redaction::Redactor;
use crate::{Condition, Criteria};

pub struct Mask {
    /// The redactor for messages and logs. It learns the Secrets of pods as the command goes on.
    redactor: Arc<Redactor>,
    /// The redactor for objects, which learns only in `learn_for_objects`. If it learned a value during a wait, a
    /// replay would see a change in each field that has that value.
    fixed_redactor: Redactor,
    /// Whether logs, and the fields that a replay does not read, stay. A Secret's values never do.
    pub keeps_details: bool,
    read_fields: ReadFields,
    /// The conditions that are tested on each kind, each with its masked form.
    conditions: HashMap<Resource, BTreeMap<Condition, Option<Condition>>>,
    /// The Secrets of other pods may never be read, so only these pods' messages can be kept as details.
    pods_without_secrets: HashSet<Uid>,
    placeholders: Placeholders,
}

/// The placeholder of each value that has been hidden.
#[derive(Default)]
struct Placeholders(HashMap<String, String>);

impl Placeholders {
    fn get(&self, value: &str) -> Option<&String> {
        self.0.get(value)
    }

    fn get_or_add(&mut self, value: &str) -> String {
        let number = self.0.len() + 1;
        self.0.entry(value.to_owned()).or_insert_with(|| format!("hidden-{number}")).clone()
    }
}

impl Mask {
    pub fn new(redactor: Arc<Redactor>, keeps_details: bool, criteria: Criteria) -> Self {
        Self {
            fixed_redactor: redactor.snapshot(),
            redactor,
            keeps_details,
            read_fields: ReadFields::new(criteria),
            conditions: HashMap::new(),
            pods_without_secrets: HashSet::new(),
            placeholders: Placeholders::default(),
        }
    }

    /// Has objects masked with all the values that are known by now. Call it only while no object is being followed.
    pub fn learn_for_objects(&mut self) {
        self.fixed_redactor = self.redactor.snapshot();
    }

    /// Keeps what a wait for Argo CD or Flux reads of their objects. Call it before the first object is masked.
    pub fn keep_gitops_fields(&mut self) {
        self.read_fields.keeps_gitops_fields = true;
    }

    /// Masks a field that is kept, or a text that is compared with one.
    fn field_value(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        let replacer = &mut |value: &str| self.placeholders.get_or_add(value);
        if self.keeps_details {
            self.fixed_redactor.replace(&mut text, replacer);
        } else {
            self.fixed_redactor.replace_in_message(&mut text, replacer);
        }
        text
    }

    /// Masks a text for people, such as an error or a line of a log.
    pub fn message(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redactor.replace_in_message(&mut text, &mut |value| self.placeholders.get_or_add(value));
        text
    }

    /// Masks what the server says of a write, which can quote any of the object's values.
    pub fn message_about_a_write(&mut self, text: &str) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*""#).ok());
        let masked = |found: &Captures<'_>| {
            let value = serde_json::from_str::<String>(&found[0]).unwrap_or_default();
            match self.placeholders.get(&value) {
                Some(placeholder) => format!("\"{placeholder}\""),
                None => found[0].to_owned(),
            }
        };
        let text = QUOTED.as_ref().map(|quoted| quoted.replace_all(text, masked)).unwrap_or_default();
        self.message(&text)
    }

    pub fn selector(&mut self, selector: &Selector) -> String {
        selector.with_values(|value| self.field_value(value)).to_string()
    }

    /// Masks a plan's parameter, which may be the value of an environment variable.
    pub fn parameter(&mut self, value: &str) -> String {
        if self.keeps_details { self.field_value(value) } else { self.placeholders.get_or_add(value) }
    }
}
