//! Requests to the API server, their failures, and retries.
//!
//! A [`Call`] describes a request, and the [`Transport`] makes one attempt at it. [`send_with_retries`] repeats the
//! attempt for as long as `classify` calls the [`Failure`] transient.

mod backoff;
mod built_in;
mod call;
mod classify;
mod discovery;
mod error;
mod expected;
mod failure;
mod lines;
mod message;
mod recent_lists;
mod resource_versions;
mod retry;
mod throttle;
mod transport;

pub use backoff::Backoff;
pub use call::{Call, WriteMode};
pub use classify::RetryContext;
pub use discovery::{DiscoveredResources, Discovery, ServedResource, StartupDelay};
pub use error::{EarlyExit, Unreachable};
pub use failure::{Failure, Rejection, StatusReason};
pub use message::Phrase;
pub use recent_lists::RecentLists;
pub use resource_versions::LatestResourceVersions;
pub use retry::{Retry, RetryError, check_reachable, send_with_retries};
pub use throttle::Throttle;
pub use transport::{ApiResponse, Transport};
