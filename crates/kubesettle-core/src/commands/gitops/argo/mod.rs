//! How far Argo CD has got with an Application.
//!
//! The order of its writes is that of `controller/appcontroller.go` in argoproj/argo-cd. Above all, it asks for an
//! automatic sync before it stores the comparison that calls for one.

pub mod application_set;
mod differences;
mod status;

use std::time::Duration;

use self::differences::{Differences, is_left_over};
use self::status::{Application, Operation, key_of};
use super::commit::{Checked, Inclusion};
use super::reading::{Hooks, Inputs, Members, Reading, Stage, first_of, quoted};
use super::revision::listed;
use crate::json::{Json, items, text};
use crate::model::annotations::ARGO_REFRESH;
use crate::model::resource::{Resource, namespaced};
use crate::rules::rulebook::WrittenRule;
use crate::status::{Condition, with_reason};
use crate::tracker::streams::NotSynced;
use crate::{Warning, WarningName};

pub const CONTROLLER: &str = "Argo CD";
const APPLICATIONS: Resource = namespaced("argoproj.io", "v1alpha1", "Application", "applications");
/// A comparison that nobody has asked for can be of the commit that a branch had this long before.
const BRANCH_CACHE_TIME: Duration = Duration::from_secs(180);

struct Reader<'a, 'b> {
    inputs: &'b mut Inputs<'a>,
    reading: &'b mut Reading,
    application: Application<'a>,
    compared: Checked,
}

/// Fills in the reading, and returns its stage.
pub fn read(inputs: &mut Inputs<'_>, reading: &mut Reading) -> Result<Stage, NotSynced> {
    let application = Application(inputs.object);
    let compared = inputs.check(application.compared_revisions())?;
    reading.destination = application.destination().map(str::to_owned);
    reading.unhealthy_stage = unhealthy_stage(application.health());
    reading.revision = listed(&compared.revisions);
    reading.refresh.is_needed = compared.inclusion.is_required();
    reading.refresh.names_the_commit = compared.inclusion.is_required();
    if !compared.inclusion.is_required() && inputs.commit.may_be_required_of(&compared.revisions) {
        reading.refresh.is_needed = true;
        if !inputs.was_refreshed {
            let message = "its branch may be the commit's, since one of the two is HEAD; --refresh would show that";
            reading.warnings.push(Warning { name: WarningName::SkippedCheck, message: message.to_owned() });
        }
    }
    Reader { inputs, reading, application, compared }.stage()
}

fn unhealthy_stage(health: &str) -> Option<Stage> {
    let message = format!("its health is {}", if health.is_empty() { "Unknown" } else { health });
    match health {
        "Healthy" => None,
        "Suspended" => Some(Stage::Paused(message)),
        "Degraded" => Some(Stage::Failing(message)),
        _ => Some(Stage::Waiting(message)),
    }
}

