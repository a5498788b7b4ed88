//! A real Kubernetes control plane on loopback, with simulated nodes, for tests and the demo. It needs no root.

mod api;
mod argo_cd;
mod cluster;
mod identity_provider;
mod node;
mod pki;
mod process;
mod proxy;
mod repository;
mod tls;
mod tools;
mod tunnel;
mod webhook;

pub use api::{Api, eventually};
pub use argo_cd::ArgoCd;
pub use cluster::LocalCluster;
pub use identity_provider::IdentityProvider;
pub use node::{Delay, PortFault, Stage, exit_code_annotation, log_annotation, port_annotation};
pub use pki::Identity;
pub use proxy::{Break, Fault, Proxy, Request};
pub use repository::Repository;
pub use tools::Tools;
pub use tunnel::Tunnel;
