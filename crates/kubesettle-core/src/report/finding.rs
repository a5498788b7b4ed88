//! Why an object has not settled.

use std::fmt;

/// The kind of problem that a [`Finding`] describes. It displays as a stable name, such as `crash-loop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Cause {
    /// An image's name cannot be parsed.
    InvalidImageName,
    /// An image cannot be pulled.
    ImagePull,
    /// A Secret, ConfigMap, key or service account that a pod needs does not exist.
    MissingReference,
    /// A quota refuses new pods.
    Quota,
    /// Admission refuses new pods.
    Admission,
    /// The node cannot create or start a container, or has not picked up the pod.
    CannotStart,
    /// A container is killed for its use of memory.
    OutOfMemory,
    /// A container keeps stopping.
    CrashLoop,
    /// A pod that is not restarted, such as a Job's, has failed.
    FailedPod,
    /// A Job has failed, and no pod of it shows why.
    FailedJob,
    /// A StatefulSet does not go on with its update until a broken pod of an earlier revision is ready.
    BlockedByOldPod,
    /// A pod was evicted, preempted or rejected by its node.
    Eviction,
    /// A PersistentVolumeClaim has no volume.
    UnboundClaim,
    /// No node fits a pod.
    Unschedulable,
    /// A volume cannot be attached or mounted.
    VolumeNotMounted,
    /// A readiness, liveness or startup probe fails.
    FailingProbe,
    /// A pod's containers are ready, and a readiness gate is not.
    ReadinessGate,
    /// An init container or a Job's container has not finished.
    StillRunning,
    /// A Deployment has passed its progress deadline.
    ProgressDeadline,
    /// No controller has observed the object, or its newest spec.
    NotObserved,
    /// A load balancer or an Ingress has no address.
    NoAddress,
    /// A port of a Service leads nowhere, or the write has cut a Service off from its pods.
    NoEndpoints,
    /// A finalizer holds up a deletion.
    Finalizer,
    /// A Warning event that none of the other causes explains.
    WarningEvent,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::InvalidImageName => "invalid-image-name",
            Self::ImagePull => "image-pull",
            Self::MissingReference => "missing-reference",
            Self::Quota => "quota",
            Self::Admission => "admission",
            Self::CannotStart => "cannot-start",
            Self::OutOfMemory => "out-of-memory",
            Self::CrashLoop => "crash-loop",
            Self::FailedPod => "failed-pod",
            Self::FailedJob => "failed-job",
            Self::BlockedByOldPod => "blocked-by-old-pod",
            Self::Eviction => "eviction",
            Self::UnboundClaim => "unbound-claim",
            Self::Unschedulable => "unschedulable",
            Self::VolumeNotMounted => "volume-not-mounted",
            Self::FailingProbe => "failing-probe",
            Self::ReadinessGate => "readiness-gate",
            Self::StillRunning => "still-running",
            Self::ProgressDeadline => "progress-deadline",
            Self::NotObserved => "not-observed",
            Self::NoAddress => "no-address",
            Self::NoEndpoints => "no-endpoints",
            Self::Finalizer => "finalizer",
            Self::WarningEvent => "warning-event",
        })
    }
}

/// One reason why an object has not settled, with its evidence and what to do next.
///
/// Pods that have the same problem share one finding. A program should match on [`cause`](Self::cause): the texts are
/// for people, can quote the cluster, and may be worded differently in a later version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Which kind of problem this is.
    pub cause: Cause,
    /// The cause in one line.
    pub summary: String,
    /// The names of all the pods that have it.
    pub pods: Vec<String>,
    /// What was seen. If several pods have the problem, this is about the first.
    pub evidence: Vec<String>,
    /// What the container last printed, if that helps and could be read.
    pub logs: Option<Logs>,
    /// What to do about it.
    pub next_step: String,
}

/// The last lines of one instance of a container.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Logs {
    /// The pod's name.
    pub pod: String,
    /// The container's name.
    pub container: String,
    /// Oldest first.
    pub lines: Vec<String>,
}

/// The state of one pod of an unsettled object, or of several that are alike, for a live view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PodLine {
    /// What kind of state it is in.
    pub state: PodLineState,
    /// Such as "web-0 is starting".
    pub text: String,
    /// How many pods it stands for.
    pub pods: usize,
}

/// A pod's state in a rollout. The variants are in the order in which a live view shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PodLineState {
    /// Something is wrong with it.
    Troubled,
    /// It is starting, or running to completion.
    Busy,
    /// It is of an earlier revision, or being deleted.
    Leaving,
    /// It counts as ready.
    Ready,
}
