//! Merges kubeconfig files, and chooses the context.

use std::path::PathBuf;

use kube::Config;
use kube::config::Kubeconfig;

use super::kubeconfig_file;
use crate::util::redact::credential_path;
use crate::{ConnectError, ConnectOptions};

/// The configuration of a context, and words that say where it came from. The first file to set a value wins.
pub fn load(files: &[PathBuf], options: &ConnectOptions) -> Result<(Config, String), ConnectError> {
    let fault = |what: String| ConnectError(format!("the kubeconfig {} {what}", names(files)));
    let mut merged = Kubeconfig::default();
    for file in files {
        for config in kubeconfig_file::read(file).map_err(ConnectError)? {
            merged = merged.merge(config).map_err(|error| fault(format!("is not usable: {error}")))?;
        }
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

pub fn names(files: &[PathBuf]) -> String {
    let names: Vec<_> = files.iter().map(|file| credential_path(file)).collect();
    if names.is_empty() { "~/.kube/config".to_owned() } else { names.join(" + ") }
}
