//! Runs the `helm` on `PATH`, and takes its output.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use crate::yaml::{MAX_INPUT_BYTES, too_large};

/// The first with `--take-ownership`.
const OLDEST: Version = Version { major: 3, minor: 17 };

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    /// Finds the first word such as `v3.19.0`.
    fn find(text: &str) -> Option<Self> {
        text.split('v').skip(1).find_map(|rest| {
            let mut numbers = rest.split(|character: char| !character.is_ascii_digit());
            Some(Self { major: numbers.next()?.parse().ok()?, minor: numbers.next()?.parse().ok()? })
        })
    }
}

/// Helm's message can quote values and credentials.
#[derive(Debug, thiserror::Error)]
pub enum HelmError {
    #[error("helm is not on PATH; install Helm {}.{} or later", OLDEST.major, OLDEST.minor)]
    NotInstalled,
    #[error("helm {}.{} is too old; install Helm {}.{} or later", .0.major, .0.minor, OLDEST.major, OLDEST.minor)]
    TooOld(Version),
    #[error("`helm version` prints no version")]
    NoVersion,
    #[error("helm cannot be run: {0}")]
    CannotRun(#[from] io::Error),
    #[error("helm has failed ({status}): {message}")]
    Failed { status: ExitStatus, message: String },
    #[error("helm has not printed the revision that it was asked for")]
    UnexpectedOutput,
}

/// Whether a command's program is Helm itself, and not a script.
pub fn is_helm(program: &OsStr) -> bool {
    Path::new(program).file_stem().is_some_and(|name| name == "helm")
}

/// The version of `helm`, if it is one that can render a chart for us.
pub async fn check_version() -> Result<Version, HelmError> {
    let printed = output_of(Command::new("helm").args(["version", "--short"])).await?;
    match Version::find(&printed) {
        Some(version) if version < OLDEST => Err(HelmError::TooOld(version)),
        version => version.ok_or(HelmError::NoVersion),
    }
}

/// What the command prints on stdout. Helm's warnings are dropped, since some quote the values.
pub async fn output_of(command: &mut Command) -> Result<String, HelmError> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Err(HelmError::NotInstalled),
        spawned => spawned?,
    };
    let (stdout, stderr) = tokio::try_join!(read_text(child.stdout.take()), read_text(child.stderr.take()))?;
    let status = child.wait().await?;
    if status.success() {
        return Ok(stdout);
    }
    let message = stderr.split_once("Error: ").map_or(&*stderr, |(_, error)| error);
    Err(HelmError::Failed { status, message: message.trim().to_owned() })
}

async fn read_text(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<String> {
    let mut bytes = Vec::new();
    let mut pipe = pipe.ok_or(ErrorKind::BrokenPipe)?.take(MAX_INPUT_BYTES as u64);
    pipe.read_to_end(&mut bytes).await?;
    if pipe.limit() == 0 {
        return Err(too_large(MAX_INPUT_BYTES));
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_found_in_each_form_that_helm_prints() {
        for (printed, expected) in [
            ("v3.19.0+conda-forge+g5a0d4fe\n", Some((3, 19))),
            ("Client: v2.17.0+ga690bad", Some((2, 17))),
            (r#"version.BuildInfo{Version:"v4.2", GoVersion:"go1.26.3"}"#, Some((4, 2))),
            ("version unknown", None),
        ] {
            assert_eq!(Version::find(printed).map(|version| (version.major, version.minor)), expected, "{printed}");
        }
    }
}
