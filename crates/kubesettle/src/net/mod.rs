//! Connections to any server: proxies, TLS, and plain web requests.

pub mod address;
mod cause;
pub mod dial;
pub mod proxy;
pub mod tls;
pub mod web;

pub use self::cause::{cause_chain, root_cause};

/// The `User-Agent` of every request.
pub const USER_AGENT_VALUE: &str = concat!("kubesettle/", env!("CARGO_PKG_VERSION"));
