//! Keeps private values out of a recording.
//!
//! Each gets a numbered stand-in. What was equal stays equal, so a replay sees the same changes and reveals no value.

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
    /// For messages and logs. It learns the Secrets of pods as the command goes on.
    redactor: Arc<Redactor>,
    /// For objects. If it learned a value, a replay would see a change in each field that has that value.
    fixed_redactor: Redactor,
    /// Whether logs, and the fields that a replay does not read, stay. A Secret's values never do.
    pub keeps_details: bool,
    read_fields: ReadFields,
    /// The conditions that are tested on each kind, each with the form that a replay has of it.
    conditions: HashMap<Resource, BTreeMap<Condition, Option<Condition>>>,
    /// The Secrets of other pods may never be read, so only these pods' messages can be kept as details.
    pods_without_secrets: HashSet<Uid>,
    stand_ins: HashMap<String, String>,
}

fn stand_in(stand_ins: &mut HashMap<String, String>, value: &str) -> String {
    let number = stand_ins.len() + 1;
    stand_ins.entry(value.to_owned()).or_insert_with(|| format!("hidden-{number}")).clone()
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
            stand_ins: HashMap::new(),
        }
    }

    /// For a field that is kept, and for a text that is compared with one.
    fn field_value(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        let stand_in = &mut |value: &str| stand_in(&mut self.stand_ins, value);
        if self.keeps_details {
            self.fixed_redactor.replace(&mut text, stand_in);
        } else {
            self.fixed_redactor.replace_in_message(&mut text, stand_in);
        }
        text
    }

    /// For a text that is for people, such as an error or a line of a log.
    pub fn message(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redactor.replace_in_message(&mut text, &mut |value| stand_in(&mut self.stand_ins, value));
        text
    }

    /// For what the server says of a write, which can quote any of the object's values.
    pub fn message_about_a_write(&mut self, text: &str) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*""#).ok());
        let masked = |found: &Captures<'_>| {
            let value = serde_json::from_str::<String>(&found[0]).unwrap_or_default();
            self.stand_ins.get(&value).map_or(found[0].to_owned(), |stand_in| format!("\"{stand_in}\""))
        };
        let text = QUOTED.as_ref().map(|quoted| quoted.replace_all(text, masked)).unwrap_or_default();
        self.message(&text)
    }

    pub fn selector(&mut self, selector: &Selector) -> String {
        selector.with_values(|value| self.field_value(value)).to_string()
    }

    /// It may be an environment value.
    pub fn parameter(&mut self, value: &str) -> String {
        if self.keeps_details { self.field_value(value) } else { stand_in(&mut self.stand_ins, value) }
    }
}
