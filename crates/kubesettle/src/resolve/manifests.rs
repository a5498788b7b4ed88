//! Gives each manifest its resource and namespace. All are checked here, before the first write.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use futures::future::try_join_all;
use kubesettle_core::internal::{Planned, Resource, TargetSpec, WELL_KNOWN};

use super::{IfUnserved, Resolver, Setback};
use crate::api::Served;
use crate::manifest::Manifest;
use crate::{InputError, Manifests};

impl Resolver {
    /// `if_unserved` is `None` for a write, which needs the very version that each manifest has.
    pub async fn manifests(
        &self,
        manifests: &Manifests,
        if_unserved: Option<IfUnserved>,
    ) -> Result<Vec<Planned>, Setback> {
        let manifests = manifests.objects()?;
        let served = self.served(manifests).await?;
        let defined: Vec<_> = manifests.iter().flat_map(Manifest::defines).collect();
        let mut stand_ins = HashMap::new();

        let (mut planned, mut firsts) = (Vec::<Planned>::new(), HashMap::new());
        for manifest in manifests {
            let found = [&served, &defined].map(|all| all.iter().find(|it| manifest.is(it)));
            let (resource, kind_is_new) = match (found, if_unserved) {
                ([Some(served), _], _) => (served, false),
                ([None, Some(defined)], None | Some(IfUnserved::Wait)) => (defined, true),
                ([None, None], None) => return Err(self.unknown_kind(manifest, &served).await.into()),
                (_, Some(if_unserved)) => match stand_ins.entry((&manifest.group, &manifest.kind)) {
                    Entry::Occupied(known) => (&*known.into_mut(), false),
                    Entry::Vacant(new) => (&*new.insert(self.stand_in(manifest, if_unserved).await?), false),
                },
            };
            let next = self.plan(manifest, resource, kind_is_new)?;
            match firsts.entry((&manifest.group, &manifest.kind, next.target.namespace.clone(), &manifest.name)) {
                Entry::Vacant(first) => {
                    first.insert((planned.len(), &manifest.location));
                    planned.push(next);
                }
                Entry::Occupied(first) if planned[first.get().0].body == next.body => {}
                Entry::Occupied(first) => {
                    return Err(manifest.differs_from(first.get().1, &next.target.reference()).into());
                }
            }
        }
        Ok(planned)
    }

    /// The resource to read where the manifest's own is not served. Any version of a kind shows the same objects.
    async fn stand_in(&self, manifest: &Manifest, if_unserved: IfUnserved) -> Result<Resource, Setback> {
        let find = |all: &[Served]| {
            let found = all.iter().map(|it| &it.resource).find(|it| it.is(&manifest.group, &manifest.kind));
            found.cloned().ok_or_else(|| format!("the cluster does not serve {} in {}", manifest.kind, manifest.group))
        };
        let guess = manifest.guess_resource();
        let all = self.discovery.everything().await?;
        let is_misspelt =
            all.iter().any(|it| it.resource.group == guess.group && it.resource.kind.eq_ignore_ascii_case(&guess.kind));
        match find(&all) {
            Ok(other_version) => Ok(other_version),
            // No CRD can add a kind to one of Kubernetes' own groups.
            Err(_) if guess.is_built_in() || is_misspelt => Err(self.unknown_kind(manifest, &[]).await.into()),
            Err(_) if if_unserved == IfUnserved::Wait => Ok(self.discovery.until(find).await?),
            Err(_) => Ok(guess),
        }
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
        let mut target = TargetSpec::named(resource.clone(), namespace, &manifest.name);
        (target.goal, target.directives, target.limit) =
            (self.goal.clone(), manifest.directives.clone(), manifest.limit);
        let body = manifest.body_in(target.namespace.as_deref());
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
