//! The warnings that an object can pass with.

use std::fmt;
use std::str::FromStr;

use crate::InputError;

/// The kind of a [`Warning`]. It displays as a stable name, such as `no-endpoints`, and parses from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum WarningName {
    /// Old pods were still stopping when the wait for them ran out.
    Undrained,
    /// Some pods run an earlier template, and no controller will replace them.
    Outdated,
    /// A Service selects no pod.
    NoEndpoints,
    /// A workload was scaled to zero replicas before any new pod was ready.
    ScaledToZero,
    /// An autoscaler has no metrics.
    NoMetrics,
    /// Nothing is known to serve an Ingress or a route.
    Unserved,
    /// A PersistentVolumeClaim's file system will grow only when a pod mounts it.
    ResizePending,
    /// The use of one of a quota's limits has not been counted.
    Uncounted,
    /// The status has not changed since the spec did, and does not say which generation it describes.
    Undated,
    /// An annotation asks that the object not be waited for.
    SkippedWait,
    /// An annotation or a setting asks that an object not be deleted.
    Kept,
    /// The manifest pauses or suspends the object.
    Suspended,
    /// A check was not possible, as for lack of RBAC permissions.
    SkippedCheck,
    /// A rollback has left the object as it is, since it cannot go back.
    NotRolledBack,
    /// Pods still run with what a ConfigMap or a Secret held before the command changed it.
    StaleConfig,
    /// The object says nothing that shows whether it is ready.
    Unknown,
}

impl WarningName {
    const ALL: [Self; 16] = [
        Self::Undrained,
        Self::Outdated,
        Self::NoEndpoints,
        Self::ScaledToZero,
        Self::NoMetrics,
        Self::Unserved,
        Self::ResizePending,
        Self::Uncounted,
        Self::Undated,
        Self::SkippedWait,
        Self::Kept,
        Self::Suspended,
        Self::SkippedCheck,
        Self::NotRolledBack,
        Self::StaleConfig,
        Self::Unknown,
    ];

    fn as_str(self) -> &'static str {
        match self {
            Self::Undrained => "undrained",
            Self::Outdated => "outdated",
            Self::NoEndpoints => "no-endpoints",
            Self::ScaledToZero => "scaled-to-zero",
            Self::NoMetrics => "no-metrics",
            Self::Unserved => "unserved",
            Self::ResizePending => "resize-pending",
            Self::Uncounted => "uncounted",
            Self::Undated => "undated",
            Self::SkippedWait => "skipped-wait",
            Self::Kept => "kept",
            Self::Suspended => "suspended",
            Self::SkippedCheck => "skipped-check",
            Self::NotRolledBack => "not-rolled-back",
            Self::StaleConfig => "stale-config",
            Self::Unknown => "unknown",
        }
    }

    /// Whether the warning can go away by itself.
    pub(crate) fn waiting_can_help(self) -> bool {
        !matches!(
            self,
            Self::SkippedCheck
                | Self::Unknown
                | Self::SkippedWait
                | Self::Kept
                | Self::NotRolledBack
                | Self::StaleConfig
        )
    }

    /// Whether it marks a state that a manifest asks for.
    pub(crate) fn is_asked_for(self) -> bool {
        matches!(self, Self::Suspended | Self::SkippedWait | Self::Kept)
    }
}

impl fmt::Display for WarningName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl FromStr for WarningName {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        Self::ALL.into_iter().find(|name| name.as_str() == text).ok_or_else(|| {
            let names = Self::ALL.map(Self::as_str).join(", ");
            InputError::new(format!("no warning is called {text:?}; the names are {names}"))
        })
    }
}

/// Something that could not be confirmed, or is not quite right, about an object that passed.
///
/// By default a warning does not keep a command from succeeding. [`Strictness`](crate::Strictness) says which ones do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Warning {
    /// Which kind of warning this is.
    pub name: WarningName,
    /// What was seen, as human-readable text.
    pub message: String,
}
