//! Whether a status is about the present spec, for the kinds whose status need not say.

use std::time::Duration;

use super::{Context, Verdict};
use crate::WarningName;
use crate::time::Moment;
use crate::views::Vintage;

/// How long a controller gets to show that it has seen an object.
const GRACE: Duration = Duration::from_secs(5);

/// The generation that the status must have reached.
pub fn wanted_generation(cx: &Context<'_>) -> Option<u64> {
    // Where a CRD has no status subresource, writing the status also moves the generation.
    let (live, pinned) = (cx.object(), &cx.pin.object);
    if live.spec() == pinned.spec() && !live.spec().is_null() { pinned.generation() } else { live.generation() }
}

/// Both generations, if the evidence is about an earlier one than is wanted.
pub fn staleness(vintage: Vintage, cx: &Context<'_>) -> Option<String> {
    let (observed, wanted) = vintage.0.zip(wanted_generation(cx))?;
    (i128::from(observed) < i128::from(wanted))
        .then(|| format!("for generation {observed}, and the object is at {wanted}"))
}

/// Whether the status is still the one that described the spec before our write.
pub fn is_from_before_our_write(cx: &Context<'_>) -> bool {
    cx.pin.changed_the_spec() && cx.object().status() == cx.pin.object.status()
}

/// Lets a pass stand only if its evidence is not known, or likely, to be about an earlier spec.
pub fn unless_stale(pass: Verdict, vintage: Vintage, cx: &Context<'_>) -> Verdict {
    let waiting = |message| Verdict { basis: pass.basis, ..Verdict::progressing(message) };
    if let Some(staleness) = staleness(vintage, cx) {
        return waiting(format!("{}, but only {staleness}", pass.message));
    }
    if vintage.0.is_some() || !is_from_before_our_write(cx) {
        return pass;
    }
    // A controller that finds nothing to change in the status may never write it.
    let doubt = "its status has not changed since the write, and does not say which generation it describes";
    let waiting = waiting(format!("{}, but {doubt}", pass.message));
    after_grace(waiting, pass.warn(WarningName::Undated, doubt), cx)
}

/// Gives `pass` once a controller has had its chance to speak, and `waiting` until then.
pub fn after_grace(waiting: Verdict, pass: Verdict, cx: &Context<'_>) -> Verdict {
    match grace_ends(cx) {
        None => waiting,
        Some(end) if cx.now.moment < end => waiting.until(end),
        Some(_) => pass,
    }
}

/// `None` while a workload that the target relies on, and which may be its controller, has not settled.
fn grace_ends(cx: &Context<'_>) -> Option<Moment> {
    if !cx.backends.iter().all(|backend| backend.is_settled()) {
        return None;
    }
    let by_watching = cx.pin.moment + GRACE;
    let is_ours = cx.pin.changed_the_spec() || cx.pin.write.as_ref().is_some_and(|write| write.created);
    let by_age = cx.object().created_at().and_then(|created| cx.now.when_server_passes(created, GRACE));
    let own = match by_age {
        _ if is_ours => by_watching,
        Some(by_age) => by_age.min(by_watching),
        None if cx.is_one_look => cx.now.moment,
        None => by_watching,
    };
    cx.backends.iter().filter_map(|backend| Some(backend.settled_at? + GRACE)).chain([own]).max()
}
