//! The result of a diff, as its caller gets it.

use std::fmt;

use serde_json::Value;

use crate::{DiffDigest, Location, ObjectRef};

/// What a deploy would change, and what would follow from that. It has no value of a Secret.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diff {
    /// Each object of the manifests in the order given, and then those that have left a release.
    pub objects: Vec<ObjectDiff>,
    /// What would follow, what would go wrong and what could not be checked, in the order of their kinds.
    pub consequences: Vec<Consequence>,
    /// Stands for these changes. `None` if one would be refused or is not known, and for a plan.
    pub digest: Option<DiffDigest>,
    /// Whether something could not be read, so that there may be changes which are not listed.
    pub is_incomplete: bool,
}

impl Diff {
    /// Whether the deploy would change anything, or may. A hook that runs again as it is does not count.
    pub fn has_changes(&self) -> bool {
        self.is_incomplete || self.objects.iter().any(|object| object.is_change)
    }

    /// Whether a write or a deletion would be refused.
    pub fn is_refused(&self) -> bool {
        self.consequences.iter().any(|consequence| consequence.kind == ConsequenceKind::Refusal)
    }
}

/// What would happen to one object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectDiff {
    /// Which object. A name that is generated for each run ends in `*`.
    pub object: ObjectRef,
    /// Where its manifest begins, if it has one.
    pub location: Option<Location>,
    /// The step of a plan that it belongs to, as `PHASE/STEP`.
    pub step: Option<String>,
    /// What would be done to it.
    pub action: DiffAction,
    /// Whether it counts as a change. A hook does if its manifest has changed, and a kept object when it is first kept.
    pub is_change: bool,
    /// Why it is kept or would be refused.
    pub reason: Option<String>,
    /// Why the server has not checked the write, so that the fields were compared on the client.
    pub unchecked: Option<String>,
    /// The object as it is, without its status and bookkeeping. `None` if it does not exist or no field changes.
    pub before: Option<Value>,
    /// The object as it would be. `None` if it would not exist or no field changes.
    pub after: Option<Value>,
    /// The fields that differ, if there is both a `before` and an `after`.
    pub fields: Vec<FieldChange>,
}

/// What a deploy would do to an object. It displays as a stable name, such as `create`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum DiffAction {
    /// It does not exist yet.
    Create,
    /// It exists, and some of its fields change.
    Update,
    /// It exists, and joins the release.
    Adopt,
    /// It is deleted and created again.
    Recreate,
    /// It is a hook or has a generated name, and is created for each deploy.
    Hook,
    /// It has left the manifests of its release, and is deleted.
    Prune,
    /// A step of a plan deletes it.
    Delete,
    /// It would have been deleted or rolled back, and stays as it is.
    Keep,
    /// Its write or deletion would be refused.
    Refuse,
    /// It cannot be read.
    Unknown,
    /// It is as its manifest has it.
    Unchanged,
}

impl fmt::Display for DiffAction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Create => "create",
            Self::Update => "update",
            Self::Adopt => "adopt",
            Self::Recreate => "recreate",
            Self::Hook => "hook",
            Self::Prune => "prune",
            Self::Delete => "delete",
            Self::Keep => "keep",
            Self::Refuse => "refuse",
            Self::Unknown => "unknown",
            Self::Unchanged => "unchanged",
        })
    }
}

/// One field that is added, removed or given another value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FieldChange {
    /// Such as `spec.template.spec.containers[name=app].image`.
    pub path: String,
    /// `None` if it is added.
    pub before: Option<Value>,
    /// `None` if it is removed.
    pub after: Option<Value>,
}

/// One line of a diff's summary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Consequence {
    /// How much it matters.
    pub kind: ConsequenceKind,
    /// The object that it is about, unless it is about several.
    pub object: Option<ObjectRef>,
    /// A sentence that names the object. It can quote text from the cluster.
    pub message: String,
}

/// The kinds of line in a diff's summary. It displays as a stable name, such as `risk`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ConsequenceKind {
    /// What will happen, such as pods that are replaced.
    Effect,
    /// A warning from the server, or a remark on a write.
    Note,
    /// What could not be checked, and why.
    Unchecked,
    /// What is likely to keep the deploy from settling. It does not stop an apply.
    Risk,
    /// What the server or kubesettle would refuse.
    Refusal,
}

impl fmt::Display for ConsequenceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Effect => "effect",
            Self::Note => "note",
            Self::Unchecked => "unchecked",
            Self::Risk => "risk",
            Self::Refusal => "refusal",
        })
    }
}
