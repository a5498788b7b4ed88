//! What to swap, and how.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::InputError;
use crate::spec::target::TargetSpec;

/// What to swap, and how.
#[derive(Clone)]
pub struct SwapSpec {
    /// The workload that gives up its replicas.
    pub old: TargetSpec,
    /// The one that gets them.
    pub new: TargetSpec,
    /// How they move.
    pub strategy: SwapStrategy,
    /// How many the new one is to end with, if not what the old one has.
    pub replicas: Option<u32>,
    /// Whether to swap despite a hazard, such as an autoscaler.
    pub force: bool,
    /// The time that the way back may take. `None` if a failure is left as it is.
    pub restore_within: Option<Duration>,
    /// What a plan remembers of this step.
    pub earlier: Option<Earlier>,
}

impl SwapSpec {
    /// How many replicas move if none are asked for and no swap is unfinished, given those of the old and new workload.
    pub fn default_total(&self, [old, new]: [u32; 2]) -> u32 {
        match self.earlier {
            // The same command again, after it has succeeded, must not scale the new workload to zero.
            Some(earlier) if earlier.is_still_complete && new > 0 => new,
            earlier if old == 0 => new.max(earlier.map_or(0, |earlier| earlier.total)),
            _ => old,
        }
    }
}

/// The last time that a plan's step made this swap.
#[derive(Clone, Copy)]
pub struct Earlier {
    pub(crate) total: u32,
    /// Whether it was complete, and no earlier step has written the workloads since.
    pub(crate) is_still_complete: bool,
}

/// A number of pods, or a share of the total. It is parsed from such as `1` or `25%`, which is the default.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Allowance {
    /// This many.
    Pods(u32),
    /// This many in a hundred.
    Percent(u32),
}

impl Default for Allowance {
    fn default() -> Self {
        Self::Percent(25)
    }
}

impl FromStr for Allowance {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let read = match text.strip_suffix('%') {
            Some(percent) => percent.parse().map(Self::Percent),
            None => text.parse().map(Self::Pods),
        };
        read.map_err(|_| InputError::new("give a number of pods, such as 1, or a percentage, such as 25%"))
    }
}

impl fmt::Display for Allowance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(pods) => write!(f, "{pods}"),
            Self::Percent(percent) => write!(f, "{percent}%"),
        }
    }
}

/// How a swap moves the replicas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SwapStrategy {
    /// Every old pod goes before the first new one starts.
    Recreate,
    /// A few at a time.
    Rolling {
        /// How many pods beyond the total may exist, counting those that are stopping. A share is rounded up.
        max_surge: Allowance,
        /// How many fewer than the total may be ready. A share is rounded down.
        max_unavailable: Allowance,
    },
}
