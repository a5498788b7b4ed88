//! The user's say in what counts as settled.

use std::time::Duration;

use crate::{Rules, WarningName};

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
            Self::Strict => !name.is_asked_for(),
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
    /// How long everything must stay settled without a break.
    pub stable_for: Duration,
    /// Whether an object that is not there, or a selection with no member, fails in place of being waited for.
    pub must_exist: bool,
    /// Whether a wait for manifests accepts an object that does not have what its manifest sets.
    pub any_revision: bool,
    /// How long a crash loop or the like may go on without progress before its object fails.
    pub patience: Duration,
    /// Whether trouble ends the wait early. Without it, each object is waited for until it cannot settle at all.
    pub fail_fast: bool,
    /// The user's own rules.
    pub rules: Rules,
    /// Whether the catalogue's rules for well-known operators come before the conventions.
    pub use_catalogue: bool,
    /// Whether the objects were handed to us, so that nothing says when they were read.
    pub(crate) judges_saved_objects: bool,
}

impl Default for Criteria {
    fn default() -> Self {
        Self {
            strictness: Strictness::default(),
            min_uptime: Duration::from_secs(5),
            stable_for: Duration::ZERO,
            must_exist: false,
            any_revision: false,
            patience: Duration::from_secs(60),
            fail_fast: true,
            rules: Rules::default(),
            use_catalogue: true,
            judges_saved_objects: false,
        }
    }
}
