//! Manifests that kustomize renders.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;

use crate::InputError;
use crate::util::redact::hide_url_credentials;
use crate::yaml::files::read_stream;

const LONGEST_COMPLAINT: u64 = 64 << 10;

pub fn kustomize(folder: &Path) -> Result<Vec<u8>, InputError> {
    let fault = |reason: String| {
        // The folder can be the URL of a repository, which kustomize repeats in its errors.
        let name = folder.to_string_lossy();
        InputError::inaccessible(hide_url_credentials(&format!("cannot render {name}: {reason}"), &name))
    };
    for (program, action) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        if let Some(rendered) = output_of(Command::new(program).args([action, "--"]).arg(folder)) {
            return rendered.map_err(fault);
        }
    }
    Err(fault("neither kustomize nor kubectl is on PATH".to_owned()))
}

/// `None` if there is no such program.
fn output_of(command: &mut Command) -> Option<Result<Vec<u8>, String>> {
    let program = command.get_program().display().to_string();
    match command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => Some(Err(format!("{program} cannot be run: {error}"))),
        Ok(child) => Some(collect(&program, child).unwrap_or_else(|error| Err(error.to_string()))),
    }
}

/// The inner error is the program's own.
fn collect(program: &str, mut child: Child) -> io::Result<Result<Vec<u8>, String>> {
    let (stdout, mut stderr) = child.stdout.take().zip(child.stderr.take()).ok_or(ErrorKind::BrokenPipe)?;
    // Both pipes are emptied at once, as the program stands still when either is full.
    let complaint = thread::Builder::new().spawn(move || {
        let mut start = Vec::new();
        drop(stderr.by_ref().take(LONGEST_COMPLAINT).read_to_end(&mut start));
        drop(io::copy(&mut stderr, &mut io::sink()));
        start
    });
    let read = complaint.and_then(|complaint| Ok((read_stream(stdout)?, complaint)));
    if read.is_err() {
        drop(child.kill());
    }
    let (status, (output, complaint)) = (child.wait()?, read?);
    if status.success() {
        return Ok(Ok(output));
    }
    let complaint = complaint.join().unwrap_or_default();
    Ok(Err(format!("{program} failed ({status}): {}", String::from_utf8_lossy(&complaint).trim())))
}
