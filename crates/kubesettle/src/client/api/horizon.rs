//! The newest versions that a command has seen, so that a server or cache that lags cannot take it back in time.
//!
//! Versions are compared only within one resource, since each may have a store of its own.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use kubesettle_core::internal::json::{Json, text};
use kubesettle_core::internal::model::{Resource, ResourceVersion};

use super::Failure;
use crate::util::lock::locked;

#[derive(Default)]
pub struct LatestResourceVersions(Mutex<HashMap<Resource, Newest>>);

#[derive(Default)]
struct Newest {
    position: ResourceVersion,
    /// By namespace and name. Only of those that were written or read one by one, so that watches add none.
    objects: HashMap<(String, String), ResourceVersion>,
}

/// What a reply must have reached. Take it before the request, since what is seen meanwhile may rightly be newer.
pub struct Floor(ResourceVersion);

impl Floor {
    pub fn admit(&self, reply: &Json) -> Result<(), Failure> {
        let version = version_of(reply);
        // Some extension servers give every list the version 0.
        match version.0 != "0" && version.compare(&self.0) == Some(Ordering::Less) {
            true => Err(Failure::Garbled("the server answers with an older state than was already seen".to_owned())),
            false => Ok(()),
        }
    }
}

fn version_of(json: &Json) -> ResourceVersion {
    ResourceVersion(text(&json["metadata"]["resourceVersion"]).to_owned())
}

fn raise(newest: &mut ResourceVersion, json: &Json) {
    let version = version_of(json);
    if !version.0.is_empty() && version.compare(newest) != Some(Ordering::Less) {
        *newest = version;
    }
}

impl LatestResourceVersions {
    pub fn of_lists(&self, resource: &Resource) -> Floor {
        Floor(self.all().get(resource).map(|newest| newest.position.clone()).unwrap_or_default())
    }

    pub fn of_object(&self, resource: &Resource, namespace: Option<&str>, name: &str) -> Floor {
        let key = (namespace.unwrap_or_default().to_owned(), name.to_owned());
        Floor(self.all().get(resource).and_then(|newest| newest.objects.get(&key).cloned()).unwrap_or_default())
    }

    /// Takes note of a list, or of the object in a watch's event.
    pub fn note_position(&self, resource: &Resource, json: &Json) {
        raise(&mut self.all().entry(resource.clone()).or_default().position, json);
    }

    /// Takes note of the reply to a write or to a read by name.
    pub fn note_object(&self, resource: &Resource, object: &Json) {
        self.note_position(resource, object);
        let [namespace, name] = ["namespace", "name"].map(|field| text(&object["metadata"][field]).to_owned());
        raise(self.all().entry(resource.clone()).or_default().objects.entry((namespace, name)).or_default(), object);
    }

    fn all(&self) -> MutexGuard<'_, HashMap<Resource, Newest>> {
        locked(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::json;
    use kubesettle_core::internal::model::{CONFIG_MAPS, WELL_KNOWN};

    use super::*;

    #[test]
    fn only_what_is_sure_to_be_older_is_refused() {
        let at = |version: &str| json!({"metadata": {"namespace": "shop", "name": "a", "resourceVersion": version}});
        let horizon = LatestResourceVersions::default();
        horizon.note_object(&CONFIG_MAPS, &at("10"));
        ["30", "20", ""].into_iter().for_each(|version| horizon.note_position(&CONFIG_MAPS, &at(version)));
        let admitted = |floor: Floor| ["9", "10", "29", "30", "0", "", "x7"].map(|it| floor.admit(&at(it)).is_ok());
        assert_eq!(admitted(horizon.of_lists(&CONFIG_MAPS)), [false, false, false, true, true, true, true]);
        let of_object = |name| admitted(horizon.of_object(&CONFIG_MAPS, Some("shop"), name));
        assert_eq!((of_object("a"), of_object("b")), ([false, true, true, true, true, true, true], [true; 7]));
        assert_eq!(admitted(horizon.of_lists(&WELL_KNOWN[0].0)), [true; 7]);
    }
}
