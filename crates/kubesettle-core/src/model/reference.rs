//! How one object is named: for users, and as a key in our own maps.

use std::fmt;

use super::resource::group_of;
use crate::json::Text;

/// Names one object, in one version of its kind.
///
/// Reports, updates and findings use it to say which object they are about. It displays as kubectl prints it, such as
/// `deployment.apps/web` or `service/web`. That leaves out the namespace and the version, so compare the values
/// themselves to tell two objects apart.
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
    /// The object in any version of its kind.
    pub(crate) fn object_key(&self) -> ObjectKey {
        ObjectKey::new(group_of(&self.api_version), &self.kind, self.namespace.as_deref(), &self.name)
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

/// Identifies one object in any version of its kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectKey {
    /// Empty for the core group.
    pub group: Text,
    /// Such as `Deployment`.
    pub kind: Text,
    /// `None` for a kind that has no namespaces.
    pub namespace: Option<String>,
    /// The object's name.
    pub name: String,
}

impl ObjectKey {
    /// The key with these parts.
    pub fn new(group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Self {
        Self { group: group.into(), kind: kind.into(), namespace: namespace.map(str::to_owned), name: name.to_owned() }
    }

    /// Such as `shop deployment.apps/web`. Recordings and the state of plans store this text, so it must not change.
    pub fn stored_text(&self) -> String {
        let namespace = self.namespace.as_deref().unwrap_or_default();
        format!("{namespace} {self}")
    }

    /// The object that a [stored text](Self::stored_text) names, as kubectl prints it.
    pub fn display_of_stored(text: &str) -> &str {
        text.split_once(' ').map_or(text, |(_namespace, object)| object)
    }
}

/// As kubectl prints it, such as `deployment.apps/web`. [`ObjectKey::stored_text`] has this text too.
impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = self.kind.to_lowercase();
        if self.group.is_empty() {
            write!(f, "{kind}/{}", self.name)
        } else {
            write!(f, "{kind}.{}/{}", self.group, self.name)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_text_of_a_key_stays() {
        for (api_version, kind, namespace, expected) in [
            ("apps/v1", "Deployment", Some("shop"), "shop deployment.apps/web"),
            ("v1", "Service", Some("shop"), "shop service/web"),
            ("v1", "Namespace", None, " namespace/web"),
        ] {
            let object = ObjectRef {
                api_version: api_version.to_owned(),
                kind: kind.to_owned(),
                namespace: namespace.map(str::to_owned),
                name: "web".to_owned(),
            };
            assert_eq!(object.object_key().stored_text(), expected);
        }
    }
}
