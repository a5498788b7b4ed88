//! All that talks to the cluster: connections, discovery, streams and writes.

pub mod api;
pub mod check;
pub mod connect;
pub mod contents;
pub mod network;
pub mod pod_secrets;
pub mod resolve;
pub mod schema;
pub mod stream;
pub mod tunnel;
pub mod write;
