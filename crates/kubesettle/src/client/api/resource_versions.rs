//! The latest `resourceVersion`s that a command has seen, so that it can reject a reply from a server or cache that
//! lags.
//!
//! Versions are compared only within one resource, since each may have a store of its own.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Mutex;

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Resource, ResourceVersion};

use super::Failure;
use crate::util::lock::locked;

#[derive(Default)]
pub struct LatestResourceVersions(Mutex<HashMap<Resource, Latest>>);

#[derive(Default)]
struct Latest {
    collection: ResourceVersion,
    /// By namespace and name. It holds only objects that were written or read by name, so that watches do not grow it.
    objects: HashMap<(String, String), ResourceVersion>,
}

/// The version that a reply must have reached. Take it before the request: what is seen meanwhile may rightly be newer.
pub struct MinVersion(ResourceVersion);

impl MinVersion {
    pub fn check(&self, reply: &Json) -> Result<(), Failure> {
        let version = ResourceVersion::of(reply);
        // Some extension servers give every list the version 0.
        if version.0 != "0" && version.compare(&self.0) == Some(Ordering::Less) {
            let problem = "the server answers with an older state than was already seen";
            return Err(Failure::InvalidReply(problem.to_owned()));
        }
        Ok(())
    }
}

impl LatestResourceVersions {
    pub fn min_for_list(&self, resource: &Resource) -> MinVersion {
        MinVersion(locked(&self.0).get(resource).map(|latest| latest.collection.clone()).unwrap_or_default())
    }

    pub fn min_for_object(&self, resource: &Resource, namespace: Option<&str>, name: &str) -> MinVersion {
        let key = (namespace.unwrap_or_default().to_owned(), name.to_owned());
        let version = locked(&self.0).get(resource).and_then(|latest| latest.objects.get(&key).cloned());
        MinVersion(version.unwrap_or_default())
    }

    /// Records the version of a list, or of the object in a watch event.
    pub fn note_collection(&self, resource: &Resource, json: &Json) {
        raise(&mut locked(&self.0).entry(resource.clone()).or_default().collection, json);
    }

    /// Records the version in the reply to a write or to a read by name.
    pub fn note_object(&self, resource: &Resource, object: &Json) {
        let metadata = &object["metadata"];
        let key = (text(&metadata["namespace"]).to_owned(), text(&metadata["name"]).to_owned());
        let mut all = locked(&self.0);
        let latest = all.entry(resource.clone()).or_default();
        raise(&mut latest.collection, object);
        raise(latest.objects.entry(key).or_default(), object);
    }
}

fn raise(latest: &mut ResourceVersion, json: &Json) {
    let version = ResourceVersion::of(json);
    if !version.0.is_empty() && version.compare(latest) != Some(Ordering::Less) {
        *latest = version;
    }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use kubesettle_core::internal::model::{CONFIG_MAPS, SECRETS};

    use super::*;

    #[test]
    fn only_what_is_sure_to_be_older_is_refused() {
        let at = |version: &str| json!({"metadata": {"namespace": "shop", "name": "a", "resourceVersion": version}});
        let latest = LatestResourceVersions::default();
        latest.note_object(&CONFIG_MAPS, &at("10"));
        for version in ["30", "20", ""] {
            latest.note_collection(&CONFIG_MAPS, &at(version));
        }
        let versions = ["9", "10", "29", "30", "0", "", "x7"];
        let accepted = |min: MinVersion| versions.map(|version| min.check(&at(version)).is_ok());
        let accepted_for_object = |name| accepted(latest.min_for_object(&CONFIG_MAPS, Some("shop"), name));
        assert_eq!(accepted(latest.min_for_list(&CONFIG_MAPS)), [false, false, false, true, true, true, true]);
        assert_eq!(accepted_for_object("a"), [false, true, true, true, true, true, true]);
        assert_eq!(accepted_for_object("b"), [true; 7]);
        assert_eq!(accepted(latest.min_for_list(&SECRETS)), [true; 7]);
    }
}
