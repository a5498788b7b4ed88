//! A request, in a form that can be sent any number of times.

use bytes::Bytes;
use http::Method;
use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{PODS, Resource};
use kubesettle_core::internal::spec::TargetSpec;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::expected::Expected;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');

/// The parameters whose values the debug log shows. A selector or a continue token can hold anything.
const LOGGED_PARAMETERS: [&str; 12] = [
    "allowWatchBookmarks",
    "container",
    "dryRun",
    "fieldValidation",
    "follow",
    "force",
    "limit",
    "previous",
    "resourceVersion",
    "tailLines",
    "timeoutSeconds",
    "watch",
];

/// The server reads an apply as YAML, which refuses some characters that JSON leaves bare and folds others into a
/// space.
fn yaml_safe_json(json: &Json) -> String {
    let mut safe = String::new();
    for character in json.to_string().chars() {
        match character {
            '\u{7f}'..='\u{9f}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
                safe.push_str(&format!("\\u{:04x}", u32::from(character)));
            }
            _ => safe.push(character),
        }
    }
    safe
}

/// Whether the server stores a write, or only checks it.
#[derive(Clone, Copy)]
pub enum WriteMode {
    Persist,
    DryRun,
}

#[derive(Clone)]
pub struct Call {
    pub(super) method: Method,
    pub(super) path: String,
    pub(super) accept: String,
    /// The content type and the body.
    pub(super) body: Option<(&'static str, Bytes)>,
    /// What the reply must look like, unless it is streamed.
    pub(super) expected: Expected,
}

impl Call {
    pub fn get<'a>(segments: impl IntoIterator<Item = &'a str>) -> Self {
        let path = segments.into_iter().map(|segment| format!("/{}", utf8_percent_encode(segment, ESCAPED))).collect();
        Self {
            method: Method::GET,
            path,
            accept: "application/json".to_owned(),
            body: None,
            expected: Expected::Discovery,
        }
    }

    /// Reads a path below an API version.
    pub fn get_in<'a>(group: &'a str, version: &'a str, below: impl IntoIterator<Item = &'a str>) -> Self {
        let root = if group.is_empty() { vec!["api", version] } else { vec!["apis", group, version] };
        Self::get(root.into_iter().chain(below))
    }

    pub fn get_collection(resource: &Resource, namespace: Option<&str>) -> Self {
        Self::get_resource(resource, namespace, None)
    }

    /// Lists the pods that have neither succeeded nor failed.
    pub fn get_unfinished_pods(namespace: Option<&str>) -> Self {
        Self::get_collection(&PODS, namespace).query("fieldSelector", "status.phase!=Succeeded,status.phase!=Failed")
    }

    pub fn get_object(target: &TargetSpec) -> Self {
        Self::get_resource(&target.resource, target.namespace.as_deref(), Some(&target.name))
    }

    pub fn get_resource(resource: &Resource, namespace: Option<&str>, name: Option<&str>) -> Self {
        let scope = namespace.into_iter().flat_map(|namespace| ["namespaces", namespace]);
        Self {
            expected: name.map_or(Expected::List, |name| Expected::Object(name.to_owned())),
            ..Self::get_in(&resource.group, &resource.version, scope.chain([&*resource.plural]).chain(name))
        }
    }

    pub fn patch(target: &TargetSpec, content_type: &'static str, patch: &Json) -> Self {
        Self {
            method: Method::PATCH,
            body: Some((content_type, yaml_safe_json(patch).into())),
            ..Self::get_object(target)
        }
    }

    pub fn json_patch(target: &TargetSpec, operations: Vec<Json>) -> Self {
        Self::patch(target, "application/json-patch+json", &operations.into())
    }

    /// A server-side apply that refuses unknown fields.
    pub fn apply(target: &TargetSpec, body: &Json, manager: &str, mode: WriteMode) -> Self {
        Self::patch(target, "application/apply-patch+yaml", body)
            .written_by(manager, mode)
            .query("fieldValidation", "Strict")
    }

    pub fn delete(target: &TargetSpec, options: &Json) -> Self {
        let expected = Expected::Deletion(target.name.clone());
        Self { method: Method::DELETE, expected, ..Self::patch(target, "application/json", options) }
    }

    pub fn replace(target: &TargetSpec, object: &Json) -> Self {
        Self { method: Method::PUT, ..Self::patch(target, "application/json", object) }
    }

    pub fn create(target: &TargetSpec, object: &Json) -> Self {
        let path = Self::get_collection(&target.resource, target.namespace.as_deref()).path;
        Self { method: Method::POST, path, ..Self::replace(target, object) }
    }

    /// Asks a question that has the form of a create, and stores nothing.
    pub fn review(group: &str, plural: &str, review: &Json) -> Self {
        let body = Some(("application/json", review.to_string().into()));
        Self { method: Method::POST, body, expected: Expected::Review, ..Self::get_in(group, "v1", [plural]) }
    }

    /// Addresses a subresource of the object. Call it before any parameter is added.
    pub fn subresource(self, name: &str) -> Self {
        Self { path: format!("{}/{name}", self.path), ..self }
    }

    /// Adds a parameter, unless its value is empty.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        if !value.is_empty() {
            let separator = if self.path.contains('?') { '&' } else { '?' };
            self.path.push_str(&format!("{separator}{name}={}", utf8_percent_encode(value, ESCAPED)));
        }
        self
    }

    /// The path, without the values of parameters that are not known to be harmless.
    pub(super) fn logged_path(&self) -> String {
        let Some((path, query)) = self.path.split_once('?') else { return self.path.clone() };
        let logged = |parameter: &str| {
            let name = parameter.split('=').next().unwrap_or_default();
            if LOGGED_PARAMETERS.contains(&name) { parameter.to_owned() } else { format!("{name}=***") }
        };
        format!("{path}?{}", query.split('&').map(logged).collect::<Vec<_>>().join("&"))
    }

    /// Sets the field manager of a write, and whether it is a dry run.
    pub fn written_by(self, manager: &str, mode: WriteMode) -> Self {
        let call = self.query("fieldManager", manager);
        match mode {
            WriteMode::Persist => call,
            WriteMode::DryRun => call.query("dryRun", "All"),
        }
    }

    /// Lets an apply take fields from other managers.
    pub fn force(self) -> Self {
        self.query("force", "true")
    }

    /// Narrows a collection to one name.
    pub fn with_name(self, name: &str) -> Self {
        let escaped = name.replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
        self.query("fieldSelector", &format!("metadata.name={escaped}"))
    }

    /// Asks for the metadata only, as this kind of `meta.k8s.io`.
    pub fn accepting_metadata(self, kind: &str) -> Self {
        self.accepting(format!("application/json;as={kind};g=meta.k8s.io;v=v1"))
    }

    /// Prefers this media type. A server that lacks it sends plain JSON.
    pub fn accepting(self, media_type: String) -> Self {
        Self { accept: format!("{media_type},{}", self.accept), ..self }
    }
}
