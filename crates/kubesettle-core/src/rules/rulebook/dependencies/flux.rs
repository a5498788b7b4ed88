//! A Flux object stays Ready on the previous revision until its controller gets round to the source's new artifact.
//!
//! The fields are set in `internal/controller` of kustomize-controller, helm-controller and source-controller.

use super::{Check, Found, LinkedObject};
use crate::State;
use crate::json::{Json, text};
use crate::model::object::Object;
use crate::model::resource::{Resource, namespaced};
use crate::rules::{Context, DependencyStatus, Verdict};

pub const SOURCES: &str = "source.toolkit.fluxcd.io";
const HELM_CHARTS: Resource = namespaced(SOURCES, "v1", "HelmChart", "helmcharts");

pub const KUSTOMIZATION: Check = Check {
    linked_objects: source_ref,
    judge: |own, sources, cx| judge_by_field(own, "lastAppliedRevision", sources, cx),
    is_chain: false,
};

pub const CHART: Check = Check {
    linked_objects: source_ref,
    judge: |own, sources, cx| judge_by_field(own, "observedSourceArtifactRevision", sources, cx),
    is_chain: false,
};

pub const RELEASE: Check = Check { linked_objects: sources_of_release, judge: judge_release, is_chain: true };

fn source(reference: &Json, namespace: &str) -> LinkedObject {
    let namespace = reference["namespace"].as_str().filter(|own| !own.is_empty()).unwrap_or(namespace);
    LinkedObject::if_a_target(SOURCES, text(&reference["kind"]), namespace, text(&reference["name"]))
}

fn source_ref(_: &Resource, namespace: &str, object: &Object) -> Vec<LinkedObject> {
    vec![source(&object.spec()["sourceRef"], namespace)]
}

/// With a template in place of `chartRef`, the controller creates a HelmChart between the release and its source.
fn sources_of_release(_: &Resource, namespace: &str, release: &Object) -> Vec<LinkedObject> {
    if release.spec()["chartRef"].is_object() {
        return vec![source(&release.spec()["chartRef"], namespace)];
    }
    let mut sources = vec![source(&release.spec()["chart"]["spec"]["sourceRef"], namespace)];
    if let Some((namespace, name)) = text(&release.status()["helmChart"]).split_once('/') {
        sources.push(LinkedObject::always(HELM_CHARTS, namespace, name));
    }
    sources
}

fn judge_by_field(own: Verdict, field: &str, sources: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    // A Kustomization stalls on its own spec, and may not have come as far as its source.
    if !own.settled && cx.resource.kind == "Kustomization" {
        return own;
    }
    let used = text(&cx.object().status()[field]);
    unless_behind(own, sources, cx, |_, revision| other_than(used, revision))
}

fn judge_release(own: Verdict, sources: &[LinkedObject], cx: &Context<'_>) -> Verdict {
    let has_failed = own.state == State::Failed;
    unless_behind(own, sources, cx, |kind, revision| outdated_chart_version(cx.object(), has_failed, kind, revision))
}

/// The version or digest that a HelmRelease is on, if its source of this kind has a newer chart at this revision.
pub fn outdated_chart_version<'a>(
    release: &'a Object,
    has_failed: bool,
    kind: &str,
    revision: &str,
) -> Option<&'a str> {
    let status = release.status();
    let latest = &status["history"][0];
    let attempted = &status["lastAttemptedRevision"];
    // After a rollback, the latest release is not the one that failed.
    let version = if has_failed {
        text(attempted)
    } else {
        first_text([&latest["chartVersion"], &status["lastAppliedRevision"], attempted])
    };
    let digest = first_text([&status["lastAttemptedRevisionDigest"], &latest["ociDigest"]]);
    let follows_commits = release.spec()["chart"]["spec"]["reconcileStrategy"] == "Revision";
    match kind {
        "HelmChart" if is_same_version(version, revision) => None,
        "HelmChart" => other_than(version, revision),
        "OCIRepository" if !digest.is_empty() => other_than(digest, revision.rsplit('@').next()?),
        "OCIRepository" => built_from_other_than(version, revision),
        "GitRepository" | "Bucket" if follows_commits => built_from_other_than(version, revision),
        _ => None,
    }
}

fn first_text<const N: usize>(fields: [&Json; N]) -> &str {
    fields.into_iter().map(text).find(|field| !field.is_empty()).unwrap_or_default()
}

/// The revision in use, if it is known and is not the source's.
fn other_than<'a>(used: &'a str, revision: &str) -> Option<&'a str> {
    if used.is_empty() || used == revision { None } else { Some(used) }
}

/// The start of a commit's hash in a chart's version such as `1.0.0+0123456789ab.2`.
pub fn commit_in_version(version: &str) -> Option<&str> {
    version.split_once('+')?.1.split('.').next()
}

/// Like [`other_than`], for a version that [names a commit](commit_in_version).
fn built_from_other_than<'a>(version: &'a str, revision: &str) -> Option<&'a str> {
    let built_from = commit_in_version(version)?;
    let hash = revision.rsplit([':', '/']).next()?;
    if hash.starts_with(built_from) { None } else { Some(version) }
}

/// An index or a tag can spell a version otherwise than the chart does, and no tag can have a plus.
pub fn is_same_version(one: &str, other: &str) -> bool {
    let plain = |version: &str| version.trim_start_matches('v').replace('_', "+");
    plain(one) == plain(other)
}

/// `outdated` takes a source's kind and revision, and gives the revision in use if that is another.
///
/// A failure is held too, since the new artifact may be what fixes it.
fn unless_behind<'a>(
    mut own: Verdict,
    sources: &[LinkedObject],
    cx: &Context<'_>,
    outdated: impl Fn(&str, &str) -> Option<&'a str>,
) -> Verdict {
    if !own.settled && own.state != State::Failed {
        return own;
    }
    for source in sources {
        match source.find(cx) {
            Found::Pending(dependency) => return dependency.waiting_verdict(),
            Found::Live(dependency, _) if may_yet_change(dependency) => return dependency.waiting_verdict(),
            Found::Live(dependency, live) => {
                let revision = text(&live.status()["artifact"]["revision"]);
                if !revision.is_empty()
                    && let Some(used) = outdated(&source.link.kind, revision)
                {
                    return Verdict::progressing(format!("it is on {used}, and {} has {revision}", dependency.object));
                }
            }
            // helm-controller can read its HelmChart from a cache just after changing it, and so report too early.
            Found::Absent(_) | Found::Unreadable(_) if source.resource.is_some() => own.is_dated = false,
            Found::Absent(_) | Found::Unreadable(_) => {}
        }
    }
    own
}

/// A HelmChart that is not among the targets keeps a failure from before our write, so that says nothing.
fn may_yet_change(source: &DependencyStatus) -> bool {
    let is_progressing = source.verdict.as_ref().is_some_and(|verdict| verdict.state == State::Progressing);
    if source.is_implicit { is_progressing } else { !source.is_settled() }
}
