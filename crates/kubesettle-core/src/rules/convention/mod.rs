//! A custom resource that has no rule is judged by the ways in which most operators report.
//!
//! Each part of the status gives signals, and the gravest signal decides.

mod columns;
mod complaints;
mod conditions;
mod fields;
mod flags;
mod other_counts;
mod parts;
mod replicas;
mod signal;
mod states;
#[cfg(test)]
mod tests;
mod words;

pub use self::complaints::is_explanation;
use self::conditions::Awaited;
use self::signal::{Meaning, Signal};
pub use self::words::Words;
use self::words::{Rank, Vocabulary};
use super::freshness::{failed_unless_old, pass_as_unknown, predates_the_spec, provisionally, staleness, unless_stale};
use super::{Context, Related, Reliance, Rule, Verdict};
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{
    DAEMON_SETS, DEFINITIONS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource, STATEFUL_SETS,
};
use crate::model::views::extension::{Column, status_columns};
use crate::status::{Condition, ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, Grounds};

pub const RULE: Rule = Rule {
    related,
    release: |_| Some(&["spec"]),
    relies_on: |object| (!has_dated_readiness(object)).then_some(Reliance::AnyWorkload),
    // Nothing says which labels an operator gives to what it creates.
    offspring: |_| {
        [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, REPLICA_SETS, PODS].map(|it| (it, Filter::all())).into()
    },
    ..Rule::new(|cx| judge(&[], cx))
};

fn has_dated_readiness(object: &Object) -> bool {
    Condition::find(object.status(), "Ready")
        .is_some_and(|it| ObservedGeneration::of(object.status()).within(it.0).0.is_some())
}

/// Some give `observedGeneration` another name.
fn vintage(status: &Json) -> ObservedGeneration {
    let aliases = ["lastGeneration", "lastObservedGeneration", "reconciledGeneration", "lastReconciledGeneration"];
    ObservedGeneration(
        ObservedGeneration::of(status).0.or_else(|| aliases.into_iter().find_map(|name| status[name].as_i64())),
    )
}

fn related(resource: &Resource, object: &Object, _pinned: &Object) -> Related {
    let definition = || (DEFINITIONS, Filter::Name(resource.definition_name()));
    Condition::find(object.status(), "Ready").is_none().then(definition).into_iter().collect()
}

/// `awaited` are the conditions that are known to come and to stand for the object. With none, its CRD may name one.
pub fn judge(awaited: &[String], cx: &Context<'_>) -> Verdict {
    let definition = cx.related(&DEFINITIONS).and_then(|all| all.get(None, &cx.resource.definition_name()));
    let columns: Vec<_> = definition.iter().flat_map(|it| status_columns(&it.object, &cx.resource.version)).collect();
    let (verdict, fields) = match paused(cx) {
        Some((verdict, field)) => (verdict, vec![field]),
        None => weigh(&signals(cx.object(), awaited, &columns, &cx.resource.kind), !columns.is_empty(), cx),
    };
    let status = cx.object().status();
    let generation =
        ObservedGeneration::of(status).0.map(|_| Field::at(cx.object().json(), "status.observedGeneration"));
    let basis = if verdict.basis == Basis::Assumed { Basis::Assumed } else { Basis::Convention };
    verdict.resting_on(basis, Grounds::new("the conventions", fields.into_iter().chain(generation)))
}

/// The verdict on an object whose spec has one of the usual fields for a pause, with that field.
pub fn paused(cx: &Context<'_>) -> Option<(Verdict, Field)> {
    let field = fields::pause(cx.object().spec())?;
    Some((Verdict::suspended(cx.manifest.is_some_and(asks_for_a_pause), &field.to_string()), field))
}

pub fn asks_for_a_pause(object: &Object) -> bool {
    fields::pause(object.spec()).is_some()
}

