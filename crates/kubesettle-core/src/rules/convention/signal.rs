//! One thing that a status says.

use super::vocabulary::{Rank, Sentiment, is_failure};
use crate::Field;
use crate::status::ObservedGeneration;

/// What a signal says of the object. The most severe comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Meaning {
    /// Waiting cannot help.
    Failed,
    Paused,
    /// The object has not settled, whatever else the status says.
    NotReady,
    /// A part is broken or short of replicas, or a check has failed.
    /// Only a conclusive condition outweighs that, as a phase is often set once and left.
    PartBroken,
    /// A part has not settled, which matters unless something conclusive says that the whole has.
    PartNotReady,
    /// The object looks unfinished, which matters only if nothing says that it works.
    Unfinished,
    Good(Rank),
}

/// What a field of the status is about.
#[derive(Clone, Copy, PartialEq)]
pub enum About {
    /// The object as a whole, as `phase` is.
    Whole,
    /// One part of the object, as `backupPhase` is.
    Part,
}

impl Meaning {
    /// `rank` is used only if the sentiment is good.
    pub fn of(sentiment: Sentiment, about: About, rank: Rank) -> Self {
        match (sentiment, about) {
            (Sentiment::Good, About::Whole) => Self::Good(rank),
            (Sentiment::Good, About::Part) => Self::Good(Rank::Partial),
            (Sentiment::Paused, About::Whole) => Self::Paused,
            (_, About::Whole) => Self::NotReady,
            (_, About::Part) => Self::PartNotReady,
        }
    }

    pub fn is_good(self) -> bool {
        matches!(self, Self::Good(_))
    }

    pub fn is_conclusive(self) -> bool {
        matches!(self, Self::Good(Rank::Conclusive(_)))
    }
}

#[derive(Clone, Debug)]
pub struct Signal {
    pub meaning: Meaning,
    /// Such as "condition Ready is False: no key fits".
    pub statement: String,
    pub field: Field,
    /// The generation that the field names itself, as only a condition does.
    pub generation: ObservedGeneration,
    /// Whether it says that something has failed, as opposed to being unhealthy or in progress.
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
            generation: ObservedGeneration(None),
            is_failure,
            is_awaited: false,
        }
    }

    /// Whether it is a true condition such as `Ready`, by which the operator sums up all else.
    pub fn is_conclusive_condition(&self) -> bool {
        self.is_awaited && self.meaning.is_conclusive()
    }
}
