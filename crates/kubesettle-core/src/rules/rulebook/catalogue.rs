//! The rules in the crate's `catalogue` folder.
//!
//! A file is read when its group is met, and a rule compiled when its kind is.

use std::sync::{Arc, OnceLock};

use super::{Entry, RuleError, RuleSource, WrittenRule};
use crate::Basis;
use crate::model::resource::Resource;

include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

type Compiled = OnceLock<Option<Arc<WrittenRule>>>;

/// Why a file of the catalogue cannot be used.
#[derive(Debug, thiserror::Error)]
pub(super) enum ParseError {
    #[error(transparent)]
    Yaml(Box<serde_saphyr::Error>),
    #[error(transparent)]
    Rule(#[from] RuleError),
}

/// The rules for one API group. `build.rs` lists the files in `FILES`, sorted by name.
pub(super) struct File {
    /// The group, or `_.SUFFIX` for all groups that end in `.SUFFIX`.
    pub name: &'static str,
    pub text: &'static str,
    rules: OnceLock<Vec<(RuleSource, Compiled)>>,
}

impl File {
    const fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text, rules: OnceLock::new() }
    }

    pub fn parse(&self) -> Result<Vec<RuleSource>, ParseError> {
        let entries: Vec<Entry> =
            serde_saphyr::from_str(self.text).map_err(|error| ParseError::Yaml(Box::new(error)))?;
        entries.iter().map(|entry| Ok(entry.to_source(format!("{}.yaml", self.name))?)).collect()
    }

    /// Errors are ignored here, as the tests show that each file can be read and each rule compiled.
    fn find(&self, resource: &Resource) -> Option<Arc<WrittenRule>> {
        let uncompiled = |source| (source, OnceLock::new());
        let rules = self.rules.get_or_init(|| self.parse().unwrap_or_default().into_iter().map(uncompiled).collect());
        let fitting = rules.iter().filter(|(source, _)| source.fit(resource).is_some());
        let (source, compiled) = fitting.min_by_key(|(source, _)| source.kinds.is_empty())?;
        compiled.get_or_init(|| source.clone().compile_as(Basis::Catalogue).ok().map(Arc::new)).clone()
    }
}

#[cfg(test)]
pub(super) fn files() -> &'static [File] {
    &FILES
}

/// The rule for a kind, from the file of its group or else of the longest suffix of that.
pub(super) fn find(resource: &Resource) -> Option<Arc<WrittenRule>> {
    let group = &*resource.group;
    let suffixes = group.match_indices('.').map(|(dot, _)| format!("_{}", &group[dot..]));
    let file = |name: String| FILES.binary_search_by_key(&&*name, |file| file.name).ok().map(|index| &FILES[index]);
    [group.to_owned()].into_iter().chain(suffixes).filter_map(file).find_map(|file| file.find(resource))
}
