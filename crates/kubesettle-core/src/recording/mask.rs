//! Keeps private values out of a recording.
//!
//! Each gets a numbered stand-in. What was equal stays equal, so a replay sees the same changes and reveals no value.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::read_fields::{Area, KindFields, ReadFields};
use crate::annotations::{Directives, PULUMI_WAIT_FOR, WAIT_FOR};
use crate::api::labels::Selector;
use crate::api::object::Uid;
use crate::api::resource::{DISCOVERY, EVENTS, LEASES, PODS, Resource};
use crate::api::trim::is_read_annotation;
use crate::command::plan::state::PARAMETER_PREFIX;
use crate::command::swap::SWAP;
use crate::json::{Json, Map};
use crate::redaction::Redactor;
use crate::views::container_output::{remove_from_event, remove_from_states, secret_names};
use crate::{Condition, Criteria};

const LEFT_OUT: &str = "its output was left out of the recording";

pub struct Mask {
    /// For messages and logs. It learns the Secrets of pods as the command goes on.
    redactor: Arc<Redactor>,
    /// For objects. If it learned a value, a replay would see a change in each field that has that value.
    fixed_redactor: Redactor,
    /// Whether logs, and the fields that a replay does not read, stay. A Secret's values never do.
    pub keeps_details: bool,
    read_fields: ReadFields,
    /// The Secrets of other pods may never be read, so only these pods' messages can be kept as details.
    pods_without_secrets: HashSet<Uid>,
    stand_ins: HashMap<String, String>,
}

fn stand_in(stand_ins: &mut HashMap<String, String>, value: &str) -> String {
    let number = stand_ins.len() + 1;
    stand_ins.entry(value.to_owned()).or_insert_with(|| format!("hidden-{number}")).clone()
}

fn values_at<'a>(json: &'a mut Json, path: &[&str]) -> impl Iterator<Item = (&'a str, &'a mut Json)> + use<'a> {
    json.at_mut(path).and_then(Json::as_object_mut).into_iter().flat_map(Map::iter_mut)
}

impl Mask {
    pub fn new(redactor: Arc<Redactor>, keeps_details: bool, criteria: Criteria) -> Self {
        Self {
            fixed_redactor: redactor.snapshot(),
            redactor,
            keeps_details,
            read_fields: ReadFields::new(criteria),
            pods_without_secrets: HashSet::new(),
            stand_ins: HashMap::new(),
        }
    }

    /// For a text that is compared with a field.
    fn text(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        self.fixed_redactor.replace(&mut text, &mut |value| stand_in(&mut self.stand_ins, value));
        text
    }

    /// For a text that is for people, such as an error or a line of a log.
    pub fn message(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redactor.replace_in_message(&mut text, &mut |value| stand_in(&mut self.stand_ins, value));
        text
    }

