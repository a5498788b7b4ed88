//! Why a command did not succeed.

use crate::{InputError, Outcome, Report};

/// Why a command did not succeed.
///
/// [`Input`](Self::Input) and [`Connect`](Self::Connect) mean that the command never began. Every other variant has the
/// command's [`Report`], which says what was written and why each object has not settled. The error itself displays as
/// one line.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is invalid. Nothing was written.
    #[error(transparent)]
    Input(#[from] InputError),
    /// No usable cluster is configured.
    #[error(transparent)]
    Connect(#[from] ConnectError),
    /// A write was refused, or an object cannot settle.
    #[error("{0}")]
    Failed(Box<Report>),
    /// The time ran out.
    #[error("{0}")]
    TimedOut(Box<Report>),
    /// The cluster could not be reached, logged in to or read.
    #[error("{0}")]
    Unreachable(Box<Report>),
    /// The command's [`Interrupt`](crate::Interrupt) was triggered.
    #[error("{0}")]
    Interrupted(Box<Report>),
}

impl Error {
    /// The report of what was written, and of each object's last state. `None` if the command never began.
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::Input(_) | Self::Connect(_) => None,
            Self::Failed(report) | Self::TimedOut(report) | Self::Unreachable(report) | Self::Interrupted(report) => {
                Some(report)
            }
        }
    }

    /// The error for a report whose outcome is not a success.
    pub(crate) fn of(report: Report) -> Self {
        let variant = match report.outcome {
            Outcome::TimedOut => Self::TimedOut,
            Outcome::Unreachable => Self::Unreachable,
            Outcome::Interrupted => Self::Interrupted,
            _ => Self::Failed,
        };
        variant(Box::new(report))
    }
}

/// No usable cluster is configured: there is no kubeconfig, or it is invalid.
///
/// It displays the cause and the file or setting that has it, and never a credential.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConnectError(pub(crate) String);
