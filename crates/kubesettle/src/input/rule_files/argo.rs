//! Argo CD's health checks, from its ConfigMap or from a tree of scripts.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use kubesettle_core::internal::rules::{Body, RuleSource};

use super::Found;
use crate::yaml::{Document, content_of, decode_text, unreadable};
use crate::{InputError, Location};

pub const SCRIPT: &str = "health.lua";
const SINGLE_KEY: &str = "resource.customizations";
const SPLIT_KEYS: &str = "resource.customizations.health.";

pub fn read_config_map(config_map: &Document, found: &mut Found) -> Result<(), InputError> {
    let Some(data) = config_map.field("data") else { return Ok(()) };
    let mut scripts = BTreeMap::new();
    for all in data.field(SINGLE_KEY).map(|it| it.embedded(&mut found.budget)).transpose()?.unwrap_or_default() {
        let fault = || all.fault(format!("{SINGLE_KEY} must be a map from GROUP/KIND, but it is {}", all.describe()));
        for (name, settings) in all.as_map().ok_or_else(fault)? {
            let (group, kind) = if name == "*" { ("*", "*") } else { name.split_once('/').unwrap_or(("", name)) };
            scripts.extend(settings.field(SCRIPT).map(|script| ((group.to_owned(), kind.to_owned()), script)));
        }
    }
    for (key, script) in data.as_map().unwrap_or_default() {
        let Some(name) = key.strip_prefix(SPLIT_KEYS) else { continue };
        let (group, kind) = if name == "all" { ("*", "*") } else { name.split_once('_').unwrap_or(("", name)) };
        if kind.contains(['_', '.']) || kind.is_empty() {
            return Err(script.fault(format!("expected {SPLIT_KEYS}GROUP_KIND, but this is {key}")));
        }
        scripts.insert((group.to_owned(), kind.to_owned()), script);
    }
    // Among wildcards that match, Argo CD takes any. We take the one that spells out the most.
    let mut scripts = Vec::from_iter(scripts);
    scripts.sort_by_key(|((group, kind), _)| {
        Reverse([group, kind].map(|it| it.replace('*', "").len()).iter().sum::<usize>())
    });
    for ((group, kind), script) in scripts {
        let text = script
            .as_text()
            .ok_or_else(|| script.fault(format!("expected a script, but this is {}", script.describe())))?;
        add(&group, &kind, text, &script.start_of_text(), found)?;
    }
    Ok(())
}

/// Its two folders name its group and kind, with `_` for `*`.
pub fn read_script(file: &Path, found: &mut Found) -> Result<(), InputError> {
    let name = file.display().to_string();
    let text = decode_text(&name, &content_of(file)?)?;
    let absolute = std::path::absolute(file).map_err(|error| unreadable(file, &error))?;
    let mut folders =
        absolute.ancestors().skip(1).filter_map(|folder| Some(folder.file_name()?.to_str()?.replace('_', "*")));
    let is_kind = |kind: &String| {
        kind.starts_with(|it: char| it.is_ascii_alphabetic() || it == '*') && !kind.contains(['.', '-'])
    };
    let start = Location::new(name, 1);
    if text.trim().is_empty() {
        return Err(InputError::at(start, "the script is empty"));
    }
    match (folders.next().filter(is_kind), folders.next(), file.ends_with(SCRIPT)) {
        (Some(kind), Some(group), true)
            if group.trim_start_matches('.').contains('.') || group == "*" || BUILT_IN_GROUPS.contains(&&*group) =>
        {
            add(&group, &kind, &text, &start, found)
        }
        // The kinds of the core group have no folder above them.
        (Some(kind), _, true) if kind.starts_with(char::is_uppercase) => add("", &kind, &text, &start, found),
        _ => Err(InputError::at(start, format!("nothing says which kind this is for; put it at GROUP/KIND/{SCRIPT}"))),
    }
}

/// Every other group has a dot.
const BUILT_IN_GROUPS: [&str; 5] = ["apps", "autoscaling", "batch", "extensions", "policy"];

fn add(group: &str, kind: &str, script: &str, start: &Location, found: &mut Found) -> Result<(), InputError> {
    let kinds = if kind == "*" { Vec::new() } else { vec![kind.to_owned()] };
    let source =
        RuleSource { group: group.to_owned(), kinds, origin: start.to_string(), body: Body::Lua(script.to_owned()) };
    found.add(source, |_, line| Location::new(&start.file, start.line + line - 1))
}
