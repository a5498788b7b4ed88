//! A view of an Argo CD Application.
//!
//! The fields are those of `pkg/apis/application/v1alpha1/types.go` in argoproj/argo-cd.

use jiff::Timestamp;

use crate::commands::gitops::revision::{Branch, Revision, whole_hash};
use crate::json::{Json, items, text, timestamp};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::model::views::run::is_custom_run;

#[derive(Clone, Copy)]
pub struct Application<'a>(pub &'a Object);

/// The sync that is under way, or the last one.
#[derive(Clone, Copy)]
pub struct Operation<'a>(&'a Json);

/// An entry of `status.resources`, or of the result of a sync.
pub fn key_of(resource: &Json) -> ObjectKey {
    let namespace = resource["namespace"].as_str().filter(|namespace| !namespace.is_empty());
    ObjectKey::new(text(&resource["group"]), text(&resource["kind"]), namespace, text(&resource["name"]))
}

/// Each of several fields has a plural form, which is used if the Application has `spec.sources`.
fn one_or_many<'a>(parent: &'a Json, singular: &str, plural: &str) -> &'a [Json] {
    match items(&parent[plural]) {
        [] if parent[singular].is_null() => &[],
        [] => std::slice::from_ref(&parent[singular]),
        many => many,
    }
}

fn sources(parent: &Json) -> &[Json] {
    one_or_many(parent, "source", "sources")
}

impl<'a> Application<'a> {
    pub fn syncs_automatically(self) -> bool {
        let automated = &self.0.spec()["syncPolicy"]["automated"];
        automated.is_object() && automated["enabled"] != false
    }

    pub fn prunes_automatically(self) -> bool {
        self.0.spec()["syncPolicy"]["automated"]["prune"] == true
    }

    /// `None` for the cluster that Argo CD runs in.
    pub fn destination(self) -> Option<&'a str> {
        let destination = &self.0.spec()["destination"];
        let server = text(&destination["server"]).trim_end_matches('/');
        match (text(&destination["name"]), server) {
            ("in-cluster", _) | (_, "https://kubernetes.default.svc") => None,
            ("", server) => Some(server),
            (name, _) => Some(name),
        }
    }

    pub fn project(self) -> ObjectKey {
        let namespace = self.0.status()["controllerNamespace"].as_str().or(self.0.namespace());
        let name = self.0.spec()["project"].as_str().filter(|name| !name.is_empty()).unwrap_or("default");
        ObjectKey::new("argoproj.io", "AppProject", namespace, name)
    }

    pub fn is_synced(self) -> bool {
        self.0.status()["sync"]["status"] == "Synced"
    }

    /// Whether a sync has been asked for and has not ended.
    pub fn has_requested_sync(self) -> bool {
        self.0.json()["operation"].is_object()
    }

    pub fn reconciled_at(self) -> Option<Timestamp> {
        timestamp(&self.0.status()["reconciledAt"])
    }

    pub fn health(self) -> &'a str {
        text(&self.0.status()["health"]["status"])
    }

    /// The objects of the last comparison, without the hooks.
    pub fn resources(self) -> impl Iterator<Item = &'a Json> {
        items(&self.0.status()["resources"]).iter().filter(|resource| resource["hook"] != true)
    }

    /// The hooks that exist or that this sync has run, as far as they are of a kind that runs and ends.
    pub fn hooks(self, operation: Operation<'a>) -> Vec<ObjectKey> {
        let existing = items(&self.0.status()["resources"]).iter().filter(|resource| resource["hook"] == true);
        let run = operation.results().filter(|result| result["hookType"].is_string());
        let runs = |key: &ObjectKey| {
            matches!((&*key.group, &*key.kind), ("batch", "Job") | ("", "Pod")) || is_custom_run(&key.group, &key.kind)
        };
        existing.chain(run).map(key_of).filter(runs).collect()
    }

    /// `None` if there has been none, or the last was a dry run.
    pub fn operation(self) -> Option<Operation<'a>> {
        let state = &self.0.status()["operationState"];
        if state.is_object() && state["operation"]["sync"]["dryRun"] != true { Some(Operation(state)) } else { None }
    }

    fn compared_sources(self) -> &'a [Json] {
        match sources(&self.0.status()["sync"]["comparedTo"]) {
            [] => sources(self.0.spec()),
            compared => compared,
        }
    }

    /// What it has last compared with the cluster, which need not have been applied.
    pub fn compared_revisions(self) -> Vec<Revision> {
        self.revisions(&self.0.status()["sync"], self.compared_sources())
    }

    pub fn revisions_of(self, operation: Operation<'_>) -> Vec<Revision> {
        // The request can name a branch, which the result has resolved.
        let result = &operation.0["syncResult"];
        let sync = if result.is_object() { result } else { &operation.0["operation"]["sync"] };
        self.revisions(sync, if sources(sync).is_empty() { self.compared_sources() } else { sources(sync) })
    }

    /// Whether the sync was of the sources that have last been compared, whatever their revisions.
    pub fn has_sources_of(self, operation: Operation<'_>) -> bool {
        // A sync that fails early has no result.
        let synced = sources(&operation.0["syncResult"]);
        synced.is_empty() || synced == self.compared_sources()
    }

    /// The revisions of each sync that has succeeded.
    pub fn history(self) -> impl Iterator<Item = Vec<Revision>> {
        items(&self.0.status()["history"]).iter().map(move |entry| self.revisions(entry, sources(entry)))
    }

    /// The hydration that is under way, or the last one.
    pub fn hydration(self) -> Option<(&'a Json, Revision)> {
        let dry_source = &self.0.spec().get("sourceHydrator")?["drySource"];
        let operation = &self.0.status()["sourceHydrator"]["currentOperation"];
        Some((operation, revision(dry_source, text(&operation["drySHA"]))))
    }

    fn revisions(self, parent: &Json, sources: &[Json]) -> Vec<Revision> {
        let texts = one_or_many(parent, "revision", "revisions");
        // A hydrated commit stands for the user's commit that it was made from.
        if let Some(hydrator) = self.0.spec().get("sourceHydrator") {
            let last = &self.0.status()["sourceHydrator"]["lastSuccessfulOperation"];
            let dry = if texts.first() == Some(&last["hydratedSHA"]) { text(&last["drySHA"]) } else { "" };
            return vec![revision(&hydrator["drySource"], dry)];
        }
        let text_at = |index| texts.get(index).map_or("", text);
        sources.iter().enumerate().map(|(index, source)| revision(source, text_at(index))).collect()
    }
}

