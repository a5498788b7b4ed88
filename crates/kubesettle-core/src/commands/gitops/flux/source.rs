//! One of Flux's sources, such as a GitRepository, and the revisions of its artifacts.

use std::sync::Arc;

use super::{current_condition, explain, has_finished, is_suspended};
use crate::commands::gitops::commit::Inclusion;
use crate::commands::gitops::reading::{Inputs, Stage};
use crate::commands::gitops::revision::{Branch, Revision, whole_hash};
use crate::json::{Json, text};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::rules::rulebook::FLUX_SOURCES;
use crate::tracker::streams::NotSynced;

/// Names the commit that an OCI artifact was built from.
const ORIGIN_REVISION: &str = "org.opencontainers.image.revision";

pub struct Source {
    pub key: ObjectKey,
    /// `None` if it does not exist, or we may not read it.
    pub object: Option<Arc<Object>>,
}

impl Source {
    /// The key in a field such as `spec.sourceRef` of this object.
    pub fn key_in(reference: &Json, object: &Object) -> ObjectKey {
        let namespace = reference["namespace"].as_str().filter(|own| !own.is_empty()).or(object.namespace());
        ObjectKey::new(FLUX_SOURCES, text(&reference["kind"]), namespace, text(&reference["name"]))
    }

    pub fn read(key: ObjectKey, inputs: &mut Inputs<'_>) -> Result<Self, NotSynced> {
        Ok(Self { object: inputs.read_if_permitted(key.clone())?, key })
    }

    pub fn name(&self) -> String {
        self.key.to_string()
    }

    /// The revision of its artifact, as Flux writes it.
    pub fn artifact(&self) -> Option<&str> {
        self.object.as_ref()?.status()["artifact"]["revision"].as_str()
    }

    /// Reads one of its revisions. `origin` is the commit that it was built from, where the reader knows that.
    pub fn revision(&self, revision: &str, origin: &str) -> Revision {
        let mut parsed = Revision { branches: self.branches(), ..Revision::default() };
        if self.key.kind == "GitRepository" {
            parsed.commit = hash_in(revision);
            return parsed;
        }
        let declared = self.object.as_ref().filter(|_| self.artifact() == Some(revision));
        let declared = declared.map_or("", |source| text(&source.status()["artifact"]["metadata"][ORIGIN_REVISION]));
        parsed.commit = hash_in(origin).or(hash_in(declared));
        parsed.digest = hash_in(revision);
        parsed.version = revision.rsplit_once(['@', '/']).map(|(tag, _)| tag.to_owned());
        parsed
    }

    pub fn branches(&self) -> Vec<Branch> {
        let mut branches = vec![Branch::OfSource(self.key.clone())];
        if let Some(source) = self.object.as_ref().filter(|source| source.spec()["url"].is_string()) {
            // In the order in which they take precedence.
            let fields = ["commit", "digest", "name", "semver", "tag", "branch"];
            let name = fields.into_iter().find_map(|field| source.spec()["ref"][field].as_str());
            branches.push(Branch::new(text(&source.spec()["url"]), name.unwrap_or("master")));
        }
        branches
    }

    /// The stage of an object that needs a new artifact from it, if none is on its way. `state` says what Flux has.
    pub fn obstacle(&self, state: &str, inclusion: &Inclusion, inputs: &Inputs<'_>) -> Option<Stage> {
        let source = self.object.as_ref()?;
        if is_suspended(source) {
            return Some(Stage::Paused(format!("{state}; {} is suspended", self.name())));
        }
        let error = current_condition(source, "Ready").filter(|ready| ready.is_false())?;
        let message = format!("{} is not ready: {}", self.name(), explain(error));
        let at = if inputs.was_source_refreshed { inputs.now.server } else { error.changed_at() };
        Some(inputs.after_error(&message, at, inclusion))
    }

    /// The stage of an object that uses it, if its artifact is not that of its present spec.
    pub fn unless_current(&self, inputs: &Inputs<'_>) -> Option<Stage> {
        let source = self.object.as_ref()?;
        // A source that cannot reach its repository still serves the artifact that it has for this spec. A
        // HelmChart also keeps its artifact after a failed build, though it then names the revision that has failed.
        let has_current_artifact = self.key.kind != "HelmChart"
            && current_condition(source, "ArtifactInStorage").is_some_and(|stored| stored.is_true())
            && current_condition(source, "ArtifactOutdated").is_none();
        if has_finished(source) || has_current_artifact || is_suspended(source) {
            return None;
        }
        let waiting = format!("waiting for {}", self.name());
        self.obstacle(&waiting, &Inclusion::NotRequired, inputs).or(Some(Stage::Waiting(waiting)))
    }
}

/// The hash at the end of a text such as `main@sha1:HASH`, or `main/HASH` in earlier versions.
fn hash_in(revision: &str) -> Option<String> {
    whole_hash(revision.rsplit([':', '/']).next()?)
}
