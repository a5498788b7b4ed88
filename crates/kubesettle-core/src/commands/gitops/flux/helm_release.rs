//! How far helm-controller has got with a HelmRelease.
//!
//! Its status names no commit. A commit reaches it as a new spec, or as a new chart from the commit's repository.

use super::source::Source;
use super::{
    CONTROLLER, activity, current_condition, destination, explain, has_finished, inventory, is_suspended, values,
    while_suspended,
};
use crate::commands::gitops::commit::Checked;
use crate::commands::gitops::reading::{Inputs, Members, Reading, Stage};
use crate::commands::gitops::revision::{Revision, is_hex, whole_hash};
use crate::json::{text, timestamp};
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::rules::rulebook::{FLUX_SOURCES, commit_in_version, outdated_chart_version};
use crate::status::{Condition, with_reason};
use crate::task::release::ReleaseId;
use crate::tracker::streams::NotSynced;
use crate::{Warning, WarningName};

/// The reasons for which it is not ready that are no errors of its own.
const WAITS: [&str; 4] = ["DependencyNotReady", "SourceNotReady", "HelmChartNotReady", "Progressing"];

/// Fills in the reading, and returns its stage.
pub fn read(inputs: &mut Inputs<'_>, reading: &mut Reading) -> Result<Stage, NotSynced> {
    let object = inputs.object;
    let ready = current_condition(object, "Ready");
    let is_releasing = ready.is_some_and(|ready| !ready.is_true() && !ready.is_false());
    let revision = &object.status()["history"][0]["version"];
    reading.revision = if is_releasing { format!("after {revision}") } else { revision.to_string() };
    reading.destination = destination(object);
    if is_suspended(object) {
        return Ok(while_suspended(inputs, ""));
    }
    let Some(ready) = ready else {
        return Ok(Stage::Waiting(format!("{CONTROLLER} has not seen its newest spec yet")));
    };
    if let Some(stage) = before_chart(inputs, reading)? {
        return Ok(stage);
    }
    let released = inputs.check(vec![released_revision(object, ready)])?;
    if !released.inclusion.suffices() {
        let state = inputs.commit.seen_or_not(CONTROLLER, &released);
        let hint = if released.revisions[0].commit.is_none() { ", and a HelmRelease names only its chart" } else { "" };
        return Ok(Stage::Waiting(format!("{state}{hint}")));
    }
    // Ready changes at the end of a release, and the values were read at its start.
    let last_run = timestamp(&object.status()["history"][0]["lastDeployed"]).filter(|_| ready.is_true());
    let last_run = last_run.or(ready.changed_at());
    if let Some(stage) = values::unless_read(&object.spec()["valuesFrom"], last_run, inputs, reading)? {
        return Ok(stage);
    }
    if has_finished(object) {
        let stage = reading.applied(CONTROLLER, &released, Vec::new());
        if let Some(members) = members(object) {
            reading.members = members;
        } else {
            let message = "its status lists no members, so only Flux has checked their health".to_owned();
            reading.warnings.push(Warning { name: WarningName::SkippedCheck, message });
        }
        return Ok(stage);
    }
    if is_releasing {
        let objects = inventory(object).filter(|_| ready.changed_at().is_some()).unwrap_or_default();
        reading.members = Members { written_since: ready.changed_at(), ..Members::of(objects) };
    }
    if !ready.is_false() || WAITS.contains(&ready.reason()) {
        return Ok(Stage::Waiting(with_reason(format!("{CONTROLLER} is applying it"), &activity(object))));
    }
    // After a rollback, Ready tells of that, and the objects are no longer those that failed.
    let error = Condition::find_false(object.status(), "Released").unwrap_or(ready);
    let mut message = format!("{CONTROLLER} cannot apply {}: {}", released.name, explain(error));
    match Condition::find_true(object.status(), "Remediated") {
        Some(remediated) => message += &format!("; {}", explain(remediated)),
        None => reading.members = members(object).unwrap_or_default(),
    }
    let is_stalled = current_condition(object, "Stalled").is_some_and(Condition::is_true);
    Ok(if is_stalled { Stage::Failed(message) } else { Stage::Failing(message) })
}

