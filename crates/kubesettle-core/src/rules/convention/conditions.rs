//! What a status's conditions say.

use super::signal::{Meaning, Signal};
use super::words::{
    Rank, Tone, Vocabulary, Words, is_check, is_failure, is_not_asked_for, is_only_a_beginning, is_preliminary,
};
use crate::Field;
use crate::json::{Json, json, text};
use crate::status::{Condition, ObservedGeneration};

/// Without these the spec is not in effect, although what is there may be ready.
const ESSENTIAL: &str = "synced sync reconciled uptodate applied accepted valid healthy available installed deployed";
/// While any part is in one of these, the spec is not in effect.
const CHANGES: &str = "updating upgrading reconciling restarting deploying installing";
/// Some operators only add to their conditions, so these stay true after the one that follows them.
const EARLY_STAGES: &str = "pending creating provisioning initializing installing starting deploying running active \
    started created scheduled submitted accepted queued new";

/// The name without a domain, as in `example.com/Ready`.
fn name_of(name: &str) -> Words {
    Words::of(name.rsplit('/').next().unwrap_or(name))
}

/// How much a true condition of this type shows, if it is a good one.
pub fn rank(name: &str, vocabulary: &Vocabulary) -> Option<Rank> {
    let name = name_of(name);
    (vocabulary.polarity(&name) == Some(Tone::Good)).then(|| vocabulary.rank(&name))
}

/// Whether a true condition takes back with its reason what its type says, as Complete does with JobFailed.
fn is_belied(condition: Condition<'_>) -> bool {
    let reason = Words::of(condition.reason());
    // Operators that are built on Ansible say so while a playbook runs.
    let is_reconciling =
        condition.reason() == "Running" && Words::of(condition.message()).has_any("reconciliation reconciling");
    is_reconciling || is_failure(condition.reason()) && !reason.has_any("no not without")
}

fn is_unready_for_a_reason(condition: Condition<'_>, vocabulary: &Vocabulary) -> bool {
    let tone = vocabulary.tone(&Words::of(condition.reason()));
    condition.is_false() && name_of(condition.name()).ends_in("ready") && matches!(tone, Some(Tone::Bad | Tone::Busy))
}

/// The condition that best stands for the whole object.
fn summary<'a>(all: &[Condition<'a>], vocabulary: &Vocabulary) -> Option<Condition<'a>> {
    let ranked = all.iter().filter_map(|it| Some((rank(it.name(), vocabulary)?, it.name().len(), *it)));
    ranked.filter(|(rank, ..)| *rank != Rank::Partial).min_by_key(|(rank, length, _)| (*rank, *length)).map(|it| it.2)
}

/// The types of condition that are known to come.
pub struct Awaited {
    pub names: Vec<String>,
    /// Whether they stand for the whole object, and not just for one step.
    pub are_conclusive: bool,
}

