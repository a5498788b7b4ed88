//! Whether a status is about the present spec, for the kinds whose status need not say.
//!
//! A status is *stale* if it names an earlier generation than the object's, and *undated* if it names none.

use std::time::Duration;

use super::phrases::generation_mismatch;
use super::{Context, Verdict};
use crate::WarningName;
use crate::model::time::Moment;
use crate::status::{Condition, ObservedGeneration};

/// How long a controller gets to show that it has seen an object.
pub const GRACE: Duration = Duration::from_secs(5);
/// How long a controller gets to revise a status from before the spec, while nothing shows that it has seen the spec.
pub const UNDATED_GRACE: Duration = Duration::from_secs(30);

/// The generation that the status must have reached.
fn wanted_generation(cx: &Context<'_>) -> Option<u64> {
    let live = cx.object();
    if !live.authorship().status_moves_generation {
        return live.generation();
    }
    let pinned = &cx.pin.object;
    if (cx.pin.changed_the_spec() || cx.was_created_by_our_write()) && live.spec() == pinned.spec() {
        return pinned.generation();
    }
    // The last step was the write of the status itself.
    Some(live.generation()?.saturating_sub(1))
}

/// A phrase with both generations, if the evidence is about an earlier one than is wanted.
pub fn staleness(observed: ObservedGeneration, cx: &Context<'_>) -> Option<String> {
    let observed = observed.0?;
    let wanted = wanted_generation(cx)?;
    if i128::from(observed) < i128::from(wanted) { Some(generation_mismatch(observed, wanted)) } else { None }
}

/// Whether the status is unchanged since the spec was changed, by us or by someone else.
pub fn predates_the_spec(cx: &Context<'_>) -> bool {
    cx.pin.may_have_changed_the_spec() && !cx.history.status_has_changed
        || cx.object().generation() > Some(1) && cx.object().authorship().status_is_older_than_spec()
}

/// Whether the condition already read so when we changed the spec, and so may be about the spec before.
pub fn predates_our_write(condition: Condition<'_>, cx: &Context<'_>) -> bool {
    cx.pin.may_have_changed_the_spec() && Condition::find(cx.pin.object.status(), condition.name()) == Some(condition)
}

/// Where writing the status moves the generation, being one behind does not show which of the two was written last.
fn is_undated(observed: ObservedGeneration, cx: &Context<'_>) -> bool {
    let authorship = cx.object().authorship();
    let is_one_behind = observed.0.and_then(|generation| u64::try_from(generation).ok()) < cx.object().generation();
    observed.0.is_none()
        || authorship.status_moves_generation && authorship.status_is_older_than_spec() && is_one_behind
}

/// Lets a pass stand only if its evidence is not known, or likely, to be about an earlier spec.
pub fn unless_stale(pass: Verdict, observed: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    unless_stale_for(undated_grace(cx), pass, observed, cx)
}

/// Like [`unless_stale`], but gives an undated status `grace` to change.
pub fn unless_stale_for(grace: Duration, pass: Verdict, observed: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    match staleness(observed, cx) {
        Some(staleness) => Verdict::progressing(format!("{}, but only {staleness}", pass.message)),
        None if is_undated(observed, cx) && predates_the_spec(cx) => after_undated_grace(pass, grace, cx),
        None => pass,
    }
}

/// A failure that may be about the previous spec says nothing of the spec that was written to fix it.
pub fn failed_unless_old(message: &str, observed: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    // The rest of the status can change while a condition stays as it was.
    let has_same_conditions = cx.pin.may_have_changed_the_spec()
        && !cx.object().status()["conditions"].is_null()
        && !cx.history.conditions_have_changed;
    match staleness(observed, cx) {
        Some(staleness) => Verdict::progressing(format!("{message}, but only {staleness}")),
        None if is_undated(observed, cx) && (has_same_conditions || predates_the_spec(cx)) => {
            Verdict::progressing(format!("{message}, which may be about its previous spec"))
        }
        None => Verdict::failed(message),
    }
}

