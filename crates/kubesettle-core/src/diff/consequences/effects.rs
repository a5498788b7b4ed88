//! The lines that say what is done, beyond writing the fields.

use super::outlook::Outlook;
use super::rollout::Rollout;
use super::summary::Summary;
use crate::diff::change::ObjectChange;
use crate::json::items;
use crate::model::object::{Detail, Object};
use crate::model::resource::{CRDS, DAEMON_SETS, JOBS, NAMESPACES, PODS};
use crate::model::views::job::Job;
use crate::model::views::workload::deletes_pvcs;
use crate::rules::counted;
use crate::{ConsequenceKind, DiffAction};

/// Such as "1 pod is" or "3 pods are".
pub fn pods(count: usize, singular_verb: &str, plural_verb: &str) -> String {
    format!("{} {}", counted(count, "pod"), if count == 1 { singular_verb } else { plural_verb })
}

pub fn describe(outlook: &Outlook<'_>, summary: &mut Summary) {
    let mut in_order: Vec<_> = outlook.changes.iter().collect();
    in_order.sort_by_key(|change| {
        let (step, wave) = change.step_and_wave();
        (step, matches!(change.action, DiffAction::Prune | DiffAction::Keep), wave)
    });
    for change in in_order {
        let rollout = Rollout::of(change);
        let step = change.step.as_ref().map(|step| format!(" (step {})", step.key)).unwrap_or_default();
        if let Some((kind, predicate)) = what_is_done(change, rollout.as_ref()) {
            summary.add_sentence(kind, change.reference(), &format!("{predicate}{step}"));
        }
        if let Some(remark) = rollout.as_ref().and_then(what_happens_to_pods) {
            summary.add_remark(ConsequenceKind::Effect, change.reference(), &format!("{remark}{step}"));
        }
        for note in &change.notes {
            summary.add_remark(ConsequenceKind::Note, change.reference(), note);
        }
        if change.action == DiffAction::Unknown {
            summary.add_unchecked(change.reference(), "cannot be read, so the changes are not known".to_owned());
        } else if let Some(reason) = &change.unchecked {
            summary.add_unchecked(change.reference(), format!("not checked by the server, as {reason}"));
        }
        if let Some(unread) = &change.unread {
            summary.add_unchecked(change.reference(), format!("the changes are not certain, as {unread}"));
        }
    }
}

fn what_is_done(change: &ObjectChange, rollout: Option<&Rollout<'_>>) -> Option<(ConsequenceKind, String)> {
    let reason = change.reason.as_deref().unwrap_or_default();
    let runs_once = change.target.runs_once();
    let is_suspended = change.after["spec"]["suspend"] == true;
    let predicate = match change.action {
        DiffAction::Refuse => return Some((ConsequenceKind::Refusal, format!("would be refused: {reason}"))),
        DiffAction::Keep => format!("is kept: {reason}"),
        DiffAction::Adopt => "is adopted by the release".to_owned(),
        DiffAction::Create | DiffAction::Hook if runs_once && !is_suspended => "runs".to_owned(),
        DiffAction::Update if runs_once && !is_suspended && change.before["spec"]["suspend"] == true => {
            "runs".to_owned()
        }
        DiffAction::Unchanged if change.target.resource == JOBS && has_failed(change) => {
            return Some((
                ConsequenceKind::Risk,
                "has failed, and does not run again unless it is changed or deleted".to_owned(),
            ));
        }
        DiffAction::Prune if change.target.resource.is("autoscaling", "HorizontalPodAutoscaler") => {
            "is pruned, and its target keeps its replicas until the next deploy".to_owned()
        }
        DiffAction::Recreate if runs_once && !is_suspended => "is deleted, and runs again".to_owned(),
        DiffAction::Recreate if change.before["metadata"]["deletionTimestamp"].is_string() => {
            "is being deleted, and is created again once it has gone".to_owned()
        }
        DiffAction::Recreate => "is deleted and created again".to_owned(),
        DiffAction::Prune => format!("is pruned{}", what_goes_with(change, rollout)),
        DiffAction::Delete => format!("is deleted{}", what_goes_with(change, rollout)),
        _ => return None,
    };
    Some((ConsequenceKind::Effect, predicate))
}

fn has_failed(job: &ObjectChange) -> bool {
    Job(&Object::new(job.before.clone(), &JOBS, Detail::Full)).failure().is_some()
}

fn what_goes_with(change: &ObjectChange, rollout: Option<&Rollout<'_>>) -> String {
    let resource = &change.target.resource;
    let mut dependents = Vec::new();
    if let Some(rollout) = rollout.filter(|rollout| rollout.present > 0 && *resource != PODS) {
        dependents.push(format!("its {}", counted(rollout.present, "pod")));
    }
    if deletes_pvcs(&change.before["spec"], "whenDeleted") {
        dependents.push("its PersistentVolumeClaims".to_owned());
    }
    if *resource == NAMESPACES {
        dependents.push("all that is in it".to_owned());
    }
    if *resource == CRDS {
        dependents.push("every object of its kind".to_owned());
    }
    if dependents.is_empty() { String::new() } else { format!(", with {}", dependents.join(" and ")) }
}

fn what_happens_to_pods(rollout: &Rollout<'_>) -> Option<String> {
    let Rollout { change, wanted, wanted_before, replaced, .. } = *rollout;
    if change.target.runs_once() || change.target.resource == PODS {
        return None;
    }
    match change.action {
        DiffAction::Create if change.target.resource == DAEMON_SETS => {
            return Some("a pod is started on each node that it selects".to_owned());
        }
        DiffAction::Update | DiffAction::Adopt if rollout.selects_other_nodes() && rollout.left_behind.is_none() => {
            return Some("its pods are replaced, on the nodes that it now selects".to_owned());
        }
        DiffAction::Create | DiffAction::Update | DiffAction::Adopt | DiffAction::Recreate => {}
        _ => return None,
    }
    let spec = &change.after["spec"];
    let mut parts = Vec::new();
    if replaced > 0 {
        let is_upper_bound = rollout.is_between_templates() && rollout.template != rollout.old_template;
        let is_all_at_once = change.action == DiffAction::Recreate || spec["strategy"]["type"] == "Recreate";
        let bound = if is_upper_bound && change.action != DiffAction::Recreate { "up to " } else { "" };
        let manner = if is_all_at_once { ", and none runs in between" } else { "" };
        parts.push(format!("{bound}{} replaced{manner}", pods(replaced, "is", "are")));
    }
    if let Some((count, reason)) = rollout.left_behind {
        parts.push(format!("{} the old template, as {reason}", pods(count, "keeps", "keep")));
    }
    if wanted > wanted_before {
        parts.push(format!("{} started", pods(wanted - wanted_before, "is", "are")));
    }
    if wanted < wanted_before {
        let stopped = wanted_before - wanted;
        parts.push(format!("{} stopped, which leaves {wanted}", pods(stopped, "is", "are")));
        if deletes_pvcs(spec, "whenScaled") {
            let pvcs =
                counted(stopped.saturating_mul(items(&spec["volumeClaimTemplates"]).len()), "PersistentVolumeClaim");
            parts.push(format!("that deletes {pvcs}"));
        }
    }
    if parts.is_empty() { None } else { Some(parts.join("; ")) }
}
