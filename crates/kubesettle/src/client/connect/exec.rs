//! Runs a kubeconfig's exec plugin.

use std::collections::HashMap;
use std::io::{ErrorKind, IsTerminal};
use std::process::Stdio;

use kube::config::{ExecConfig, ExecInteractiveMode};
use kubesettle_core::internal::json::{Json, json};
use tokio::process::Command;

use super::credentials::Grant;
use crate::yaml::parse_value;

/// Errors name only the program, since its arguments and its output can hold secrets.
pub async fn run(plugin: &ExecConfig) -> Result<Grant, String> {
    let program = plugin.command.as_deref().ok_or("the exec plugin has no command")?;
    let fault = |what: &str| format!("the exec plugin {program} {what}");
    let interactive = std::io::stdin().is_terminal() && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    if !interactive && plugin.interactive_mode == Some(ExecInteractiveMode::Always) {
        return Err(fault("needs a terminal"));
    }
    let mut request = json!({
        "apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive},
    });
    if let Some(cluster) = &plugin.cluster {
        request["spec"]["cluster"] = serde_json::to_value(cluster).map_err(|error| error.to_string())?.into();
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
            (ErrorKind::NotFound, Some(hint)) => fault(&format!("is not installed: {hint}")),
            (ErrorKind::NotFound, None) => fault("is not installed"),
            _ => fault(&format!("cannot be run: {error}")),
        })?;
    let output = child.wait_with_output().await.map_err(|error| fault(&format!("cannot be read: {error}")))?;
    if !output.status.success() {
        return Err(fault(&format!("failed ({})", output.status)));
    }
    parse_value(&output.stdout).and_then(grant).ok_or_else(|| fault("gave neither a token nor a certificate and key"))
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
    (grant.token.is_some() || grant.identity.is_some()).then_some(grant)
}
