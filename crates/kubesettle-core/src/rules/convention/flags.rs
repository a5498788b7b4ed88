//! What a field that is true or false says.

use super::signal::{About, Meaning};
use super::states::STATE_NAMES;
use super::vocabulary::{Rank, Sentiment, Vocabulary, is_check, is_preliminary};
use super::words::Words;
use crate::json::{Json, text};

/// Words that add nothing to the name of a flag.
const PREFIXES: &str = "is has was";

/// The value as a boolean. Some operators write one as text.
pub fn flag(value: &Json) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| text(value).eq_ignore_ascii_case(word));
    match value.as_bool() {
        None if is(["true", "yes"]) => Some(true),
        None if is(["false", "no"]) => Some(false),
        other => other,
    }
}

/// The meaning of a flag at the top of the status, or one by which a part sums itself up.
pub fn meaning(name: &Words, is_set: bool, about: About, vocabulary: &Vocabulary) -> Option<Meaning> {
    let is_whole = about == About::Whole;
    if is_whole && name.ends_in(STATE_NAMES) && !name.ends_in("progress") {
        return Some(if is_set { Meaning::Good(Rank::Partial) } else { Meaning::NotReady });
    }
    let rank = vocabulary.rank(name);
    if !is_set && is_whole && is_check(name) {
        return Some(Meaning::NotReady);
    }
    match (vocabulary.polarity(name), is_set) {
        (Some(Sentiment::Good), false) if is_whole && matches!(rank, Rank::Conclusive(_)) => Some(Meaning::NotReady),
        (Some(Sentiment::Good), false) if is_check(name) => Some(Meaning::PartBroken),
        (Some(Sentiment::Good), false) => Some(Meaning::PartNotReady),
        (Some(Sentiment::Busy), true) if is_preliminary(name) => Some(Meaning::PartNotReady),
        (Some(sentiment), true) => Some(Meaning::of(sentiment, about, rank)),
        (None, false) if is_a_step(name) => Some(Meaning::Unfinished),
        _ => None,
    }
}

/// The meaning of any other flag of a part.
pub fn of_part(name: &Words, is_set: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    let name = name.without(PREFIXES);
    // A name of several words, such as `ignoreErrors`, is likely to be a setting.
    if name.count() != 1 {
        return None;
    }
    let is_broken = if is_set {
        vocabulary.is_broken(&name)
    } else {
        name.ends_in("health") || is_check(&name) && vocabulary.polarity(&name) == Some(Sentiment::Good)
    };
    if is_broken { Some(Meaning::PartBroken) } else { None }
}

/// Whether the flag is named as a step that is to be done, such as `rulesGenerated`, and not as a setting or an event.
fn is_a_step(name: &Words) -> bool {
    const NO_STEPS: &str = "enabled disabled locked changed modified drifted detected deprecated encrypted protected \
        managed shared used limited reached restricted cordoned archived";
    name.last().ends_with("ed") && !name.ends_in(NO_STEPS)
}
