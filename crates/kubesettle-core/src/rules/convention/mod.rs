//! A custom resource that has no rule is judged by the ways in which most operators report.
//!
//! Each condition, field and count of the status gives a [`Signal`], by the words in its name and value. The modules
//! here collect those, and [`weighing`] turns them into a verdict: the most severe signal decides.

mod columns;
mod conditions;
mod errors;
mod fields;
mod flags;
mod other_counts;
mod parts;
mod replicas;
mod signal;
mod states;
#[cfg(test)]
mod tests;
mod vocabulary;
mod weighing;
mod words;

use self::conditions::Awaited;
pub use self::errors::is_explanation;
use self::signal::{Meaning, Signal};
use self::vocabulary::Vocabulary;
pub use self::words::Words;
use super::{Context, Dependency, Related, Rule, Verdict};
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{CRDS, DAEMON_SETS, DEPLOYMENTS, JOBS, PODS, REPLICA_SETS, Resource, STATEFUL_SETS};
use crate::model::views::extension::{Column, status_columns};
use crate::status::{Condition, ObservedGeneration, remark, with_reason};
use crate::{Basis, Field, Grounds};

pub const RULE: Rule = Rule {
    related,
    release: |_| Some(&["spec"]),
    depends_on: |object| if has_dated_readiness(object) { None } else { Some(Dependency::AnyWorkload) },
    // Nothing says which labels an operator gives to what it creates.
    dependents: |_| {
        [DEPLOYMENTS, STATEFUL_SETS, DAEMON_SETS, JOBS, REPLICA_SETS, PODS]
            .map(|resource| (resource, Filter::all()))
            .into()
    },
    ..Rule::new(|cx| judge(&[], cx))
};

fn has_dated_readiness(object: &Object) -> bool {
    Condition::find(object.status(), "Ready")
        .is_some_and(|ready| ObservedGeneration::of(object.status()).within(ready.0).0.is_some())
}

/// The CRD's printer columns are needed only where there is no `Ready` condition.
fn related(resource: &Resource, object: &Object, _pinned: &Object) -> Related {
    if Condition::find(object.status(), "Ready").is_some() {
        return Vec::new();
    }
    vec![(CRDS, Filter::Name(resource.crd_name()))]
}

/// `awaited` are the conditions that are known to come and to stand for the object. With none, its CRD may name one.
pub fn judge(awaited: &[String], cx: &Context<'_>) -> Verdict {
    let crd = cx.related(&CRDS).and_then(|all| all.get(None, &cx.resource.crd_name()));
    let columns: Vec<_> = crd.iter().flat_map(|crd| status_columns(&crd.object, &cx.resource.version)).collect();
    let (verdict, fields) = match paused(cx) {
        Some((verdict, field)) => (verdict, vec![field]),
        None => weighing::weigh(&signals(cx.object(), awaited, &columns, &cx.resource.kind), &columns, cx),
    };
    let status = cx.object().status();
    let generation =
        ObservedGeneration::of(status).0.map(|_| Field::at(cx.object().json(), "status.observedGeneration"));
    let basis = if verdict.basis == Basis::Assumed { Basis::Assumed } else { Basis::Convention };
    verdict.with_grounds(basis, Grounds::new("the conventions", fields.into_iter().chain(generation)))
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
    let vocabulary = Vocabulary::of(kind);
    let value = Json::from(text);
    let is_words = text.chars().all(|character| character.is_ascii_alphabetic() || "_- ".contains(character));
    let is_a_state = |words: Words| words.count() <= MAX_WORDS_OF_A_STATE && vocabulary.sentiment(&words).is_some();
    let is_a_fraction = text.contains(['/', '%'])
        && text.chars().all(|character| character.is_ascii_digit() || "/%. ".contains(character));
    is_a_fraction
        || !errors::has_error_text(&value)
        || flags::flag(&value).is_some()
        || is_words && is_a_state(Words::of(text))
        || Words::of(field).ends_in("ready healthy available")
}

/// All that the object's status says. The most severe signal comes first.
fn signals(object: &Object, awaited: &[String], columns: &[Column<'_>], kind: &str) -> Vec<Signal> {
    let status = object.status();
    let vocabulary = &Vocabulary::of(kind);
    let awaited = match awaited {
        [] => columns::awaited_condition(columns, vocabulary),
        names => Awaited { names: names.to_vec(), are_conclusive: true },
    };
    let mut signals = conditions::of_status(status, &awaited, vocabulary);
    let mut by_fields = fields::of_status(status, vocabulary);
    if !fields::is_blank(status) {
        by_fields.extend(columns::of_object(object, columns, vocabulary));
    }
    for signal in by_fields.iter_mut().filter(|signal| !signal.meaning.is_good()) {
        let remark = remark(status).filter(|remark| !signal.statement.contains(remark.as_str()));
        signal.statement = with_reason(&signal.statement, &remark.unwrap_or_default());
    }
    signals.extend(by_fields);
    signals.extend(replicas::of_status("status", status, object.spec()));
    signals.extend(other_counts::of_status("status", status));
    // There can be thousands of parts, and they could not outweigh a conclusive condition.
    if !signals.iter().any(Signal::is_conclusive_condition) {
        signals.extend(parts::of_status(status, vocabulary));
    }
    mark_final_failures(&mut signals, status, vocabulary);
    signals.sort_by_key(|signal| signal.meaning);
    signals
}

/// Operators try again after most failures. A failure that comes with a time of completion is the end of the work.
fn mark_final_failures(signals: &mut [Signal], status: &Json, vocabulary: &Vocabulary) {
    let retries = |signal: &Signal| Words::of(signal.field.value.as_deref().unwrap_or_default()).has_any("retrying");
    if !vocabulary.runs_once || !fields::has_ended(status) || signals.iter().any(retries) {
        return;
    }
    for signal in signals.iter_mut().filter(|signal| signal.meaning == Meaning::NotReady && signal.is_failure) {
        signal.meaning = Meaning::Failed;
    }
}
