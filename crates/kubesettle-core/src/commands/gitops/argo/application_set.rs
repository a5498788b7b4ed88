//! An ApplicationSet that is a member. It keeps the verdict of its own rule, and only leads on to its Applications.

use super::status::key_of;
use crate::commands::gitops::reading::{Inputs, Members, Reading, Stage};
use crate::json::items;

/// Fills in the reading, and returns its stage.
pub fn read(inputs: &Inputs<'_>, reading: &mut Reading) -> Stage {
    reading.members = Members::of(items(&inputs.object.status()["resources"]).iter().map(key_of).collect());
    Stage::Applied(String::new())
}
