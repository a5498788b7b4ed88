//! Says which object a target is, and what is asked of it.

use std::sync::Arc;
use std::time::Duration;

use super::annotations::WaitAnnotations;
use super::goal::Goal;
use super::helm_write::HelmWrite;
use crate::json::Json;
use crate::model::interest::{Filter, Interest};
use crate::model::object::{Detail, Object};
use crate::model::reference::ObjectKey;
use crate::model::resource::{CRDS, JOBS, NAMESPACES, PODS, Resource};
use crate::model::views::pod::Pod;
use crate::model::views::run::is_custom_run;
use crate::rules::rulebook::WrittenRule;
use crate::rules::{Rule, Verdict};
use crate::write::clean_manifest;
use crate::{Condition, Criteria, Location, ObjectRef, ObjectReport};

/// An object to wait for.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    /// Its kind.
    pub resource: Resource,
    /// `None` for a kind that has no namespaces.
    pub namespace: Option<String>,
    /// Its name.
    pub name: String,
    /// What it must reach.
    pub goal: Goal,
    /// What its annotations ask for: the manifest's, or with no manifest those of the object once it is read.
    pub wait_annotations: WaitAnnotations,
    /// Its own timeout.
    pub limit: Option<Duration>,
    /// Objects of a higher tier are deleted first. Among those of one tier the kind decides.
    pub tier: usize,
    pub(crate) manifest: Option<Arc<Object>>,
    /// Whether all of the manifest is kept, so that all of the live object must be read to compare the two.
    pub(crate) has_whole_manifest: bool,
    /// What the server answered to the caller's own write of it, which is its pin.
    pub(crate) written: Option<Json>,
    /// Set if it is an object of a revision that Helm deploys.
    pub(crate) helm_write: Option<Arc<HelmWrite>>,
    /// Whether the end of its log is kept as it runs, since someone else may delete it as soon as it fails.
    pub(crate) keeps_its_log: bool,
    /// The user's and the catalogue's rules, which come before its kind's rule. The tracker finds them.
    pub(crate) custom_rules: Vec<Arc<WrittenRule>>,
    /// Where it is in the input.
    pub location: Option<Location>,
}

impl TargetSpec {
    /// The object of that name. The namespace is ignored for a kind that has none.
    pub fn named(resource: Resource, namespace: &str, name: &str) -> Self {
        Self {
            namespace: if resource.namespaced { Some(namespace.to_owned()) } else { None },
            resource,
            name: name.to_owned(),
            goal: Goal::default(),
            wait_annotations: WaitAnnotations::default(),
            limit: None,
            tier: 0,
            manifest: None,
            has_whole_manifest: false,
            written: None,
            helm_write: None,
            keeps_its_log: false,
            custom_rules: Vec::new(),
            location: None,
        }
    }

    /// Adds the manifest that it comes from.
    pub fn with_manifest(self, manifest: &Json, location: Location) -> Self {
        let manifest = Object::new(manifest.clone(), &self.resource, Rule::of(&self.resource).detail);
        Self { manifest: Some(Arc::new(manifest)), location: Some(location), ..self }
    }

    /// Makes the wait go on until the live object has all that this manifest sets, if its goal is about a release.
    pub fn with_whole_manifest(self, mut manifest: Json) -> Self {
        if !self.goal.is_about_the_release() {
            return self;
        }
        clean_manifest(&self.resource, &mut manifest);
        let manifest = Object::new(manifest, &self.resource, Detail::Full);
        Self { manifest: Some(Arc::new(manifest)), has_whole_manifest: true, ..self }
    }

    /// Pins it to the reply to a write that the caller has made.
    pub fn as_written(self, reply: Json) -> Self {
        // A pause passes only if the manifest asks for it. The reply to an update may have a pause that someone else set,
        // so only the reply to a creation stands in for the manifest.
        let manifest = if reply["metadata"]["generation"].as_u64() <= Some(1) {
            Some(Arc::new(Object::new(reply.clone(), &self.resource, Rule::of(&self.resource).detail)))
        } else {
            None
        };
        Self { manifest, written: Some(reply), location: None, ..self }
    }

