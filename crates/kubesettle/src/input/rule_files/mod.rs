//! Reads the health checks that a team already has for Flux or Argo CD.

mod argo;
mod flux;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use kubesettle_core::internal::rules::{RuleError, RuleSource, WrittenRule};

use crate::yaml::{Budget, Document, decode_lossy, entries_by_name, is_subfolder, is_yaml_or_json, read_file};
use crate::{InputError, Location, Rules};

/// Each rule is compiled, and compared with all the rules before it.
const MAX_RULES: usize = 5000;
const FORMS: &str =
    "a list of healthCheckExprs, a Flux Kustomization, an argocd-cm ConfigMap, or GROUP/KIND/health.lua";

/// Reads and compiles the rules in these files and folders. Where two have a rule for one kind, the later counts.
///
/// A file can hold Flux's `healthCheckExprs`, as a list or in a Kustomization, or Argo CD's `argocd-cm` ConfigMap. A
/// folder can hold such files, and Argo CD's scripts as `GROUP/KIND/health.lua`. Lua needs the Cargo feature `lua`.
///
/// # Errors
///
/// If a path cannot be read or has no rule, if a rule does not compile, or if one path has two different rules for a
/// kind.
pub fn read_rules<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Result<Rules, InputError> {
    let sets = paths.into_iter().map(|path| read_path(path.as_ref())).collect::<Result<Vec<_>, _>>()?;
    Ok(Rules::new(sets.into_iter().rev().flatten()))
}

/// The rules of one file or folder.
#[derive(Default)]
struct RuleSet {
    rules: Vec<WrittenRule>,
    budget: Budget,
}

impl RuleSet {
    /// Compiles and adds a rule. `locate` gives the location of an error from its key and its line in the script.
    fn add(&mut self, source: RuleSource, locate: impl Fn(Option<&str>, usize) -> Location) -> Result<(), InputError> {
        if self.rules.len() == MAX_RULES {
            return Err(InputError::at(locate(None, 1), format!("with this, there are more than {MAX_RULES} rules")));
        }
        let overlaps = |other: &&RuleSource| {
            let shares_a_kind = other.kinds.iter().any(|kind| source.kinds.contains(kind));
            other.group == source.group && (other.kinds == source.kinds || shares_a_kind)
        };
        // Several Kustomizations often carry the same rule.
        if let Some(earlier) =
            self.rules.iter().map(WrittenRule::source).filter(overlaps).find(|earlier| earlier.body != source.body)
        {
            let kinds = if source.kinds.is_empty() { "*".to_owned() } else { source.kinds.join(",") };
            let message = format!("there is another rule for {}/{kinds} at {}", source.group, earlier.origin);
            return Err(InputError::at(locate(None, 1), message));
        }
        let rule = source.compile().map_err(|RuleError { key, line, mut message }| {
            let location = locate(key, line.unwrap_or(1));
            if let Some(line) = line
                && line != location.line
            {
                message.push_str(&format!(" (line {line} of the script)"));
            }
            InputError::at(location, message)
        })?;
        self.rules.push(rule);
        Ok(())
    }

    /// Other objects are ignored, so a team's whole folder of manifests can be given.
    fn read_document(&mut self, document: &Document) -> Result<(), InputError> {
        let in_spec = document.field("spec").and_then(|spec| spec.field("healthCheckExprs"));
        match (in_spec.or_else(|| document.field("healthCheckExprs")), document.text("kind")) {
            (Some(list), _) => flux::read_list(&list, self),
            _ if flux::is_rule(document) => flux::read_rule(document, self),
            _ if document.as_list().is_some_and(|items| items.iter().any(flux::is_rule)) => {
                flux::read_list(document, self)
            }
            (_, Some("ConfigMap")) => argo::read_config_map(document, self),
            _ => document.items("items").iter().try_for_each(|item| self.read_document(item)),
        }
    }
}

fn read_path(path: &Path) -> Result<Vec<WrittenRule>, InputError> {
    let mut rule_set = RuleSet::default();
    let mut files = Vec::new();
    if path.is_dir() {
        list_files(path, &mut files)?;
    } else {
        files.push(path.to_owned());
    }
    for file in files {
        if file.extension().is_some_and(|extension| extension == "lua") {
            argo::read_script(&file, &mut rule_set)?;
            continue;
        }
        let content = read_file(&file)?;
        if file == path || may_hold_rules(&content) {
            let documents = Document::parse_all(&file.display().to_string(), &content, &mut rule_set.budget)?;
            documents.iter().try_for_each(|document| rule_set.read_document(document))?;
        }
    }
    // A wrong path must not leave objects to be judged by other rules than were meant.
    if rule_set.rules.is_empty() {
        return Err(InputError::new(format!("there are no rules in {}; expected {FORMS}", path.display())));
    }
    Ok(rule_set.rules)
}

/// A folder can also have templates and the like, which are not even YAML.
fn may_hold_rules(content: &[u8]) -> bool {
    const KEYS: [&str; 5] = ["healthCheckExprs", "resource.customizations", "current:", "\"current\"", "awaits"];
    let text = decode_lossy(content);
    !text.contains("{{") || KEYS.iter().any(|key| text.contains(key))
}

/// Lists the files in the order of their names, which is how Argo CD chooses among wildcards.
fn list_files(folder: &Path, files: &mut Vec<PathBuf>) -> Result<(), InputError> {
    // The files beside a script are its tests and actions.
    if folder.join(argo::SCRIPT).is_file() {
        files.push(folder.join(argo::SCRIPT));
        return Ok(());
    }
    for entry in entries_by_name(folder)? {
        let path = entry.path();
        let name = entry.file_name();
        if name.as_encoded_bytes().starts_with(b".") || name == "testdata" || name == "actions" {
            continue;
        }
        // The walk ends at a script, so a link to its folder cannot make a loop.
        if is_subfolder(&entry) || path.join(argo::SCRIPT).is_file() {
            list_files(&path, files)?;
        } else if is_yaml_or_json(&path) {
            files.push(path);
        }
    }
    Ok(())
}
