//! How far kustomize-controller has got with a Kustomization.
//!
//! It sets `lastAttemptedRevision` before the build, `inventory` after the writes, and `lastAppliedRevision` only once
//! its health checks have passed.

use super::source::Source;
use super::{
    CONTROLLER, activity, current_condition, destination, explain, has_finished, inventory, is_suspended, values,
    while_suspended,
};
use crate::commands::gitops::commit::Checked;
use crate::commands::gitops::reading::{Inputs, Members, Reading, Stage};
use crate::commands::gitops::revision::Revision;
use crate::json::{items, text};
use crate::model::object::Object;
use crate::status::{Condition, with_reason};
use crate::tracker::streams::NotSynced;

/// The reasons of errors that come after the writes.
const AFTER_THE_WRITES: [&str; 2] = ["PruneFailed", "HealthCheckFailed"];
/// The other reasons of errors that are about `lastAttemptedRevision`.
const BEFORE_THE_WRITES: [&str; 2] = ["BuildFailed", "ReconciliationFailed"];

/// Fills in the reading, and returns its stage.
pub fn read(inputs: &mut Inputs<'_>, reading: &mut Reading) -> Result<Stage, NotSynced> {
    let object = inputs.object;
    let status = object.status();
    let source = Source::read(Source::key_in(&object.spec()["sourceRef"], object), inputs)?;
    let last_applied = text(&status["lastAppliedRevision"]);
    let last_attempted = status["lastAttemptedRevision"].as_str().unwrap_or(last_applied);
    let mut check = |revision: &str| {
        let origin = if revision == last_applied { text(&status["lastAppliedOriginRevision"]) } else { "" };
        inputs.check(vec![source.revision(revision, origin)])
    };
    let fetched = check(source.artifact().unwrap_or(last_attempted))?;
    let attempted = check(last_attempted)?;
    let applied = check(last_applied)?;
    last_attempted.clone_into(&mut reading.revision);
    reading.destination = destination(object);
    reading.refresh.is_needed = fetched.inclusion.is_required();
    reading.refresh.names_the_commit = fetched.inclusion.is_required();
    reading.refresh.source = Some(source.key.clone());

    if let Some(reverted) = fetched.if_reverted() {
        return Ok(reverted);
    }
    let ready = Condition::find(status, "Ready");
    if is_suspended(object) {
        if applied.inclusion.has_commit() && last_attempted == last_applied && ready.is_some_and(Condition::is_true) {
            return Ok(reading.applied(CONTROLLER, &applied, inventory(object).unwrap_or_default()));
        }
        return Ok(while_suspended(inputs, &format!("; it has applied {}", applied.name)));
    }
    if let Some(stage) = before_attempt(&source, &fetched, &attempted, inputs) {
        return Ok(stage);
    }
    let variables = &object.spec()["postBuild"]["substituteFrom"];
    if let Some(stage) = values::unless_read(variables, ready.and_then(Condition::changed_at), inputs, reading)? {
        return Ok(stage);
    }
    // A later commit that does not build has written nothing.
    let has_later_build_failed = applied.inclusion.has_commit()
        && last_attempted != last_applied
        && current_condition(object, "Ready").is_some_and(|ready| ready.reason() == "BuildFailed")
        && status["observedGeneration"].as_u64() == object.generation();
    if (has_finished(object) && last_attempted == last_applied) || has_later_build_failed {
        return Ok(reading.applied(CONTROLLER, &applied, inventory(object).unwrap_or_default()));
    }
    if has_written(object, last_attempted) {
        reading.members = Members::of(inventory(object).unwrap_or_default());
    }
    Ok(match current_condition(object, "Ready") {
        Some(error) if is_about_the_attempt(error) => {
            Stage::Failing(format!("{CONTROLLER} cannot apply {}: {}", attempted.name, explain(error)))
        }
        _ => Stage::Waiting(with_reason(format!("{CONTROLLER} is applying {}", attempted.name), &activity(object))),
    })
}

