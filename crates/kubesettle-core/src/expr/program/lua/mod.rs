//! Argo CD's health checks. Each run gets an interpreter of its own, so nothing is carried from one to the next.

mod clock;
mod pattern;
mod sandbox;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use jiff::Timestamp;
use mlua::chunk::ChunkMode;
use mlua::{Lua, LuaOptions, StdLib};
use regex::Regex;

use self::sandbox::Sandbox;
use super::{EvalError, Health, Reads, ScriptError};
use crate::json::Json;

const MAX_SOURCE_BYTES: usize = 256 * 1024;
/// Lua puts it before the number of the line in each message.
const CHUNK: &str = "=line";

#[derive(Debug)]
pub struct Script {
    source: String,
    reads: Reads,
}

impl Script {
    pub fn compile(source: &str) -> Result<Self, ScriptError> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(ScriptError {
                line: 1,
                message: format!("the script is longer than {MAX_SOURCE_BYTES} bytes"),
            });
        }
        let compile = |lua: Lua| lua.load(source).set_name(CHUNK).set_mode(ChunkMode::Text).into_function().map(drop);
        Lua::new_with(StdLib::NONE, LuaOptions::default()).and_then(compile).map_err(|error| {
            let (line, message) = locate(&error);
            ScriptError { line: line.unwrap_or(1), message }
        })?;
        Ok(Self { source: source.to_owned(), reads: analyze(source) })
    }

    pub fn reads(&self) -> &Reads {
        &self.reads
    }

    pub fn run(&self, object: &Json, now: Timestamp) -> Result<Health, EvalError> {
        let sandbox = Sandbox::new(now).map_err(|error| EvalError::Error(locate(&error).1))?;
        let health = sandbox.run(CHUNK, &self.source, object).and_then(health);
        match health {
            _ if sandbox.is_spent() => Err(EvalError::Overrun),
            Err(error) if is_out_of_memory(&error) => Err(EvalError::Overrun),
            Err(error) => Err(EvalError::Error(match locate(&error) {
                (Some(line), message) => format!("line {line}: {message}"),
                (None, message) => message,
            })),
            Ok(health) => Ok(health),
        }
    }
}

fn health(returned: mlua::Value) -> mlua::Result<Health> {
    const MAX_MESSAGE_CHARS: usize = 4096;
    let table = match returned {
        mlua::Value::Nil => return Ok(Health::default()),
        mlua::Value::Table(table) => table,
        other => return Err(mlua::Error::runtime(format!("it returns a {}, and not a table", other.type_name()))),
    };
    let text = |name: &str| -> mlua::Result<String> {
        let text = table
            .get::<Option<mlua::LuaString>>(name)
            .map_err(|_| mlua::Error::runtime(format!("its {name} is not text")))?;
        Ok(text.map(|text| text.to_string_lossy().trim().chars().take(MAX_MESSAGE_CHARS).collect()).unwrap_or_default())
    };
    Ok(Health { status: text("status")?, message: text("message")? })
}

fn is_out_of_memory(error: &mlua::Error) -> bool {
    match error {
        mlua::Error::CallbackError { cause, .. } => is_out_of_memory(cause),
        other => matches!(other, mlua::Error::MemoryError(_)),
    }
}

/// The line that the message begins with, and the rest of it without the traceback.
fn locate(error: &mlua::Error) -> (Option<usize>, String) {
    const MAX_ERROR_CHARS: usize = 300;
    let message = match error {
        mlua::Error::CallbackError { cause, .. } => return locate(cause),
        mlua::Error::SyntaxError { message, .. } | mlua::Error::RuntimeError(message) => message.clone(),
        other => other.to_string(),
    };
    let first: String = message.lines().next().unwrap_or_default().chars().take(MAX_ERROR_CHARS).collect();
    // Drops the line number of an error in our own wrappers, whose chunk has no name.
    let message = match first.strip_prefix(':').and_then(|rest| rest.split_once(": ")) {
        Some((_, rest)) => rest,
        None => &first,
    };
    match message.strip_prefix("line:").and_then(|rest| rest.split_once(": ")) {
        Some((line, rest)) => (line.parse().ok(), rest.to_owned()),
        None => (None, message.to_owned()),
    }
}

/// What a script reads. This finds only the paths that are spelled out from `obj`.
fn analyze(source: &str) -> Reads {
    static TOKENS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?-u)--[ -~\t]*|\bobj((?:\.\w+)+)|["']([\w./-]+)["']"#).ok());
    let mut reads = Reads { clock: source.contains("os.time") || source.contains("os.date"), ..Reads::default() };
    for found in TOKENS.iter().flat_map(|tokens| tokens.captures_iter(source)) {
        if let Some(path) = found.get(1) {
            reads.note_path(path.as_str().split('.').skip(1).map(str::to_owned).collect());
        }
        reads.texts.extend(found.get(2).map(|text| text.as_str().to_owned()));
    }
    // It may get there by way of a variable.
    reads.note_path(vec!["status".to_owned()]);
    if source.contains("conditions") {
        reads.note_path(["status", "conditions"].map(str::to_owned).into());
    }
    reads
}
