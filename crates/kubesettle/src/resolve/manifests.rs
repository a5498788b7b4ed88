//! Gives each manifest its resource and namespace. All are checked here, before the first write.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use futures::future::try_join_all;
use kubesettle_core::internal::{Planned, Resource, TargetSpec, WELL_KNOWN, items};

use super::{Resolver, Setback};
use crate::manifest::Manifest;
use crate::{InputError, Manifests};

impl Resolver {
    pub async fn manifests(self, manifests: &Manifests) -> Result<Vec<Planned>, Setback> {
        let manifests = manifests.objects()?;
        let served = self.served(manifests).await?;
        let defined: Vec<_> = manifests.iter().flat_map(defined_by).collect();

        let (mut planned, mut firsts) = (Vec::<Planned>::new(), HashMap::new());
        for manifest in manifests {
            let (resource, kind_is_new) = match [&served, &defined].map(|all| all.iter().find(|it| manifest.is(it))) {
                [Some(served), _] => (served, false),
                [None, Some(defined)] => (defined, true),
                [None, None] => return Err(self.unknown_kind(manifest, &served).await.into()),
            };
            let next = self.plan(manifest, resource, kind_is_new)?;
            match firsts.entry((&manifest.group, &manifest.kind, next.target.namespace.clone(), &manifest.name)) {
                Entry::Vacant(first) => {
                    first.insert((planned.len(), &manifest.location));
                    planned.push(next);
                }
                Entry::Occupied(first) if planned[first.get().0].body == next.body => {}
                Entry::Occupied(first) => {
                    let message =
                        format!("{} is also at {}, and the two differ", next.target.reference(), first.get().1);
                    return Err(InputError::at(manifest.location.clone(), message).into());
                }
            }
        }
        Ok(planned)
    }

    async fn served(&self, manifests: &[Manifest]) -> Result<Vec<Resource>, Setback> {
        let well_known = WELL_KNOWN.iter().map(|(resource, _)| resource);
        let others = manifests.iter().filter(|manifest| !well_known.clone().any(|resource| manifest.is(resource)));
        let versions: BTreeSet<_> = others.map(|manifest| (&manifest.group, &manifest.version)).collect();
        let reads: Vec<_> =
            versions.into_iter().map(|(group, version)| self.discovery.version(group, version)).collect();
        let discovered = try_join_all(reads).await?.into_iter().flatten().map(|served| served.resource);
        Ok(discovered.chain(well_known.cloned()).collect())
    }

    fn plan(&self, manifest: &Manifest, resource: &Resource, kind_is_new: bool) -> Result<Planned, InputError> {
        let namespace = manifest.namespace.as_ref().unwrap_or(&self.namespace);
        if resource.namespaced && self.namespace_is_chosen && *namespace != self.namespace {
            let message = format!(
                "{} {} is in namespace {namespace}, but the command names {}; drop one of the two",
                manifest.kind, manifest.name, self.namespace
            );
            return Err(InputError::at(manifest.location.clone(), message));
        }
        let target = TargetSpec::named(resource.clone(), namespace, &manifest.name);
        let mut body = manifest.body.clone();
        if let Some(metadata) = body["metadata"].as_object_mut() {
            metadata.remove("namespace");
            metadata.extend(target.namespace.clone().map(|namespace| ("namespace".to_owned(), namespace.into())));
        }
        Ok(Planned { target: target.with_manifest(&body, manifest.location.clone()), body, kind_is_new })
    }

    async fn unknown_kind(&self, manifest: &Manifest, served: &[Resource]) -> InputError {
        let everything = self.discovery.everything().await.unwrap_or_default();
        let mut all = served.iter().chain(everything.iter().map(|served| &served.resource));
        let advice = match all.find(|resource| resource.kind.eq_ignore_ascii_case(&manifest.kind)) {
            Some(near) => format!("it does serve {} in {}", near.kind, near.api_version()),
            None => "check the spelling, install its CRD, or add the CRD to these manifests".to_owned(),
        };
        let api_version = manifest.body["apiVersion"].as_str().unwrap_or_default();
        let message = format!("the cluster does not serve {} in {api_version}; {advice}", manifest.kind);
        InputError::at(manifest.location.clone(), message)
    }
}

/// The resources that a CustomResourceDefinition will make the server serve.
fn defined_by(manifest: &Manifest) -> Vec<Resource> {
    if (&*manifest.group, &*manifest.kind) != ("apiextensions.k8s.io", "CustomResourceDefinition") {
        return Vec::new();
    }
    let spec = &manifest.body["spec"];
    let text = |json: &serde_json::Value| json.as_str().map(|text| text.to_owned().into());
    let versions = items(&spec["versions"]).iter().filter(|version| version["served"] == true);
    let resources = versions.filter_map(|version| {
        Some(Resource {
            group: text(&spec["group"])?,
            version: text(&version["name"])?,
            kind: text(&spec["names"]["kind"])?,
            plural: text(&spec["names"]["plural"])?,
            namespaced: spec["scope"] == "Namespaced",
        })
    });
    resources.collect()
}