/// The stage, if the chart that it has tried is not the newest, or is not from the commit.
fn before_chart(inputs: &mut Inputs<'_>, reading: &mut Reading) -> Result<Option<Stage>, NotSynced> {
    let object = inputs.object;
    let Some(key) = chart_key(object) else { return Ok(None) };
    let template_source = Source::key_in(&object.spec()["chart"]["spec"]["sourceRef"], object);
    if let Err(NotSynced::Denied(reason)) = (inputs.read)(key.clone())
        && inputs.commit.is_given()
        && template_source.kind == "GitRepository"
    {
        let message = format!("its chart may be from an earlier commit: {reason}");
        reading.warnings.push(Warning { name: WarningName::SkippedCheck, message });
    }
    let chart = Source::read(key, inputs)?;
    reading.refresh.source = Some(chart.key.clone());
    if let Some(stage) = before_source_of(&chart, inputs, reading)?.or_else(|| chart.unless_current(inputs)) {
        return Ok(Some(stage));
    }
    let has_failed = Condition::find_false(object.status(), "Ready").is_some();
    let newest = chart.artifact().unwrap_or_default();
    let outdated = outdated_chart_version(object, has_failed, &chart.key.kind, newest);
    // While Helm is at work, the history still has the version before.
    let is_releasing = object.status()["lastAttemptedRevision"] == newest && !has_finished(object);
    let outdated = outdated.filter(|_| !newest.is_empty() && !is_releasing);
    Ok(outdated.map(|used| Stage::Waiting(format!("it is on {used}, and {} has {newest}", chart.name()))))
}

/// The stage, if a HelmChart has yet to be built from what its GitRepository or Bucket has, or must come to have.
fn before_source_of(
    chart: &Source,
    inputs: &mut Inputs<'_>,
    reading: &mut Reading,
) -> Result<Option<Stage>, NotSynced> {
    let Some(object) = chart.object.as_ref().filter(|_| chart.key.kind == "HelmChart") else { return Ok(None) };
    let key = Source::key_in(&object.spec()["sourceRef"], object);
    let source = Source::read(key, inputs)?;
    if source.key.kind == "HelmRepository" {
        // One of the type `oci` has no index, and no controller.
        if source.object.as_ref().is_some_and(|repository| repository.spec()["type"] != "oci") {
            reading.refresh.source = Some(source.key);
        }
        return Ok(None);
    }
    let built_from = text(&object.status()["observedSourceArtifactRevision"]);
    let newest = source.artifact().unwrap_or(built_from);
    let fetched = Checked::new(vec![source.revision(newest, "")], false, inputs.commit)?;
    reading.refresh.is_needed |= fetched.inclusion.is_required();
    reading.refresh.source = Some(source.key.clone());
    if let Some(reverted) = fetched.if_reverted() {
        return Ok(Some(reverted));
    }
    let state = inputs.commit.seen_or_not(CONTROLLER, &fetched);
    if !fetched.inclusion.suffices() {
        return Ok(Some(source.obstacle(&state, &fetched.inclusion, inputs).unwrap_or(Stage::Waiting(state))));
    }
    if built_from != newest {
        return Ok(Some(Stage::Waiting(format!("{state}, and has yet to build {}", chart.name()))));
    }
    Ok(source.unless_current(inputs))
}

/// With a template in place of `chartRef`, the controller creates a HelmChart.
fn chart_key(release: &Object) -> Option<ObjectKey> {
    if release.spec()["chartRef"].is_object() {
        return Some(Source::key_in(&release.spec()["chartRef"], release));
    }
    let (namespace, name) = text(&release.status()["helmChart"]).split_once('/')?;
    Some(ObjectKey::new(FLUX_SOURCES, "HelmChart", Some(namespace), name))
}

/// The chart that it has released or, while it is not ready, that it has last tried.
fn released_revision(release: &Object, ready: Condition<'_>) -> Revision {
    let status = release.status();
    let latest = &status["history"][0];
    let attempted = (&status["lastAttemptedRevision"], &status["lastAttemptedRevisionDigest"]);
    let (version, digest) =
        if ready.is_true() && latest.is_object() { (&latest["chartVersion"], &latest["ociDigest"]) } else { attempted };
    let follows_commits = release.spec()["chart"]["spec"]["reconcileStrategy"] == "Revision";
    let built_from = commit_in_version(text(version));
    Revision {
        commit: built_from.filter(|hash| follows_commits && !hash.is_empty() && is_hex(hash)).map(str::to_owned),
        version: version.as_str().map(str::to_owned),
        digest: whole_hash(text(digest).trim_start_matches("sha256:")),
        branches: Vec::new(),
    }
}

/// The inventory is new in helm-controller 1.5. Before that, only Helm's record lists the objects.
fn members(release: &Object) -> Option<Members> {
    if let Some(objects) = inventory(release) {
        return Some(Members::of(objects));
    }
    let latest = &release.status()["history"][0];
    let namespace = release.status()["storageNamespace"].as_str().or(release.namespace())?;
    let id = ReleaseId { namespace: namespace.to_owned(), name: latest["name"].as_str()?.to_owned() };
    let revision = u32::try_from(latest["version"].as_u64()?).ok()?;
    Some(Members { helm_record: Some((id, revision)), ..Members::default() })
}
