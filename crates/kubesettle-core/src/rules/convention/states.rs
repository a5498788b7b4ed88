//! What a phase or state says, whether it is a word, a share or a sentence.

use super::signal::Meaning;
use super::words::{Rank, Tone, Vocabulary, Words, is_failure, is_not_asked_for, is_only_a_beginning};

pub const STATE_NAMES: &str = "phase state status health stage result progress verdict outcome";

/// Of a field whose name ends in one of [`STATE_NAMES`].
pub fn of_field(name: &Words, state: &str, is_overall: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    match state.trim() {
        "" if is_overall && name.has_only("phase state") => Some(Meaning::Doubt),
        "" => None,
        // A feature that is switched off.
        state if !is_overall && vocabulary.tone(&Words::of(state)) == Some(Tone::Paused) => None,
        state if name.has_any("terminal") && is_failure(state) => Some(Meaning::Final),
        state => of_state(state, is_overall || name.ends_in("progress"), vocabulary),
    }
}

/// Of a word such as `Running`, a share such as `2/3`, or a sentence.
pub fn of_state(state: &str, is_overall: bool, vocabulary: &Vocabulary) -> Option<Meaning> {
    if let Some((ready, wanted)) = share(state) {
        let tone = if ready < wanted { Tone::Busy } else { Tone::Good };
        // 0/0 is also how one looks that has only just been created.
        return (wanted > 0).then(|| Meaning::of(tone, is_overall, Rank::Partial));
    }
    let words = words_outside_quotes(state);
    let tone = vocabulary.tone(&words);
    let is_sentence = state.split_whitespace().count() > 2;
    match tone {
        None if vocabulary.is_denial(&words) => Some(if is_overall { Meaning::Trouble } else { Meaning::Misgiving }),
        None | Some(Tone::Good) if is_sentence && is_error_sentence(&words, tone, vocabulary) => {
            Some(if is_overall { Meaning::Doubt } else { Meaning::Misgiving })
        }
        Some(Tone::Bad) if !is_overall && vocabulary.is_broken(&words) => Some(Meaning::Trouble),
        Some(tone) => Some(Meaning::of(tone, is_overall, vocabulary.rank(&words.without(STATE_NAMES)))),
        None => is_only_a_beginning(&words).then_some(Meaning::Misgiving),
    }
}

/// The two numbers in `2/3` or `2/3 ready`.
fn share(state: &str) -> Option<(u64, u64)> {
    let (ready, rest) = state.split_once('/')?;
    let (ready, mut rest) = (ready.trim().parse().ok()?, rest.split_whitespace());
    let wanted = rest.next()?.parse().ok()?;
    // The words after a share can say that it counts what is wrong.
    let counts_ready_ones =
        rest.next_back().is_none_or(|word| Words::of(word).has_only("ready available healthy running"));
    counts_ready_ones.then_some((ready, wanted))
}

/// What is in quotes is a name, whose words say nothing of the state.
pub fn words_outside_quotes(text: &str) -> Words {
    Words::of(&text.split('"').step_by(2).collect::<Vec<_>>().join(" "))
}

/// Operators have a fixed word for success, and put an error's own text in its place. So a sentence must say that
/// all is well, and make no objection.
fn is_error_sentence(words: &Words, tone: Option<Tone>, vocabulary: &Vocabulary) -> bool {
    let objects = words.has_any("must should but too another")
        || words.has_any("already") && words.has_any("exists")
        || vocabulary.is_denial(words);
    let says_all_is_well = tone == Some(Tone::Good) || words.has_any("created started") || is_not_asked_for(words);
    objects || !says_all_is_well
}
