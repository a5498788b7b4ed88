//! What every command is built from: its requests, and the ways to run it.

pub mod child;
pub mod request;
pub mod tracked;