    /// For what the server says of a write or a condition says of a field. Either can quote any of the object's values.
    pub fn message_about_fields(&mut self, text: &str) -> String {
        static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#""(?:\\.|[^"\\])*""#).ok());
        let masked = |found: &Captures<'_>| {
            let value = serde_json::from_str::<String>(&found[0]).unwrap_or_default();
            self.stand_ins.get(&value).map_or(found[0].to_owned(), |stand_in| format!("\"{stand_in}\""))
        };
        let text = QUOTED.as_ref().map(|quoted| quoted.replace_all(text, masked)).unwrap_or_default();
        self.message(&text)
    }

    /// Keeps the fields that these conditions name. Call it before any object that they are tested on is masked.
    pub fn note_conditions<'a>(&mut self, resource: &Resource, conditions: impl IntoIterator<Item = &'a Condition>) {
        for condition in conditions {
            self.read_fields.of(resource).add_condition(&condition.to_string());
        }
    }

    pub fn selector(&mut self, selector: &Selector) -> String {
        selector.with_values(|value| self.text(value)).to_string()
    }

    fn whole(&mut self, value: &mut Json) {
        if let Json::String(text) = value
            && !text.is_empty()
        {
            *text = stand_in(&mut self.stand_ins, text).into();
        }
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
        condition.with_expected(|path, expected| {
            let is_hidden = match &*resource.kind {
                "Secret" => path.contains("data") && !path.contains("metadata") || path.contains("annotations"),
                _ if self.keeps_details => false,
                "ConfigMap" if path.to_lowercase().contains("data") && !path.contains("metadata") => true,
                _ => path.contains(".env[") || self.read_fields.of(resource).has_hidden_the_end_of(path, expected),
            };
            if is_hidden { stand_in(&mut self.stand_ins, expected) } else { self.text(expected) }
        })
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
                self.text(text)
            };
            format!("{before}{quote}{text}{quote}")
        };
        QUOTED.as_ref().map(|quoted| quoted.replace_all(source, masked).into_owned()).unwrap_or_default()
    }

    /// It may be an environment value.
    pub fn parameter(&mut self, value: &str) -> String {
        if self.keeps_details { self.text(value) } else { stand_in(&mut self.stand_ins, value) }
    }

    /// The ConfigMap of a plan. Its records hold only names and digests.
    pub fn plan_state(&mut self, config_map: &Json) -> Json {
        let mut json = config_map.clone();
        for (_, value) in values_at(&mut json, &["data"]).filter(|(key, _)| key.starts_with(PARAMETER_PREFIX)) {
            *value = self.parameter(value.as_str().unwrap_or_default()).into();
        }
        json
    }

    pub fn object(&mut self, json: &Json, resource: &Resource) -> Json {
        let (mut json, is_secret) = (json.clone(), resource.is("", "Secret"));
        if is_secret || resource.is("", "ConfigMap") && !self.keeps_details {
            for field in ["data", "stringData", "binaryData"] {
                values_at(&mut json, &[field]).for_each(|(_, value)| self.whole(value));
            }
        }
        self.conditions_in_annotations(&mut json, resource);
        if is_secret {
            // Deploy tools keep a copy of the whole manifest in an annotation.
            for (key, value) in values_at(&mut json, &["metadata", "annotations"]) {
                if !is_read_annotation(key) && key != SWAP {
                    self.whole(value);
                }
            }
        } else if !self.keeps_details && ![EVENTS, LEASES, DISCOVERY].contains(resource) {
            // Its data has been replaced already.
            let data = if resource.is("", "ConfigMap") { &["data", "binaryData"][..] } else { &[] };
            let fields = self.read_fields.of(resource);
            for (name, value) in values_at(&mut json, &[]).filter(|(name, _)| !data.contains(name)) {
                let area = fields.area_of(name, value, Area::Top);
                hide_unread(name, value, area, fields, &mut self.stand_ins);
            }
        }
        self.container_output(&mut json, resource);
        self.fixed_redactor.replace_within(&mut json, &mut |value| stand_in(&mut self.stand_ins, value));
        self.messages(&mut json);
        json
    }

    fn conditions_in_annotations(&mut self, json: &mut Json, resource: &Resource) {
        let annotations = values_at(json, &["metadata", "annotations"]);
        for (key, value) in annotations.filter(|(key, _)| [WAIT_FOR, PULUMI_WAIT_FOR].contains(key)) {
            let Ok(directives) = Directives::read(&Json::from_iter([(key, value.clone())]), &resource.kind) else {
                // No part of it is known to be harmless, and a stand-in is no condition either.
                if resource.is("", "Secret") {
                    self.whole(value);
                }
                continue;
            };
            self.note_conditions(resource, &directives.conditions);
            let masked: Vec<_> = directives.conditions.iter().map(|it| self.condition(it, resource)).collect();
            if directives.conditions.iter().zip(&masked).any(|(condition, masked)| condition.to_string() != *masked) {
                *value = Json::from_iter(masked).to_string().into();
            }
        }
    }

    fn container_output(&mut self, json: &mut Json, resource: &Resource) {
        let pod = Uid::read(&json[if *resource == EVENTS { "involvedObject" } else { "metadata" }]["uid"]);
        if self.keeps_details && *resource == PODS && secret_names(&json["spec"]).is_empty() {
            self.pods_without_secrets.extend(pod.clone());
        }
        if pod.is_some_and(|pod| self.pods_without_secrets.contains(&pod)) {
            return;
        }
        if *resource == EVENTS {
            remove_from_event(json, LEFT_OUT);
        } else if let Some(status) = json.get_mut("status") {
            remove_from_states(status);
        }
    }

    /// Those of an event or a status.
    fn messages(&mut self, json: &mut Json) {
        for (name, value) in values_at(json, &[]) {
            match value.as_str() {
                Some(text) if name == "message" => *value = self.message(text).into(),
                _ if name == "spec" || name == "data" => {}
                _ => self.messages(value),
            }
        }
        json.as_array_mut().into_iter().flatten().for_each(|item| self.messages(item));
    }
}

