//! Decides which of the manifests a command takes. `helm template` prints every hook, whatever its event.

use kubesettle_core::internal::model::is_custom_run;
use kubesettle_core::internal::ordering::Phase;
use kubesettle_core::internal::spec::{Hook, HookEvent, OrderingAnnotations, Precedence};

use super::{Manifest, Manifests};
use crate::yaml::Node;
use crate::{HelmEvent, InputError};

/// The manifests that a command is about.
pub struct Picked<'a> {
    /// A hook that runs in two phases is there twice.
    pub objects: Vec<Pick<'a>>,
    /// A note for each manifest that is left out.
    pub notes: Vec<String>,
}

/// A manifest, and the phase in which the command handles it.
pub struct Pick<'a> {
    pub manifest: &'a Manifest,
    /// The manifest's annotations, as this command reads them: with a Helm event, Helm's win over Argo CD's.
    pub ordering_annotations: OrderingAnnotations,
    pub phase: Phase,
}

/// The hook and a note for the user, if the object is a hook that is no part of any deploy. It need not be a valid manifest.
pub fn why_skipped(object: &Node) -> Option<(Hook, String)> {
    let metadata = object.field("metadata")?;
    let annotations = metadata.field("annotations")?.clone().into_json();
    let hook = Hook::read(&annotations, Precedence::Argo).ok()??;
    let helm_hook = Hook::read(&annotations, Precedence::Helm).ok().flatten();
    if hook.is_part_of_a_deploy() || helm_hook.as_ref().is_some_and(|hook| hook.is_part_of_a_deploy()) {
        return None;
    }
    let name = metadata.field("name").or(metadata.field("generateName")).and_then(Node::text).unwrap_or_default();
    let kind = object.field("kind").and_then(Node::text).unwrap_or_default();
    let note = format!("skipped {kind} {name}, as {hook} is not part of a deploy");
    Some((helm_hook.unwrap_or(hook), note))
}

impl Manifests {
    fn notes(&self) -> impl Iterator<Item = String> {
        self.file_notes.iter().chain(&self.hook_notes).cloned()
    }

    /// A note for each file that was skipped.
    pub(crate) fn file_notes(&self) -> Vec<String> {
        self.file_notes.clone()
    }

    /// The manifests that an apply writes.
    pub(crate) fn to_write(&self, event: Option<HelmEvent>) -> Result<Picked<'_>, InputError> {
        let mut picked = Picked { objects: Vec::new(), notes: self.notes().collect() };
        for manifest in self.objects()? {
            picked.add(manifest, event.map(HookEvent::from))?;
        }
        picked.unless_empty("hooks for another event")
    }

    /// The manifests that a release writes for this event. There may be none.
    pub(crate) fn for_event(&self, event: HookEvent) -> Result<Picked<'_>, InputError> {
        let mut picked = Picked { objects: Vec::new(), notes: Vec::new() };
        let to_restore = if event == HookEvent::Rollback { self.read_by_workloads() } else { Default::default() };
        for manifest in self.all() {
            let count = picked.objects.len();
            if event.is_a_deploy() || manifest.ordering_annotations.hook.is_some() {
                picked.add(manifest, Some(event))?;
            }
            // Helm would leave such a hook as the failed upgrade has written it, and the pods would go on reading it.
            let is_read = manifest.is_configuration() && to_restore.contains(&(&*manifest.kind, &*manifest.name));
            if is_read && picked.objects.len() == count {
                picked.add(manifest, Some(HookEvent::Upgrade))?;
            }
        }
        Ok(picked)
    }

    /// The manifests whose objects can be looked up in the cluster.
    pub(crate) fn to_find(&self) -> Result<Picked<'_>, InputError> {
        let mut picked = Picked { objects: Vec::new(), notes: self.notes().collect() };
        for manifest @ Manifest { kind, name, location, ordering_annotations, .. } in self.objects()? {
            if manifest.is_nameless {
                picked.notes.push(format!("{location}: skipped {kind} {name}, as it has only a generateName"));
                continue;
            }
            let phase = ordering_annotations.hook.as_ref().map(Hook::earliest_phase).unwrap_or_default();
            picked.objects.push(Pick { manifest, ordering_annotations: ordering_annotations.clone(), phase });
        }
        picked.unless_empty("those with only a generateName")
    }
}

impl<'a> Picked<'a> {
    /// Adds the manifest once for each phase that it has in this event, or a note if it has none.
    fn add(&mut self, manifest: &'a Manifest, event: Option<HookEvent>) -> Result<(), InputError> {
        let Manifest { kind, name, location, .. } = manifest;
        if manifest.is_from_crds_folder {
            // As in Helm, it comes before the first hook.
            let ordering_annotations = manifest.ordering_annotations.clone();
            self.objects.push(Pick { manifest, ordering_annotations, phase: Phase::Pre });
            return Ok(());
        }
        let invalid = |message| InputError::at(location.clone(), message);
        let ordering_annotations = match event {
            Some(_) => OrderingAnnotations::read(&manifest.body["metadata"]["annotations"], Precedence::Helm)
                .map_err(|error| invalid(error.to_string()))?,
            None => manifest.ordering_annotations.clone(),
        };
        let Some(hook) = &ordering_annotations.hook else {
            self.objects.push(Pick { manifest, ordering_annotations, phase: Phase::Main });
            return Ok(());
        };
        let phases = match event {
            Some(event) => hook.phases(event),
            None => hook.phases_of_any_deploy().ok_or_else(|| {
                invalid(format!(
                    "{kind} {name} has {hook}, so say which this is: --helm-event install or --helm-event upgrade"
                ))
            })?,
        };
        let is_pod = manifest.is_core("Pod");
        let can_succeed = matches!(manifest.body["spec"]["restartPolicy"].as_str(), Some("Never" | "OnFailure"));
        if is_pod && !phases.is_empty() && !can_succeed {
            return Err(invalid(format!(
                "Pod {name} is a hook and must succeed, so its restartPolicy must be Never or OnFailure"
            )));
        }
        let runs_to_completion = is_pod || kind == "Job" || is_custom_run(&manifest.group, kind);
        let times = if runs_to_completion { phases.len() } else { 1 };
        for &phase in phases.iter().take(times) {
            self.objects.push(Pick { manifest, ordering_annotations: ordering_annotations.clone(), phase });
        }
        if phases.is_empty() {
            let deploy = event.map_or("a deploy".to_owned(), |event| format!("an {event}"));
            self.notes.push(format!("{location}: skipped {kind} {name}, as {hook} is not part of {deploy}"));
        }
        Ok(())
    }

    fn unless_empty(self, left_out: &str) -> Result<Self, InputError> {
        if self.objects.is_empty() {
            Err(InputError::new(format!("there are no objects except {left_out}")))
        } else {
            Ok(self)
        }
    }
}