/// Whether the conventions can take this text for more than a name, if a field of a status has it.
pub fn may_signal(kind: &str, field: &str, text: &str) -> bool {
    const MAX_WORDS_OF_A_STATE: usize = 4;
    let (vocabulary, value) = (Vocabulary::of(kind), Json::from(text));
    let is_words = text.chars().all(|character| character.is_ascii_alphabetic() || "_- ".contains(character));
    let is_a_state = |words: Words| words.count() <= MAX_WORDS_OF_A_STATE && vocabulary.tone(&words).is_some();
    let is_a_share = text.contains(['/', '%']) && text.chars().all(|it| it.is_ascii_digit() || "/%. ".contains(it));
    is_a_share
        || !complaints::is_complaint(&value)
        || flags::flag(&value).is_some()
        || is_words && is_a_state(Words::of(text))
        || Words::of(field).ends_in("ready healthy available")
}

/// The gravest comes first.
fn signals(object: &Object, awaited: &[String], columns: &[Column<'_>], kind: &str) -> Vec<Signal> {
    let (status, vocabulary) = (object.status(), &Vocabulary::of(kind));
    let awaited = match awaited {
        [] => columns::awaited_condition(columns, vocabulary),
        names => Awaited { names: names.to_vec(), are_conclusive: true },
    };
    let mut signals = conditions::of_status(status, &awaited, vocabulary);
    let mut by_fields = fields::of_status(status, vocabulary);
    if !fields::is_blank(status) {
        by_fields.extend(columns::of_object(object, columns, vocabulary));
    }
    for signal in by_fields.iter_mut().filter(|signal| !matches!(signal.meaning, Meaning::Good(_))) {
        let remark = remark(status).filter(|remark| !signal.statement.contains(remark.as_str()));
        signal.statement = with_reason(&signal.statement, &remark.unwrap_or_default());
    }
    signals.extend(by_fields);
    signals.extend(replicas::of_status("status", status, object.spec()));
    signals.extend(other_counts::of_status("status", status));
    // There can be thousands, and they could not outweigh it.
    if !signals.iter().any(Signal::is_conclusive_condition) {
        signals.extend(parts::of_status(status, vocabulary));
    }
    mark_final(&mut signals, status, vocabulary);
    signals.sort_by_key(|signal| signal.meaning);
    signals
}

/// Operators try again after most failures. One that comes with a time of completion is the end of the work.
fn mark_final(signals: &mut [Signal], status: &Json, vocabulary: &Vocabulary) {
    let retries = |signal: &Signal| Words::of(signal.field.value.as_deref().unwrap_or_default()).has_any("retrying");
    if !vocabulary.runs_once || !fields::has_ended(status) || signals.iter().any(retries) {
        return;
    }
    for signal in signals.iter_mut().filter(|signal| signal.meaning == Meaning::Veto && signal.is_failure) {
        signal.meaning = Meaning::Final;
    }
}

fn weigh(signals: &[Signal], expects_status: bool, cx: &Context<'_>) -> (Verdict, Vec<Field>) {
    let overall = vintage(cx.object().status());
    let vintage_of = |signal: &Signal| ObservedGeneration(signal.vintage.0.or(overall.0));
    let is_current = |signal: &&Signal| staleness(vintage_of(signal), cx).is_none();
    let best = signals.iter().find(|signal| matches!(signal.meaning, Meaning::Good(_)));
    let is_conclusive = best.is_some_and(|best| matches!(best.meaning, Meaning::Good(Rank::Conclusive(_))));
    let has_conclusive_condition = signals.iter().any(Signal::is_conclusive_condition);
    let against = signals.iter().filter(|signal| match signal.meaning {
        Meaning::Good(_) => false,
        Meaning::Trouble => !has_conclusive_condition,
        Meaning::Doubt => !is_conclusive,
        Meaning::Misgiving => best.is_none(),
        _ => true,
    });
    if let Some(gravest) = against.clone().find(is_current) {
        let verdict = match gravest.meaning {
            Meaning::Final => {
                // Stalled often says only that the tries are used up, and Ready why they failed.
                let cause = against.clone().filter(is_current).find(|it| it.field.path == "status.conditions[Ready]");
                let is_new = |cause: &&Signal| {
                    cause.statement.rsplit(": ").next().is_some_and(|it| !gravest.statement.contains(it))
                };
                let all: Vec<_> = [gravest].into_iter().chain(cause.filter(is_new)).map(|it| &*it.statement).collect();
                failed_unless_old(&all.join("; "), vintage_of(gravest), cx)
            }
            Meaning::Paused => Verdict::suspended(false, &gravest.statement),
            _ => Verdict::progressing(&gravest.statement),
        };
        return (verdict, against.filter(is_current).map(|signal| signal.field.clone()).collect());
    }
    // What is left against it is about an earlier spec. Only the summary's own word on this one overrules that.
    let is_overruled = is_conclusive && best.is_some_and(|best| best.vintage.0.is_some());
    if let Some(old) = against.clone().find(|old| old.is_awaited || !is_overruled) {
        let staleness = staleness(vintage_of(old), cx).unwrap_or_default();
        return (
            Verdict::progressing(format!("its status is {staleness}; {}", old.statement)),
            vec![old.field.clone()],
        );
    }
    match best {
        // One that has been taken away will be back, unless another condition has taken its place.
        _ if cx.history.has_had_ready && best.is_none_or(|best| best.meaning == Meaning::Good(Rank::Partial)) => {
            (Verdict::progressing("its Ready condition has gone"), vec![Field::of_condition("status", "Ready", None)])
        }
        Some(best) => pass(best, signals, cx),
        None => (without_evidence(expects_status, cx), Vec::new()),
    }
}

fn pass(best: &Signal, signals: &[Signal], cx: &Context<'_>) -> (Verdict, Vec<Field>) {
    let overall = vintage(cx.object().status());
    let is_partial = best.meaning == Meaning::Good(Rank::Partial);
    let good = signals.iter().filter(|signal| matches!(signal.meaning, Meaning::Good(_)));
    // A phase names no generation, so the conditions beside it speak for it.
    let witnesses =
        good.filter(|signal| signal.meaning == best.meaning || best.vintage.0.is_none() && overall.0.is_none());
    let (equals, others): (Vec<_>, Vec<_>) = witnesses.partition(|signal| signal.meaning == best.meaning);
    let newest_other = others.iter().filter_map(|signal| signal.vintage.0).max();
    // The status and a condition in it can each trail the other.
    let oldest = equals.iter().filter_map(|signal| signal.vintage.0).chain(overall.0).chain(newest_other).min();
    let statements: Vec<_> = equals.iter().take(3).map(|signal| &*signal.statement).collect();
    let verdict = unless_stale(Verdict::ready(statements.join("; ")), ObservedGeneration(oldest), cx);
    let verdict = match is_partial && verdict.settled {
        true => {
            let waiting = format!("{}; giving its controller a moment to report more", verdict.message);
            provisionally(Verdict::progressing(waiting), verdict, cx)
        }
        false => verdict,
    };
    (verdict, equals.iter().map(|signal| signal.field.clone()).collect())
}

fn without_evidence(expects_status: bool, cx: &Context<'_>) -> Verdict {
    let status = cx.object().status();
    if let Some(staleness) =
        staleness(ObservedGeneration(ObservedGeneration::newest_in(status).0.or(vintage(status).0)), cx)
    {
        return Verdict::progressing(format!("its status is {staleness}"));
    }
    let has_status = !fields::is_blank(status);
    if !has_status && expects_status {
        return Verdict::progressing("it has no status yet, and its CRD shows that one will come");
    }
    // It may have been saved the moment it was created, however old the file is by now.
    let is_in_doubt = cx.criteria.judges_saved_objects && cx.related(&DEFINITIONS).is_none();
    if !has_status && is_in_doubt && !Vocabulary::of(&cx.resource.kind).is_settings {
        return Verdict::progressing(
            "it has no status, and its CRD is not among the objects that were given to show if one will come",
        );
    }
    let seen = match has_status {
        true if predates_the_spec(cx) => "its status has not changed since its spec did",
        true => "nothing in its status says whether it is ready",
        false => "it has no status",
    };
    pass_as_unknown(seen, cx)
}
