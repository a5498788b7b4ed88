//! Reads and merges kubeconfig files.

use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{Kubeconfig, KubeconfigError};

use crate::{ConnectError, ConnectOptions};

/// The configuration of a context, and words that say where it came from. The first file to set a value wins.
pub fn load(files: &[PathBuf], options: &ConnectOptions) -> Result<(Config, String), ConnectError> {
    let fault = |what: String| ConnectError(format!("the kubeconfig {} {what}", names(files)));
    let mut merged = Kubeconfig::default();
    for file in files {
        merged = merged.merge(read(file)?).map_err(|error| fault(format!("is not usable: {error}")))?;
    }
    let known: Vec<_> = merged.contexts.iter().map(|context| context.name.as_str()).collect();
    let advice = match known.as_slice() {
        [] => String::new(),
        known => format!("; choose one with --context (it has: {})", known.join(", ")),
    };
    let source = match options.context.as_deref().or(merged.current_context.as_deref()) {
        Some(context) if known.contains(&context) => format!("context {context} in {}", names(files)),
        Some(context) => return Err(fault(format!("has no context {context:?}{advice}"))),
        None if options.server.is_some() || options.cluster.is_some() => names(files),
        None => return Err(fault(format!("has no current context{advice}"))),
    };
    Ok((options.complete(merged).map_err(fault)?, source))
}

fn read(file: &Path) -> Result<Kubeconfig, ConnectError> {
    let mut config = Kubeconfig::read_from(file).map_err(|error| {
        let reason = match error {
            KubeconfigError::ReadConfig(error, _) => error.to_string(),
            // The later lines quote the file, and so perhaps a token.
            KubeconfigError::Parse(error) => {
                error.to_string().lines().next().unwrap_or_default().replace("error: ", "")
            }
            other => other.to_string(),
        };
        ConnectError(format!("cannot read the kubeconfig {}: {reason}", file.display()))
    })?;
    // kubectl writes an empty one into every new file, and does not let that hide a later file's.
    config.current_context.take_if(|context| context.is_empty());
    Ok(config)
}

pub fn names(files: &[PathBuf]) -> String {
    let names: Vec<_> = files.iter().map(|file| file.display().to_string()).collect();
    if names.is_empty() { "~/.kube/config".to_owned() } else { names.join(" + ") }
}
