//! The notices that the licences of our dependencies ask a binary to come with.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use anyhow::{Context, Result};
use cargo_metadata::{DependencyKind, Metadata, Package};

/// Each text once, under the crates that have it.
pub fn of_dependencies(metadata: &Metadata, package: &str) -> Result<String> {
    let mut holders = BTreeMap::<String, Vec<String>>::new();
    for dependency in dependencies(metadata, package)? {
        let licence = dependency.license.as_deref().unwrap_or("a licence of its own");
        for text in texts(dependency)? {
            holders.entry(text).or_default().push(format!("{} {} ({licence})", dependency.name, dependency.version));
        }
    }
    let rule = "=".repeat(80);
    Ok(holders.iter().map(|(text, crates)| format!("{rule}\n{}\n\n{text}\n\n", crates.join("\n"))).collect())
}

/// The dependencies of build scripts count too, since Lua's source comes as one.
fn dependencies<'a>(metadata: &'a Metadata, package: &str) -> Result<Vec<&'a Package>> {
    let graph = metadata.resolve.as_ref().context("cargo gave no graph of dependencies")?;
    let top = metadata
        .packages
        .iter()
        .find(|candidate| candidate.name == package)
        .with_context(|| format!("no {package}"))?;
    let mut reached = BTreeSet::new();
    let mut pending = vec![&top.id];
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            let edges = graph[id].deps.iter();
            let shipped =
                edges.filter(|edge| edge.dep_kinds.iter().any(|info| info.kind != DependencyKind::Development));
            pending.extend(shipped.map(|edge| &edge.pkg));
        }
    }
    Ok(reached.into_iter().map(|id| &metadata[id]).filter(|package| package.source.is_some()).collect())
}

fn texts(package: &Package) -> Result<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    let mut folders = vec![package.manifest_path.with_file_name("").into_std_path_buf()];
    // The C code inside a crate has notices of its own.
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().to_uppercase();
            if entry.file_type()?.is_dir() {
                folders.push(entry.path());
            } else if ["LICEN", "COPYING", "NOTICE"].iter().any(|prefix| name.starts_with(prefix))
                && !name.ends_with(".RS")
            {
                texts.insert(String::from_utf8_lossy(&fs::read(entry.path())?).trim().to_owned());
            }
        }
    }
    if texts.is_empty() {
        let source = package.repository.as_deref().unwrap_or("their source");
        texts.insert(format!("These crates come with no text. It is at {source}"));
    }
    Ok(texts)
}