/// Delays a pass whose evidence our write has made void, unless the status has changed since.
pub fn unless_unchanged(pass: Verdict, cx: &Context<'_>) -> Verdict {
    if pass.settled && !cx.history.status_has_changed { after_undated_grace(pass, undated_grace(cx), cx) } else { pass }
}

/// How long an undated status gets to change.
pub fn undated_grace(cx: &Context<'_>) -> Duration {
    if cx.history.has_operator_acted { GRACE } else { UNDATED_GRACE }
}

/// A controller that finds nothing to change in the status may never write it, so this wait has an end.
fn after_undated_grace(pass: Verdict, grace: Duration, cx: &Context<'_>) -> Verdict {
    let warning = "its status has not changed since its spec did, and does not say which generation it describes";
    after_this_grace(
        Verdict::progressing(format!("{}, but {warning}", pass.message)),
        pass.warn(WarningName::Undated, warning),
        grace,
        cx,
    )
}

/// Gives `pass` once a controller has had time to report, and `waiting` until then.
pub fn after_grace(waiting: Verdict, pass: Verdict, cx: &Context<'_>) -> Verdict {
    after_this_grace(waiting, pass, GRACE, cx)
}

fn after_this_grace(waiting: Verdict, pass: Verdict, grace: Duration, cx: &Context<'_>) -> Verdict {
    match grace_ends(grace, cx) {
        None => Verdict { awaits_workloads: true, waits_for_others: true, ..waiting },
        Some(end) if cx.now.moment < end => waiting.until(end),
        Some(_) => pass,
    }
}

/// Delays a pass on evidence that a controller may yet add to. If the evidence is new, the grace period begins with it.
pub fn provisionally(waiting: Verdict, pass: Verdict, cx: &Context<'_>) -> Verdict {
    let end = cx.history.provisional_since.unwrap_or(cx.now.moment) + GRACE;
    if cx.history.status_has_changed && cx.now.moment < end {
        return Verdict { is_provisional: true, ..waiting.until(end) };
    }
    let status = cx.object().status();
    let has_status = status.as_object().is_some_and(|fields| !fields.is_empty());
    let is_undated = has_status && ObservedGeneration::newest_in(status).0.is_none();
    let grace = if is_undated && predates_the_spec(cx) { undated_grace(cx) } else { GRACE };
    Verdict { is_provisional: true, ..after_this_grace(waiting, pass, grace, cx) }
}

/// Passes with a warning after the grace period. `seen` says why nothing shows whether the object is ready.
pub fn pass_as_unknown(seen: &str, cx: &Context<'_>) -> Verdict {
    let warning = format!(
        "{seen}, so only its existence was checked; the annotation kubesettle/wait-for can give it a condition"
    );
    let pass = Verdict::unjudged("it exists").warn(WarningName::Unknown, warning);
    provisionally(Verdict::progressing(format!("{seen}; giving its controller a moment")), pass, cx)
}

/// When the grace period ends. `None` while a dependency, which may be the target's controller, has not settled.
fn grace_ends(grace: Duration, cx: &Context<'_>) -> Option<Moment> {
    if !cx.dependencies.iter().all(|dependency| dependency.is_settled()) {
        return None;
    }
    let after_dependencies = cx.dependencies.iter().filter_map(|dependency| Some(dependency.settled_at? + grace));
    after_dependencies.chain([own_grace_ends(grace, cx)]).max()
}

/// When `grace` will have passed since the target's spec was last written.
fn own_grace_ends(grace: Duration, cx: &Context<'_>) -> Moment {
    let by_watching = cx.pin.moment + grace;
    if cx.was_created_by_our_write() || cx.pin.replaced().is_some() {
        return by_watching;
    }
    let changed_at = cx.object().authorship().spec_written_at.max(cx.object().created_at());
    match changed_at.and_then(|changed| cx.when_surely_past(changed, grace)) {
        // The server's clock is known only to a second, so the time spent watching bounds it.
        Some(by_age) => by_age.min(by_watching.max(cx.live.at + grace)),
        None if cx.checks_once => cx.now.moment,
        None => by_watching,
    }
}
