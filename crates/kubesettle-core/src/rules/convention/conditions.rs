//! What a status's conditions say.

use super::signal::{About, Meaning, Signal};
use super::vocabulary::{
    Rank, Sentiment, Vocabulary, is_check, is_failure, is_not_asked_for, is_only_a_beginning, is_preliminary,
};
use super::words::Words;
use crate::Field;
use crate::json::{Json, json, text};
use crate::rules::phrases::condition_not_reported;
use crate::status::{Condition, ObservedGeneration};

/// Without these conditions the spec is not in effect, although what is there may be ready.
const ESSENTIAL: &str = "synced sync reconciled uptodate applied accepted valid healthy available installed deployed";
/// While any part is in one of these states, the spec is not in effect.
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
    if vocabulary.polarity(&name) == Some(Sentiment::Good) { Some(vocabulary.rank(&name)) } else { None }
}

/// Whether a true condition has a reason that contradicts its type, as Complete does with JobFailed.
fn is_contradicted(condition: Condition<'_>) -> bool {
    let reason = Words::of(condition.reason());
    // Operators that are built on Ansible say so while a playbook runs.
    let is_reconciling =
        condition.reason() == "Running" && Words::of(condition.message()).has_any("reconciliation reconciling");
    is_reconciling || is_failure(condition.reason()) && !reason.has_any("no not without")
}

fn is_unready_for_a_reason(condition: Condition<'_>, vocabulary: &Vocabulary) -> bool {
    let sentiment = vocabulary.sentiment(&Words::of(condition.reason()));
    condition.is_false()
        && name_of(condition.name()).ends_in("ready")
        && matches!(sentiment, Some(Sentiment::Bad | Sentiment::Busy))
}

/// The condition that best stands for the whole object.
fn summary<'a>(all: &[Condition<'a>], vocabulary: &Vocabulary) -> Option<Condition<'a>> {
    let (_, best) = all
        .iter()
        .filter_map(|condition| Some((rank(condition.name(), vocabulary)?, *condition)))
        .filter(|(rank, _)| *rank != Rank::Partial)
        .min_by_key(|(rank, condition)| (*rank, condition.name().len()))?;
    Some(best)
}

/// The types of condition that are known to come.
pub struct Awaited {
    pub names: Vec<String>,
    /// Whether they stand for the whole object, and not just for one step.
    pub are_conclusive: bool,
}

/// The signals of `status.conditions`.
pub fn of_status(status: &Json, awaited: &Awaited, vocabulary: &Vocabulary) -> Vec<Signal> {
    let all = Condition::latest(status);
    let summary = summary(&all, vocabulary).filter(|summary| !awaited.are_conclusive || summary.name() == "Ready");
    let is_awaited = |condition: &Condition<'_>| {
        Some(*condition) == summary || awaited.names.iter().any(|name| name == condition.name())
    };
    let (main, others): (Vec<_>, Vec<_>) = all.iter().copied().partition(is_awaited);
    let reached_at =
        main.iter().filter(|condition| condition.is_true()).filter_map(|condition| condition.changed_at()).min();

    // The awaited conditions come first: of two signals that hold the object up alike, the first is quoted.
    let mut signals = Vec::new();
    for &condition in &main {
        let meaning = meaning_of_awaited(condition, awaited, vocabulary);
        signals.push(Signal { is_awaited: true, ..signal("status", condition, meaning) });
    }
    for condition in others {
        let is_earlier = condition.changed_at().zip(reached_at).is_some_and(|(changed, reached)| changed <= reached);
        if is_earlier && name_of(condition.name()).ends_in(EARLY_STAGES) {
            continue;
        }
        let Some(mut meaning) = meaning(condition, vocabulary) else { continue };
        // A phase is often set once and left, so it does not outweigh a part that says why it is not ready.
        if meaning == Meaning::PartNotReady && main.is_empty() && is_unready_for_a_reason(condition, vocabulary) {
            meaning = Meaning::NotReady;
        }
        signals.push(signal("status", condition, meaning));
    }
    for name in &awaited.names {
        if all.iter().all(|condition| condition.name() != name) {
            signals.push(Signal {
                statement: condition_not_reported(name),
                is_awaited: true,
                ..Signal::of_field(Meaning::NotReady, Field::of_condition("status", name, None))
            });
        }
    }
    if has_empty_list(status) {
        signals.push(Signal {
            statement: "no controller has reported a condition yet".to_owned(),
            ..Signal::of_field(Meaning::Unfinished, Field::new("status.conditions", &status["conditions"]))
        });
    }
    signals
}

fn meaning_of_awaited(condition: Condition<'_>, awaited: &Awaited, vocabulary: &Vocabulary) -> Meaning {
    if !is_met(condition, vocabulary) || is_contradicted(condition) {
        return Meaning::NotReady;
    }
    if awaited.are_conclusive {
        return Meaning::Good(Rank::Conclusive(0));
    }
    Meaning::Good(rank(condition.name(), vocabulary).unwrap_or(Rank::Partial).min(Rank::WEAKEST_WORKING))
}

fn has_empty_list(holder: &Json) -> bool {
    holder["conditions"].as_array().is_some_and(<[_]>::is_empty)
}

/// Whether the condition is true, or has a good word in place of that, as in `status: Succeeded`.
fn is_met(condition: Condition<'_>, vocabulary: &Vocabulary) -> bool {
    condition.is_true() || vocabulary.sentiment(&Words::of(text(&condition.0["status"]))) == Some(Sentiment::Good)
}

