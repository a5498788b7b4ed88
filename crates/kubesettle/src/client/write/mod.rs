//! Carries out the writes that the core asks for.

mod apply;
mod attempt;
mod autoscalers;
mod claims;
mod conflict;
mod creation;
mod delete;
mod gone_versions;
mod nulls;
mod plain;
mod refusal;
mod update;

pub use apply::{Ending, Writer};
pub use autoscalers::Autoscalers;
pub use creation::Creation;
pub use delete::{delete, deletion};
pub use plain::plain;
