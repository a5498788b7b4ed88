//! What Helm has done to a release that a command has waited for.

use std::fmt;

/// The part of a [`Report`](crate::Report) that is about a release of Helm's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HelmReport {
    /// The release's name.
    pub name: String,
    /// The namespace of Helm's record.
    pub namespace: String,
    /// The revision that was waited for. `None` if it has not appeared.
    pub revision: Option<u32>,
    /// That revision's status, as it was last read. `None` if Helm's record does not have the revision.
    pub status: Option<HelmStatus>,
    /// The exit code of Helm's command. `None` if none was run, if a signal has ended it, or if it still runs.
    pub exit_code: Option<i32>,
    /// Whether Helm was told to stop, so that its failure is not its own.
    pub was_stopped: bool,
}

/// The status of a revision in Helm's record. It displays as Helm's own word, such as `pending-upgrade`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HelmStatus {
    /// Helm is installing it, or was killed while it did.
    PendingInstall,
    /// The same, for an upgrade.
    PendingUpgrade,
    /// The same, for a rollback.
    PendingRollback,
    /// Helm has written it. That does not mean that it is ready.
    Deployed,
    /// A later revision has replaced it.
    Superseded,
    /// A write or a hook has failed, or Helm's own wait has.
    Failed,
    /// Helm is deleting the release.
    Uninstalling,
    /// Helm has deleted the release, and kept its history.
    Uninstalled,
    /// Helm's `unknown`, or a status that this version does not know.
    Unknown,
}

impl HelmStatus {
    const KNOWN: [Self; 8] = [
        Self::PendingInstall,
        Self::PendingUpgrade,
        Self::PendingRollback,
        Self::Deployed,
        Self::Superseded,
        Self::Failed,
        Self::Uninstalling,
        Self::Uninstalled,
    ];

    #[doc(hidden)]
    pub fn parse(word: &str) -> Self {
        Self::KNOWN.into_iter().find(|status| status.to_string() == word).unwrap_or(Self::Unknown)
    }

    /// Whether Helm has not finished with the revision. It then refuses the next upgrade.
    pub fn is_pending(self) -> bool {
        matches!(self, Self::PendingInstall | Self::PendingUpgrade | Self::PendingRollback)
    }
}

impl fmt::Display for HelmStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PendingInstall => "pending-install",
            Self::PendingUpgrade => "pending-upgrade",
            Self::PendingRollback => "pending-rollback",
            Self::Deployed => "deployed",
            Self::Superseded => "superseded",
            Self::Failed => "failed",
            Self::Uninstalling => "uninstalling",
            Self::Uninstalled => "uninstalled",
            Self::Unknown => "unknown",
        })
    }
}
