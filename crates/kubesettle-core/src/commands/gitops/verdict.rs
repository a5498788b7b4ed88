//! The verdict on each deployer, from its controller's stage and the verdicts on its members.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::deployer::Deployer;
use super::members::ClusterTarget;
use super::reading::Stage;
use super::tree::Deployers;
use crate::model::time::{Moment, Now};
use crate::rules::{Rule, Verdict};
use crate::session::two_clusters::Trackers;
use crate::task::gitops::DeployerKind;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::Target;
use crate::{Basis, Field, Grounds, State, WarningName};

/// The fields that `status -v` shows, as far as the object has them.
const MAIN_FIELDS: [&str; 8] = [
    "status.sync.status",
    "status.sync.revision",
    "status.operationState.phase",
    "status.health.status",
    "status.lastAppliedRevision",
    "status.lastAttemptedRevision",
    "status.observedGeneration",
    "status.conditions",
];

/// What the members of one deployer come to.
#[derive(Default)]
struct Summary {
    /// The name of one that has failed.
    failed: Option<String>,
    /// Whether one that is no deployer has not settled.
    has_unsettled: bool,
    /// Why some are not checked.
    unchecked: Option<String>,
    /// Whether one is of a kind for which the controller may have a better rule than ours.
    has_custom_kinds: bool,
    deployers: Vec<ClusterTarget>,
}

impl Summary {
    fn of(deployer: &Deployer, all: &Deployers, trackers: &Trackers<'_>) -> Self {
        let mut summary = Self { unchecked: deployer.members.unchecked.clone(), ..Self::default() };
        for &(cluster, id) in &deployer.members.targets {
            let Some(member) = trackers[cluster].target(id) else { continue };
            if let Some(NotSynced::Denied(reason)) = member.not_synced.as_ref().filter(|_| member.is_background()) {
                summary.unchecked.get_or_insert_with(|| reason.clone());
            } else if member.has_failed() && !member.is_background() {
                summary.failed.get_or_insert_with(|| member.spec.reference().to_string());
            } else if member.is_judged_by_command() && all.contains_key(&(cluster, id)) {
                summary.deployers.push((cluster, id));
            } else {
                if let Some(set) = all.get(&(cluster, id)) {
                    summary.deployers.push(set.target);
                    summary.unchecked = summary.unchecked.or_else(|| unchecked_in_set(set, trackers));
                }
                summary.has_unsettled |= member.is_background() || !member.is_settled();
                summary.has_custom_kinds |= Rule::is_by_convention(&member.spec.resource);
            }
        }
        let mut hooks = deployer.hooks.targets().filter_map(|(cluster, id)| trackers[cluster].target(id));
        if let Some(hook) = hooks.find(|hook| hook.is_out_of_patience) {
            summary.failed = Some(hook.spec.reference().to_string());
        }
        summary
    }
}

/// An ApplicationSet has the verdict of its own rule, so its parent has the warning in its place.
fn unchecked_in_set(set: &Deployer, trackers: &Trackers<'_>) -> Option<String> {
    let (cluster, id) = set.target;
    if set.reading.members.objects.is_empty() {
        return Some(format!("{} lists no Applications", trackers[cluster].target(id)?.spec.reference()));
    }
    set.members.targets.iter().find_map(|(cluster, id)| match &trackers[*cluster].target(*id)?.not_synced {
        Some(NotSynced::Denied(reason)) => Some(reason.clone()),
        _ => None,
    })
}

/// The deployer's stage, with what its members add to that. The deployers among them are left out.
fn stage_with_members(deployer: &Deployer, members: &Summary) -> Stage {
    let stage = deployer.reading.stage.clone();
    if let (
        Some(failed),
        Stage::Waiting(state) | Stage::Paused(state) | Stage::Failing(state) | Stage::Applied(state),
    ) = (&members.failed, &stage)
    {
        return Stage::Failed(format!("{state}; {failed} has failed"));
    }
    if deployer.members.unresolved == Some(Stage::Unread) {
        return Stage::Unread;
    }
    let Stage::Applied(applied) = &stage else { return stage };
    if let Some(Stage::Waiting(reason)) = &deployer.members.unresolved {
        return Stage::Waiting(format!("{applied}, but {reason}"));
    }
    if members.has_unsettled {
        return Stage::Waiting(waiting_for_members(applied));
    }
    match &deployer.reading.unhealthy_stage {
        _ if members.unchecked.is_none() && !members.has_custom_kinds => stage,
        Some(Stage::Waiting(health)) => Stage::Waiting(format!("{applied}, but {health}")),
        Some(Stage::Failing(health)) => Stage::Failing(format!("{applied}, but {health}")),
        // Our rules have seen whether a member's manifest asks for its pause.
        Some(Stage::Paused(health)) if members.unchecked.is_some() => Stage::Paused(format!("{applied}, but {health}")),
        _ => stage,
    }
}

fn waiting_for_members(applied: &str) -> String {
    format!("{applied}; waiting for its members")
}

