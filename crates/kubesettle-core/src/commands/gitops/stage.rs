//! The stages of a wait for a controller.

use crate::tracker::streams::NotSynced;

/// How far the controller has got, with a message for the user.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Stage {
    /// Something that the answer depends on is still being read.
    #[default]
    Unread,
    /// It has yet to see the commit, or to apply it.
    Waiting(String),
    /// It will not go on until someone lets it.
    Paused(String),
    /// It has met an error that a retry may get past, so this fails only after the patience.
    Failing(String),
    Failed(String),
    Applied(String),
    /// The manifest of this member suspends it, so there is nothing to wait for.
    SuspendedByManifest,
}

impl Stage {
    /// The stage while something that it depends on cannot be read.
    pub fn while_unsynced(reason: NotSynced) -> Self {
        match reason {
            NotSynced::Pending => Self::Unread,
            NotSynced::Disconnected(reason) | NotSynced::Denied(reason) => Self::Waiting(reason),
        }
    }
}
