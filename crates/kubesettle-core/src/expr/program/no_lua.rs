//! Takes the place of Lua in a build without it.

use jiff::Timestamp;

use super::{EvalError, Health, Reads, ScriptError};
use crate::json::Json;

#[derive(Debug)]
pub enum Script {}

impl Script {
    pub fn compile(_: &str) -> Result<Self, ScriptError> {
        Err(ScriptError { line: 1, message: "this build has no Lua; turn on the Cargo feature `lua`".to_owned() })
    }

    pub fn reads(&self) -> &Reads {
        match *self {}
    }

    pub fn run(&self, _: &Json, _: Timestamp) -> Result<Health, EvalError> {
        match *self {}
    }
}