/// After an error, `resolved` can be the name of a branch or a range of versions.
fn revision(source: &Json, resolved: &str) -> Revision {
    let target = text(&source["targetRevision"]);
    let non_empty = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    if let Some(digest) = resolved.strip_prefix("sha256:") {
        let tag = non_empty(target).filter(|_| target != resolved);
        return Revision { version: tag, digest: whole_hash(digest), ..Revision::default() };
    }
    if !text(&source["chart"]).is_empty() {
        return Revision { version: non_empty(resolved), ..Revision::default() };
    }
    let branches = vec![Branch::new(text(&source["repoURL"]), target)];
    Revision { commit: whole_hash(resolved), branches, ..Revision::default() }
}

impl<'a> Operation<'a> {
    pub fn is_running(self) -> bool {
        self.0["phase"] == "Running" || self.0["phase"] == "Terminating"
    }

    /// Between two attempts the phase stays `Running`, and the time at which the last one ended is set.
    pub fn awaits_a_retry(self) -> bool {
        self.0["phase"] == "Running"
            && (self.0["finishedAt"].is_string() || self.message().contains("Retrying attempt"))
    }

    pub fn has_failed(self) -> bool {
        self.0["phase"] == "Failed" || self.0["phase"] == "Error"
    }

    pub fn has_succeeded(self) -> bool {
        self.0["phase"] == "Succeeded"
    }

    /// Whether it was for only some of the objects.
    pub fn is_partial(self) -> bool {
        !items(&self.0["operation"]["sync"]["resources"]).is_empty()
    }

    pub fn started_at(self) -> Option<Timestamp> {
        timestamp(&self.0["startedAt"])
    }

    pub fn message(self) -> &'a str {
        text(&self.0["message"])
    }

    /// What has become of each object and hook so far.
    pub fn results(self) -> impl Iterator<Item = &'a Json> {
        items(&self.0["syncResult"]["resources"]).iter()
    }

    /// The objects, other than hooks, with this result.
    pub fn objects_with(self, status: &str) -> Vec<ObjectKey> {
        self.results().filter(|result| result["status"] == status && result["hookType"].is_null()).map(key_of).collect()
    }
}
