//! Decides which of the manifests a command takes. `helm template` prints every hook, whatever its event.

use kubesettle_core::internal::{Hook, Phase};

use super::node::Node;
use super::{Manifest, Manifests};
use crate::{HelmEvent, InputError};

/// The manifests that a command is about.
pub struct Picked<'a> {
    /// Each with its phase. A hook that runs in two phases is there twice.
    pub objects: Vec<(&'a Manifest, Phase)>,
    /// One for each that is left out.
    pub notes: Vec<String>,
}

/// A note for the user, if the object is a hook that is no part of any deploy. It need not be a valid manifest.
pub fn why_skipped(object: &Node) -> Option<String> {
    let metadata = object.field("metadata")?;
    let hook = Hook::read(&metadata.field("annotations")?.clone().into_json()).ok()??;
    let name = metadata.field("name").or(metadata.field("generateName")).and_then(Node::text).unwrap_or_default();
    let kind = object.field("kind").and_then(Node::text).unwrap_or_default();
    (!hook.is_part_of_a_deploy()).then(|| format!("skipped {kind} {name}, as {hook} is no part of a deploy"))
}

impl Manifests {
    fn skipped(&self) -> impl Iterator<Item = String> {
        self.skipped_files.iter().chain(&self.notes).cloned()
    }

    /// What an apply writes.
    pub(crate) fn to_write(&self, event: Option<HelmEvent>) -> Result<Picked<'_>, InputError> {
        let mut picked = Picked { objects: Vec::new(), notes: self.skipped().collect() };
        for manifest @ Manifest { kind, name, location, .. } in self.objects()? {
            let Some(hook) = &manifest.cues.hook else {
                picked.objects.push((manifest, Phase::Main));
                continue;
            };
            let fault = |message| InputError::at(location.clone(), message);
            let phases = hook.phases(event).ok_or_else(|| {
                fault(format!(
                    "{kind} {name} has {hook}, so say which this is: --helm-event install or --helm-event upgrade"
                ))
            })?;
            let is_pod = manifest.is_core("Pod");
            if is_pod
                && !phases.is_empty()
                && !matches!(manifest.body["spec"]["restartPolicy"].as_str(), Some("Never" | "OnFailure"))
            {
                return Err(fault(format!(
                    "Pod {name} is a hook and must succeed, so its restartPolicy must be Never or OnFailure"
                )));
            }
            let times = if is_pod || kind == "Job" { phases.len() } else { 1 };
            picked.objects.extend(phases.iter().take(times).map(|phase| (manifest, *phase)));
            if let (Some(event), []) = (event, phases) {
                picked.notes.push(format!("{location}: skipped {kind} {name}, as {hook} is no part of an {event}"));
            }
        }
        picked.unless_empty("hooks for another event")
    }

    /// What can be looked up in the cluster.
    pub(crate) fn to_find(&self) -> Result<Picked<'_>, InputError> {
        let (nameless, named): (Vec<_>, Vec<_>) = self.objects()?.iter().partition(|manifest| manifest.is_nameless);
        let note =
            |it: &&Manifest| format!("{}: skipped {} {}, as it has only a generateName", it.location, it.kind, it.name);
        let phase = |it: &Manifest| it.cues.hook.as_ref().map(Hook::earliest_phase).unwrap_or_default();
        let notes = self.skipped().chain(nameless.iter().map(note)).collect();
        Picked { objects: named.into_iter().map(|it| (it, phase(it))).collect(), notes }
            .unless_empty("those with only a generateName")
    }
}

impl Picked<'_> {
    fn unless_empty(self, left_out: &str) -> Result<Self, InputError> {
        if self.objects.is_empty() {
            Err(InputError::new(format!("there are no objects but for {left_out}")))
        } else {
            Ok(self)
        }
    }
}
