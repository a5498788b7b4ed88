//! Runs what users and the catalogue write. CEL and Lua run within limits, with nothing to see but the object.

mod budget;
mod cel;
mod function;
#[cfg_attr(not(feature = "lua"), path = "no_lua.rs")]
mod lua;
mod reads;

pub use self::cel::{AbsentCondition, Expression};
pub use self::function::Function;
pub use self::lua::Script;
pub use self::reads::Reads;

/// Why a program gave no answer.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvalError {
    /// Most often a field that is not set yet, so another version of the object may do better.
    #[error("{0}")]
    Error(String),
    #[error("it returns {0}, not a boolean")]
    NotBoolean(String),
    #[error("it exceeded its limit on steps, time or memory")]
    Overrun,
}

/// What one of Argo CD's health checks returns.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Health {
    /// Empty if the script has no opinion.
    pub status: String,
    pub message: String,
}

/// A script that does not compile.
#[derive(Debug)]
pub struct ScriptError {
    /// Counted from 1.
    pub line: usize,
    pub message: String,
}
