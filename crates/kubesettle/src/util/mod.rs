//! Small helpers that depend on no other module.

pub mod base64;
pub mod digest;
pub mod duration;
pub mod lock;
pub mod redact;
pub mod runtime;
pub mod spelling;