    /// Its name for users.
    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            api_version: self.resource.api_version(),
            kind: self.resource.kind.to_string(),
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }

    /// Its identity in any version of its kind.
    pub fn object_key(&self) -> ObjectKey {
        ObjectKey::new(&self.resource.group, &self.resource.kind, self.namespace.as_deref(), &self.name)
    }

    /// Whether it is a Job, a Pod whose manifest lets it finish, or of a custom kind such as Workflow.
    pub fn runs_once(&self) -> bool {
        self.resource == JOBS
            || is_custom_run(&self.resource.group, &self.resource.kind)
            || self.resource == PODS
                && self.manifest.as_ref().is_some_and(|manifest| Pod(manifest).runs_to_completion())
    }

    /// Whether it has no manifest or write to be compared with.
    pub fn is_only_named(&self) -> bool {
        self.manifest.is_none() && self.written.is_none()
    }

    /// Whether objects of its kind have pods that we know how to find.
    pub fn has_pods(&self) -> bool {
        Rule::of(&self.resource).pods.is_some()
    }

    /// Whether it is the other's Namespace or defines its kind, so that deleting it deletes the other too.
    pub(crate) fn holds(&self, other: &Self) -> bool {
        self.resource == NAMESPACES && other.namespace.as_ref() == Some(&self.name)
            || self.resource == CRDS && self.name == other.resource.crd_name()
    }

    pub(crate) fn is_webhook(&self) -> bool {
        self.resource.is_built_in() && self.resource.kind.ends_with("WebhookConfiguration")
    }

    /// The conditions that replace its kind's rule, if any do.
    pub(crate) fn conditions(&self) -> &[Condition] {
        if matches!(self.goal, Goal::Settled) { &self.wait_annotations.conditions } else { self.goal.conditions() }
    }

    /// Adds the rules that these criteria have for it.
    pub(crate) fn judged_by(self, criteria: &Criteria) -> Self {
        let uses_custom_rules = matches!(self.goal, Goal::Settled);
        Self {
            custom_rules: if uses_custom_rules { WrittenRule::all_for(&self.resource, criteria) } else { Vec::new() },
            has_whole_manifest: self.has_whole_manifest && !criteria.any_revision,
            ..self
        }
    }

    pub(crate) fn interest(&self) -> Interest {
        self.interest_given(self.manifest.as_deref())
    }

    /// The interest in the object itself, given what is known of it.
    pub(crate) fn interest_given(&self, known: Option<&Object>) -> Interest {
        let rule = Rule::of(&self.resource);
        let needs_content =
            self.has_whole_manifest || !self.custom_rules.is_empty() || known.is_some_and(rule.needs_content);
        let detail = if needs_content && !self.goal.is_gone() { Detail::Full } else { rule.detail };
        let name = Filter::Name(self.name.clone());
        Interest::new(self.resource.clone(), self.namespace.as_deref(), name, detail).with_conditions(self.conditions())
    }

    /// The [stored text](ObjectKey::stored_text) of its key.
    pub(crate) fn stored_key(&self) -> String {
        self.object_key().stored_text()
    }

    pub(crate) fn report(&self, verdict: Verdict) -> ObjectReport {
        let Verdict {
            settled, state, basis, grounds, message, warnings, example_pod, refusal, waits_for_others, ..
        } = verdict;
        ObjectReport {
            object: self.reference(),
            location: self.location.clone(),
            change: None,
            settled,
            state,
            basis,
            grounds: grounds.map(Arc::unwrap_or_clone),
            message,
            warnings,
            findings: Vec::new(),
            settled_after: None,
            last_seen: None,
            example_pod,
            refusal,
            waits_for_others,
            is_unwritten: false,
        }
    }
}
