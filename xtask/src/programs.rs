//! Runs cargo and other programs.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the checkout.
pub fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// A program that runs at the top of the checkout, and may itself run cargo.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // Build scripts watch these, so passing on what cargo has set for this program would make them run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub fn cargo(subcommand: &str) -> Command {
    let mut cargo = command(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args([subcommand, "--locked"]);
    cargo
}

pub fn run(command: &mut Command) -> Result<()> {
    stdout_of(command.stdout(Stdio::inherit()).stdin(Stdio::inherit())).map(drop)
}

pub fn stdout_of(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {program:?}"))?;
    ensure!(output.status.success(), "{program:?} failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
