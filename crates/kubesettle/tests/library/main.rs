//! The library as another program uses it, with its own client. The CLI's tests cover the rules and network faults.

#![expect(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail it as the test itself would")]

mod examples;
mod gitops;
mod operations;
mod own_rules;
mod own_writes;
mod releases;
mod snapshots;
mod support;
