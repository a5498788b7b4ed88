//! Releases in a [simulation](super::timeline::simulation): no object is forgotten or wrongly deleted, and the next run
//! always goes on.
//!
//! | module | job |
//! | --- | --- |
//! | `commands` | Builds manifests, and the commands that deploy them |
//! | `driver` | Answers a release's requests, as the library does |
//! | `scenario` | Runs commands, and notes who has written what |
//! | `invariants` | What must hold at each write, and after a run that has settled |
//! | each other file | The tests of one subject |

mod commands;
mod driver;
mod invariants;
mod scenario;

mod adoption;
mod decisions;
mod faults;
mod hooks;
mod races;
mod revisions;
