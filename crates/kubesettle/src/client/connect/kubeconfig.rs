//! Merges kubeconfig files, and chooses the context.

use std::path::PathBuf;

use kube::Config;
use kube::config::Kubeconfig;

use super::error::{ConfigError, FindError};
use super::kubeconfig_file;
use crate::ConnectOptions;
use crate::util::redact::credential_path;

/// The configuration of a context, and a description of its source. The first file to set a value wins.
pub fn load(files: &[PathBuf], options: &ConnectOptions) -> Result<(Config, String), FindError> {
    let invalid = |error: ConfigError| error.with_origin(format!("the kubeconfig {}", names(files)));
    let mut merged = Kubeconfig::default();
    for file in files {
        for config in kubeconfig_file::read(file)? {
            merged = merged.merge(config).map_err(|error| invalid(ConfigError::Kube(Box::new(error))))?;
        }
    }
    let known: Vec<_> = merged.contexts.iter().map(|context| context.name.clone()).collect();
    let source = match options.context.as_ref().or(merged.current_context.as_ref()) {
        Some(name) if known.contains(name) => format!("context {name} in {}", names(files)),
        Some(name) => return Err(invalid(ConfigError::NoContext { name: name.clone(), known })),
        None if options.server.is_some() || options.cluster.is_some() => names(files),
        None => return Err(invalid(ConfigError::NoCurrentContext { known })),
    };
    Ok((options.to_config(merged).map_err(invalid)?, source))
}

/// The names of the files, for a message.
pub fn names(files: &[PathBuf]) -> String {
    let names: Vec<_> = files.iter().map(|file| credential_path(file)).collect();
    if names.is_empty() { "~/.kube/config".to_owned() } else { names.join(" + ") }
}
