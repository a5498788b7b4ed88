//! One thing that a status says.

use super::words::{Rank, Tone, is_failure};
use crate::Field;
use crate::status::ObservedGeneration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Waiting cannot help.
    Final,
    Paused,
    /// It has not settled, whatever else the status says.
    Veto,
    /// A part is broken or short of replicas, or a check has failed.
    /// Only a conclusive condition outweighs that, as a phase is often set once and left.
    Trouble,
    /// A part has not settled, which matters unless something conclusive says that the whole has.
    Doubt,
    /// It looks unfinished, which matters only if nothing says that it works.
    Misgiving,
    Good(Rank),
}

impl Meaning {
    /// `rank` is that of a good word, and `is_overall` says that it is about the object as a whole.
    pub fn of(tone: Tone, is_overall: bool, rank: Rank) -> Self {
        match (tone, is_overall) {
            (Tone::Good, true) => Self::Good(rank),
            (Tone::Good, false) => Self::Good(Rank::Partial),
            (Tone::Paused, true) => Self::Paused,
            (_, true) => Self::Veto,
            (_, false) => Self::Doubt,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub meaning: Meaning,
    /// Such as "condition Ready is False: no key fits".
    pub statement: String,
    pub field: Field,
    /// The generation that it names itself, as only a condition does.
    pub vintage: ObservedGeneration,
    /// Whether it says that something has failed, as opposed to being unwell or under way.
    pub is_failure: bool,
    /// Whether it is a condition that stands for the object, or is known to come.
    pub is_awaited: bool,
}

impl Signal {
    pub fn of_field(meaning: Meaning, field: Field) -> Self {
        let is_failure = field.value.as_deref().is_some_and(is_failure);
        Self {
            meaning,
            statement: field.to_string(),
            field,
            vintage: ObservedGeneration(None),
            is_failure,
            is_awaited: false,
        }
    }

    /// Whether it is a true condition such as `Ready`, by which the operator sums up all else.
    pub fn is_conclusive_condition(&self) -> bool {
        self.is_awaited && matches!(self.meaning, Meaning::Good(Rank::Conclusive(_)))
    }
}
