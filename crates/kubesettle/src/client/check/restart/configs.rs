//! Finds out what the ConfigMaps and Secrets of a workload hold now, and what they will hold after the apply.

use std::collections::HashMap;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{CONFIG_KEY, ConfigName, Ownership, StartupRead};
use kubesettle_core::internal::task::{Live, Planned};
use kubesettle_core::internal::write::{Autoscaling, WritePlanner};

use super::stamps::Digests;
use super::{RestartError, digest};

/// A ConfigMap or a Secret, with its namespace.
pub type ConfigId = (String, ConfigName);

/// A ConfigMap or a Secret before and after the apply. Each is null if the object does not exist then.
pub struct Config {
    before: Json,
    after: Json,
}

impl Config {
    /// One that the apply does not write.
    pub fn unwritten(live: Live) -> Option<Self> {
        match live {
            Live::Present(live) => Some(Self { before: live.clone(), after: live }),
            Live::Absent => Some(Self { before: Json::Null, after: Json::Null }),
            Live::Unknown => None,
        }
    }

    /// One that the apply writes. The result also has the keys that others have added.
    pub fn written(planned: &Planned, live: &Live, ownership: &Ownership) -> Option<Self> {
        let manifest = planned.cleaned_body();
        match live {
            Live::Present(live) => {
                let planner = WritePlanner { resource: &planned.target.resource, manifest: &manifest, live, ownership };
                Some(Self { before: live.clone(), after: planner.plan(Autoscaling::Off).expected })
            }
            Live::Absent => Some(Self { before: Json::Null, after: manifest }),
            Live::Unknown => None,
        }
    }

    /// A Secret that has no key has no digest.
    pub fn digests(&self, name: &ConfigName, reads: &[StartupRead]) -> Digests {
        let key = if name.is_secret { key_of(&self.after) } else { Some("") };
        let of = |config| digest::of(config, reads, key?);
        Digests { before: of(&self.before), after: of(&self.after) }
    }
}

fn key_of(secret: &Json) -> Option<&str> {
    secret["metadata"]["annotations"][CONFIG_KEY].as_str().filter(|key| digest::is_key(key))
}

/// Gives the manifest of a Secret the key that the live one has, or else a new one.
pub fn add_key(secret: &mut Planned, live: &Live) -> Result<(), RestartError> {
    let known = match live {
        Live::Present(live) => key_of(live).map(str::to_owned),
        Live::Absent => None,
        Live::Unknown => return Ok(()),
    };
    let key = known.or_else(digest::new_key).ok_or(RestartError::NoRandomness)?;
    secret.body["metadata"]["annotations"][CONFIG_KEY] = key.into();
    Ok(())
}

/// The indexes of the manifests of each ConfigMap and Secret, in the order of their waves. A hook can have two.
pub fn among(objects: &[Planned]) -> HashMap<ConfigId, Vec<usize>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    for (index, Planned { target, .. }) in objects.iter().enumerate() {
        if let Some(id) = target.namespace.clone().zip(ConfigName::of(&target.resource, &target.name)) {
            found.entry(id).or_default().push(index);
        }
    }
    for indexes in found.values_mut() {
        indexes.sort_by_key(|index| objects[*index].order.wave);
    }
    found
}
