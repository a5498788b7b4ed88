//! How an object is named in a line of output.

use kubesettle::{ObjectRef, ObjectReport};

use super::warnings;

/// Names objects, and adds the namespace only if it is not the default namespace.
pub struct Names {
    default_namespace: String,
}

impl Names {
    pub fn new(default_namespace: &str) -> Self {
        Self { default_namespace: default_namespace.to_owned() }
    }

    pub fn of(&self, object: &ObjectRef) -> String {
        match &object.namespace {
            Some(namespace) if *namespace != self.default_namespace => format!("{object} in {namespace}"),
            _ => object.to_string(),
        }
    }

    /// Such as `deployment.apps/web ready: 2 of 2 pods ready`.
    pub fn with_verdict(&self, report: &ObjectReport) -> String {
        format!("{} {}{}: {}", self.of(&report.object), report.state, warnings::tags(report), report.message)
    }
}
