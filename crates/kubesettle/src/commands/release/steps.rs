//! The releases that the steps of a plan deploy.

use std::collections::BTreeMap;

use kubesettle_core::internal::json::Json;
use kubesettle_core::internal::model::{Ownership, RELEASE};
use kubesettle_core::internal::task::{DeploySettings, ReleaseAction, ReleaseId, Task};

use super::deploy::deploy_settings;
use super::release_id;
use super::tasks::ReleaseTasks;
use crate::InputError;
use crate::client::api::Discovery;
use crate::client::resolve::{ResolveError, Resolver};
use crate::driver::Driver;
use crate::input::manifest::StoredSettings;
use crate::input::steps::{Action, ReleaseStep, Script, StepSpec};

/// By the index of the step.
#[derive(Default)]
pub struct StepReleases(BTreeMap<usize, (ReleaseTasks, DeploySettings)>);

impl StepReleases {
    /// `resolver` decides whether a kind that the cluster lacks is waited for.
    pub fn of(script: &Script, driver: &Driver, resolver: &Resolver) -> Result<Self, InputError> {
        let mut releases = Self::default();
        for (index, spec) in script.0.iter().enumerate() {
            if let Action::Release(step) = &spec.action {
                let release =
                    releases.read(spec, step, driver, resolver).map_err(|error| error.or_at(&spec.location))?;
                releases.0.insert(index, release);
            }
        }
        Ok(releases)
    }

    fn read(
        &self,
        spec: &StepSpec,
        ReleaseStep { manifests, options, release, rollback_limit, secret_values }: &ReleaseStep,
        driver: &Driver,
        resolver: &Resolver,
    ) -> Result<(ReleaseTasks, DeploySettings), InputError> {
        let resolver = resolver.clone().in_namespace(spec.namespace.as_deref())?;
        let id = release_id(&release.name, resolver.namespace())?;
        if self.get(&id).is_some() {
            return Err(InputError::new(format!(
                "an earlier step deploys {id} too, and each would prune the other's objects"
            )));
        }
        let settings = deploy_settings(manifests, options, release, &id.namespace, *rollback_limit);
        let stored = StoredSettings { secret_values: secret_values.clone(), ..StoredSettings::default() };
        let tasks =
            ReleaseTasks::new(id, driver, resolver).deploying(manifests.clone(), stored, options.ownership()?, release);
        Ok((tasks, settings))
    }

    pub fn get(&self, id: &ReleaseId) -> Option<&ReleaseTasks> {
        self.0.values().map(|(tasks, _)| tasks).find(|tasks| tasks.store.id == *id)
    }

    /// The task of a step whose turn has come, if it deploys a release.
    pub async fn task(&self, step: usize, discovery: &Discovery) -> Result<Option<Task>, ResolveError> {
        let Some((tasks, settings)) = self.of_step(step) else { return Ok(None) };
        tasks.read_ahead(discovery).await?;
        Ok(Some(tasks.task(ReleaseAction::Deploy(*settings))))
    }

    /// The release that this step deploys, if it does.
    pub fn of_step(&self, step: usize) -> Option<&(ReleaseTasks, DeploySettings)> {
        self.0.get(&step)
    }

    /// Passes a write on to the release that it belongs to, if any.
    pub fn note_write(&self, manifest: &Json, ownership: &Ownership, written: &Json) {
        let mark = &manifest["metadata"]["annotations"][RELEASE];
        for (tasks, _) in self.0.values().filter(|(tasks, _)| *mark == tasks.store.id.mark()) {
            tasks.store.fingerprints.note_write(manifest, ownership, written);
        }
    }
}
