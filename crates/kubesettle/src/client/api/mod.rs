//! Speaking to the API server: requests, their failures, and retries.

mod built_in;
mod call;
mod classify;
mod discovery;
mod expected;
mod failure;
mod horizon;
mod lines;
mod retry;
mod throttle;
mod transport;

pub use call::Call;
pub use classify::Circumstances;
pub use discovery::{Discovery, Served, Survey, Trouble};
pub use failure::{Failure, Rejection};
pub use horizon::LatestResourceVersions;
pub use retry::{GaveUp, Halt, Retry, Unreachable};
pub use throttle::Throttle;
pub use transport::{Answer, Transport};
