//! Reads and checks what the user gives, with no cluster: manifests, plans, rules and the names of targets.

pub mod chart;
pub mod manifest;
pub mod plan;
pub mod rule_files;
pub mod selector;
pub mod steps;
pub mod targets;
pub mod zarf;
