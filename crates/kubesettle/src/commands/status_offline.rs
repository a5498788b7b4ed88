//! Judges saved objects with no cluster.

use std::collections::HashMap;

use jiff::Timestamp;
use kubesettle_core::internal::model::{BuiltInKind, WELL_KNOWN, is_built_in_group};
use kubesettle_core::internal::snapshot::{Kind, judge_saved_objects};
use kubesettle_core::internal::spec::TargetSpec;

use crate::input::manifest::kind_index::KindIndex;
use crate::input::manifest::{Manifest, redactor};
use crate::util::spelling::hint;
use crate::{InputError, Manifests, Report, WaitOptions};

impl Manifests {
    /// Checks these objects once, as they are, such as the output of `kubectl get -o yaml`. No cluster is used.
    ///
    /// Objects of one kind serve as evidence for another, as pods do for a Deployment. Where there are none, the status
    /// alone decides, with a warning.
    ///
    /// # Errors
    ///
    /// If there are no objects, one has no name, two with the same name differ, or a built-in kind is misspelt.
    pub fn status(&self, options: &WaitOptions) -> Result<Report, InputError> {
        if options.no_logs {
            return Err(InputError::new("what containers printed cannot be left out of saved objects"));
        }
        // A hook that has been saved was in a cluster, and so has a state like any other object.
        let mut all = self.clone();
        all.include_hooks();
        let manifests = all.objects()?;
        let goal = options.goal()?;
        let defined = manifests.iter().flat_map(|manifest| manifest.defines());
        let known: Vec<_> = WELL_KNOWN.iter().map(|(resource, _)| resource.clone()).chain(defined).collect();
        let known = KindIndex::new(&known);
        let mut targets = Vec::new();
        let mut kinds = Vec::new();
        let mut firsts = HashMap::new();
        for manifest in manifests {
            let resource = match known.resource_of(manifest) {
                Some(resource) => resource.clone(),
                None => {
                    check_kind(manifest)?;
                    manifest.guess_resource()
                }
            };
            let namespace = manifest.namespace.as_deref().or(options.namespace.as_deref()).unwrap_or("default");
            let mut target = TargetSpec::named(resource, namespace, &manifest.name);
            target.goal = goal.clone();
            target.location = Some(manifest.location.clone());
            if manifest.is_nameless {
                return Err(InputError::at(
                    manifest.location.clone(),
                    format!("this {} has no metadata.name", manifest.kind),
                ));
            }
            let first = firsts.entry(target.reference()).or_insert(manifest);
            if first.body != manifest.body {
                return Err(manifest.differs_from(&first.location, &target.reference()));
            }
            kinds.push(Kind {
                group: manifest.group.clone(),
                name: manifest.kind.clone(),
                objects: vec![manifest.body_in(target.namespace.as_deref())],
                is_complete: false,
            });
            targets.push(target);
        }

        let mut report = judge_saved_objects(targets, &kinds, &options.criteria, Timestamp::now());
        redactor([self], []).redact_report(&mut report);
        Ok(report)
    }
}

/// With no server to refuse it, a misspelt kind would pass as one that only has to exist.
fn check_kind(manifest: &Manifest) -> Result<(), InputError> {
    let Manifest { group, kind, .. } = manifest;
    if !is_built_in_group(group) || BuiltInKind::find(group, kind).is_some() {
        return Ok(());
    }
    let api_version = manifest.guess_resource().api_version();
    let advice = match BuiltInKind::named(kind).map(|known| known.group) {
        Some("") => "; it is in the core group, whose apiVersion is v1".to_owned(),
        Some(other) => format!("; it is in the group {other}"),
        None => hint(kind, BuiltInKind::in_group(group).map(|known| known.kind)),
    };
    Err(InputError::at(manifest.location.clone(), format!("Kubernetes has no kind {kind:?} in {api_version}{advice}")))
}
