//! What a field that is true or false says.

use super::signal::Meaning;
use super::states::STATE_NAMES;
use super::words::{Rank, Tone, Vocabulary, Words, is_check, is_preliminary};
use crate::json::{Json, text};

/// These add nothing to the name of a flag.
const PREFIXES: &str = "is has was";

/// Some write a boolean as text.
pub fn flag(value: &Json) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| text(value).eq_ignore_ascii_case(word));
    match value.as_bool() {
        None if is(["true", "yes"]) => Some(true),
        None if is(["false", "no"]) => Some(false),
        other => other,
    }
}

/// Of a flag at the top of the status, or one by which a part sums itself up.
pub fn meaning(name: &Words, is_set: bool, is_overall: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    if is_overall && name.ends_in(STATE_NAMES) && !name.ends_in("progress") {
        return Some(if is_set { Meaning::Good(Rank::Partial) } else { Meaning::Veto });
    }
    let (polarity, rank) = (vocabulary.polarity(name), vocabulary.rank(name));
    if !is_set && is_overall && is_check(name) {
        return Some(Meaning::Veto);
    }
    match (polarity, is_set) {
        (Some(Tone::Good), false) if is_overall && matches!(rank, Rank::Conclusive(_)) => Some(Meaning::Veto),
        (Some(Tone::Good), false) if is_check(name) => Some(Meaning::Trouble),
        (Some(Tone::Good), false) => Some(Meaning::Doubt),
        (Some(Tone::Busy), true) if is_preliminary(name) => Some(Meaning::Doubt),
        (Some(tone), true) => Some(Meaning::of(tone, is_overall, rank)),
        (None, false) if is_a_step(name) => Some(Meaning::Misgiving),
        _ => None,
    }
}

/// Of any other flag of a part. A name of several words, such as `ignoreErrors`, is likely to be a setting.
pub fn of_part(name: &Words, is_set: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    let name = name.without(PREFIXES);
    let says_no = match is_set {
        true => vocabulary.is_broken(&name),
        false => name.ends_in("health") || is_check(&name) && vocabulary.polarity(&name) == Some(Tone::Good),
    };
    (says_no && name.count() == 1).then_some(Meaning::Trouble)
}

/// Whether it is named as a step that is to be done, such as `rulesGenerated`, and not as a setting or an event.
fn is_a_step(name: &Words) -> bool {
    const NO_STEPS: &str = "enabled disabled locked changed modified drifted detected deprecated encrypted protected \
        managed shared used limited reached restricted cordoned archived";
    name.last().ends_with("ed") && !name.ends_in(NO_STEPS)
}
