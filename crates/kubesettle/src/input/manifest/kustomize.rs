//! Manifests that kustomize renders.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, ChildStderr, Command, ExitStatus, Stdio};
use std::thread;

use crate::InputError;
use crate::util::redact::hide_url_credentials;
use crate::yaml::read_stream;

const MAX_STDERR_BYTES: u64 = 64 << 10;

/// It can quote the credentials in a repository's URL, so it must not leave this module.
#[derive(Debug, thiserror::Error)]
enum RenderError {
    #[error("neither kustomize nor kubectl is on PATH")]
    NotInstalled,
    #[error("{program} cannot be run: {reason}")]
    CannotRun { program: &'static str, reason: io::Error },
    #[error("{program} failed ({status}): {stderr}")]
    Failed { program: &'static str, status: ExitStatus, stderr: String },
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub fn kustomize(folder: &Path) -> Result<Vec<u8>, InputError> {
    render(folder).map_err(|error| {
        // The folder can be the URL of a repository, which kustomize repeats in its errors.
        let name = folder.to_string_lossy();
        InputError::inaccessible(hide_url_credentials(&format!("cannot render {name}: {error}"), &name))
    })
}

fn render(folder: &Path) -> Result<Vec<u8>, RenderError> {
    for (program, subcommand) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        let mut command = Command::new(program);
        command.args([subcommand, "--"]).arg(folder);
        match command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
            Ok(child) => return read_output(program, child),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(reason) => return Err(RenderError::CannotRun { program, reason }),
        }
    }
    Err(RenderError::NotInstalled)
}

fn read_output(program: &'static str, mut child: Child) -> Result<Vec<u8>, RenderError> {
    let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
        return Err(io::Error::from(ErrorKind::BrokenPipe).into());
    };
    // Both pipes are read at once, as the program blocks when either is full.
    let stderr_reader = thread::Builder::new().spawn(move || read_stderr(stderr));
    let read = stderr_reader.and_then(|stderr_reader| Ok((read_stream(stdout)?, stderr_reader)));
    if read.is_err() {
        drop(child.kill());
    }
    let status = child.wait()?;
    let (output, stderr_reader) = read?;
    if !status.success() {
        return Err(RenderError::Failed { program, status, stderr: stderr_reader.join().unwrap_or_default() });
    }
    Ok(output)
}

/// Keeps the start, and discards the rest.
fn read_stderr(mut stderr: ChildStderr) -> String {
    let mut start = Vec::new();
    drop(stderr.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut start));
    drop(io::copy(&mut stderr, &mut io::sink()));
    String::from_utf8_lossy(&start).trim().to_owned()
}
