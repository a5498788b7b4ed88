//! After a change of spec, an operator's first status often still describes the previous release.
//!
//! So a success or a failure counts only once it has held for a moment.

use std::time::Duration;

use super::freshness::UNDATED_GRACE;
use super::{Context, History, Verdict};
use crate::model::time::{Moment, ROUNDING};
use crate::{State, WarningName};

/// How long a verdict must hold.
const HOLD: Duration = Duration::from_secs(2);

/// A success or a failure that has held without a break.
#[derive(Clone, Copy, Debug)]
pub struct Debounce {
    is_success: bool,
    /// `None` where writing the status moves the generation.
    generation: Option<u64>,
    counts_from: Moment,
}

/// Whether the spec was changed by our write, since then, or shortly before the wait.
pub fn follows_a_change(cx: &Context<'_>) -> bool {
    let live = cx.object();
    let pin = cx.pin;
    let is_new = cx.was_created_by_our_write() || live.generation() <= Some(1);
    let since_pin = cx.now.moment.0.saturating_sub(pin.moment.0);
    let is_recent = |written_at| cx.when_surely_past(written_at, UNDATED_GRACE + since_pin) > Some(cx.now.moment);
    pin.may_have_changed_the_spec()
        || live.spec() != pin.object.spec()
        || !is_new && live.authorship().spec_written_at.is_some_and(is_recent)
}

/// Puts off a custom resource's success or failure until it has held.
pub fn debounce(verdict: Verdict, history: &mut History, cx: &Context<'_>) -> Verdict {
    let is_first_check = !history.was_judged;
    history.was_judged = true;
    let last = history.debounce.take();
    if !must_hold(&verdict, cx) {
        return verdict;
    }
    let authorship = cx.object().authorship();
    let generation = if authorship.status_moves_generation { None } else { cx.object().generation() };
    let mut counts_from = cx.now.moment + HOLD;
    if let Some(last) = last.filter(|last| last.is_success == verdict.settled && last.generation == generation) {
        counts_from = last.counts_from;
    } else if is_first_check && !cx.pin.may_have_changed_the_spec() {
        let written_at = authorship.status_written_at.max(authorship.spec_written_at);
        let by_age = written_at.and_then(|time| cx.when_surely_past(time, HOLD + ROUNDING));
        counts_from = by_age.map_or(counts_from, |by_age| by_age.min(counts_from));
    }
    history.debounce = Some(Debounce { is_success: verdict.settled, generation, counts_from });
    if counts_from <= cx.now.moment {
        return verdict;
    }
    let message = format!("{}; that must hold for {HOLD:?}, as it may be about its previous spec", verdict.message);
    Verdict::progressing(message).until(counts_from).with_grounds_of(&verdict).quoting(&verdict)
}

fn must_hold(verdict: &Verdict, cx: &Context<'_>) -> bool {
    let is_undated = verdict.warnings.iter().any(|warning| warning.name == WarningName::Undated);
    // Once it has acted, an operator may be between two of its workloads.
    let has_had_its_time = (verdict.is_provisional || is_undated) && !cx.history.has_operator_acted;
    [State::Ready, State::Unknown, State::Failed].contains(&verdict.state)
        && verdict.drain.as_ref().is_none_or(|drain| drain.ends <= cx.now.moment)
        && !(verdict.is_dated || verdict.has_overrun || has_had_its_time)
        && follows_a_change(cx)
}