/// The signals of the conditions of a parent, listener, component or the like, which is at `path`.
pub fn of_part(path: &str, part: &Json, vocabulary: &Vocabulary) -> Vec<Signal> {
    // A parent that is listed with no answer.
    if has_empty_list(part) && path.ends_with(']') {
        return vec![Signal::of_field(Meaning::PartNotReady, Field::new(format!("{path}.conditions"), &"".into()))];
    }
    let of_condition = |condition: Condition<'_>| {
        let signal = signal(path, condition, meaning(condition, vocabulary)?);
        Some(Signal {
            statement: format!("{path}: {}", signal.statement),
            generation: ObservedGeneration::of(part).within(condition.0),
            ..signal
        })
    };
    Condition::latest(part).into_iter().filter_map(of_condition).collect()
}

/// The signals of conditions in a list or map of another name, such as `clusterConditions`, which is at `path`.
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
    let of_condition = |condition: Condition<'_>| {
        let signal = signal(path, condition, meaning(condition, vocabulary)?);
        let field = Field { path: format!("{path}[{}]", condition.name()), ..signal.field };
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
    let is_failure = if condition.is_true() {
        is_failure(condition.name()) || is_failure(condition.reason())
    } else {
        condition.is_false() && (condition.name() == "Succeeded" || is_failure(condition.reason()))
    };
    Signal { meaning, statement, field, generation: ObservedGeneration::of(condition.0), is_failure, is_awaited: false }
}

/// The meaning of a condition other than the summary.
fn meaning(condition: Condition<'_>, vocabulary: &Vocabulary) -> Option<Meaning> {
    let state = Words::of(text(&condition.0["status"]));
    if condition.is_true() {
        meaning_if_true(&name_of(condition.name()), &Words::of(condition.reason()), vocabulary)
    } else if condition.is_false() || state.has_only("unknown") {
        meaning_unless_true(condition, vocabulary)
    } else {
        // Such as `status: Failed`.
        vocabulary.sentiment(&state).map(|sentiment| Meaning::of(sentiment, About::Part, Rank::Partial))
    }
}

fn is_bad_reason(reason: &Words, vocabulary: &Vocabulary) -> bool {
    vocabulary.sentiment(reason) == Some(Sentiment::Bad) && !reason.has_any("no not")
}

/// Whether the reason says that the work of its condition has ended well.
fn is_over(reason: &Words) -> bool {
    reason.ends_in("available complete completed succeeded successful success finished")
        && !reason.has_any("no not wait waiting awaiting pending")
}

fn is_good_reason(reason: &Words, vocabulary: &Vocabulary) -> bool {
    vocabulary.sentiment(reason) == Some(Sentiment::Good) || reason.joined() == "as expected"
}

/// How much it matters that a condition of this name speaks against the object.
fn meaning_against(name: &Words, vocabulary: &Vocabulary) -> Meaning {
    let is_about_the_whole = vocabulary.main_word(name).is_some() && !is_preliminary(name);
    if is_about_the_whole || name.ends_in(CHANGES) || name.has_any("rolling") {
        Meaning::NotReady
    } else {
        Meaning::PartNotReady
    }
}

fn meaning_if_true(name: &Words, reason: &Words, vocabulary: &Vocabulary) -> Option<Meaning> {
    let is_about_the_whole = vocabulary.main_word(name).is_some();
    match vocabulary.polarity(name) {
        Some(Sentiment::Bad) if is_about_the_whole && name.has_any("stalled terminal fatal unrecoverable") => {
            Some(Meaning::Failed)
        }
        // As on a Deployment, where Progressing stays true with the reason NewReplicaSetAvailable.
        Some(Sentiment::Busy) if is_over(reason) => None,
        Some(Sentiment::Bad | Sentiment::Busy) => Some(meaning_against(name, vocabulary)),
        Some(Sentiment::Paused) if is_about_the_whole => Some(Meaning::Paused),
        Some(Sentiment::Paused) => None,
        _ if is_bad_reason(reason, vocabulary) => Some(Meaning::PartNotReady),
        Some(Sentiment::Good) => Some(Meaning::Good(Rank::Partial)),
        None if is_only_a_beginning(name) => Some(Meaning::Unfinished),
        None => None,
    }
}

fn meaning_unless_true(condition: Condition<'_>, vocabulary: &Vocabulary) -> Option<Meaning> {
    let name = name_of(condition.name());
    let reason = Words::of(condition.reason());
    match vocabulary.polarity(&name) {
        Some(Sentiment::Busy) if is_bad_reason(&reason, vocabulary) => Some(meaning_against(&name, vocabulary)),
        Some(Sentiment::Busy | Sentiment::Bad | Sentiment::Paused) => None,
        _ if is_not_asked_for(&reason) || condition.0["severity"] == "Info" => None,
        Some(Sentiment::Good) if vocabulary.main_word(&name).is_some() && name.ends_in(ESSENTIAL) => {
            Some(Meaning::NotReady)
        }
        // Such as WidgetSucceeded on a Widget, where ResourceReady has been taken for the summary.
        Some(Sentiment::Good)
            if vocabulary.names_the_kind(&name) && matches!(vocabulary.rank(&name), Rank::Conclusive(_)) =>
        {
            Some(Meaning::NotReady)
        }
        Some(Sentiment::Good) if condition.is_false() && is_check(&name) => Some(Meaning::PartBroken),
        Some(Sentiment::Good) => Some(Meaning::PartNotReady),
        None if is_preliminary(&name) || vocabulary.sentiment(&reason) == Some(Sentiment::Bad) => {
            Some(Meaning::PartNotReady)
        }
        None if name.has_any("warning warnings deprecated enabled disabled") => None,
        // A good reason shows that false is the state to be in.
        None if condition.is_false() && is_good_reason(&reason, vocabulary) => None,
        None => Some(Meaning::Unfinished),
    }
}