pub fn of_status(status: &Json, awaited: &Awaited, vocabulary: &Vocabulary) -> Vec<Signal> {
    let all = Condition::latest(status);
    let summary = summary(&all, vocabulary).filter(|it| !awaited.are_conclusive || it.name() == "Ready");
    let is_named = |it: Condition<'_>| awaited.names.iter().any(|name| name == it.name());
    let is_awaited = |it: Condition<'_>| Some(it) == summary || is_named(it);
    let has_summary = all.iter().any(|it| is_awaited(*it));
    let reached_at = all.iter().filter(|it| is_awaited(**it) && it.is_true()).filter_map(|it| it.changed_at()).min();
    let signal = |it: &Condition<'_>| {
        let is_earlier = it.changed_at().zip(reached_at).is_some_and(|(changed, reached)| changed <= reached);
        let meaning = match (is_awaited(*it), is_met(*it, vocabulary) && !is_belied(*it)) {
            (true, true) if awaited.are_conclusive => Meaning::Good(Rank::Conclusive(0)),
            (true, true) => {
                Meaning::Good(rank(it.name(), vocabulary).unwrap_or(Rank::Partial).min(Rank::WEAKEST_WORKING))
            }
            (true, false) => Meaning::Veto,
            (false, _) if is_earlier && name_of(it.name()).ends_in(EARLY_STAGES) => return None,
            (false, _) => match meaning(*it, vocabulary)? {
                // A phase is often set once and left, so it does not outweigh a part that says why it is not ready.
                Meaning::Doubt if !has_summary && is_unready_for_a_reason(*it, vocabulary) => Meaning::Veto,
                other => other,
            },
        };
        Some(Signal { is_awaited: is_awaited(*it), ..signal("status", *it, meaning) })
    };
    let mut signals: Vec<_> = all.iter().filter_map(signal).collect();
    // Of two that hold it up, the summary is the one to quote.
    signals.sort_by_key(|signal| !signal.is_awaited);
    let missing = awaited.names.iter().filter(|name| all.iter().all(|it| it.name() != *name)).map(|name| Signal {
        statement: format!("no controller has reported its {name} condition yet"),
        is_awaited: true,
        ..Signal::of_field(Meaning::Veto, Field::of_condition("status", name, None))
    });
    signals.extend(missing);
    if has_empty_list(status) {
        signals.push(Signal {
            statement: "no controller has reported a condition yet".to_owned(),
            ..Signal::of_field(Meaning::Misgiving, Field::new("status.conditions", &status["conditions"]))
        });
    }
    signals
}

fn has_empty_list(holder: &Json) -> bool {
    holder["conditions"].as_array().is_some_and(<[_]>::is_empty)
}

/// Whether it is true, or has a good word in place of that, as in `status: Succeeded`.
fn is_met(condition: Condition<'_>, vocabulary: &Vocabulary) -> bool {
    condition.is_true() || vocabulary.tone(&Words::of(text(&condition.0["status"]))) == Some(Tone::Good)
}

/// Of a parent, listener, component or the like, which is at `path`.
pub fn of_part(path: &str, part: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    // A parent that is listed with no answer.
    if has_empty_list(part) && path.ends_with(']') {
        return vec![Signal::of_field(Meaning::Doubt, Field::new(format!("{path}.conditions"), &"".into()))];
    }
    let of_condition = |it: Condition<'_>| {
        let signal = signal(path, it, meaning(it, vocabulary)?);
        Some(Signal {
            statement: format!("{path}: {}", signal.statement),
            vintage: ObservedGeneration::of(part).within(it.0),
            ..signal
        })
    };
    Condition::latest(part).into_iter().filter_map(of_condition).collect()
}

/// Of conditions that are kept in a list or map of another name, such as `clusterConditions`, which is at `path`.
pub fn of_other_collection(path: &str, collection: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    let with_type = |(name, entry): (&str, &Json)| {
        let status = if entry.is_object() { &entry["status"] } else { entry };
        json!({"type": entry["type"].as_str().unwrap_or(name), "status": status, "reason": entry["reason"], "message": entry["message"]})
    };
    let list = match collection.as_object() {
        Some(entries) => entries.into_iter().map(with_type).collect(),
        None => collection.clone(),
    };
    let holder = json!({"conditions": list});
    let of_condition = |it: Condition<'_>| {
        let signal = signal(path, it, meaning(it, vocabulary)?);
        let field = Field { path: format!("{path}[{}]", it.name()), ..signal.field };
        Some(Signal { statement: format!("{path}: {}", signal.statement), field, ..signal })
    };
    Condition::latest(&holder).into_iter().filter_map(of_condition).collect()
}

fn signal(holder: &str, condition: Condition<'_>, meaning: Meaning) -> Signal {
    let statement = match meaning {
        Meaning::Good(_) => condition.state(),
        _ => condition.describe(),
    };
    let field = Field::of_condition(holder, condition.name(), Some(condition));
    let is_failure = match condition.is_true() {
        true => is_failure(condition.name()) || is_failure(condition.reason()),
        false => condition.is_false() && (condition.name() == "Succeeded" || is_failure(condition.reason())),
    };
    Signal { meaning, statement, field, vintage: ObservedGeneration::of(condition.0), is_failure, is_awaited: false }
}

