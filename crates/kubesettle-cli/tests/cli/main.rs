//! The real binary against a real control plane.
//!
//! No test depends on speed. A test holds a pod at one stage, reads on until kubesettle says that it waits for that,
//! and only then lets the pod go on.

#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used, reason = "helpers of tests fail by panicking")]

mod causes;
mod certificates;
mod changes;
mod conditions;
mod configuration;
mod connecting;
mod containers;
mod contents;
mod custom_resources;
mod debug_log;
mod deleting;
mod diagnosis;
mod diff;
mod drop_in;
mod equivalents;
mod faults;
mod forwarding;
mod gitops;
mod helm;
mod help;
mod in_cluster;
mod input;
mod kinds;
mod kubeconfigs;
mod layers;
mod load;
mod log;
mod manual;
mod network;
mod oidc;
mod ordering;
mod outputs;
mod ownership;
mod permissions;
mod plans;
mod pod_secrets;
mod proxies;
mod recordings;
mod releases;
mod safety;
mod scaling;
mod services;
mod status;
mod stored;
mod support;
mod terminal;
mod unread_output;
mod waiting;
mod workloads;
mod writing;
