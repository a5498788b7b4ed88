//! `-f`, `-k` and the flags that go with them, read by kubectl's conventions.

use std::path::{Path, PathBuf};

use clap::ArgAction;
use kubesettle::internal::read_stream;
use kubesettle::{InputError, Manifests};

#[derive(clap::Args)]
pub struct FileFlags {
    /// A manifest, a folder of them, a URL, or - for standard input; repeatable
    #[arg(short = 'f', long = "filename", value_name = "FILE", allow_hyphen_values = true)]
    pub paths: Vec<PathBuf>,

    /// Also read subfolders
    #[arg(short = 'R', long, action = ArgAction::SetTrue)]
    pub recursive: Option<bool>,

    /// A folder to render with the kustomize or kubectl on PATH
    #[arg(short, long, value_name = "DIR", conflicts_with = "paths")]
    pub kustomize: Option<PathBuf>,

    /// Only the objects with these labels, such as app=web or 'tier in (a,b)'
    #[arg(short = 'l', long, value_name = "LABELS")]
    pub selector: Option<String>,
}

/// What a command does with subfolders when `-R` is not given. kubectl's commands differ in this.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Subfolders {
    #[default]
    Skip,
    Read,
}

impl FileFlags {
    /// Returns `None` if no file was named.
    pub fn read(&self, subfolders: Subfolders) -> Result<Option<Manifests>, InputError> {
        if self.kustomize.is_none() && self.paths.is_empty() {
            return Ok(None);
        }
        let mut manifests = Manifests::default();
        if let Some(folder) = &self.kustomize {
            manifests.read_kustomization(folder)?;
        }
        let is_recursive = self.recursive.unwrap_or(subfolders == Subfolders::Read);
        for path in self.paths.iter().flat_map(|list| split_at_commas(list)) {
            match path.to_str() {
                Some("-") => {
                    let content = read_stream(std::io::stdin())
                        .map_err(|error| InputError::new(format!("cannot read standard input: {error}")))?;
                    manifests.read_bytes("stdin", &content)?;
                }
                Some(url) if is_url(url) => manifests.read_url(url)?,
                _ if is_recursive => manifests.read_path_recursively(&path)?,
                _ => manifests.read_path(&path)?,
            }
        }
        if let Some(labels) = non_empty_selector(&self.selector)? {
            manifests.retain_labelled(labels)?;
        }
        Ok(Some(manifests))
    }
}

pub fn is_url(text: &str) -> bool {
    text.starts_with("https://") || text.starts_with("http://")
}

/// Refuses an empty selector, because an unset shell variable must not widen the command to everything.
pub fn non_empty_selector(flag: &Option<String>) -> Result<Option<&str>, InputError> {
    if flag.as_ref().is_some_and(|selector| selector.trim().is_empty()) {
        return Err(InputError::new("the selector is empty; for every object, use --all"));
    }
    Ok(flag.as_deref())
}

fn split_at_commas(path: &Path) -> Vec<PathBuf> {
    let list = match path.to_str() {
        Some(list) if !path.exists() => list,
        _ => return vec![path.to_owned()],
    };
    let mut entries: Vec<String> = Vec::new();
    for piece in list.split(',') {
        match entries.last_mut() {
            Some(entry) if continues_url(entry, piece) => entry.push_str(&format!(",{piece}")),
            _ => entries.push(piece.to_owned()),
        }
    }
    entries.into_iter().map(PathBuf::from).collect()
}

/// Whether the comma between the two is in a URL's login or query. An error would show a part of those as a file's name.
fn continues_url(entry: &str, piece: &str) -> bool {
    let Some((_, rest)) = entry.split_once("://") else { return false };
    let is_another_entry = piece == "-" || piece.contains("://") || Path::new(piece).exists();
    (!rest.contains('/') || rest.contains('?')) && !is_another_entry
}
