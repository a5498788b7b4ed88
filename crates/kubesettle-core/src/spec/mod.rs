//! What a command asks of an object: which object it is, its goal, and its annotations about the wait.

pub mod annotations;
pub mod goal;
pub mod target;
