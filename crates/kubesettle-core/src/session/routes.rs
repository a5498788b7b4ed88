//! Where a port-forward sends new connections.

use crate::model::object::Uid;

/// A pod that can take connections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// Its name.
    pub pod: String,
    /// Tells it from a later pod of that name.
    pub uid: Uid,
    /// For each port that was asked for: its number as the target has it, and the pod's own.
    pub ports: Vec<(u16, u16)>,
}

/// The pods to try, best first. A pod that is left out is not ready, or is going away.
pub type Routes = Vec<Route>;
