//! The conditions and rules in a recording, which can quote the values that they look for.

use std::mem::discriminant;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Mask;
use crate::Condition;
use crate::expr::condition::{Reading, Secrecy};
use crate::json::Json;
use crate::model::object::Object;
use crate::model::resource::Resource;

impl Mask {
    /// Keeps the fields that these conditions name. Call it before any object that they are tested on is masked.
    pub fn register_conditions<'a>(
        &mut self,
        resource: &Resource,
        conditions: impl IntoIterator<Item = &'a Condition>,
    ) {
        // The conditions on a Secret are tested as it arrives.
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

    /// The result of each condition for which a replay would get another result from the `masked` object.
    pub fn lost_results(&self, object: &Object, masked: &Json, resource: &Resource) -> Vec<(Condition, Reading)> {
        let mut results = Vec::new();
        for (condition, masked_condition) in self.conditions.get(resource).into_iter().flatten() {
            let result = condition.evaluate(object.json(), Secrecy::Secret);
            let replayed = masked_condition.as_ref().map(|condition| condition.evaluate(masked, Secrecy::Secret));
            if replayed.is_some_and(|replayed| discriminant(&replayed) != discriminant(&result)) {
                results.push((condition.clone(), result));
            }
        }
        results
    }

    /// Masks a condition. The value that it expects gets the placeholder that the field would.
    pub fn condition(&mut self, condition: &Condition, resource: &Resource) -> String {
        if condition.is_cel() {
            let source = condition.to_string();
            if resource.is("", "Secret") {
                // Any part of the expression can be a value. Its result is recorded with each version of the Secret.
                return format!("cel=data['{}']", self.placeholders.get_or_add(&source));
            }
            return self.program(&source, resource.is("", "ConfigMap"));
        }
        let masked = condition.with_expected(|path, expected| {
            let is_hidden = match &*resource.kind {
                "Secret" => (path.contains("data") && !path.contains("metadata")) || path.contains("annotations"),
                _ if self.keeps_details => false,
                "ConfigMap" if path.to_lowercase().contains("data") && !path.contains("metadata") => true,
                _ => path.contains(".env["),
            };
            if is_hidden { self.placeholders.get_or_add(expected) } else { self.field_value(expected) }
        });
        // A filter can compare a value too.
        if masked.contains("[?(") { self.program(&masked, false) } else { masked }
    }

    /// Masks CEL or Lua. Only its string literals change, so that it still compiles. A literal that is compared with a
    /// private value gets the placeholder that the value would.
    pub fn program(&mut self, source: &str, is_for_config_maps: bool) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
            Regex::new(r#"(?<before>(?<field>\b(?:data|value)\b(?:\.\w+|\[[^\]]*\])?)\s*[=!~]=\s*)?(?<quoted>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"#).ok()
        });
        let masked = |found: &Captures<'_>| {
            let group = |name| found.name(name).map_or("", |group| group.as_str());
            let before = group("before");
            let field = group("field");
            let quoted = group("quoted");
            let quote = &quoted[..1];
            let text = &quoted[1..quoted.len() - 1];
            let is_private =
                (field.starts_with("data") && is_for_config_maps) || (field == "value" && source.contains("env"));
            let text = if is_private && !self.keeps_details && !text.is_empty() {
                self.placeholders.get_or_add(text)
            } else {
                self.field_value(text)
            };
            format!("{before}{quote}{text}{quote}")
        };
        QUOTED.as_ref().map(|quoted| quoted.replace_all(source, masked).into_owned()).unwrap_or_default()
    }
}
