//! Why objects cannot be put in an order.

use super::Wave;
use crate::model::reference::ObjectRef;

/// The index of the object to point at, and why there is no order.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct OrderingError(pub usize, pub OrderingCause);

/// Why there is no order. Each `entry` is one of a `depends-on`, as it was written.
#[derive(Debug, thiserror::Error)]
pub enum OrderingCause {
    #[error("{object} depends on {entry}, which is not among these manifests (a kind needs its full name)")]
    MissingDependency { object: Box<ObjectRef>, entry: String },
    #[error("{object} depends on {entry}, which could be several objects")]
    AmbiguousDependency { object: Box<ObjectRef>, entry: String },
    /// Each object waits for the next, and the last for the first.
    #[error("these objects depend on each other in a cycle: {}", describe_cycle(.0))]
    Cycle(Vec<ObjectRef>),
    #[error(
        "these objects form a cycle: {object} in {wave} depends on {dependency} in {later_wave}, which waits for it"
    )]
    DependencyInLaterWave { object: Box<ObjectRef>, wave: Wave, dependency: Box<ObjectRef>, later_wave: Wave },
}

fn describe_cycle(objects: &[ObjectRef]) -> String {
    let names: Vec<_> = objects.iter().chain(objects.first()).map(ObjectRef::to_string).collect();
    names.join(" -> ")
}
