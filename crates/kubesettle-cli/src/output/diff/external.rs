//! `KUBECTL_EXTERNAL_DIFF`: another program compares two folders of YAML files, laid out as by `kubectl diff`.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::process::Command;

use kubesettle::{InputError, ObjectDiff, ObjectRef};
use serde_json::Value;
use tempfile::TempDir;

use super::unified::yaml;
use crate::output::sanitize;

const VARIABLE: &str = "KUBECTL_EXTERNAL_DIFF";

pub struct ExternalCommand {
    program: String,
    arguments: Vec<String>,
}

/// As in kubectl, the value is split at spaces, and no shell reads it.
pub fn command_from_env() -> Option<ExternalCommand> {
    let value = std::env::var(VARIABLE).ok()?;
    let mut words = value.split_whitespace().map(str::to_owned);
    Some(ExternalCommand { program: words.next()?, arguments: words.collect() })
}

pub fn compare<'a>(command: &ExternalCommand, objects: impl Iterator<Item = &'a ObjectDiff>) -> Result<(), InputError> {
    let ExternalCommand { program, arguments } = command;
    let (mut live, mut merged) = (BTreeMap::new(), BTreeMap::new());
    for object in objects {
        // Several steps of a plan can change one object.
        live.entry(file_name(&object.object)).or_insert(object.before.as_ref());
        merged.insert(file_name(&object.object), object.after.as_ref());
    }
    let unwritable = |error| InputError::new(format!("cannot write the files for {VARIABLE}: {error}"));
    let live = write_folder("LIVE-", &live).map_err(unwritable)?;
    let merged = write_folder("MERGED-", &merged).map_err(unwritable)?;
    // kubectl too puts the arguments after the folders.
    let status = Command::new(program).arg(live.path()).arg(merged.path()).args(arguments).status();
    match status {
        Ok(status) if matches!(status.code(), Some(0 | 1)) => Ok(()),
        Ok(status) => Err(InputError::new(format!("{program}, from {VARIABLE}, has failed with {status}"))),
        Err(error) => Err(InputError::new(format!("cannot run {program}, from {VARIABLE}: {error}"))),
    }
}

/// An object that does not exist is an empty file. The folder is deleted when the result is dropped.
fn write_folder(prefix: &str, files: &BTreeMap<String, Option<&Value>>) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix(prefix).tempdir()?;
    for (name, object) in files {
        std::fs::write(folder.path().join(name), sanitize::content(&yaml(*object)))?;
    }
    Ok(folder)
}

/// `[GROUP.]VERSION.KIND.NAMESPACE.NAME`, in a form that every file system takes.
fn file_name(ObjectRef { api_version, kind, namespace, name, .. }: &ObjectRef) -> String {
    const MAX_BYTES: usize = 240;
    let whole = format!("{}.{kind}.{}.{name}", api_version.replace('/', "."), namespace.as_deref().unwrap_or_default());
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "._-".contains(character);
    let safe: String =
        whole.chars().map(|character| if is_safe(character) { character } else { '_' }).take(MAX_BYTES).collect();
    if safe == whole {
        return safe;
    }
    // Two names must not become the same one.
    format!("{safe}-{:08x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&whole) as u32)
}
