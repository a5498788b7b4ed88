//! What a target must reach.

use crate::error::InputError;
use crate::expr::condition::Condition;

/// What a target must reach.
#[derive(Clone, Debug, Default)]
pub enum Goal {
    /// What its annotations ask for, or else its kind's rule.
    #[default]
    Settled,
    /// Its kind's rule, as `rollout status` applies it.
    RolledOut {
        /// The revision that a Deployment must be at.
        revision: Option<u64>,
    },
    /// All of these conditions, at one moment.
    Holds(Vec<Condition>),
    /// It has gone, and so have its pods.
    Gone {
        /// Whether it must first be seen to exist.
        once_created: bool,
    },
}

impl Goal {
    /// The goal of these `--for` arguments. It is an error if they can never hold together.
    pub fn of(conditions: &[Condition]) -> Result<Self, InputError> {
        if conditions.is_empty() {
            return Ok(Self::Settled);
        }
        if !conditions.iter().any(Condition::is_delete) {
            return Ok(Self::Holds(conditions.to_vec()));
        }
        if !conditions.iter().all(|condition| condition.is_delete() || condition.is_create()) {
            return Err(InputError::new("an object cannot both be deleted and meet a condition"));
        }
        Ok(Self::Gone { once_created: conditions.iter().any(Condition::is_create) })
    }

    /// Whether it is met by an object's absence.
    pub fn is_gone(&self) -> bool {
        matches!(self, Self::Gone { .. })
    }

    pub(crate) fn conditions(&self) -> &[Condition] {
        if let Self::Holds(conditions) = self { conditions } else { &[] }
    }

    /// Whether only the release in a manifest can meet it.
    pub(crate) fn is_about_the_release(&self) -> bool {
        matches!(self, Self::Settled) || !self.conditions().iter().all(Condition::is_create)
    }
}
