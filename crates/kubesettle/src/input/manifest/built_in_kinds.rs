//! The names of the built-in kinds, for when no server can be asked.

use kubesettle_core::internal::model::BuiltInKind;

/// The kinds in this API group.
pub fn of(group: &str) -> impl Iterator<Item = &'static str> {
    BuiltInKind::in_group(group).map(|row| row.kind)
}

/// The first API group that has this kind.
pub fn group_of(kind: &str) -> Option<&'static str> {
    BuiltInKind::named(kind).map(|row| row.group)
}
