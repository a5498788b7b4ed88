//! What the unit tests share, and the tests that run whole commands.

pub mod fixtures;
pub mod timelines;
