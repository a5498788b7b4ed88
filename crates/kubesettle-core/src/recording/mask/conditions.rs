//! The conditions and rules in a recording, which can quote the values that they look for.

use std::mem::discriminant;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Mask, stand_in};
use crate::Condition;
use crate::expr::condition::Reading;
use crate::json::Json;
use crate::model::object::Object;
use crate::model::resource::Resource;

impl Mask {
    /// Call it before any object that they are tested on is masked, so that the fields which they name are kept.
    pub fn note_conditions<'a>(&mut self, resource: &Resource, conditions: impl IntoIterator<Item = &'a Condition>) {
        // Those on a Secret are tested as it arrives.
        if resource.is("", "Secret") {
            return;
        }
        for condition in conditions {
            if self.conditions.get(resource).is_some_and(|known| known.contains_key(condition)) {
                continue;
            }
            self.read_fields.of(resource).add_condition(&condition.to_string());
            let masked = condition.with_source(&self.condition(condition, resource));
            self.conditions.entry(resource.clone()).or_default().insert(condition.clone(), masked);
        }
    }

    /// What each condition says of the object, where a replay would get another answer from the `masked` one.
    pub fn lost_readings(&self, object: &Object, masked: &Json, resource: &Resource) -> Vec<(Condition, Reading)> {
        let mut readings = Vec::new();
        for (condition, masked_condition) in self.conditions.get(resource).into_iter().flatten() {
            let reading = condition.test(object.json(), true);
            let replayed = masked_condition.as_ref().map(|condition| condition.test(masked, true));
            if replayed.is_some_and(|replayed| discriminant(&replayed) != discriminant(&reading)) {
                readings.push((condition.clone(), reading));
            }
        }
        readings
    }

    /// The value that it expects gets the stand-in that the field would.
    pub fn condition(&mut self, condition: &Condition, resource: &Resource) -> String {
        match condition.is_cel() {
            // Any part of it can be a value. What it said of each version of the Secret is recorded with that.
            true if resource.is("", "Secret") => {
                return format!("cel=data['{}']", stand_in(&mut self.stand_ins, &condition.to_string()));
            }
            true => return self.program(&condition.to_string(), resource.is("", "ConfigMap")),
            false => {}
        }
        let masked = condition.with_expected(|path, expected| {
            let is_hidden = match &*resource.kind {
                "Secret" => path.contains("data") && !path.contains("metadata") || path.contains("annotations"),
                _ if self.keeps_details => false,
                "ConfigMap" if path.to_lowercase().contains("data") && !path.contains("metadata") => true,
                _ => path.contains(".env["),
            };
            if is_hidden { stand_in(&mut self.stand_ins, expected) } else { self.field_value(expected) }
        });
        // A filter can compare a value too.
        if masked.contains("[?(") { self.program(&masked, false) } else { masked }
    }

    /// Only the quoted texts of some CEL or Lua change, so that it still compiles. One that is compared with a private
    /// value gets the stand-in that the value would.
    pub fn program(&mut self, source: &str, is_for_config_maps: bool) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r#"(?<before>(?<field>\b(?:data|value)\b(?:\.\w+|\[[^\]]*\])?)\s*[=!~]=\s*)?(?<quoted>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"#).ok()
        });
        let masked = |found: &Captures<'_>| {
            let [before, field, quoted] =
                ["before", "field", "quoted"].map(|it| found.name(it).map_or("", |it| it.as_str()));
            let (quote, text) = (&quoted[..1], &quoted[1..quoted.len() - 1]);
            let is_private =
                field.starts_with("data") && is_for_config_maps || field == "value" && source.contains("env");
            let text = if is_private && !self.keeps_details && !text.is_empty() {
                stand_in(&mut self.stand_ins, text)
            } else {
                self.field_value(text)
            };
            format!("{before}{quote}{text}{quote}")
        };
        QUOTED.as_ref().map(|quoted| quoted.replace_all(source, masked).into_owned()).unwrap_or_default()
    }
}
