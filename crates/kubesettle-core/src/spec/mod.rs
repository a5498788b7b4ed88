//! What a command asks of an object: which object it is, its goal, and what its annotations say.

pub mod annotations;
pub mod goal;
pub mod helm_write;
pub mod target;
