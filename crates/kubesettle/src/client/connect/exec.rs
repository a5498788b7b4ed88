//! Runs a kubeconfig's exec plugin.

use std::collections::HashMap;
use std::io::{self, ErrorKind, IsTerminal};
use std::process::{ExitStatus, Stdio};

use kube::config::{ExecConfig, ExecInteractiveMode};
use kubesettle_core::internal::json::{Json, json};
use tokio::process::Command;

use super::credentials::Grant;
use crate::yaml::parse_value;

/// It names only the program, since its arguments and its output can hold secrets.
#[derive(Debug, thiserror::Error)]
pub enum ExecError {
    #[error("the exec plugin has no command")]
    NoCommand,
    #[error("the exec plugin {program} {reason}")]
    Plugin { program: String, reason: PluginError },
}

#[derive(Debug, thiserror::Error)]
pub enum PluginError {
    #[error("needs a terminal")]
    NeedsTerminal,
    #[error("is not installed")]
    NotInstalled,
    #[error("is not installed: {hint}")]
    NotInstalledWithHint { hint: String },
    #[error("cannot be run: {0}")]
    CannotRun(io::Error),
    #[error("cannot be read: {0}")]
    CannotRead(io::Error),
    #[error("failed ({0})")]
    Failed(ExitStatus),
    #[error("gave neither a token nor a certificate and key")]
    NoCredential,
}

pub async fn run(plugin: &ExecConfig) -> Result<Grant, ExecError> {
    let program = plugin.command.as_deref().ok_or(ExecError::NoCommand)?;
    run_program(program, plugin).await.map_err(|reason| ExecError::Plugin { program: program.to_owned(), reason })
}

async fn run_program(program: &str, plugin: &ExecConfig) -> Result<Grant, PluginError> {
    let interactive = io::stdin().is_terminal() && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    if !interactive && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(PluginError::NeedsTerminal);
    }
    let mut request = json!({
        "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive},
    });
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] =
            serde_json::to_value(cluster).map_err(|error| PluginError::CannotRun(error.into()))?.into();
    }
    let child = Command::new(program)
        .args(plugin.args.iter().flatten())
        .envs(plugin.env.iter().flatten().filter_map(variable))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        // This is where a plugin asks the user to log in, and where it says why it failed.
        .stderr(Stdio::inherit())
        .kill_on_drop(true)
        .spawn()
        .map_err(|error| match (error.kind(), &plugin.install_hint) {
            (ErrorKind::NotFound, Some(hint)) => PluginError::NotInstalledWithHint { hint: hint.clone() },
            (ErrorKind::NotFound, None) => PluginError::NotInstalled,
            _ => PluginError::CannotRun(error),
        })?;
    let output = child.wait_with_output().await.map_err(PluginError::CannotRead)?;
    if !output.status.success() {
        return Err(PluginError::Failed(output.status));
    }
    parse_value(&output.stdout).and_then(grant).ok_or(PluginError::NoCredential)
}

/// An entry with no value sets its variable to the empty string.
fn variable(entry: &HashMap<String, String>) -> Option<(&str, &str)> {
    Some((entry.get("name")?, entry.get("value").map_or("", String::as_str)))
}

fn grant(credential: Json) -> Option<Grant> {
    let field = |name: &str| credential["status"][name].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let grant = Grant {
        token: field("token"),
        identity: field("clientCertificateData").zip(field("clientKeyData")),
        expires: field("expirationTimestamp").and_then(|time| time.parse().ok()),
    };
    if grant.token.is_some() || grant.identity.is_some() { Some(grant) } else { None }
}
