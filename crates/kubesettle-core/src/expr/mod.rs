//! The languages in which users say what they wait for: conditions, JSONPath, CEL and Lua.

pub mod condition;
pub mod jsonpath;
pub mod program;
