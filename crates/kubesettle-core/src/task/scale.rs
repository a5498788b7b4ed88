//! What to scale to.

/// A number of replicas, and what must hold before it is set.
#[derive(Clone, Debug)]
pub struct ScaleSpec {
    /// The number to set.
    pub replicas: usize,
    /// The number that it must have now.
    pub current: Option<usize>,
    /// The `resourceVersion` that it must have now.
    pub version: Option<String>,
}
