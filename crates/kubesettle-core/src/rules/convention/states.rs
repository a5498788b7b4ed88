//! What a phase or state says, whether it is a word, a fraction or a sentence.

use super::signal::{About, Meaning};
use super::vocabulary::{Rank, Sentiment, Vocabulary, is_failure, is_not_asked_for, is_only_a_beginning};
use super::words::Words;

pub const STATE_NAMES: &str = "phase state status health stage result progress verdict outcome";

/// The meaning of a field whose name ends in one of [`STATE_NAMES`].
pub fn of_field(name: &Words, state: &str, about: About, vocabulary: &Vocabulary) -> Option<Meaning> {
    match state.trim() {
        "" if about == About::Whole && name.has_only("phase state") => Some(Meaning::PartNotReady),
        "" => None,
        // A feature that is switched off.
        state if about == About::Part && vocabulary.sentiment(&Words::of(state)) == Some(Sentiment::Paused) => None,
        state if name.has_any("terminal") && is_failure(state) => Some(Meaning::Failed),
        state if name.ends_in("progress") => of_state(state, About::Whole, vocabulary),
        state => of_state(state, about, vocabulary),
    }
}

/// The meaning of a word such as `Running`, a fraction such as `2/3`, or a sentence.
pub fn of_state(state: &str, about: About, vocabulary: &Vocabulary) -> Option<Meaning> {
    if let Some((ready, wanted)) = fraction(state) {
        // 0/0 is also how an object looks that has only just been created.
        if wanted == 0 {
            return None;
        }
        let sentiment = if ready < wanted { Sentiment::Busy } else { Sentiment::Good };
        return Some(Meaning::of(sentiment, about, Rank::Partial));
    }
    let words = words_outside_quotes(state);
    let sentiment = vocabulary.sentiment(&words);
    let is_sentence = state.split_whitespace().count() > 2;
    let is_whole = about == About::Whole;
    match sentiment {
        None if vocabulary.is_denial(&words) => Some(if is_whole { Meaning::PartBroken } else { Meaning::Unfinished }),
        None | Some(Sentiment::Good) if is_sentence && is_error_sentence(&words, sentiment, vocabulary) => {
            Some(if is_whole { Meaning::PartNotReady } else { Meaning::Unfinished })
        }
        Some(Sentiment::Bad) if !is_whole && vocabulary.is_broken(&words) => Some(Meaning::PartBroken),
        Some(sentiment) => Some(Meaning::of(sentiment, about, vocabulary.rank(&words.without(STATE_NAMES)))),
        None if is_only_a_beginning(&words) => Some(Meaning::Unfinished),
        None => None,
    }
}

/// The two numbers in `2/3` or `2/3 ready`.
fn fraction(state: &str) -> Option<(u64, u64)> {
    let (ready, rest) = state.split_once('/')?;
    let ready = ready.trim().parse().ok()?;
    let mut rest = rest.split_whitespace();
    let wanted = rest.next()?.parse().ok()?;
    // The words after a fraction can say that it counts what is wrong.
    if rest.next_back().is_some_and(|word| !Words::of(word).has_only("ready available healthy running")) {
        return None;
    }
    Some((ready, wanted))
}

/// What is in quotes is a name, whose words say nothing of the state.
pub fn words_outside_quotes(text: &str) -> Words {
    Words::of(&text.split('"').step_by(2).collect::<Vec<_>>().join(" "))
}

/// Operators have a fixed word for success, and put an error's own text in its place. So a sentence must say that
/// all is well, and make no objection.
fn is_error_sentence(words: &Words, sentiment: Option<Sentiment>, vocabulary: &Vocabulary) -> bool {
    let has_objection = words.has_any("must should but too another")
        || words.has_any("already") && words.has_any("exists")
        || vocabulary.is_denial(words);
    let says_all_is_well =
        sentiment == Some(Sentiment::Good) || words.has_any("created started") || is_not_asked_for(words);
    has_objection || !says_all_is_well
}
