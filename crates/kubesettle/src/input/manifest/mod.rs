//! Reads manifests as kubectl does, and knows the line that each part came from.

mod annotations;
mod download;
mod helm;
mod hooks;
pub mod kind_index;
mod kustomize;
mod object;
mod release;
mod secrets;
mod template;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::spec::Hook;
use serde::Serialize;

use self::helm::Templates;
pub use self::hooks::{Pick, Picked};
use self::object::Found;
pub use self::object::Manifest;
pub use self::release::StoredSettings;
pub use self::secrets::{redactor, secret_keys, secret_values};
use super::selector::parse_labels;
use crate::InputError;
use crate::net::web::WebUrl;
use crate::util::redact::hide_url_credentials;
use crate::yaml::{
    Budget, LineError, Node, Parameters, RepeatedKeys, SecretUse, entries_by_name, expand_glob, fold_documents,
    is_subfolder, is_yaml_or_json, read_file,
};

/// Kubernetes objects that have been read from YAML or JSON and checked. Clones share them.
///
/// Start from `default()`, and add to it with the `read_` methods or [`add_object`](Self::add_object). They block, and
/// need no cluster. [`Cluster::apply`](crate::Cluster::apply) then writes the objects.
///
/// ```no_run
/// # fn main() -> Result<(), kubesettle::InputError> {
/// let mut manifests = kubesettle::Manifests::default();
/// manifests.read_path("deploy/")?;
/// manifests.read_kustomization("overlays/production")?;
/// manifests.retain_labelled("tier=web")?;
/// # Ok(())
/// # }
/// ```
///
/// # Errors
///
/// Reading fails with an [`InputError`]. Its kind is [`Inaccessible`](crate::InputErrorKind::Inaccessible) if the
/// content cannot be fetched. It is [`Invalid`](crate::InputErrorKind::Invalid), with the file and line, for bad
/// syntax, an invalid object, or input that is too large. No error quotes a Secret's value.
///
/// After an error, the objects of the earlier files are still there. Do not apply such an incomplete set.
#[derive(Clone, Default)]
pub struct Manifests {
    objects: Arc<Vec<Manifest>>,
    sources: Vec<String>,
    /// The hooks that are no part of a deploy, as far as they are valid manifests.
    skipped_hooks: Vec<Manifest>,
    /// The others, which are an error only for a release that would run them.
    invalid_hooks: Vec<(Hook, InputError)>,
    /// Whether a selector has been applied.
    is_filtered: bool,
    /// A note for each skipped hook, valid or not.
    hook_notes: Vec<String>,
    /// A note for each file in a folder that is skipped, though it looks like a manifest.
    file_notes: Vec<String>,
    /// The parameters to fill in, if these are the manifests of a plan's step.
    parameters: Option<Arc<Parameters>>,
    uses_secret_parameter: bool,
    pub(crate) budget: Budget,
}

/// What to do with the folders inside a folder.
#[derive(Clone, Copy, PartialEq)]
pub enum Subfolders {
    Skip,
    Read,
}

/// Where content comes from, which decides how its errors are located.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// The user can open it at a line.
    File,
    /// It is gone once it has been read, so its line is of use only where no template is named.
    Stream,
    /// Like a stream. As in Helm, the last of two keys wins, since the user may not be able to change the chart.
    Helm,
}

impl Manifests {
    /// Adds a file, or the `.yaml`, `.yml` and `.json` files of a folder in the order of their names.
    ///
    /// A path that does not exist is tried as a pattern, such as `app-*.yaml`.
    ///
    /// # Errors
    ///
    /// If a file or folder cannot be read, or a file is [invalid](Self#errors).
    pub fn read_path(&mut self, path: impl AsRef<Path>) -> Result<(), InputError> {
        self.read_path_in(Path::new(""), path.as_ref(), Subfolders::Skip)
    }

    /// Like [`read_path`](Self::read_path), but it also reads all the folders inside a folder.
    ///
    /// # Errors
    ///
    /// As for `read_path`.
    pub fn read_path_recursively(&mut self, path: impl AsRef<Path>) -> Result<(), InputError> {
        self.read_path_in(Path::new(""), path.as_ref(), Subfolders::Read)
    }

    /// Reads a path that is relative to `folder`, whose own name is never a pattern.
    pub(crate) fn read_path_in(
        &mut self,
        folder: &Path,
        path: &Path,
        subfolders: Subfolders,
    ) -> Result<(), InputError> {
        let name = folder.join(path).display().to_string();
        self.sources.push(hide_url_credentials(&name, &name));
        for path in expand_glob(folder, path)? {
            if path.is_dir() { self.read_folder(&path, subfolders)? } else { self.read_file(&path)? }
        }
        Ok(())
    }

    /// Adds what `kustomize build`, or else `kubectl kustomize`, makes of a folder. The program must be on `PATH`.
    ///
    /// # Errors
    ///
    /// If neither program is found, if it fails, or if its output is [invalid](Self#errors).
    pub fn read_kustomization(&mut self, folder: impl AsRef<Path>) -> Result<(), InputError> {
        let folder = folder.as_ref();
        let name = folder.to_string_lossy();
        self.read_bytes(&format!("{} (rendered)", hide_url_credentials(&name, &name)), &kustomize::kustomize(folder)?)
    }