/// Of a condition other than the summary.
fn meaning(condition: Condition<'_>, vocabulary: &Vocabulary) -> Option<Meaning> {
    let state = Words::of(text(&condition.0["status"]));
    if condition.is_true() {
        meaning_if_true(&name_of(condition.name()), &Words::of(condition.reason()), vocabulary)
    } else if condition.is_false() || state.has_only("unknown") {
        meaning_unless_true(condition, vocabulary)
    } else {
        // Such as `status: Failed`.
        vocabulary.tone(&state).map(|tone| Meaning::of(tone, false, Rank::Partial))
    }
}

fn is_complaint(reason: &Words, vocabulary: &Vocabulary) -> bool {
    vocabulary.tone(reason) == Some(Tone::Bad) && !reason.has_any("no not")
}

/// Whether the reason says that the work of its condition has ended well.
fn is_over(reason: &Words) -> bool {
    reason.ends_in("available complete completed succeeded successful success finished")
        && !reason.has_any("no not wait waiting awaiting pending")
}

fn is_reassuring(reason: &Words, vocabulary: &Vocabulary) -> bool {
    vocabulary.tone(reason) == Some(Tone::Good) || reason.joined() == "as expected"
}

/// How much it matters that a condition of this name speaks against the object.
fn hindrance(name: &Words, vocabulary: &Vocabulary) -> Meaning {
    let is_overall = vocabulary.gist(name).is_some() && !is_preliminary(name);
    if is_overall || name.ends_in(CHANGES) || name.has_any("rolling") { Meaning::Veto } else { Meaning::Doubt }
}

fn meaning_if_true(name: &Words, reason: &Words, vocabulary: &Vocabulary) -> Option<Meaning> {
    let is_overall = vocabulary.gist(name).is_some();
    match vocabulary.polarity(name) {
        Some(Tone::Bad) if is_overall && name.has_any("stalled terminal fatal unrecoverable") => Some(Meaning::Final),
        // As on a Deployment, where Progressing stays true with the reason NewReplicaSetAvailable.
        Some(Tone::Busy) if is_over(reason) => None,
        Some(Tone::Bad | Tone::Busy) => Some(hindrance(name, vocabulary)),
        Some(Tone::Paused) => is_overall.then_some(Meaning::Paused),
        _ if is_complaint(reason, vocabulary) => Some(Meaning::Doubt),
        Some(Tone::Good) => Some(Meaning::Good(Rank::Partial)),
        None => is_only_a_beginning(name).then_some(Meaning::Misgiving),
    }
}

fn meaning_unless_true(condition: Condition<'_>, vocabulary: &Vocabulary) -> Option<Meaning> {
    let (name, reason) = (name_of(condition.name()), Words::of(condition.reason()));
    match vocabulary.polarity(&name) {
        Some(Tone::Busy) => is_complaint(&reason, vocabulary).then(|| hindrance(&name, vocabulary)),
        Some(Tone::Bad | Tone::Paused) => None,
        _ if is_not_asked_for(&reason) || condition.0["severity"] == "Info" => None,
        Some(Tone::Good) if vocabulary.gist(&name).is_some() && name.ends_in(ESSENTIAL) => Some(Meaning::Veto),
        // Such as WidgetSucceeded on a Widget, where ResourceReady has been taken for the summary.
        Some(Tone::Good)
            if vocabulary.names_the_kind(&name) && matches!(vocabulary.rank(&name), Rank::Conclusive(_)) =>
        {
            Some(Meaning::Veto)
        }
        Some(Tone::Good) if condition.is_false() && is_check(&name) => Some(Meaning::Trouble),
        Some(Tone::Good) => Some(Meaning::Doubt),
        None if is_preliminary(&name) || vocabulary.tone(&reason) == Some(Tone::Bad) => Some(Meaning::Doubt),
        None if name.has_any("warning warnings deprecated enabled disabled") => None,
        // A good reason shows that false is the state to be in.
        None if condition.is_false() && is_reassuring(&reason, vocabulary) => None,
        None => Some(Meaning::Misgiving),
    }
}
