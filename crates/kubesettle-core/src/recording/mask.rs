//! Keeps private values out of a recording.
//!
//! Each gets a numbered stand-in. What was equal stays equal, so a replay sees the same changes and reveals no value.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use crate::Condition;
use crate::annotations::{Directives, PULUMI_WAIT_FOR, WAIT_FOR};
use crate::api::labels::Selector;
use crate::api::resource::{EVENTS, Resource};
use crate::api::trim::is_read_annotation;
use crate::command::plan::state::PARAMETER_PREFIX;
use crate::command::swap::SWAP;
use crate::json::{Json, Map};
use crate::redaction::Redactor;
use crate::views::event::without_merge_prefix;

pub struct Mask {
    redactor: Arc<Redactor>,
    /// Whether logs, environment values and a ConfigMap's data stay. A Secret's values never do.
    pub keeps_details: bool,
    stand_ins: HashMap<String, String>,
}

fn stand_in(stand_ins: &mut HashMap<String, String>, value: &str) -> String {
    let number = stand_ins.len() + 1;
    stand_ins.entry(value.to_owned()).or_insert_with(|| format!("hidden-{number}")).clone()
}

fn values_at<'a>(json: &'a mut Json, path: &[&str]) -> impl Iterator<Item = (&'a str, &'a mut Json)> + use<'a> {
    json.at_mut(path).and_then(Json::as_object_mut).into_iter().flat_map(Map::iter_mut)
}

/// What a probe's command prints is the container's own output, as its log is. The kubelet's network errors stay.
fn without_probe_output(event: &Json) -> Option<String> {
    let message = event["message"].as_str().filter(|_| event["reason"] == "Unhealthy")?;
    let (probe, answer) = without_merge_prefix(message).split_once(": ")?;
    let is_the_kubelets =
        ["HTTP probe failed with statuscode", "dial tcp ", "Get \"http"].iter().any(|it| answer.starts_with(it));
    (!is_the_kubelets).then(|| format!("{probe}: its output was left out of the recording"))
}

impl Mask {
    pub fn new(redactor: Arc<Redactor>, keeps_details: bool) -> Self {
        Self { redactor, keeps_details, stand_ins: HashMap::new() }
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut text = text.to_owned();
        self.redactor.replace(&mut text, &mut |value| stand_in(&mut self.stand_ins, value));
        text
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
                "ConfigMap" => {
                    !self.keeps_details && path.to_lowercase().contains("data") && !path.contains("metadata")
                }
                _ => !self.keeps_details && path.contains(".env["),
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
        for (key, value) in values_at(&mut json, &["metadata", "annotations"]) {
            // Deploy tools keep a copy of the whole manifest in one.
            let is_copy = !self.keeps_details && value.as_str().is_some_and(|text| text.starts_with('{'));
            if is_secret && [WAIT_FOR, PULUMI_WAIT_FOR].contains(&key) {
                let annotation = Json::from_iter([(key, value.take())]);
                let conditions = Directives::read(&annotation, &resource.kind).unwrap_or_default().conditions;
                *value = Json::from_iter(conditions.iter().map(|it| self.condition(it, resource))).to_string().into();
            } else if (is_secret || is_copy) && !is_read_annotation(key) && key != SWAP {
                self.whole(value);
            }
        }
        if !self.keeps_details {
            self.details(&mut json);
            if let Some(message) = without_probe_output(&json).filter(|_| *resource == EVENTS) {
                json["message"] = message.into();
            }
        }
        self.redactor.replace_within(&mut json, &mut |value| stand_in(&mut self.stand_ins, value));
        json
    }

    /// At any depth, since a custom resource can hold a pod template anywhere.
    fn details(&mut self, json: &mut Json) {
        for (name, value) in json.as_object_mut().into_iter().flat_map(Map::iter_mut) {
            match (name, &mut *value) {
                ("env" | "httpHeaders", Json::Array(entries)) => {
                    Arc::make_mut(entries)
                        .iter_mut()
                        .filter_map(|entry| entry.get_mut("value"))
                        .for_each(|value| self.whole(value));
                }
                ("env", Json::Object(entries)) => {
                    entries.values_mut().filter(|value| value.is_string()).for_each(|value| self.whole(value));
                }
                // A container's own last words, which can be the end of its log.
                ("terminated", Json::Object(exit)) if exit.get("reason").is_none_or(|it| it != "StartError") => {
                    exit.remove("message");
                }
                ("waiting", Json::Object(state))
                    if state.get("reason").is_some_and(|it| it == "PostStartHookError") =>
                {
                    state.remove("message");
                }
                _ => {}
            }
            self.details(value);
        }
        json.as_array_mut().into_iter().flatten().for_each(|item| self.details(item));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;

    #[test]
    fn a_private_value_in_a_program_gets_the_stand_in_of_its_field() {
        let mut mask = Mask::new(Arc::new(Redactor::new([b"hunter2".to_vec()], &[])), false);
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
            let event = json!({"reason": "Unhealthy", "message": format!("Readiness probe failed: {answer}")});
            Mask::new(Arc::default(), keeps_details).object(&event, &EVENTS).to_string().contains(answer)
        };
        assert_eq!([false, true].map(|details| recorded("cannot log in as admin", details)), [false, true]);
        assert!(recorded("HTTP probe failed with statuscode: 503", false));
    }
}