impl<'a> Reader<'a, '_> {
    fn stage(&mut self) -> Result<Stage, NotSynced> {
        if let Some(reverted) = self.compared.if_reverted() {
            return Ok(reverted);
        }
        let operation = match self.application.operation() {
            Some(operation) => Some((operation, self.inputs.check(self.application.revisions_of(operation))?)),
            None => None,
        };
        if let Some((operation, synced)) = &operation
            && operation.is_running()
        {
            return Ok(self.while_syncing(*operation, synced));
        }
        if let Some(stage) = self.before_comparison()? {
            return Ok(stage);
        }
        if let Some((operation, synced)) = &operation
            && let Some(stage) = self.after_sync(*operation, synced)
        {
            return Ok(stage);
        }
        if let Some(error) = self.condition("ComparisonError") {
            return Ok(self.after_comparison_error(error));
        }
        if !self.compared.inclusion.suffices() {
            return self.before_commit();
        }
        let of_compared = operation.filter(|(_, synced)| synced.revisions == self.compared.revisions);
        self.after_comparison(of_compared.map(|(operation, _)| operation))
    }

    fn condition(&self, name: &str) -> Option<Condition<'a>> {
        Condition::find(self.application.0.status(), name)
    }

    /// Whether the sync is of the commit or, if none is required, of what Argo CD has now.
    fn is_awaited(&self, synced: &Checked) -> bool {
        if self.compared.inclusion.is_required() {
            synced.inclusion.has_commit()
        } else {
            synced.revisions == self.compared.revisions
        }
    }

    /// With no commit to wait for, the one that fixes it may be on its way.
    fn failure(&self, message: String) -> Stage {
        if self.compared.inclusion.is_required() { Stage::Failed(message) } else { Stage::Failing(message) }
    }

    /// Says whether Argo CD has seen the commit, for a stage in which it is not applying it.
    fn seen_or_not(&self) -> String {
        self.inputs.commit.seen_or_not(CONTROLLER, &self.compared)
    }

    fn follow_sync(&mut self, operation: Operation<'a>, synced: &Checked) {
        self.reading.revision = listed(&synced.revisions);
        self.reading.members = Members::of(operation.objects_with("Synced"));
        self.reading.hooks =
            Some(Hooks { started_at: operation.started_at(), objects: self.application.hooks(operation) });
    }

    fn while_syncing(&mut self, operation: Operation<'a>, synced: &Checked) -> Stage {
        if !self.is_awaited(synced) {
            let waiting = format!("{}; it is applying {}", self.seen_or_not(), listed(&synced.revisions));
            return Stage::Waiting(with_reason(waiting, &quoted(operation.message())));
        }
        self.follow_sync(operation, synced);
        if operation.awaits_a_retry() {
            return Stage::Failing(sync_error(operation, synced));
        }
        Stage::Waiting(with_reason(format!("{CONTROLLER} is applying {}", synced.name), &quoted(operation.message())))
    }

    /// The stage, if the status is not about the present spec or is about to change.
    fn before_comparison(&mut self) -> Result<Option<Stage>, NotSynced> {
        let object = self.application.0;
        if self.application.has_requested_sync() {
            return Ok(Some(Stage::Waiting(format!("{CONTROLLER} is starting a sync"))));
        }
        if object.annotations()[ARGO_REFRESH].is_string() {
            return Ok(Some(Stage::Waiting(format!("{CONTROLLER} has been asked to refresh it"))));
        }
        // These end the comparison before it has stored which spec it was about.
        if let Some(error) = self.condition("InvalidSpecError").or(self.condition("UnknownError")) {
            let message = format!("{CONTROLLER} does not accept it: {}", quoted(error.message()));
            let at = if self.inputs.was_refreshed { self.inputs.now.server } else { error.changed_at() };
            return Ok(Some(self.inputs.after_error(&message, at, &self.compared.inclusion)));
        }
        if let Some((hydration, revision)) = self.application.hydration().filter(|(it, _)| it["phase"] == "Failed") {
            let dry = self.inputs.check(vec![revision])?;
            let message = format!("{CONTROLLER} cannot hydrate {}: {}", dry.name, quoted(text(&hydration["message"])));
            return Ok(Some(if dry.inclusion.suffices() { Stage::Failing(message) } else { Stage::Waiting(message) }));
        }
        if object.status()["sync"].is_null() || WrittenRule::catalogue_says_in_progress(&APPLICATIONS, object) {
            return Ok(Some(Stage::Waiting(format!("{CONTROLLER} has not compared its newest spec yet"))));
        }
        Ok(None)
    }

    /// The stage, if the last sync decides it whatever has been compared since.
    fn after_sync(&mut self, operation: Operation<'a>, synced: &Checked) -> Option<Stage> {
        if !self.is_awaited(synced) || !self.application.has_sources_of(operation) {
            return None;
        }
        let has_moved_on = synced.revisions != self.compared.revisions;
        let is_synced = self.application.is_synced();
        let is_due_for_another = self.application.syncs_automatically() && !is_synced;
        // A hook that fails after the writes leaves it Synced, so only a later commit's failure is then over.
        let is_over = is_due_for_another || (is_synced && synced.inclusion != Inclusion::Same);
        if operation.has_failed() && !(has_moved_on && self.compared.inclusion.has_commit() && is_over) {
            self.follow_sync(operation, synced);
            return Some(self.failure(sync_error(operation, synced)));
        }
        // Argo CD has seen a later commit and has not applied it, so the cluster still has the one of this sync.
        let is_whole = operation.has_succeeded() && !operation.is_partial();
        if is_whole && has_moved_on && !(is_synced && self.compared.inclusion.has_commit()) {
            let mut members = operation.objects_with("Synced");
            members.extend(self.application.resources().filter(|resource| resource["status"] == "Synced").map(key_of));
            self.reading.revision = listed(&synced.revisions);
            return Some(self.reading.applied(CONTROLLER, synced, members));
        }
        None
    }

    /// The condition keeps its time for as long as its message stays the same, from one commit to the next too.
    fn after_comparison_error(&self, error: Condition<'_>) -> Stage {
        let fetched_after = self.application.reconciled_at().and_then(|time| time.checked_sub(BRANCH_CACHE_TIME).ok());
        let at = if self.inputs.was_refreshed { self.inputs.now.server } else { error.changed_at().max(fetched_after) };
        let message = format!("{CONTROLLER} cannot render or compare it: {}", quoted(error.message()));
        self.inputs.after_error(&message, at, &self.compared.inclusion)
    }

    fn before_commit(&mut self) -> Result<Stage, NotSynced> {
        let applied_before = self.application.history().flatten().collect();
        let state = self.seen_or_not();
        let overtaken = self.inputs.commit.if_overtaken_unchecked(&self.compared, applied_before);
        if let Some(stage) = overtaken.or(self.paused_if_manual(&state)) {
            return Ok(stage);
        }
        Ok(Stage::Waiting(match self.sync_windows()? {
            SyncWindows::Described(windows) => format!("{state}; a sync window may then hold it back: {windows}"),
            SyncWindows::Absent | SyncWindows::Unknown => state,
        }))
    }

    /// `operation` is the sync of the revisions that have been compared, if there has been one.
    fn after_comparison(&mut self, operation: Option<Operation<'a>>) -> Result<Stage, NotSynced> {
        let application = self.application;
        let members: Vec<_> = application.resources().filter(|resource| !is_left_over(resource)).map(key_of).collect();
        let operation = operation.filter(|operation| operation.has_succeeded());
        let differences = Differences::of(application, operation);
        let name = self.compared.name.clone();
        if application.is_synced() || differences.are_all_deliberate() {
            if !differences.kept.is_empty() && !application.is_synced() {
                let message = format!("{} is no longer in Git, and was not pruned", first_of(&differences.kept));
                self.reading.warnings.push(Warning { name: WarningName::Kept, message });
            }
            return Ok(self.reading.applied(CONTROLLER, &self.compared, members));
        }
        if let Some(error) = self.condition("SyncError").filter(|_| application.syncs_automatically()) {
            return Ok(Stage::Failing(format!("{CONTROLLER} does not sync {name}: {}", quoted(error.message()))));
        }
        // To heal drift, Argo CD syncs only the objects that differ. Its history has only whole syncs.
        let was_last_applied = application.history().last().is_some_and(|last| last == self.compared.revisions);
        if operation.is_some_and(|operation| !operation.is_partial() || was_last_applied) {
            self.reading.members = Members::of(members);
            let waiting = format!("{CONTROLLER} has applied {name}; waiting for");
            if differences.changed.is_empty() {
                return Ok(Stage::Waiting(format!("{waiting} {} to go", first_of(&differences.to_prune))));
            }
            let waiting = format!("{waiting} {} to be in sync", first_of(&differences.changed));
            return Ok(self.paused_if_manual(&waiting).unwrap_or(Stage::Failing(waiting)));
        }
        match self.paused_if_manual(&self.seen_or_not()) {
            Some(stage) => Ok(stage),
            None => self.without_a_sync(),
        }
    }

    fn paused_if_manual(&self, state: &str) -> Option<Stage> {
        if self.application.syncs_automatically() {
            None
        } else {
            Some(Stage::Paused(format!("{state}; automatic sync is off")))
        }
    }

    /// Argo CD does not say that a sync window is closed. It only leaves out the sync that it would have asked for.
    fn without_a_sync(&mut self) -> Result<Stage, NotSynced> {
        let seen = self.seen_or_not();
        Ok(match self.sync_windows()? {
            SyncWindows::Described(windows) => {
                Stage::Paused(format!("{seen}, but the sync window is closed: {windows}"))
            }
            SyncWindows::Absent => Stage::Waiting(format!("{seen}, and has not started a sync")),
            SyncWindows::Unknown => {
                Stage::Paused(format!("{seen} and starts no sync, as when a sync window is closed"))
            }
        })
    }

    fn sync_windows(&mut self) -> Result<SyncWindows, NotSynced> {
        let Some(project) = self.inputs.read_if_permitted(self.application.project())? else {
            return Ok(SyncWindows::Unknown);
        };
        let windows: Vec<_> = items(&project.spec()["syncWindows"]).iter().map(describe_window).collect();
        if windows.is_empty() {
            return Ok(SyncWindows::Absent);
        }
        Ok(SyncWindows::Described(format!("project {} has {}", project.name(), quoted(&windows.join(", ")))))
    }
}

/// The sync windows of an Application's project.
enum SyncWindows {
    Absent,
    Described(String),
    /// The project cannot be read.
    Unknown,
}

fn describe_window(window: &Json) -> String {
    format!("{} at \"{}\" for {}", text(&window["kind"]), text(&window["schedule"]), text(&window["duration"]))
}

/// The message of a sync does not name a hook that has failed.
fn sync_error(operation: Operation<'_>, synced: &Checked) -> String {
    let message = quoted(operation.message());
    let has_failed = |result: &&Json| result["hookPhase"] == "Failed" || result["hookPhase"] == "Error";
    let error = format!("{CONTROLLER} cannot apply {}: {message}", synced.name);
    match operation.results().filter(has_failed).find(|result| !message.contains(&quoted(text(&result["message"])))) {
        Some(result) => {
            let object = key_of(result);
            let role = result["hookType"].as_str().map(|phase| format!("{phase} hook ")).unwrap_or_default();
            format!("{}; {role}{object}: {}", error.trim_end_matches('.'), quoted(text(&result["message"])))
        }
        None => error,
    }
}
