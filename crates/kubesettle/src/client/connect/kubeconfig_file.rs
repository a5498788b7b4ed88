//! Reads one kubeconfig file as kubectl does. No error quotes a value, which may be a credential.

use std::fs::File;
use std::io;
use std::path::{MAIN_SEPARATOR, Path};

use kube::config::Kubeconfig;
use serde_json::{Map, Value, json};

use super::oidc;
use crate::util::redact::credential_path;
use crate::yaml::{LineError, parse_last_key_wins, read_stream};

/// Each list of a kubeconfig, and the field that holds the settings of one of its entries.
const LISTS: [(&str, &str); 3] = [("clusters", "cluster"), ("users", "user"), ("contexts", "context")];

#[derive(Debug, thiserror::Error)]
#[error("cannot read the kubeconfig {file}: {reason}")]
pub struct ReadError {
    /// It has been through [`credential_path`].
    file: String,
    reason: ReadErrorKind,
}

#[derive(Debug, thiserror::Error)]
enum ReadErrorKind {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Syntax(#[from] LineError),
    #[error("it is a string and not a map; if it is in base64, decode it")]
    IsText,
    #[error("it is not a map")]
    NotAMap,
    /// serde's own error is dropped, as it quotes the value.
    #[error("{field} has the wrong type or value")]
    InvalidField { field: serde_path_to_error::Path },
}

/// The documents of the file, in order.
pub fn read(file: &Path) -> Result<Vec<Kubeconfig>, ReadError> {
    read_documents(file).map_err(|reason| ReadError { file: credential_path(file), reason })
}

fn read_documents(file: &Path) -> Result<Vec<Kubeconfig>, ReadErrorKind> {
    let content = read_stream(File::open(file)?)?;
    let mut configs = Vec::new();
    for document in parse_last_key_wins(&content)? {
        let mut config = deserialize(document)?;
        resolve_paths(&mut config, file.parent().unwrap_or(file));
        for named in &mut config.auth_infos {
            if let Some(provider) = named.auth_info.as_mut().and_then(|user| user.auth_provider.as_mut()) {
                oidc::set_origin(provider, file, &named.name);
            }
        }
        configs.push(config);
    }
    Ok(configs)
}

fn deserialize(document: Value) -> Result<Kubeconfig, ReadErrorKind> {
    let mut fields = match document {
        Value::Object(fields) => fields,
        Value::Null => Map::new(),
        Value::String(_) => return Err(ReadErrorKind::IsText),
        _ => return Err(ReadErrorKind::NotAMap),
    };
    fields.retain(|name, _| name == "current-context" || LISTS.iter().any(|(list, _)| name == list));
    remove_unset(&mut fields);
    for (list, field) in LISTS {
        let Some(Value::Array(entries)) = fields.get_mut(list) else { continue };
        entries.retain(|entry| !entry.is_null());
        for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
            entry.entry("name").or_insert(json!(""));
            if let Some(Value::Object(settings)) = entry.get_mut(field) {
                add_required_fields(settings, field);
            }
        }
    }
    serde_path_to_error::deserialize(Value::Object(fields))
        .map_err(|error| ReadErrorKind::InvalidField { field: error.path().clone() })
}

/// To Go, a field that is null or an empty string is not set. An extension is a plugin's own, and stays as it is.
fn remove_unset(fields: &mut Map<String, Value>) {
    fields.retain(|_, value| !value.is_null() && *value != "");
    for (name, value) in fields {
        match value {
            _ if name == "extensions" => {}
            Value::Object(inner) => remove_unset(inner),
            Value::Array(items) => items.iter_mut().filter_map(Value::as_object_mut).for_each(remove_unset),
            _ => {}
        }
    }
}

/// kube's types need some fields that Go's do not.
fn add_required_fields(settings: &mut Map<String, Value>, field: &str) {
    if field == "context" {
        settings.entry("cluster").or_insert(json!(""));
    }
    if let Some(Value::Array(extensions)) = settings.get_mut("extensions") {
        extensions.retain(|entry| entry["name"].is_string() && !entry["extension"].is_null());
    }
    if let Some(Value::Array(arguments)) = settings.get_mut("exec").and_then(|plugin| plugin.get_mut("args")) {
        for argument in arguments.iter_mut().filter(|argument| argument.is_null()) {
            *argument = json!("");
        }
    }
}

/// A relative path starts at the kubeconfig's folder. A plugin's bare name is looked up in `PATH`.
fn resolve_paths(config: &mut Kubeconfig, folder: &Path) {
    let resolve = |path: &mut Option<String>| {
        if let Some(path) = path {
            *path = folder.join(&*path).display().to_string();
        }
    };
    for cluster in config.clusters.iter_mut().filter_map(|named| named.cluster.as_mut()) {
        resolve(&mut cluster.certificate_authority);
    }
    for user in config.auth_infos.iter_mut().filter_map(|named| named.auth_info.as_mut()) {
        resolve(&mut user.client_certificate);
        resolve(&mut user.client_key);
        resolve(&mut user.token_file);
        if let Some(plugin) = &mut user.exec
            && plugin.command.as_ref().is_some_and(|command| command.contains(MAIN_SEPARATOR))
        {
            resolve(&mut plugin.command);
        }
    }
}