/// The stage, if the last attempt was not at the revision and the spec that are waited for.
fn before_attempt(source: &Source, fetched: &Checked, attempted: &Checked, inputs: &Inputs<'_>) -> Option<Stage> {
    let object = inputs.object;
    let state = inputs.commit.seen_or_not(CONTROLLER, fetched);
    if !fetched.inclusion.suffices() && !attempted.inclusion.suffices() {
        return Some(before_fetch(source, fetched, state, inputs));
    }
    if !attempted.inclusion.has_commit()
        && let Some(stage) = source.unless_current(inputs)
    {
        return Some(stage);
    }
    let Some(ready) = current_condition(object, "Ready") else {
        return Some(Stage::Waiting(format!("{CONTROLLER} has not seen its newest spec yet")));
    };
    if let Some(stalled) = current_condition(object, "Stalled").filter(|stalled| stalled.is_true()) {
        return Some(Stage::Failed(format!("{CONTROLLER} has given up: {}", explain(stalled))));
    }
    if let Some(error) = error_before_attempt(object) {
        return Some(inputs.after_error(&cannot_begin(error), error.changed_at(), &attempted.inclusion));
    }
    let is_behind = !attempted.inclusion.has_commit() && attempted.revisions != fetched.revisions;
    if ready.reason() == "DependencyNotReady" {
        return Some(Stage::Waiting(format!("{state}, and waits for another Kustomization: {}", explain(ready))));
    }
    if is_behind {
        return Some(Stage::Waiting(format!("{state}, and has yet to apply it; it is on {}", attempted.name)));
    }
    None
}

/// The stage while the source lacks the commit. `state` says what Flux has.
fn before_fetch(source: &Source, fetched: &Checked, state: String, inputs: &Inputs<'_>) -> Stage {
    if let Some(stage) = inputs.commit.if_overtaken_unchecked(fetched, past_revisions(source, inputs.object)) {
        return stage;
    }
    if let Some(stage) = source.obstacle(&state, &fetched.inclusion, inputs) {
        return stage;
    }
    // With no source to read, only the Kustomization can show that the source is missing.
    if source.artifact().is_none()
        && let Some(error) = error_before_attempt(inputs.object)
    {
        return inputs.after_error(&cannot_begin(error), error.changed_at(), &fetched.inclusion);
    }
    Stage::Waiting(state)
}

/// The revisions that it has applied with success.
fn past_revisions(source: &Source, object: &Object) -> Vec<Revision> {
    let history = items(&object.status()["history"]).iter();
    let succeeded = history.filter(|entry| entry["lastReconciledStatus"] == "ReconciliationSucceeded");
    succeeded
        .map(|entry| source.revision(text(&entry["metadata"]["revision"]), text(&entry["metadata"]["originRevision"])))
        .collect()
}

fn is_about_the_attempt(ready: Condition<'_>) -> bool {
    ready.is_false() && AFTER_THE_WRITES.iter().chain(&BEFORE_THE_WRITES).any(|reason| *reason == ready.reason())
}

/// An error that names no revision, such as a path that the artifact lacks.
fn error_before_attempt(object: &Object) -> Option<Condition<'_>> {
    let ready = current_condition(object, "Ready").filter(|ready| ready.is_false())?;
    let is_waiting = ["DependencyNotReady", "HealthCheckCanceled"].contains(&ready.reason());
    if is_waiting || is_about_the_attempt(ready) { None } else { Some(ready) }
}

fn cannot_begin(error: Condition<'_>) -> String {
    format!("{CONTROLLER} cannot begin to apply it: {}", explain(error))
}

/// Whether the inventory has been written for this revision, though the run has not succeeded.
fn has_written(object: &Object, revision: &str) -> bool {
    let is_checking = |condition: Condition<'_>| {
        condition.message().starts_with("Running health checks") && condition.message().contains(revision)
    };
    match current_condition(object, "Ready") {
        Some(ready) if ready.is_false() => AFTER_THE_WRITES.contains(&ready.reason()),
        _ => ["Reconciling", "Healthy"].into_iter().filter_map(|name| current_condition(object, name)).any(is_checking),
    }
}
