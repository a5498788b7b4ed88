//! The updates that a command emits while it runs.

use std::net::SocketAddr;

use super::finding::PodLine;
use crate::{Change, Finding, Logs, ObjectRef, ObjectReport, StageReport, StepReport};

/// Something that happened while a command ran.
///
/// Updates are for showing progress. Decide on the command's result alone, since an object that is ready in one update
/// can be unready in the next. Each displays as one line for a log, so a caller need not match on the variants.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Update {
    /// The cluster accepted a write.
    #[non_exhaustive]
    Written {
        /// Which object.
        object: ObjectRef,
        /// What the write did.
        change: Change,
    },
    /// The verdict on an object changed. A later one can take it back: only the command's result is final.
    Judged(Box<ObjectReport>),
    /// A notice, such as a retry or a warning from the server.
    #[non_exhaustive]
    Notice {
        /// The object that it concerns, if there is one.
        object: Option<ObjectRef>,
        /// What happened, as human-readable text.
        message: String,
    },
    /// The known causes of why an object has not settled changed.
    #[non_exhaustive]
    Diagnosed {
        /// Which object.
        object: ObjectRef,
        /// These replace the object's earlier findings.
        findings: Vec<Finding>,
    },
    /// A container printed something. It comes only if logs are followed.
    #[non_exhaustive]
    Logged {
        /// The object that the container belongs to.
        object: ObjectRef,
        /// The new lines.
        logs: Logs,
    },
    /// An object is no longer among those selected, or among the members of one, and will not be in the report.
    #[non_exhaustive]
    Unselected {
        /// Which object.
        object: ObjectRef,
    },
    /// A step of a plan began or ended.
    Step(StepReport),
    /// A stage of a change to a release began or ended.
    #[non_exhaustive]
    Stage {
        /// The release's name.
        release: String,
        /// The revision that is being deployed, if one is.
        revision: Option<u32>,
        /// Which stage, and how it has ended.
        stage: StageReport,
    },
    /// A port-forward has begun.
    #[non_exhaustive]
    Listening {
        /// The ports, in the order in which they were asked for.
        ports: Vec<ForwardedPort>,
    },
    /// The pods of an unsettled object changed. Only the command line's live view gets it.
    #[doc(hidden)]
    Pods(ObjectRef, Vec<PodLine>),
}

/// One socket of a port-forward.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ForwardedPort {
    /// Where it listens.
    pub local: SocketAddr,
    /// The pod's port.
    pub remote: u16,
}

#[doc(hidden)]
impl Update {
    pub fn notice(message: impl Into<String>) -> Self {
        Self::Notice { object: None, message: message.into() }
    }

    pub fn listening(ports: Vec<(SocketAddr, u16)>) -> Self {
        Self::Listening { ports: ports.into_iter().map(|(local, remote)| ForwardedPort { local, remote }).collect() }
    }

    pub(crate) fn notice_about(object: ObjectRef, message: impl Into<String>) -> Self {
        Self::Notice { object: Some(object), message: message.into() }
    }
}
