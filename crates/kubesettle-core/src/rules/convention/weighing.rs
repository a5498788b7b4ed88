//! Turns the signals of a status into a verdict.

use super::fields;
use super::signal::{Meaning, Signal};
use super::vocabulary::{Rank, Vocabulary};
use crate::Field;
use crate::json::Json;
use crate::model::resource::CRDS;
use crate::model::views::extension::Column;
use crate::rules::freshness::{
    failed_unless_old, pass_as_unknown, predates_the_spec, provisionally, staleness, unless_stale,
};
use crate::rules::{Context, Verdict};
use crate::status::ObservedGeneration;

/// The verdict, and the fields that it rests on. The most severe of the `signals` must come first.
pub fn weigh(signals: &[Signal], columns: &[Column<'_>], cx: &Context<'_>) -> (Verdict, Vec<Field>) {
    let best = signals.iter().find(|signal| signal.meaning.is_good());
    let is_conclusive = best.is_some_and(|best| best.meaning.is_conclusive());
    let has_conclusive_condition = signals.iter().any(Signal::is_conclusive_condition);
    let against = signals.iter().filter(|signal| match signal.meaning {
        Meaning::Failed | Meaning::Paused | Meaning::NotReady => true,
        Meaning::PartBroken => !has_conclusive_condition,
        Meaning::PartNotReady => !is_conclusive,
        Meaning::Unfinished => best.is_none(),
        Meaning::Good(_) => false,
    });
    let status_generation = status_generation(cx.object().status());
    let generation_of = |signal: &Signal| ObservedGeneration(signal.generation.0.or(status_generation.0));
    let (current, stale): (Vec<_>, Vec<_>) = against.partition(|signal| staleness(generation_of(signal), cx).is_none());

    if let Some(worst) = current.first() {
        let verdict = match worst.meaning {
            Meaning::Failed => failed_unless_old(&describe_failure(worst, &current), generation_of(worst), cx),
            Meaning::Paused => Verdict::awaiting_resume(&worst.statement),
            _ => Verdict::progressing(&worst.statement),
        };
        return (verdict, current.iter().map(|signal| signal.field.clone()).collect());
    }
    // A signal about an earlier spec is overruled only by a conclusive one that names its own generation.
    let is_overruled = is_conclusive && best.is_some_and(|best| best.generation.0.is_some());
    if let Some(old) = stale.iter().find(|old| old.is_awaited || !is_overruled) {
        let staleness = staleness(generation_of(old), cx).unwrap_or_default();
        let verdict = Verdict::progressing(format!("its status is {staleness}; {}", old.statement));
        return (verdict, vec![old.field.clone()]);
    }
    // A Ready condition that has been removed will be back, unless another condition has taken its place.
    if cx.history.had_ready_condition && best.is_none_or(|best| best.meaning == Meaning::Good(Rank::Partial)) {
        let verdict = Verdict::progressing("its Ready condition has gone");
        return (verdict, vec![Field::of_condition("status", "Ready", None)]);
    }
    match best {
        Some(best) => pass(best, signals, cx),
        None => (without_evidence(columns, cx), Vec::new()),
    }
}

/// The generation that the status as a whole is about. Some operators give `observedGeneration` another name.
fn status_generation(status: &Json) -> ObservedGeneration {
    let aliases = ["lastGeneration", "lastObservedGeneration", "reconciledGeneration", "lastReconciledGeneration"];
    ObservedGeneration(
        ObservedGeneration::of(status).0.or_else(|| aliases.into_iter().find_map(|name| status[name].as_i64())),
    )
}

/// Stalled often says only that the retries are used up, and Ready why they failed.
fn describe_failure(failure: &Signal, all: &[&Signal]) -> String {
    if let Some(ready) = all.iter().find(|signal| signal.field.path == "status.conditions[Ready]")
        && let Some(root_cause) = ready.statement.rsplit(": ").next()
        && !failure.statement.contains(root_cause)
    {
        return format!("{}; {}", failure.statement, ready.statement);
    }
    failure.statement.clone()
}

/// The verdict where nothing speaks against the object, and `best` is the strongest signal for it.
fn pass(best: &Signal, signals: &[Signal], cx: &Context<'_>) -> (Verdict, Vec<Field>) {
    let (equals, weaker): (Vec<_>, Vec<_>) =
        signals.iter().filter(|signal| signal.meaning.is_good()).partition(|signal| signal.meaning == best.meaning);
    let mut overall = status_generation(cx.object().status()).0;
    if overall.is_none() && best.generation.0.is_none() {
        // A phase names no generation, so the conditions beside it speak for it.
        overall = weaker.iter().filter_map(|signal| signal.generation.0).max();
    }
    // The status and a condition in it can each trail the other.
    let oldest = equals.iter().filter_map(|signal| signal.generation.0).chain(overall).min();
    let statements: Vec<_> = equals.iter().take(3).map(|signal| &*signal.statement).collect();
    let mut verdict = unless_stale(Verdict::ready(statements.join("; ")), ObservedGeneration(oldest), cx);
    if verdict.settled && best.meaning == Meaning::Good(Rank::Partial) {
        let waiting = format!("{}; giving its controller a moment to report more", verdict.message);
        verdict = provisionally(Verdict::progressing(waiting), verdict, cx);
    }
    (verdict, equals.iter().map(|signal| signal.field.clone()).collect())
}

/// The verdict where no signal speaks for the object or against it. `columns` are its CRD's columns of the status.
fn without_evidence(columns: &[Column<'_>], cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    let observed = ObservedGeneration(ObservedGeneration::newest_in(status).0.or(status_generation(status).0));
    if let Some(staleness) = staleness(observed, cx) {
        return Verdict::progressing(format!("its status is {staleness}"));
    }
    let has_status = !fields::is_blank(status);
    if has_status && predates_the_spec(cx) {
        return pass_as_unknown("its status has not changed since its spec did", cx);
    }
    if has_status {
        return pass_as_unknown("nothing in its status says whether it is ready", cx);
    }
    if !columns.is_empty() {
        return Verdict::progressing("it has no status yet, and its CRD shows that one will come");
    }
    // The object may have been saved the moment it was created, however old the file is by now.
    let is_saved_without_crd = cx.criteria.judges_saved_objects && cx.related(&CRDS).is_none();
    if is_saved_without_crd && !Vocabulary::of(&cx.resource.kind).is_settings {
        return Verdict::progressing("it has no status, and without its CRD it is not known whether one will come");
    }
    pass_as_unknown("it has no status", cx)
}
