//! Reads manifests as kubectl does, and knows the line that each part came from.

mod annotations;
pub mod built_in_kinds;
mod download;
mod hooks;
pub(crate) mod kind_index;
mod kustomize;
mod object;
pub mod template;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use hooks::{Pick, Picked};
use kubesettle_core::internal::json::{Json, Map};
use kubesettle_core::internal::redaction::Redactor;
pub use object::Manifest;
use serde::Serialize;

use super::selector::parse_labels;
use crate::net::web::WebUrl;
use crate::util::redact::hide_url_credentials;
use crate::yaml::{
    Budget, Parameters, content_of, decode_base64, documents, entries_by_name, files, is_subfolder, is_yaml_or_json,
};
use crate::{InputError, Location};

/// Kubernetes objects that have been read from YAML or JSON and checked. Clones share them.
///
/// Reading blocks. After an error the objects before the faulty file are still there, so do not apply it.
#[derive(Clone, Default)]
pub struct Manifests {
    objects: Arc<Vec<Manifest>>,
    sources: Vec<String>,
    /// The hooks that are no part of a deploy, as far as they are valid manifests.
    hooks: Vec<Manifest>,
    /// One for each such hook.
    notes: Vec<String>,
    /// One for each file in a folder that is skipped, though it looks like a manifest.
    skipped_files: Vec<String>,
    /// For those of a plan.
    parameters: Option<Arc<Parameters>>,
    uses_a_secret: bool,
    pub(crate) budget: Budget,
}

impl Manifests {
    /// Adds a file, or the `.yaml`, `.yml` and `.json` files of a folder in the order of their names.
    ///
    /// A path that does not exist is tried as a pattern, such as `app-*.yaml`.
    pub fn read_path(&mut self, path: impl AsRef<Path>) -> Result<(), InputError> {
        self.read_path_in(Path::new(""), path.as_ref(), false)
    }

    /// The same, with the files of all the folders below.
    pub fn read_path_recursively(&mut self, path: impl AsRef<Path>) -> Result<(), InputError> {
        self.read_path_in(Path::new(""), path.as_ref(), true)
    }

    /// The same for a path in this folder, whose own name is never a pattern.
    pub(crate) fn read_path_in(&mut self, folder: &Path, path: &Path, recursive: bool) -> Result<(), InputError> {
        let name = folder.join(path).display().to_string();
        self.sources.push(hide_url_credentials(&name, &name));
        for path in files::matches(folder, path)? {
            if path.is_dir() { self.read_folder(&path, recursive)? } else { self.read_file(&path)? }
        }
        Ok(())
    }

    /// Adds what `kustomize build`, or else `kubectl kustomize`, makes of a folder. The program must be on `PATH`.
    pub fn read_kustomization(&mut self, folder: impl AsRef<Path>) -> Result<(), InputError> {
        let folder = folder.as_ref();
        let name = folder.to_string_lossy();
        self.read_bytes(&format!("{} (rendered)", hide_url_credentials(&name, &name)), &kustomize::kustomize(folder)?)
    }

    /// Adds what is at an `http` or `https` URL. Redirects and the proxy variables are followed.
    pub fn read_url(&mut self, url: &str) -> Result<(), InputError> {
        let url =
            WebUrl::parse(url).map_err(|fault| InputError::new(format!("a manifest's URL is invalid: {fault}")))?;
        self.read_bytes(&url.to_string(), &download::download(&url)?)
    }

    /// Takes in the hooks that are no part of a deploy, such as Helm's tests, which are otherwise skipped.
    pub fn include_hooks(&mut self) {
        Arc::make_mut(&mut self.objects).append(&mut self.hooks);
        self.notes.clear();
    }

    /// Whether it has no object, apart from skipped hooks.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Keeps only the objects with these labels, in the syntax of `kubectl -l`.
    pub fn retain_labelled(&mut self, labels: &str) -> Result<(), InputError> {
        let selector = parse_labels(labels)?;
        for manifests in [Arc::make_mut(&mut self.objects), &mut self.hooks] {
            manifests.retain(|manifest| selector.matches(&manifest.body["metadata"]["labels"]));
        }
        self.sources.iter_mut().rev().take(1).for_each(|last| last.push_str(&format!(" with labels {labels}")));
        Ok(())
    }

    /// Adds the objects in this content. Errors and reports call it `name`.
    pub fn read_bytes(&mut self, name: &str, content: &[u8]) -> Result<(), InputError> {
        self.sources.push(name.to_owned());
        self.parse(name, content)
    }

    /// Adds an object of any type that serializes with its `apiVersion` and `kind`, such as those of k8s-openapi.
    pub fn add_object(&mut self, object: &impl Serialize) -> Result<(), InputError> {
        let name = format!("object {}", self.objects.len() + self.hooks.len() + 1);
        let content = serde_json::to_vec(object);
        self.read_bytes(
            &name,
            &content.map_err(|it| InputError::new(format!("{name} cannot be written as JSON: {it}")))?,
        )
    }

