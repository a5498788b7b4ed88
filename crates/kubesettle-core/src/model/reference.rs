//! The name by which users know an object.

use std::fmt;

/// Names one object. It displays as kubectl prints it, such as `deployment.apps/web`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ObjectRef {
    /// Such as `apps/v1`.
    pub api_version: String,
    /// Such as `Deployment`.
    pub kind: String,
    /// `None` for a kind that has no namespaces.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
}

impl ObjectRef {
    /// `NAMESPACE KIND.GROUP/NAME`, by which recordings and the state of plans know it in any version of its kind.
    pub(crate) fn key(&self) -> String {
        format!("{} {self}", self.namespace.as_deref().unwrap_or_default())
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.to_lowercase();
        match self.api_version.split_once('/') {
            Some((group, _)) => write!(f, "{kind}.{group}/{}", self.name),
            None => write!(f, "{kind}/{}", self.name),
        }
    }
}

/// One object's reference to another.
#[derive(PartialEq)]
pub struct Link {
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
}
