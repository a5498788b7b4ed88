//! Small parts that know nothing of Kubernetes.

pub mod digest;
pub mod duration;
pub mod lock;
pub mod redact;
pub mod spelling;
