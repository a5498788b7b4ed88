//! The objects in a recording.

use super::Mask;
use super::read_fields::Area;
use crate::commands::plan::state::PARAMETER_PREFIX;
use crate::json::Json;
use crate::model::annotations::{CONFIG_BASELINE, CONFIG_STAMP, PULUMI_WAIT_FOR, SWAP, WAIT_FOR};
use crate::model::object::Uid;
use crate::model::resource::{DISCOVERY, EVENTS, LEASES, PODS, Resource};
use crate::model::trim::is_kept_annotation;
use crate::model::views::container_output::{remove_from_event, remove_from_states, secret_names};
use crate::rules::is_explanation;
use crate::spec::annotations::WaitAnnotations;

const LEFT_OUT: &str = "its output was left out of the recording";

impl Mask {
    /// Masks the ConfigMap of a plan. Its records hold only names and digests.
    pub fn plan_state(&mut self, config_map: &Json) -> Json {
        let mut json = config_map.clone();
        for (_, value) in json.fields_at_mut(&["data"]).filter(|(key, _)| key.starts_with(PARAMETER_PREFIX)) {
            *value = self.parameter(value.as_str().unwrap_or_default()).into();
        }
        json
    }

    /// Masks an object or a manifest.
    pub fn object(&mut self, json: &Json, resource: &Resource) -> Json {
        let mut json = json.clone();
        let is_secret = resource.is("", "Secret");
        // With `HELM_DRIVER=configmap`, a ConfigMap holds Helm's record, and with it the Secrets of a release.
        let is_helms_record = json["metadata"]["labels"]["owner"] == "helm";
        if is_secret || (resource.is("", "ConfigMap") && (is_helms_record || !self.keeps_details)) {
            for field in ["data", "stringData", "binaryData"] {
                json.fields_at_mut(&[field]).for_each(|(_, value)| self.hide_whole(value));
            }
        }
        self.mask_annotation_conditions(&mut json, resource);
        self.hide_config_digests(&mut json);
        if is_secret {
            // Deploy tools keep a copy of the whole manifest in an annotation.
            for (key, value) in json.fields_at_mut(&["metadata", "annotations"]) {
                if !is_kept_annotation(key) && key != SWAP {
                    self.hide_whole(value);
                }
            }
        } else if !self.keeps_details && ![EVENTS, LEASES, DISCOVERY].contains(resource) {
            // A ConfigMap's data has been replaced already.
            let data = if resource.is("", "ConfigMap") { &["data", "binaryData"][..] } else { &[] };
            for (name, value) in json.fields_at_mut(&[]).filter(|(name, _)| !data.contains(name)) {
                self.hide_unread(resource, name, value, Area::Top);
            }
        }
        self.remove_container_output(&mut json, resource);
        self.fixed_redactor.replace_within(&mut json, &mut |value| self.placeholders.get_or_add(value));
        if *resource == EVENTS {
            self.hide_in_messages(&mut json, "");
        } else if let Some(status) = json.get_mut("status") {
            self.hide_in_messages(status, "");
        }
        json
    }

    /// A guess at a value that the recording hides could be tested against the digest of a ConfigMap.
    fn hide_config_digests(&mut self, json: &mut Json) {
        for path in [&["metadata", "annotations"][..], &["spec", "template", "metadata", "annotations"]] {
            for (_, value) in json.fields_at_mut(path).filter(|(key, _)| [CONFIG_BASELINE, CONFIG_STAMP].contains(key))
            {
                self.hide_whole(value);
            }
        }
    }

    fn mask_annotation_conditions(&mut self, json: &mut Json, resource: &Resource) {
        let annotations = json.fields_at_mut(&["metadata", "annotations"]);
        for (key, value) in annotations.filter(|(key, _)| [WAIT_FOR, PULUMI_WAIT_FOR].contains(key)) {
            let Ok(WaitAnnotations { conditions, .. }) =
                WaitAnnotations::read(&Json::from_iter([(key, value.clone())]), &resource.kind)
            else {
                // No part of an invalid annotation is known to be harmless. Its placeholder is just as invalid.
                if resource.is("", "Secret") {
                    self.hide_whole(value);
                }
                continue;
            };
            self.register_conditions(resource, &conditions);
            let masked: Vec<_> = conditions.iter().map(|condition| self.condition(condition, resource)).collect();
            if conditions.iter().zip(&masked).any(|(condition, masked)| condition.to_string() != *masked) {
                *value = Json::from_iter(masked).to_string().into();
            }
        }
    }

    fn remove_container_output(&mut self, json: &mut Json, resource: &Resource) {
        let pod_field = if *resource == EVENTS { "involvedObject" } else { "metadata" };
        let pod = Uid::read(&json[pod_field]["uid"]);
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

    fn hide_whole(&mut self, value: &mut Json) {
        if let Json::String(text) = value
            && !text.is_empty()
        {
            *text = self.placeholders.get_or_add(text).into();
        }
    }

    /// Hides the values that have been learned so far in the messages below the field with this name.
    fn hide_in_messages(&mut self, json: &mut Json, name: &str) {
        match json {
            // A single word is a state, which a rule reads.
            Json::String(text) if text.contains(' ') && is_explanation(name) => *text = self.message(text).into(),
            Json::Object(fields) => fields.iter_mut().for_each(|(name, value)| self.hide_in_messages(value, name)),
            _ => json.as_array_mut().into_iter().flatten().for_each(|item| self.hide_in_messages(item, name)),
        }
    }

    /// Replaces the texts that a replay does not read, in the field with this name in the `outer` area.
    fn hide_unread(&mut self, resource: &Resource, name: &str, field: &mut Json, outer: Area) {
        let area = self.read_fields.of(resource).area_of(name, field, outer);
        self.hide_unread_within(resource, name, field, area);
    }

    fn hide_unread_within(&mut self, resource: &Resource, name: &str, json: &mut Json, area: Area) {
        match json {
            Json::String(text) if !self.read_fields.of(resource).is_read(name, text, area) => self.hide_whole(json),
            // A name or a message can have a credential in it too, as in a URL.
            Json::String(text) if text.contains([':', '=', ' ']) && ![WAIT_FOR, PULUMI_WAIT_FOR].contains(&name) => {
                *text = self.field_value(text).into();
            }
            Json::Object(fields) if name != "fieldsV1" => {
                fields.iter_mut().for_each(|(name, value)| self.hide_unread(resource, name, value, area));
            }
            _ => {
                for item in json.as_array_mut().into_iter().flatten() {
                    self.hide_unread_within(resource, name, item, area);
                }
            }
        }
    }
}
