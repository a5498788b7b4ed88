//! Converts between the types that commands use and their stored forms in [`format`](super::format).
//!
//! Each stored type has its two directions side by side: `record` makes it, and masks its private values, and `restore`
//! turns it back.

mod feed;
mod gitops;
mod helm;
mod release;
mod request;
mod settings;
mod target;
mod task;

use std::time::Duration;

use jiff::Timestamp;

pub use self::request::request_key;
use super::format::Nanos;

pub fn nanos(duration: Duration) -> Nanos {
    duration.as_nanos().try_into().unwrap_or(Nanos::MAX)
}

pub fn parse_time(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}
