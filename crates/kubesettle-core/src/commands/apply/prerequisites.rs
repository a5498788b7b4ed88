//! The namespaces, CRDs and quotas among an apply's objects, which affect how the server takes its later writes.

use std::collections::HashSet;

use crate::Change;
use crate::model::resource::CRDS;
use crate::model::time::Now;
use crate::spec::target::TargetSpec;
use crate::task::apply::Planned;
use crate::tracker::Tracker;

pub struct Prerequisites {
    /// The names of the namespaces among the objects.
    namespaces: HashSet<String>,
    /// The names of the CRDs among the objects.
    definitions: HashSet<String>,
    /// The CRDs, and the namespaces of the quotas, that this command has changed.
    changed: HashSet<String>,
    /// The CRDs that have changed since the objects of their kinds were last listed.
    unread_changes: HashSet<String>,
}

impl Prerequisites {
    pub fn among(objects: &[Planned]) -> Self {
        let names = |kind: &str| {
            let of_kind = objects.iter().filter(|planned| planned.target.resource.kind == kind);
            of_kind.map(|planned| planned.target.name.clone()).collect()
        };
        Self {
            namespaces: names("Namespace"),
            definitions: names(&CRDS.kind),
            changed: HashSet::new(),
            unread_changes: HashSet::new(),
        }
    }

    pub fn add_namespace(&mut self, name: &str) {
        self.namespaces.insert(name.to_owned());
    }

    pub fn writes_namespace(&self, name: &str) -> bool {
        self.namespaces.contains(name)
    }

    /// Whether the command writes the target's CRD or its namespace.
    pub fn writes_one_of(&self, target: &TargetSpec) -> bool {
        self.definitions.contains(&target.resource.crd_name())
            || target.namespace.as_ref().is_some_and(|name| self.namespaces.contains(name))
    }

    /// Whether the command has changed the target's CRD, or a quota of its namespace.
    pub fn has_changed_one_of(&self, target: &TargetSpec) -> bool {
        self.changed.contains(&target.resource.crd_name())
            || target.namespace.as_ref().is_some_and(|name| self.changed.contains(name))
    }

    pub fn note_write(&mut self, target: &TargetSpec, change: Change) {
        match (change, &*target.resource.kind) {
            (Change::Configured | Change::Adopted, "CustomResourceDefinition") => {
                self.changed.extend([target.name.clone()])
            }
            (Change::Configured | Change::Adopted, "ResourceQuota") => self.changed.extend(target.namespace.clone()),
            _ => {}
        }
        self.unread_changes.extend(self.changed.get(&target.resource.crd_name()).cloned());
    }

    /// A watch from before a CRD's change drops the fields that are new, so it is replaced.
    pub fn reread_changed_kinds(&mut self, tracker: &mut Tracker, now: Now) {
        let changed = std::mem::take(&mut self.unread_changes);
        if !changed.is_empty() {
            tracker.reread(|stream| changed.contains(&stream.interest.resource.crd_name()), now);
        }
    }
}
