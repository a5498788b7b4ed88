//! Why a command did not succeed.

use crate::{InputError, Outcome, Report};

/// Why a command did not succeed. It displays as one line, and its [report](Self::report) has the whole diagnosis.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is faulty. Nothing was written.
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
    /// What was written, and where each object stood. `None` if the command never began.
    pub fn report(&self) -> Option<&Report> {
        match self {
            Self::Input(_) | Self::Connect(_) => None,
            Self::Failed(it) | Self::TimedOut(it) | Self::Unreachable(it) | Self::Interrupted(it) => Some(it),
        }
    }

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

/// No usable cluster is configured: there is no kubeconfig, or it is faulty.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ConnectError(pub(crate) String);
