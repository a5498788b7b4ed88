//! How to delete.

/// How to delete.
#[derive(Clone, Copy, Default)]
pub struct DeleteSettings {
    /// What becomes of each object's children.
    pub cascade: Cascade,
    /// In seconds, in place of each object's own.
    pub grace_period: Option<u64>,
    /// Whether an object that does not exist is a failure.
    pub must_exist: bool,
    /// Whether the server should only check each deletion.
    pub dry_run: bool,
    /// Whether no deletion is sent at all.
    pub read_only: bool,
    /// Whether to end once the deletions are accepted.
    pub no_wait: bool,
    /// Whether a namespace or a CRD may be deleted with whatever it holds.
    pub with_contents: bool,
}

/// What becomes of the objects that a deleted one owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cascade {
    /// They are deleted after it.
    #[default]
    Background,
    /// They are deleted before it.
    Foreground,
    /// They stay.
    Orphan,
}