    fn read_folder(&mut self, folder: &Path, recursive: bool) -> Result<(), InputError> {
        for entry in entries_by_name(folder)? {
            let path = entry.path();
            if recursive && is_subfolder(&entry) {
                self.read_folder(&path, true)?;
            } else if !path.is_dir() && is_yaml_or_json(&path) {
                self.read_file(&path)?;
            } else if !path.is_dir() && is_yaml_or_json(entry.file_name().to_ascii_lowercase().as_ref()) {
                self.skipped_files.push(format!("skipped {}, as its ending is not in lower case", path.display()));
            }
        }
        Ok(())
    }

    fn read_file(&mut self, file: &Path) -> Result<(), InputError> {
        self.parse(&file.display().to_string(), &content_of(file)?)
    }

    fn parse(&mut self, name: &str, content: &[u8]) -> Result<(), InputError> {
        let found = documents(content, &mut self.budget).and_then(|mut documents| {
            for (parameters, document) in self.parameters.iter().cycle().zip(&mut documents) {
                self.uses_a_secret |= parameters.fill(document, true, &mut self.budget)?;
            }
            object::read_all(name, documents, &mut self.budget)
        });
        let found = found.map_err(|fault| InputError::at(Location::new(name, fault.line), fault.message))?;
        Arc::make_mut(&mut self.objects).extend(found.manifests);
        self.hooks.extend(found.hooks);
        self.notes.extend(found.notes);
        Ok(())
    }

    /// `budget` is what the steps before have spent.
    pub(crate) fn with_parameters(parameters: Arc<Parameters>, budget: Budget) -> Self {
        Self { parameters: Some(parameters), budget, ..Self::default() }
    }

    /// Whether there is a Secret among them, or a secret parameter in any.
    pub(crate) fn has_secret(&self) -> bool {
        self.uses_a_secret || self.objects.iter().any(|manifest| manifest.is_core("Secret"))
    }

    pub(crate) fn longest_limit(&self) -> Option<Duration> {
        self.objects.iter().filter_map(|manifest| manifest.limit).max()
    }

    /// No objects is an error: a generator that fails and prints nothing must not turn a pipeline green.
    pub(crate) fn objects(&self) -> Result<&[Manifest], InputError> {
        match (self.objects.as_slice(), self.sources.as_slice()) {
            ([], []) => Err(InputError::new("no manifests were given")),
            ([], sources) => {
                let hooks = if self.notes.is_empty() { "" } else { ", but for hooks that are no part of a deploy" };
                Err(InputError::new(format!("there are no objects in {}{hooks}", sources.join(", "))))
            }
            (objects, _) => Ok(objects),
        }
    }
}

/// Shows no content, which may be a Secret's.
impl fmt::Debug for Manifests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Manifests").field("sources", &self.sources).finish_non_exhaustive()
    }
}

/// Knows the `others`, and the values of the Secrets in these manifests, also those of hooks that are skipped.
pub fn redactor<'a>(
    sets: impl IntoIterator<Item = &'a Manifests>,
    others: impl IntoIterator<Item = String>,
) -> Redactor {
    let all: Vec<_> = sets.into_iter().flat_map(|set| set.objects.iter().chain(&set.hooks)).collect();
    let secrets = || all.iter().filter(|manifest| manifest.is_core("Secret")).map(|manifest| &manifest.body);
    let values = secrets().flat_map(secret_values);
    let names = all.iter().flat_map(|it| [Some(&it.name), it.namespace.as_ref()]).flatten().map(String::as_str);
    let names: Vec<_> = names.chain(secrets().flat_map(secret_keys)).collect();
    Redactor::new(values.chain(others.into_iter().map(Vec::from)), &names)
}

/// Messages name them, as when one is missing.
pub fn secret_keys(secret: &Json) -> impl Iterator<Item = &str> {
    ["data", "stringData"].into_iter().filter_map(|field| secret[field].as_object()).flat_map(Map::keys)
}

/// The values of a Secret, as a manifest or the server gives it.
pub fn secret_values(secret: &Json) -> Vec<Vec<u8>> {
    let texts = |field: &str| secret[field].as_object().into_iter().flat_map(Map::values).filter_map(Json::as_str);
    let mut values: Vec<_> = texts("stringData").map(Vec::from).collect();
    for encoded in texts("data") {
        let decoded = decode_base64(encoded);
        // The redactor decodes base64 in a text, but not one line out of several, and not what is malformed.
        if decoded.is_none() || encoded.trim_end().contains('\n') {
            values.push(encoded.into());
        }
        values.extend(decoded);
    }
    values
}
