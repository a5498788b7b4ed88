//! Whether a status is about the present spec, for the kinds whose status need not say.

use std::time::Duration;

use super::{Context, Verdict};
use crate::WarningName;
use crate::model::time::Moment;
use crate::status::{Condition, ObservedGeneration};

/// How long a controller gets to show that it has seen an object.
pub const GRACE: Duration = Duration::from_secs(5);
/// How long it gets to revise a status from before the spec, while nothing shows that it has looked.
pub const UNDATED_GRACE: Duration = Duration::from_secs(30);

/// The generation that the status must have reached.
fn wanted_generation(cx: &Context<'_>) -> Option<u64> {
    let (live, pinned) = (cx.object(), &cx.pin.object);
    match live.authorship().status_moves_generation {
        false => live.generation(),
        true if (cx.pin.changed_the_spec() || cx.pin.write.as_ref().is_some_and(|it| it.created))
            && live.spec() == pinned.spec() =>
        {
            pinned.generation()
        }
        // The last step was the write of the status itself.
        true => Some(live.generation()?.saturating_sub(1)),
    }
}

/// Both generations, if the evidence is about an earlier one than is wanted.
pub fn staleness(vintage: ObservedGeneration, cx: &Context<'_>) -> Option<String> {
    let (observed, wanted) = vintage.0.zip(wanted_generation(cx))?;
    (i128::from(observed) < i128::from(wanted))
        .then(|| format!("for generation {observed}, and the object is at {wanted}"))
}

/// Whether the status has stood still since the spec was changed, by us or by someone else.
pub fn predates_the_spec(cx: &Context<'_>) -> bool {
    cx.pin.may_have_changed_the_spec() && !cx.history.status_has_moved
        || cx.object().generation() > Some(1) && cx.object().authorship().status_is_older_than_spec()
}

/// Whether the condition already read so when we changed the spec, and so may be about the spec before.
pub fn predates_our_write(condition: Condition<'_>, cx: &Context<'_>) -> bool {
    cx.pin.may_have_changed_the_spec() && Condition::find(cx.pin.object.status(), condition.name()) == Some(condition)
}

/// Where writing the status moves the generation, being one behind does not show which of the two was written last.
fn is_undated(vintage: ObservedGeneration, cx: &Context<'_>) -> bool {
    let authorship = cx.object().authorship();
    let is_one_behind = vintage.0.and_then(|it| u64::try_from(it).ok()) < cx.object().generation();
    vintage.0.is_none() || authorship.status_moves_generation && authorship.status_is_older_than_spec() && is_one_behind
}

/// Lets a pass stand only if its evidence is not known, or likely, to be about an earlier spec.
pub fn unless_stale(pass: Verdict, vintage: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    unless_stale_for(undated_grace(cx), pass, vintage, cx)
}

/// The same, with this much time for a status that names no generation to change.
pub fn unless_stale_for(grace: Duration, pass: Verdict, vintage: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    match staleness(vintage, cx) {
        Some(staleness) => Verdict::progressing(format!("{}, but only {staleness}", pass.message)),
        None if is_undated(vintage, cx) && predates_the_spec(cx) => undated(pass, grace, cx),
        None => pass,
    }
}

/// A failure that may be about the spec before says nothing of the spec that was written to mend it.
pub fn failed_unless_old(message: &str, vintage: ObservedGeneration, cx: &Context<'_>) -> Verdict {
    // Beside a condition that has stood still, the rest of the status can move.
    let has_stood_still = cx.pin.may_have_changed_the_spec()
        && !cx.object().status()["conditions"].is_null()
        && !cx.history.conditions_have_moved;
    match staleness(vintage, cx) {
        Some(staleness) => Verdict::progressing(format!("{message}, but only {staleness}")),
        None if is_undated(vintage, cx) && (has_stood_still || predates_the_spec(cx)) => {
            Verdict::progressing(format!("{message}, which may be about its spec before"))
        }
        None => Verdict::failed(message),
    }
}