    /// Adds what is at an `http` or `https` URL. Redirects and the proxy variables are followed.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, the download fails or takes over 2 minutes, or the content is [invalid](Self#errors).
    pub fn read_url(&mut self, url: &str) -> Result<(), InputError> {
        let url =
            WebUrl::parse(url).map_err(|error| InputError::new(format!("a manifest's URL is invalid: {error}")))?;
        self.read_bytes(&url.to_string(), &download::download(&url)?)
    }

    /// Includes the hooks that are no part of a deploy, such as Helm's tests, which are otherwise skipped.
    pub fn include_hooks(&mut self) {
        Arc::make_mut(&mut self.objects).append(&mut self.skipped_hooks);
        self.hook_notes.clear();
    }

    /// Whether it has no object, apart from skipped hooks.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// Keeps only the objects with these labels, in the syntax of `kubectl -l`.
    ///
    /// # Errors
    ///
    /// If the selector is invalid.
    pub fn retain_labelled(&mut self, labels: &str) -> Result<(), InputError> {
        let selector = parse_labels(labels)?;
        self.is_filtered = true;
        for manifests in [Arc::make_mut(&mut self.objects), &mut self.skipped_hooks] {
            manifests.retain(|manifest| selector.matches(&manifest.body["metadata"]["labels"]));
        }
        if let Some(last) = self.sources.last_mut() {
            last.push_str(&format!(" with labels {labels}"));
        }
        Ok(())
    }

    /// Adds the objects in this content. Errors and reports call it `name`, or by the template in a
    /// `# Source:` comment of Helm's.
    ///
    /// # Errors
    ///
    /// If the content is [invalid](Self#errors).
    pub fn read_bytes(&mut self, name: &str, content: &[u8]) -> Result<(), InputError> {
        self.sources.push(name.to_owned());
        self.add_content(name, content, Source::Stream)
    }

    /// Adds an object of any type that serializes with its `apiVersion` and `kind`, such as those of k8s-openapi.
    ///
    /// # Errors
    ///
    /// If the object cannot be written as JSON, or is [invalid](Self#errors).
    pub fn add_object(&mut self, object: &impl Serialize) -> Result<(), InputError> {
        let name = format!("object {}", self.objects.len() + self.skipped_hooks.len() + 1);
        let content = serde_json::to_vec(object)
            .map_err(|error| InputError::new(format!("{name} cannot be written as JSON: {error}")))?;
        self.read_bytes(&name, &content)
    }

    fn read_folder(&mut self, folder: &Path, subfolders: Subfolders) -> Result<(), InputError> {
        for entry in entries_by_name(folder)? {
            let path = entry.path();
            if subfolders == Subfolders::Read && is_subfolder(&entry) {
                self.read_folder(&path, subfolders)?;
            } else if !path.is_dir() && is_yaml_or_json(&path) {
                self.read_file(&path)?;
            } else if !path.is_dir() && is_yaml_or_json(entry.file_name().to_ascii_lowercase().as_ref()) {
                self.file_notes.push(format!("skipped {}, as its extension is not in lower case", path.display()));
            }
        }
        Ok(())
    }

    fn read_file(&mut self, file: &Path) -> Result<(), InputError> {
        let source = if file.is_file() { Source::File } else { Source::Stream };
        self.add_content(&file.display().to_string(), &read_file(file)?, source)
    }

    fn add_content(&mut self, name: &str, content: &[u8], source: Source) -> Result<(), InputError> {
        let templates = if source == Source::File { Templates::default() } else { Templates::of(content) };
        let located = |error: LineError| InputError::at(templates.locate(name, error.line), error.message);
        let repeated_keys = if source == Source::Helm { RepeatedKeys::LastWins } else { RepeatedKeys::Refuse };
        let add = |found: &mut Found, mut document: Node, budget: &mut Budget| {
            if let Some(parameters) = &self.parameters {
                let filled = parameters.fill(&mut document, SecretUse::Allowed, budget);
                found.uses_secret_parameter |= filled.map_err(located)?;
            }
            if source == Source::Helm {
                helm::remove_invalid_weights(&mut document);
            }
            found.add_document(name, &templates, document, budget)
        };
        for found in fold_documents(content, repeated_keys, &mut self.budget, located, add)? {
            Arc::make_mut(&mut self.objects).extend(found.manifests);
            self.skipped_hooks.extend(found.hooks);
            self.invalid_hooks.extend(found.invalid_hooks);
            self.hook_notes.extend(found.notes);
            self.uses_secret_parameter |= found.uses_secret_parameter;
        }
        Ok(())
    }

    /// An empty set for a step of a plan. `budget` is what the steps before have spent.
    pub(crate) fn with_parameters(parameters: Arc<Parameters>, budget: Budget) -> Self {
        Self { parameters: Some(parameters), budget, ..Self::default() }
    }

    /// Whether there is a Secret among them, or a secret parameter in any.
    pub(crate) fn has_secret(&self) -> bool {
        self.uses_secret_parameter || self.objects.iter().any(|manifest| manifest.is_core("Secret"))
    }

    /// The longest time limit that an annotation gives.
    pub(crate) fn longest_limit(&self) -> Option<Duration> {
        self.objects.iter().filter_map(|manifest| manifest.limit).max()
    }

    /// No objects is an error: a generator that fails and prints nothing must not turn a pipeline green.
    pub(crate) fn objects(&self) -> Result<&[Manifest], InputError> {
        match (self.objects.as_slice(), self.sources.as_slice()) {
            ([], []) => Err(InputError::new("no manifests were given")),
            ([], sources) => {
                let hooks =
                    if self.hook_notes.is_empty() { "" } else { ", except hooks that are not part of a deploy" };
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
