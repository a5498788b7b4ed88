//! Checks, before an apply, the namespaces that it writes to and does not own.
//!
//! For its first seconds the deletion of a namespace shows on none of its objects, and the server accepts updates.

use std::collections::{BTreeSet, HashSet};

use crate::model::resource::NAMESPACES;
use crate::spec::target::TargetSpec;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{Existing, TargetId, Tracker};

#[derive(Default)]
pub struct NamespaceCheck(Vec<(TargetId, TargetSpec)>);

impl NamespaceCheck {
    pub fn begin(names: BTreeSet<&str>, tracker: &mut Tracker) -> Self {
        let specs = names.into_iter().map(|name| TargetSpec::named(NAMESPACES, "", name));
        Self(specs.map(|spec| (tracker.add_target(spec.clone(), Origin::Named, Role::Background), spec)).collect())
    }

    /// `None` until all have been read. Then, once, the namespaces that are being deleted.
    ///
    /// A namespace that cannot be read passes with no warning, since few users may list namespaces.
    pub fn terminating(&mut self, tracker: &mut Tracker) -> Option<HashSet<String>> {
        if self.0.iter().any(|(_, spec)| matches!(tracker.existing(spec), Existing::NotYetListed)) {
            return None;
        }
        let is_terminating =
            |spec: &&TargetSpec| matches!(tracker.existing(spec), Existing::Present(live) if live.is_terminating());
        let terminating =
            self.0.iter().map(|(_, spec)| spec).filter(is_terminating).map(|spec| spec.name.clone()).collect();
        for (id, _) in self.0.drain(..) {
            tracker.remove_target(id);
        }
        Some(terminating)
    }
}
