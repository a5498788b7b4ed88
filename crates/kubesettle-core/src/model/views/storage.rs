//! PersistentVolumeClaims, PersistentVolumes and StorageClasses.

use super::pod::Pod;
use super::quantity::amount;
use crate::json::{items, text};
use crate::model::annotations::{LEGACY_STORAGE_CLASS, PROVISIONING_ANNOTATIONS};
use crate::model::object::Object;
use crate::status::Condition;

#[derive(Clone, Copy)]
pub struct Pvc<'a>(pub &'a Object);

impl<'a> Pvc<'a> {
    pub fn phase(self) -> &'a str {
        text(&self.0.status()["phase"])
    }

    pub fn volume_name(self) -> &'a str {
        text(&self.0.spec()["volumeName"])
    }

    pub fn class_name(self) -> Option<&'a str> {
        let legacy = self.0.annotations()[LEGACY_STORAGE_CLASS].as_str();
        legacy.or(self.0.spec()["storageClassName"].as_str()).filter(|name| !name.is_empty())
    }

    /// Whether the scheduler or the volume controller has begun to find it a volume.
    pub fn is_being_provisioned(self) -> bool {
        PROVISIONING_ANNOTATIONS.iter().any(|key| self.0.annotations()[key].is_string())
    }

    /// A pod owns the PVC of an ephemeral volume, and does not name it. A pod that has ended still holds its PVCs.
    pub fn is_used_by(self, pod: Pod<'_>) -> bool {
        pod.0.namespace() == self.0.namespace()
            && (pod.pvc_names().any(|name| name == self.0.name())
                || self.0.controller_uid().as_ref() == Some(pod.0.uid()))
    }

    /// The size that it has and the one that it asks for, if that is larger.
    pub fn growth(self) -> Option<(&'a str, &'a str)> {
        let capacity = &self.0.status()["capacity"]["storage"];
        let requested = &self.0.spec()["resources"]["requests"]["storage"];
        if amount(capacity)? < amount(requested)? { Some((text(capacity), text(requested))) } else { None }
    }

    /// Whether the volume has grown, and only the file system on it has not.
    pub fn awaits_mount(self) -> bool {
        let requested = amount(&self.0.spec()["resources"]["requests"]["storage"]);
        Condition::find_true(self.0.status(), "FileSystemResizePending").is_some()
            && amount(&self.0.status()["allocatedResources"]["storage"]).is_none_or(|grown| Some(grown) >= requested)
    }

    /// The class of attributes that it asks for, if its volume does not have them yet.
    pub fn awaited_attributes(self) -> Option<&'a str> {
        let asked = text(&self.0.spec()["volumeAttributesClassName"]);
        if asked.is_empty() || self.0.status()["currentVolumeAttributesClassName"] == asked {
            return None;
        }
        Some(asked)
    }

    /// What the controllers say of a change that is under way.
    pub fn remark(self) -> String {
        let conditions = items(&self.0.status()["conditions"]).iter().map(Condition);
        conditions
            .filter(|condition| condition.is_true())
            .map(Condition::explanation)
            .rfind(|explanation| !explanation.is_empty())
            .unwrap_or_default()
    }
}

/// The PVC that a PersistentVolume is bound to, as `NAMESPACE/NAME`.
pub fn bound_pvc(volume: &Object) -> Option<String> {
    if volume.status()["phase"] != "Bound" {
        return None;
    }
    let pvc = &volume.spec()["claimRef"];
    Some(format!("{}/{}", text(&pvc["namespace"]), text(&pvc["name"])))
}

pub fn waits_for_first_consumer(class: &Object) -> bool {
    class.json()["volumeBindingMode"] == "WaitForFirstConsumer"
}
