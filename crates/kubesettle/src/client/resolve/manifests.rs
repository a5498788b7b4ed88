//! Gives each manifest its resource and namespace. All are checked here, before the first write.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};

use futures::future::try_join_all;
use kubesettle_core::internal::model::{Resource, WELL_KNOWN, is_config};
use kubesettle_core::internal::ordering::Phase;
use kubesettle_core::internal::spec::{OrderingAnnotations, TargetSpec};
use kubesettle_core::internal::task::Planned;

use super::order::generated_name;
use super::{IfUnserved, LateKinds, ResolveError, Resolver, hook_and_ordinary};
use crate::InputError;
use crate::client::api::{DiscoveredResources, ServedResource};
use crate::input::manifest::kind_index::KindIndex;
use crate::input::manifest::{Manifest, Pick, Picked};

#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// It needs the very version of its kind that each manifest has.
    Write {
        run: &'a str,
    },
    Read(IfUnserved),
}

pub struct Resolved<'a> {
    pub planned: Planned,
    pub manifest: &'a Manifest,
    pub ordering_annotations: OrderingAnnotations,
    pub phase: Phase,
}

impl Resolver {
    pub(super) async fn manifests<'a>(
        &self,
        picked: &Picked<'a>,
        purpose: Purpose<'_>,
    ) -> Result<Vec<Resolved<'a>>, ResolveError> {
        let manifests: Vec<_> = picked.objects.iter().map(|pick| pick.manifest).collect();
        let served = self.served(&manifests).await?;
        let defined: Vec<_> = manifests.iter().flat_map(|manifest| manifest.defines()).collect();
        let indexes = [KindIndex::new(&served), KindIndex::new(&defined)];
        let mut substitutes = HashMap::new();

        let mut resolved: Vec<Resolved<'_>> = Vec::new();
        let mut firsts = HashMap::new();
        for (index, &Pick { manifest, ref ordering_annotations, phase }) in picked.objects.iter().enumerate() {
            let found = indexes.each_ref().map(|index| index.resource_of(manifest));
            let (resource, kind_is_new) = match (found, purpose) {
                ([Some(served), _], _) => (served, false),
                ([None, Some(defined)], Purpose::Write { .. } | Purpose::Read(IfUnserved::Wait)) => (defined, true),
                _ => match substitutes.entry((&manifest.group, &manifest.version, &manifest.kind)) {
                    Entry::Occupied(known) => (&*known.into_mut(), false),
                    Entry::Vacant(new) => (&*new.insert(self.unserved(manifest, purpose, &served).await?), false),
                },
            };
            let name = match purpose {
                Purpose::Write { run } if manifest.is_nameless => generated_name(manifest, run, index),
                _ => manifest.name.clone(),
            };
            let planned = self.plan(manifest, &name, resource, kind_is_new)?;
            // One manifest for before the others and one for after them can share a name.
            let runs_in_each_phase = planned.target.runs_once() && matches!(purpose, Purpose::Write { .. });
            let turn = if runs_in_each_phase { Some(phase) } else { None };
            let namespace = planned.target.namespace.clone();
            let is_hook = ordering_annotations.hook.is_some() && turn.is_none();
            match firsts.entry((&manifest.group, &manifest.kind, namespace, name, turn, is_hook)) {
                Entry::Vacant(first) => {
                    first.insert(resolved.len());
                    resolved.push(Resolved {
                        planned,
                        manifest,
                        ordering_annotations: ordering_annotations.clone(),
                        phase,
                    });
                }
                Entry::Occupied(first) if resolved[*first.get()].planned.body == planned.body => {}
                Entry::Occupied(first) => {
                    return Err(manifest
                        .differs_from(&resolved[*first.get()].manifest.location, &planned.target.reference())
                        .into());
                }
            }
        }
        Ok(hook_and_ordinary::reconcile(resolved, purpose))
    }

    async fn unserved(
        &self,
        manifest: &Manifest,
        purpose: Purpose<'_>,
        served: &[Resource],
    ) -> Result<Resource, ResolveError> {
        let guess = Resource { namespaced: true, ..manifest.guess_resource() };
        if matches!(purpose, Purpose::Write { .. }) && self.late_kinds == LateKinds::Assume && !guess.is_built_in() {
            return Ok(guess);
        }
        let DiscoveredResources { served: all, refusal, .. } = self.discovery.all_resources().await?;
        let find = |all: &[ServedResource]| {
            let found = all.iter().map(|served| &served.resource).find(|resource| manifest.is(resource));
            found
                .cloned()
                .ok_or_else(|| format!("the cluster does not serve {} in {}", manifest.kind, guess.api_version()))
        };
        match (purpose, self.late_kinds) {
            // A wrong guess is an address that the server does not have, and never an object that is absent.
            _ if refusal.is_some() => Ok(guess),
            (Purpose::Read(if_unserved), _) => self.other_version_or_guess(manifest, if_unserved, &all).await,
            (_, LateKinds::Await) if !guess.is_built_in() => Ok(self.discovery.until(find).await?),
            _ => Err(unknown_kind(manifest, served.iter().chain(all.iter().map(|served| &served.resource))).into()),
        }
    }

    /// The resource to read where the manifest's own is not served. Any version of a kind shows the same objects.
    async fn other_version_or_guess(
        &self,
        manifest: &Manifest,
        if_unserved: IfUnserved,
        all: &[ServedResource],
    ) -> Result<Resource, ResolveError> {
        let find = |all: &[ServedResource]| {
            let found =
                all.iter().map(|served| &served.resource).find(|resource| resource.is(&manifest.group, &manifest.kind));
            found.cloned().ok_or_else(|| format!("the cluster does not serve {} in {}", manifest.kind, manifest.group))
        };
        let guess = manifest.guess_resource();
        let resources = all.iter().map(|served| &served.resource);
        let is_misspelt = resources
            .clone()
            .any(|resource| resource.group == guess.group && resource.kind.eq_ignore_ascii_case(&guess.kind));
        match find(all) {
            Ok(other_version) => Ok(other_version),
            // No CRD can add a kind to one of Kubernetes' own groups.
            Err(_) if guess.is_built_in() || is_misspelt => Err(unknown_kind(manifest, resources).into()),
            Err(_) if if_unserved == IfUnserved::Wait => Ok(self.discovery.until(find).await?),
            Err(_) => Ok(guess),
        }
    }

    async fn served(&self, manifests: &[&Manifest]) -> Result<Vec<Resource>, ResolveError> {
        let well_known = WELL_KNOWN.iter().map(|(resource, _)| resource);
        let others = manifests.iter().filter(|manifest| !well_known.clone().any(|resource| manifest.is(resource)));
        let versions: BTreeSet<_> = others.map(|manifest| (&manifest.group, &manifest.version)).collect();
        let reads: Vec<_> =
            versions.into_iter().map(|(group, version)| self.discovery.version(group, version)).collect();
        let discovered = try_join_all(reads).await?.into_iter().flatten().map(|served| served.resource);
        Ok(discovered.chain(well_known.cloned()).collect())
    }

    fn plan(
        &self,
        manifest: &Manifest,
        name: &str,
        resource: &Resource,
        kind_is_new: bool,
    ) -> Result<Planned, InputError> {
        let namespace = manifest.namespace.as_ref().unwrap_or(&self.namespace);
        if resource.namespaced && self.namespace_is_chosen && *namespace != self.namespace {
            let message = format!(
                "{} {} is in namespace {namespace}, but the command names {}; drop one of the two",
                manifest.kind, manifest.name, self.namespace
            );
            return Err(InputError::at(manifest.location.clone(), message));
        }
        let mut target = TargetSpec::named(resource.clone(), namespace, name);
        target.goal = self.goal.clone();
        target.wait_annotations = manifest.wait_annotations.clone();
        target.limit = manifest.limit;
        let mut body = manifest.body_in(target.namespace.as_deref());
        body["metadata"]["name"] = name.into();
        let mut planned = Planned::new(target.with_manifest(&body, manifest.location.clone()), body, kind_is_new);
        planned.restarts_on_change = self.restarts_on_change;
        planned.is_from_crds_folder = manifest.is_from_crds_folder;
        planned.checks_readers = is_config(resource);
        Ok(planned)
    }
}

fn unknown_kind<'a>(manifest: &Manifest, mut served: impl Iterator<Item = &'a Resource>) -> InputError {
    let advice = match served.find(|resource| resource.kind.eq_ignore_ascii_case(&manifest.kind)) {
        Some(near) => format!("it does serve {} in {}", near.kind, near.api_version()),
        None => "check the spelling, install its CRD, or add the CRD to these manifests".to_owned(),
    };
    let api_version = manifest.body["apiVersion"].as_str().unwrap_or_default();
    let message = format!("the cluster does not serve {} in {api_version}; {advice}", manifest.kind);
    InputError::unknown_kind(message).or_at(&manifest.location)
}
