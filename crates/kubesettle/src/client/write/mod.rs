//! Carries out the writes that the core asks for.

mod apply;
mod attempt;
mod autoscalers;
mod conflict;
mod creation;
mod delete;
mod nulls;
mod pvc_resize;
mod refusal;
mod removed_versions;
mod request;
mod update;

pub use apply::{WriteOutcome, Writer};
pub use autoscalers::Autoscalers;
pub use creation::DryRunCreate;
pub use delete::{delete, delete_call};
pub use refusal::Refusal;
pub use request::send_request;