/// For a pass whose evidence our write has made void, unless the status has changed since.
pub fn unless_unchanged(pass: Verdict, cx: &Context<'_>) -> Verdict {
    if pass.settled && !cx.history.status_has_moved { undated(pass, undated_grace(cx), cx) } else { pass }
}

pub fn undated_grace(cx: &Context<'_>) -> Duration {
    if cx.history.has_operator_acted { GRACE } else { UNDATED_GRACE }
}

/// A controller that finds nothing to change in the status may never write it, so this wait has an end.
fn undated(pass: Verdict, grace: Duration, cx: &Context<'_>) -> Verdict {
    let doubt = "its status has not changed since its spec did, and does not say which generation it describes";
    after_this_grace(
        Verdict::progressing(format!("{}, but {doubt}", pass.message)),
        pass.warn(WarningName::Undated, doubt),
        grace,
        cx,
    )
}

/// Gives `pass` once a controller has had its chance to speak, and `waiting` until then.
pub fn after_grace(waiting: Verdict, pass: Verdict, cx: &Context<'_>) -> Verdict {
    after_this_grace(waiting, pass, GRACE, cx)
}

fn after_this_grace(waiting: Verdict, pass: Verdict, grace: Duration, cx: &Context<'_>) -> Verdict {
    match grace_ends(grace, cx) {
        None => Verdict { awaits_workloads: true, ..waiting },
        Some(end) if cx.now.moment < end => waiting.until(end),
        Some(_) => pass,
    }
}

/// For a pass on evidence that a controller may yet add to. If that is news, the grace period begins with it.
pub fn provisionally(waiting: Verdict, pass: Verdict, cx: &Context<'_>) -> Verdict {
    let is_news = cx.history.status_has_moved;
    let end = cx.history.provisional_since.unwrap_or(cx.now.moment) + GRACE;
    let status = cx.object().status();
    let is_undated =
        status.as_object().is_some_and(|it| !it.is_empty()) && ObservedGeneration::newest_in(status).0.is_none();
    let grace = if is_undated && predates_the_spec(cx) { undated_grace(cx) } else { GRACE };
    let verdict =
        if is_news && cx.now.moment < end { waiting.until(end) } else { after_this_grace(waiting, pass, grace, cx) };
    Verdict { is_provisional: true, ..verdict }
}

/// `seen` says why nothing shows whether the object is ready.
pub fn pass_as_unknown(seen: &str, cx: &Context<'_>) -> Verdict {
    let doubt = format!(
        "{seen}, so only its existence was checked; the annotation kubesettle/wait-for can give it a condition"
    );
    let pass = Verdict::unjudged("it exists").warn(WarningName::Unknown, doubt);
    provisionally(Verdict::progressing(format!("{seen}; giving its controller a moment")), pass, cx)
}

/// `None` while a workload that the target relies on, and which may be its controller, has not settled.
fn grace_ends(grace: Duration, cx: &Context<'_>) -> Option<Moment> {
    if !cx.backends.iter().all(|backend| backend.is_settled()) {
        return None;
    }
    let by_watching = cx.pin.moment + grace;
    let is_ours = cx.pin.write.as_ref().is_some_and(|write| write.created) || cx.pin.replaced().is_some();
    let changed_at = cx.object().authorship().spec_written_at.max(cx.object().created_at());
    let by_age = changed_at.and_then(|changed| cx.when_surely_past(changed, grace));
    let own = match by_age {
        _ if is_ours => by_watching,
        // The server's clock is known only to a second, so the time spent watching bounds it.
        Some(by_age) => by_age.min(by_watching.max(cx.live.at + grace)),
        None if cx.is_one_look => cx.now.moment,
        None => by_watching,
    };
    cx.backends.iter().filter_map(|backend| Some(backend.settled_at? + grace)).chain([own]).max()
}