/// Replaces the texts that a replay does not read, in the field with this name.
fn hide_unread(
    name: &str,
    json: &mut Json,
    area: Area,
    fields: &mut KindFields,
    stand_ins: &mut HashMap<String, String>,
) {
    match json {
        _ if area == Area::Kept => {}
        Json::String(text) if !text.is_empty() && !fields.is_read(name, text, area) => {
            *text = stand_in(stand_ins, text).into();
        }
        Json::Object(inner) => {
            for (name, value) in inner.iter_mut() {
                hide_unread(name, value, fields.area_of(name, value, area), fields, stand_ins);
            }
        }
        _ => {
            json.as_array_mut().into_iter().flatten().for_each(|item| hide_unread(name, item, area, fields, stand_ins))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn a_private_value_in_a_program_gets_the_stand_in_of_its_field() {
        let mut mask = Mask::new(Arc::new(Redactor::new([b"hunter2".to_vec()], &[])), false, Criteria::default());
        let config_map = mask.object(&json!({"data": {"a.b": "on"}}), &crate::api::resource::CONFIG_MAPS);
        assert_eq!(config_map["data"]["a.b"], "hidden-1");
        assert_eq!(
            mask.program("data['a.b'] == 'on' && x == \"hunter2\"", true),
            "data['a.b'] == 'hidden-1' && x == \"hidden-2\""
        );
        let on_env = "env.exists(e, e.name == 'URL' && e.value == 'db')";
        assert_eq!(mask.program(on_env, false), on_env.replace("db", "hidden-3"));
    }

    #[test]
    fn a_probes_own_output_is_kept_only_with_the_details() {
        let recorded = |answer: &str, keeps_details| {
            let event = json!({"involvedObject": {"uid": "a"}, "reason": "Unhealthy", "message": format!("Readiness probe failed: {answer}")});
            let mut mask = Mask::new(Arc::default(), keeps_details, Criteria::default());
            mask.object(&json!({"metadata": {"uid": "a"}}), &PODS);
            mask.object(&event, &EVENTS).to_string().contains(answer)
        };
        assert_eq!([false, true].map(|details| recorded("cannot log in as admin", details)), [false, true]);
        assert!(recorded("HTTP probe failed with statuscode: 503", false));
    }

    fn widgets() -> Resource {
        crate::fixtures::kind("example.com", "Widget")
    }

    #[test]
    fn a_field_is_kept_if_a_condition_names_it_before_it_is_first_hidden() {
        let mut mask = Mask::new(Arc::default(), false, Criteria::default());
        let [early, late] = ["jsonpath={.spec.tier}=gold", "jsonpath={.spec.zone}=west"].map(|it| it.parse().unwrap());
        let widget = json!({"spec": {"tier": "gold", "zone": "west"}});
        let expected = json!({"spec": {"tier": "gold", "zone": "hidden-1"}});
        mask.note_conditions(&widgets(), [&early]);
        assert_eq!(mask.object(&widget, &widgets()), expected);

        // As for a later step of a plan.
        mask.note_conditions(&widgets(), [&late]);
        assert_eq!(mask.object(&widget, &widgets()), expected);
        assert_eq!(mask.condition(&early, &widgets()), "jsonpath={.spec.tier}=gold");
        assert_eq!(mask.condition(&late, &widgets()), "jsonpath={.spec.zone}=hidden-1");
    }

    #[test]
    fn a_refusal_does_not_give_away_a_field_that_is_hidden() {
        let mut mask = Mask::new(Arc::default(), false, Criteria::default());
        mask.object(&json!({"spec": {"login": "open \"sesame\"", "secretName": "vault"}}), &widgets());
        let refusal = r#"spec.login: Invalid value: "open \"sesame\"" for "vault""#;
        assert_eq!(mask.message_about_fields(refusal), r#"spec.login: Invalid value: "hidden-1" for "vault""#);
    }

    #[test]
    fn a_value_that_is_learned_later_changes_messages_and_no_other_field() {
        let redactor = Arc::new(Redactor::default());
        let mut mask = Mask::new(redactor.clone(), true, Criteria::default());
        redactor.learn([b"orders".to_vec()], &[]);
        let widget = |message| json!({"metadata": {"labels": {"db": "orders"}}, "status": {"message": message}});
        assert_eq!(mask.object(&widget("no orders"), &widgets()), widget("no hidden-1"));
    }
}
