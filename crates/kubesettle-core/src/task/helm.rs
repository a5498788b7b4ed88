//! A wait for a revision that Helm deploys. The driver reads Helm's record, so that its Secrets do not pass through here.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::release::ReleaseId;
use crate::spec::target::TargetSpec;

/// Asks for a wait on a release of Helm's. The driver knows which revision.
pub struct HelmWait {
    /// Which release.
    pub id: ReleaseId,
    /// Whether to end with the first verdicts.
    pub checks_once: bool,
    /// Whether the driver runs Helm, and so knows that a pending revision is still being worked on.
    pub runs_helm: bool,
}

/// How far Helm has got with the revision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum HelmState {
    /// It is still to come.
    #[default]
    Absent,
    /// Helm has not finished with it.
    Pending,
    /// Helm has run its hooks and written its objects.
    Deployed,
    /// It has failed, or it is no longer the release's latest.
    Failed,
}

/// How far Helm has got with the hooks of one event. Recordings store it as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HookProgress {
    /// The revision has none.
    #[default]
    None,
    /// One has not started. Helm may be waiting until its earlier run has been deleted, or have been given `--no-hooks`.
    NotAllStarted,
    /// The last may still be running.
    AllStarted,
}

/// What Helm's record says now.
#[derive(Default)]
pub struct HelmUpdate {
    /// The state of the revision.
    pub state: HelmState,
    /// That state as a sentence, which names the revision.
    pub message: String,
    /// When Helm recorded the revision, by the server's clock. It does that before its first write.
    pub created_at: Option<Timestamp>,
    /// When Helm last changed the revision's record, by the server's clock.
    pub updated_at: Option<Timestamp>,
    /// The objects of the revision. Only the first update about it has them.
    pub members: Vec<TargetSpec>,
    /// The Jobs and Pods that Helm has started as hooks since the previous update.
    pub hooks: Vec<TargetSpec>,
    /// The Jobs and Pods that Helm is to wait for before it writes the members.
    pub pre_hooks: HookProgress,
    /// Those that it is to wait for afterwards.
    pub post_hooks: HookProgress,
    /// Whether it is the rollback after a failed upgrade, which can have gone on writing beside it.
    pub follows_a_failure: bool,
    /// Whether the hook that Helm has started last has only a `generateName`, so that it cannot be watched.
    pub runs_a_nameless_hook: bool,
}
