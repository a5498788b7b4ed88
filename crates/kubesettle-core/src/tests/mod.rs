//! Tests that run whole commands in memory, with a file for each subject, and the parts that they are built from:
//!
//! - [`fixtures`] builds objects and tasks. The unit tests of other modules use it too.
//! - [`cluster`] stands in for the API server, and has simulated controllers and stream faults.
//! - [`timeline`] drives a command against that cluster, on a clock that the test owns.

pub mod cluster;
pub mod fixtures;
mod timeline;

mod costs;
mod deleting;
mod diagnoses;
mod forwarding;
mod gitops;
mod goals;
mod histories;
mod many_gates;
mod old_pods;
mod operators;
mod ordering;
mod patience;
mod plans;
mod probes;
mod reading;
mod releases;
mod rollouts;
mod scaling;
mod services;
mod swaps;
mod writing;
