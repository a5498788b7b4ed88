//! Finds the resource of a manifest among many.

use std::collections::HashMap;

use kubesettle_core::internal::model::Resource;

use super::Manifest;

/// Resources by their group, version and kind.
pub struct KindIndex<'a>(HashMap<[&'a str; 3], &'a Resource>);

impl<'a> KindIndex<'a> {
    /// Of two resources with the same kind and version, the first counts.
    pub fn new(resources: &'a [Resource]) -> Self {
        Self(
            resources
                .iter()
                .rev()
                .map(|resource| ([&*resource.group, &*resource.version, &*resource.kind], resource))
                .collect(),
        )
    }

    pub fn resource_of(&self, manifest: &'a Manifest) -> Option<&'a Resource> {
        self.0.get(&[&*manifest.group, &*manifest.version, &*manifest.kind]).copied()
    }
}
