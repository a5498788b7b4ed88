//! Takes the place of Lua in a build without it.

use jiff::Timestamp;
use serde_json::Value;

use super::{Fault, Health, Reads, ScriptError};

#[derive(Debug)]
pub enum Script {}

impl Script {
    pub fn compile(_: &str) -> Result<Self, ScriptError> {
        Err(ScriptError { line: 1, message: "this build has no Lua; turn on the Cargo feature `lua`".to_owned() })
    }

    pub fn reads(&self) -> &Reads {
        match *self {}
    }

    pub fn run(&self, _: &Value, _: Timestamp) -> Result<Health, Fault> {
        match *self {}
    }
}
