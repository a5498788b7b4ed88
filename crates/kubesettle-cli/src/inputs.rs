//! Reads what `-f`, `-k` and the positional words point to, by kubectl's conventions.

use std::path::{Path, PathBuf};

use kubesettle::internal::read_stream;
use kubesettle::{Manifests, ObjectName, Selection, Targets};

use crate::Stop;
use crate::args::{Files, Objects};

/// What goes without saying, which differs from one of kubectl's commands to the next.
#[derive(Clone, Copy, Default)]
pub struct Defaults {
    pub recursive: bool,
    /// Whether a kind with no name means every object of it.
    pub all: bool,
}

/// `None` if no file was named.
pub fn manifests(files: &Files, defaults: Defaults) -> Result<Option<Manifests>, Stop> {
    let mut manifests = Manifests::default();
    match &files.kustomize {
        Some(folder) => manifests.read_kustomization(folder)?,
        None if files.paths.is_empty() => return Ok(None),
        None => {}
    }
    for path in files.paths.iter().flat_map(|list| split_at_commas(list)) {
        match path.to_str() {
            Some("-") => {
                let content = read_stream(std::io::stdin());
                let content = content.map_err(|error| Stop::usage(format!("cannot read standard input: {error}")))?;
                manifests.read_bytes("stdin", &content)?;
            }
            Some(url) if url.starts_with("https://") || url.starts_with("http://") => manifests.read_url(url)?,
            _ if files.recursive.unwrap_or(defaults.recursive) => manifests.read_path_recursively(&path)?,
            _ => manifests.read_path(&path)?,
        }
    }
    if let Some(labels) = selector(&files.selector)? {
        manifests.retain_labelled(labels)?;
    }
    Ok(Some(manifests))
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

/// An unset variable must not widen the command to everything.
fn selector(flag: &Option<String>) -> Result<Option<&str>, Stop> {
    match flag.as_deref() {
        Some(selector) if selector.trim().is_empty() => {
            Err(Stop::usage("the selector is empty; for every object, use --all"))
        }
        other => Ok(other),
    }
}

pub fn targets(objects: &Objects, defaults: Defaults) -> Result<Targets, Stop> {
    if let Some(mut manifests) = manifests(&objects.files, defaults)? {
        // Whoever gives nothing but a hook means that hook.
        if manifests.is_empty() {
            manifests.include_hooks();
        }
        return Ok(Targets::Manifests(manifests));
    }
    let (labels, fields) = (selector(&objects.files.selector)?, selector(&objects.field_selector)?);
    let selects = objects.all || labels.or(fields).is_some();
    match objects.words.as_slice() {
        [list] if !list.contains('/') && (selects || defaults.all) => {
            let mut selection = Selection::new(kinds(list), labels.unwrap_or_default());
            (selection.fields, selection.all_namespaces) =
                (fields.unwrap_or_default().to_owned(), objects.all_namespaces);
            Ok(Targets::Selected(selection))
        }
        _ if selects => Err(Stop::usage("selectors and --all take kinds and no names, as in: deploy,svc -l app=web")),
        [] => Err(Stop::usage("say which objects: KIND/NAME, KIND -l LABELS, KIND --all or -f FILE")),
        [list] if !list.contains('/') => Err(Stop::usage(format!("which {list}? Give a name, -l LABELS or --all"))),
        _ if objects.all_namespaces => Err(Stop::usage("-A takes no names; use --field-selector metadata.name=NAME")),
        words => named(words).map(Targets::Named),
    }
}

fn kinds(list: &str) -> Vec<String> {
    list.split(',').map(str::to_owned).collect()
}

/// The objects in `KIND/NAME...` or `KIND[,KIND...] NAME...`.
pub fn named(words: &[String]) -> Result<Vec<ObjectName>, Stop> {
    // The URL is not quoted, since it can hold a password.
    if words.iter().any(|word| word.starts_with("https://") || word.starts_with("http://")) {
        return Err(Stop::usage("a URL is no object's name; give a manifest's URL with -f"));
    }
    match words {
        [list, names @ ..] if !names.is_empty() && !words.iter().any(|word| word.contains('/')) => Ok(kinds(list)
            .into_iter()
            .flat_map(|kind| names.iter().map(move |name| ObjectName::new(&kind, name)))
            .collect()),
        _ => words.iter().map(|word| Ok(word.parse()?)).collect(),
    }
}
