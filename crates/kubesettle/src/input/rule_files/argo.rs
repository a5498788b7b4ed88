//! Argo CD's health checks, from its ConfigMap or from a tree of scripts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use kubesettle_core::internal::rules::{Body, RuleSource};

use super::RuleSet;
use crate::yaml::{Document, decode_text, read_error, read_file};
use crate::{InputError, Location};

pub const SCRIPT: &str = "health.lua";
const SINGLE_KEY: &str = "resource.customizations";
const SPLIT_KEYS: &str = "resource.customizations.health.";
const GROUPS_WITHOUT_A_DOT: [&str; 5] = ["apps", "autoscaling", "batch", "extensions", "policy"];

pub fn read_config_map(config_map: &Document, rule_set: &mut RuleSet) -> Result<(), InputError> {
    let Some(data) = config_map.field("data") else { return Ok(()) };
    let mut scripts = BTreeMap::new();
    let documents = match data.field(SINGLE_KEY) {
        Some(text) => text.embedded(&mut rule_set.budget)?,
        None => Vec::new(),
    };
    for document in documents {
        let Some(customizations) = document.as_map() else {
            let message = format!("{SINGLE_KEY} must be a map from GROUP/KIND, but it is {}", document.describe());
            return Err(document.error(message));
        };
        for (name, settings) in customizations {
            let (group, kind) = if name == "*" { ("*", "*") } else { name.split_once('/').unwrap_or(("", name)) };
            scripts.extend(settings.field(SCRIPT).map(|script| ((group.to_owned(), kind.to_owned()), script)));
        }
    }
    for (key, script) in data.as_map().unwrap_or_default() {
        let Some(name) = key.strip_prefix(SPLIT_KEYS) else { continue };
        let (group, kind) = if name == "all" { ("*", "*") } else { name.split_once('_').unwrap_or(("", name)) };
        if kind.contains(['_', '.']) || kind.is_empty() {
            return Err(script.error(format!("expected {SPLIT_KEYS}GROUP_KIND, but this is {key}")));
        }
        scripts.insert((group.to_owned(), kind.to_owned()), script);
    }
    // Among wildcards that match, Argo CD takes any. We take the one that spells out the most.
    let mut scripts = Vec::from_iter(scripts);
    let literal_length = |pattern: &str| pattern.replace('*', "").len();
    scripts.sort_by_key(|((group, kind), _)| Reverse(literal_length(group) + literal_length(kind)));
    for ((group, kind), script) in scripts {
        let text = script
            .as_text()
            .ok_or_else(|| script.error(format!("expected a script, but this is {}", script.describe())))?;
        add(&group, &kind, text, &script.start_of_text(), rule_set)?;
    }
    Ok(())
}

/// Reads a script. The two folders above it name its group and kind, with `_` for `*`.
pub fn read_script(file: &Path, rule_set: &mut RuleSet) -> Result<(), InputError> {
    let name = file.display().to_string();
    let text = decode_text(&name, &read_file(file)?)?;
    let absolute = std::path::absolute(file).map_err(|error| read_error(file, &error))?;
    let mut folders =
        absolute.ancestors().skip(1).filter_map(|folder| Some(folder.file_name()?.to_str()?.replace('_', "*")));
    let is_kind = |kind: &String| {
        kind.starts_with(|first: char| first.is_ascii_alphabetic() || first == '*') && !kind.contains(['.', '-'])
    };
    let start = Location::new(name, 1);
    if text.trim().is_empty() {
        return Err(InputError::at(start, "the script is empty"));
    }
    match (folders.next().filter(is_kind), folders.next(), file.ends_with(SCRIPT)) {
        (Some(kind), Some(group), true) if is_group(&group) => add(&group, &kind, &text, &start, rule_set),
        // The kinds of the core group have no folder above them.
        (Some(kind), _, true) if kind.starts_with(char::is_uppercase) => add("", &kind, &text, &start, rule_set),
        _ => Err(InputError::at(start, format!("nothing says which kind this is for; put it at GROUP/KIND/{SCRIPT}"))),
    }
}

fn is_group(folder: &str) -> bool {
    folder.trim_start_matches('.').contains('.') || folder == "*" || GROUPS_WITHOUT_A_DOT.contains(&folder)
}

fn add(group: &str, kind: &str, script: &str, start: &Location, rule_set: &mut RuleSet) -> Result<(), InputError> {
    let kinds = if kind == "*" { Vec::new() } else { vec![kind.to_owned()] };
    let source =
        RuleSource { group: group.to_owned(), kinds, origin: start.to_string(), body: Body::Lua(script.to_owned()) };
    rule_set.add(source, |_, line| Location::new(&start.file, start.line + line - 1))
}
