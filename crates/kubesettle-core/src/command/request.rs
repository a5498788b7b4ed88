//! What a command asks the driver to send, and what comes back.

use std::sync::Arc;

use serde_json::Value;

use crate::api::ownership::Ownership;
use crate::tracker::spec::TargetSpec;

/// Pairs a reply with its request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RequestId(pub(super) usize);

/// A write. The driver retries it until it has a final answer or the command ends.
pub enum Request {
    /// A server-side apply.
    Apply(ApplyRequest),
}

/// A server-side apply of one object.
pub struct ApplyRequest {
    /// Which object.
    pub target: TargetSpec,
    /// The manifest.
    pub body: Value,
    /// Whose fields it may take.
    pub ownership: Arc<Ownership>,
    /// Whether the server should only check it.
    pub dry_run: bool,
    /// Whether to read the object first, because it has, or may have, a manager to take over.
    pub read_first: bool,
    /// Whether its kind or namespace comes from this same command, so that the server may not know it yet.
    pub rests_on_this_run: bool,
}

/// News of a request. All but `Retrying` and `Warning` are final.
pub enum Reply {
    /// The server accepted the apply.
    Applied(Applied),
    /// A dry run cannot check it, since its kind or namespace does not exist yet.
    Uncheckable,
    /// The server refused for good, for this reason.
    Refused(String),
    /// An attempt failed for this reason, and another will follow.
    Retrying(String),
    /// The server sent this warning.
    Warning(String),
}

/// An accepted apply.
pub struct Applied {
    /// The object as the server returned it.
    pub object: Value,
    /// Whether the write created it.
    pub created: bool,
    /// The object before the write, if it was read first.
    pub before: Option<Value>,
}
