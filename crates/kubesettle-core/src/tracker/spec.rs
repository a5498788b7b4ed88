//! Says which object a target is.

use std::sync::Arc;

use serde_json::Value;

use super::interest::{Filter, Interest};
use crate::api::object::Object;
use crate::api::resource::Resource;
use crate::rules::{Rule, Verdict};
use crate::{Location, ObjectRef, ObjectReport};

/// An object to wait for.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    /// Its kind.
    pub resource: Resource,
    /// `None` for a kind that has no namespaces.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    pub(crate) manifest: Option<Arc<Object>>,
    location: Option<Location>,
}

impl TargetSpec {
    /// The object of that name. The namespace is ignored for a kind that has none.
    pub fn named(resource: Resource, namespace: &str, name: &str) -> Self {
        let namespace = resource.namespaced.then(|| namespace.to_owned());
        Self { resource, namespace, name: name.to_owned(), manifest: None, location: None }
    }

    /// Adds the manifest that it comes from.
    pub fn with_manifest(self, manifest: &Value, location: Location) -> Self {
        Self { manifest: Some(self.read(manifest.clone())), location: Some(location), ..self }
    }

    /// Its name for users.
    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            api_version: self.resource.api_version(),
            kind: self.resource.kind.to_string(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }

    pub(crate) fn read(&self, json: Value) -> Arc<Object> {
        Arc::new(Object::new(json, &self.resource, Rule::of(&self.resource).detail))
    }

    pub(crate) fn interest(&self) -> Interest {
        Interest {
            resource: self.resource.clone(),
            namespace: self.namespace.clone(),
            filter: Filter::Name(self.name.clone()),
            detail: Rule::of(&self.resource).detail,
        }
    }

    pub(crate) fn report(&self, verdict: Verdict) -> ObjectReport {
        let Verdict { settled, state, basis, message, warnings, .. } = verdict;
        let (object, location) = (self.reference(), self.location.clone());
        ObjectReport { object, location, change: None, settled, state, basis, message, warnings }
    }
}
