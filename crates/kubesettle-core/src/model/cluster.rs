//! The two clusters that a command can read.

use std::ops::{Index, IndexMut};

/// Which cluster a stream or a request is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ClusterId {
    /// The one that the command is run on.
    #[default]
    Own,
    /// The one to which a GitOps controller deploys, if that is another.
    Members,
}

impl ClusterId {
    pub(crate) const ALL: [Self; 2] = [Self::Own, Self::Members];
}

/// One value for each cluster.
#[derive(Default)]
pub struct PerCluster<T> {
    /// For [`ClusterId::Own`].
    pub own: T,
    /// For [`ClusterId::Members`].
    pub members: T,
}

impl<T> PerCluster<T> {
    /// Calls `make` for each cluster.
    pub fn from_fn(mut make: impl FnMut(ClusterId) -> T) -> Self {
        Self { own: make(ClusterId::Own), members: make(ClusterId::Members) }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        [&self.own, &self.members].into_iter()
    }
}

impl<T> Index<ClusterId> for PerCluster<T> {
    type Output = T;

    fn index(&self, cluster: ClusterId) -> &T {
        match cluster {
            ClusterId::Own => &self.own,
            ClusterId::Members => &self.members,
        }
    }
}

impl<T> IndexMut<ClusterId> for PerCluster<T> {
    fn index_mut(&mut self, cluster: ClusterId) -> &mut T {
        match cluster {
            ClusterId::Own => &mut self.own,
            ClusterId::Members => &mut self.members,
        }
    }
}
