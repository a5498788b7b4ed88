//! The user's settings for what counts as settled.

use std::time::Duration;

use crate::{Rules, WarningName};

/// Which warnings keep an object from passing.
///
/// An object can pass with a [`Warning`](crate::Warning), which says that the evidence is incomplete: its kind is
/// unknown, say, or an old pod is still running. If the strictness refuses that warning, the object is waited for
/// where waiting can clear the warning, and fails otherwise. Set it in [`Criteria::strictness`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Strictness {
    /// No warning does. Warnings are only reported.
    #[default]
    Lenient,
    /// Every warning does, except one about a state that the manifest itself asks for.
    Strict,
    /// Only the warnings with these names do.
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

/// How much evidence "settled" needs, and when to give up early.
///
/// More fields may be added, so start from the default and set the fields that you need:
///
/// ```no_run
/// use std::time::Duration;
///
/// use kubesettle_core::{Criteria, Strictness, WarningName};
///
/// let mut criteria = Criteria::default();
/// criteria.stable_for = Duration::from_secs(30);
/// criteria.strictness = Strictness::About(vec![WarningName::NoEndpoints]);
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Criteria {
    /// Which warnings keep an object from passing. By default none does.
    pub strictness: Strictness,
    /// How long a container with no readiness probe must have run before it counts as ready. The default is 5 s.
    pub min_uptime: Duration,
    /// How long everything must stay settled without a break. The default is zero.
    pub stable_for: Duration,
    /// Whether an object that is not there, or a selection with no member, fails in place of being waited for.
    pub must_exist: bool,
    /// Whether a wait for manifests accepts an object that does not have what its manifest sets.
    pub any_revision: bool,
    /// How long a crash loop or the like may go on without progress before its object fails. The default is 60 s.
    pub patience: Duration,
    /// Whether a problem that outlasts the patience, such as a crash loop, ends the wait early. It does by default.
    /// Otherwise each object is waited for until it cannot settle at all.
    pub fail_fast: bool,
    /// The user's own rules.
    pub rules: Rules,
    /// Whether the catalogue's rules for well-known operators come before the conventions. They do by default.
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
