//! The user's say in what counts as settled.

use std::time::Duration;

use crate::WarningName;

/// Which warnings keep an object from passing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// None do.
    #[default]
    Lenient,
    /// All do, except a state that the manifest itself asks for.
    Strict,
    /// These do.
    About(Vec<WarningName>),
}

impl Strictness {
    pub(crate) fn refuses(&self, name: WarningName) -> bool {
        match self {
            Self::Lenient => false,
            Self::Strict => name != WarningName::Suspended,
            Self::About(names) => names.contains(&name),
        }
    }
}

/// How much evidence "settled" needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Criteria {
    /// Which warnings keep an object from passing.
    pub strictness: Strictness,
    /// How long a container with no readiness probe must have run before it counts as ready.
    pub min_uptime: Duration,
}

impl Default for Criteria {
    fn default() -> Self {
        Self { strictness: Strictness::default(), min_uptime: Duration::from_secs(5) }
    }
}
