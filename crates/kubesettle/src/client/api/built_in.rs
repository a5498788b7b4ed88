//! What we assume that a server serves, for a user who may not read discovery.

use kubesettle_core::internal::model::{BUILT_IN_KINDS, Resource};

use super::ServedResource;

/// Each assumed version of each built-in kind, in the order of priority that discovery would give.
pub fn all() -> impl Iterator<Item = ServedResource> {
    BUILT_IN_KINDS.iter().flat_map(|kind| {
        kind.versions.iter().map(|version| ServedResource {
            resource: Resource::of_built_in(kind, version),
            singular: kind.kind.to_lowercase(),
            short_names: kind.short_names.iter().map(|name| (*name).to_owned()).collect(),
            categories: Vec::new(),
        })
    })
}

#[cfg(test)]
mod tests {
    use kubesettle_core::internal::json::{Json, items};

    use super::*;

    #[test]
    fn the_table_agrees_with_a_real_server() {
        let cluster = testkit::LocalCluster::start().unwrap();
        for ServedResource { resource, short_names, .. } in all() {
            let root = if resource.group.is_empty() { "api" } else { "apis" };
            let served = Json::from(cluster.api().get(&format!("/{root}/{}", resource.api_version())).unwrap());
            let entry = items(&served["resources"]).iter().find(|entry| entry["name"] == *resource.plural);
            let entry = entry.unwrap_or_else(|| panic!("{} is not served", resource.plural));
            assert!(entry["kind"] == *resource.kind && entry["namespaced"] == resource.namespaced, "{entry}");
            assert!(
                short_names.iter().all(|name| items(&entry["shortNames"]).iter().any(|short| short == name)),
                "{entry}"
            );
        }
    }
}