/// Gives each deployer its verdict. Returns when the first of their errors runs out of patience.
pub fn judge_all(deployers: &mut Deployers, trackers: &mut Trackers<'_>, now: Now) -> Option<Moment> {
    let summaries: Vec<_> = deployers.values().map(|deployer| Summary::of(deployer, deployers, trackers)).collect();
    let stages: Vec<_> =
        deployers.values().zip(&summaries).map(|(deployer, members)| stage_with_members(deployer, members)).collect();
    let unfinished = unfinished(deployers, &summaries, &stages);
    let mut next_wake = None;
    for ((deployer, members), stage) in deployers.values_mut().zip(summaries).zip(stages) {
        if deployer.kind == DeployerKind::ApplicationSet {
            continue;
        }
        let (cluster, id) = deployer.target;
        let tracker = &mut trackers[cluster];
        let patience = tracker.criteria().patience;
        let fails_at = deployer.errors.note(matches!(stage, Stage::Failing(_)), patience, now.moment);
        let fails_at = fails_at.filter(|_| tracker.criteria().fail_fast && !tracker.checks_once);
        let has_unfinished_children = matches!(stage, Stage::Applied(_)) && unfinished.contains(&deployer.target);
        let stage = match (stage, fails_at) {
            (Stage::Applied(applied), _) if has_unfinished_children => Stage::Waiting(waiting_for_members(&applied)),
            // A watch that shows no change may be dead.
            (Stage::Failing(error), Some(due))
                if due <= now.moment && tracker.has_reread(&[id], &mut deployer.errors.round, now) =>
            {
                Stage::Failed(out_of_patience(patience, &error))
            }
            (stage, _) => stage,
        };
        next_wake = next_wake.into_iter().chain(fails_at.filter(|due| *due > now.moment)).min();
        let has_unsettled_members = members.has_unsettled || members.failed.is_some() || has_unfinished_children;
        let waits_for_others = has_unsettled_members && matches!(deployer.reading.stage, Stage::Applied(_));
        let verdict = verdict(deployer, stage, &members).zip(tracker.target(id));
        let verdict = verdict.map(|(verdict, target)| with_grounds(Verdict { waits_for_others, ..verdict }, target));
        tracker.give_verdict(id, verdict);
    }
    next_wake
}

fn out_of_patience(patience: Duration, error: &str) -> String {
    if patience.is_zero() { error.to_owned() } else { format!("no progress for {patience:?}; {error}") }
}

/// The deployers that have not finished, or from which such a one can be reached. A cycle alone holds up none.
fn unfinished(deployers: &Deployers, summaries: &[Summary], stages: &[Stage]) -> BTreeSet<ClusterTarget> {
    let mut parents = BTreeMap::<ClusterTarget, Vec<ClusterTarget>>::new();
    let mut unvisited = Vec::new();
    for ((target, members), stage) in deployers.keys().zip(summaries).zip(stages) {
        for child in &members.deployers {
            parents.entry(*child).or_default().push(*target);
        }
        if !matches!(stage, Stage::Applied(_) | Stage::SuspendedByManifest) {
            unvisited.push(*target);
        }
    }
    let mut unfinished = BTreeSet::new();
    while let Some(target) = unvisited.pop() {
        if unfinished.insert(target) {
            unvisited.extend(parents.get(&target).into_iter().flatten());
        }
    }
    unfinished
}

fn verdict(deployer: &Deployer, stage: Stage, members: &Summary) -> Option<Verdict> {
    let applied = match stage {
        Stage::Unread => return None,
        Stage::Waiting(message) | Stage::Failing(message) => return Some(Verdict::progressing(message)),
        Stage::Paused(message) => return Some(Verdict::unsettled(State::Suspended, message)),
        Stage::Failed(message) => return Some(Verdict::failed(message)),
        Stage::SuspendedByManifest => return Some(Verdict::suspended(true, "it is suspended")),
        Stage::Applied(applied) => applied,
    };
    let mut verdict = match &members.unchecked {
        Some(reason) => {
            let controller = deployer.controller();
            let warning =
                format!("not all its members were checked, so the health that {controller} reports decides: {reason}");
            Verdict::ready(applied).warn(WarningName::SkippedCheck, warning)
        }
        None if deployer.members.targets.is_empty() => Verdict::ready(applied),
        None => Verdict::ready(format!("{applied}, and its members have settled")),
    };
    verdict.warnings.extend(deployer.reading.warnings.iter().cloned());
    Some(verdict)
}

fn with_grounds(verdict: Verdict, target: &Target) -> Verdict {
    let rule = format!("the built-in rule for {}, which also judges its members", target.spec.resource.kind);
    let live = target.existing_object();
    let fields = live.into_iter().flat_map(|live| MAIN_FIELDS.iter().flat_map(|path| Field::all_at(live.json(), path)));
    verdict.with_grounds(Basis::BuiltIn, Grounds::new(rule, fields))
}
