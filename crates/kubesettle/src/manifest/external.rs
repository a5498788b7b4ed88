//! Manifests that another program fetches or renders.

use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::InputError;

pub fn kustomize(folder: &Path) -> Result<Vec<u8>, InputError> {
    let fault = |reason: String| InputError::new(format!("cannot render {}: {reason}", folder.display()));
    for (program, action) in [("kustomize", "build"), ("kubectl", "kustomize")] {
        if let Some(rendered) = output_of(Command::new(program).args([action, "--"]).arg(folder)) {
            return rendered.map_err(fault);
        }
    }
    Err(fault("neither kustomize nor kubectl is on PATH".to_owned()))
}

/// curl brings the system's certificates, its proxies and redirects, none of which the cluster's client should follow.
pub fn download(url: &str) -> Result<Vec<u8>, InputError> {
    let flags = "--fail --silent --show-error --location --globoff --max-time 120 --proto =http,https --url";
    let content = output_of(Command::new("curl").args(flags.split(' ')).arg(url));
    let content = content.unwrap_or_else(|| Err("curl is not on PATH".to_owned()));
    content.map_err(|reason| InputError::new(format!("cannot download {}: {reason}", without_credentials(url))))
}

/// A URL can carry a password before its host, and a token in its query.
pub fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split('?').next().unwrap_or(url).split_once("://").unwrap_or(("", ""));
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    format!("{scheme}://{}{path}", authority.rsplit('@').next().unwrap_or(authority))
}

/// `None` if there is no such program.
fn output_of(command: &mut Command) -> Option<Result<Vec<u8>, String>> {
    let program = command.get_program().display().to_string();
    Some(match command.stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => return None,
        Err(error) => Err(format!("{program} cannot be run: {error}")),
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            Err(format!("{program} failed ({}): {}", output.status, String::from_utf8_lossy(&output.stderr).trim()))
        }
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_url_is_shown_without_its_credentials() {
        assert_eq!(super::without_credentials("https://me:pw@a.test/b@1/c.yaml?token=x"), "https://a.test/b@1/c.yaml");
    }
}
