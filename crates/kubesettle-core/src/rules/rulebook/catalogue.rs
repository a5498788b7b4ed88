//! The rules in the crate's `catalogue` folder. A file is read when its group is met, and a rule compiled when its kind is.

use std::sync::{Arc, OnceLock};

use super::{Entry, RuleError, RuleSource, WrittenRule};
use crate::Basis;
use crate::model::resource::Resource;

include!(concat!(env!("OUT_DIR"), "/catalogue.rs"));

type Compiled = OnceLock<Option<Arc<WrittenRule>>>;

pub(super) struct File {
    /// The group, or `_.SUFFIX` for all that end so.
    pub name: &'static str,
    pub text: &'static str,
    rules: OnceLock<Vec<(RuleSource, Compiled)>>,
}

impl File {
    const fn new(name: &'static str, text: &'static str) -> Self {
        Self { name, text, rules: OnceLock::new() }
    }

    pub fn parse(&self) -> Result<Vec<RuleSource>, String> {
        let entries: Vec<Entry> = serde_saphyr::from_str(self.text).map_err(|error| error.to_string())?;
        let sources = entries.iter().map(|entry| entry.to_source(format!("{}.yaml", self.name)));
        sources.collect::<Result<_, RuleError>>().map_err(|error| error.message)
    }

    /// The tests show that each file can be read and each rule compiled.
    fn find(&self, resource: &Resource) -> Option<Arc<WrittenRule>> {
        let unread = |source| (source, OnceLock::new());
        let rules = self.rules.get_or_init(|| self.parse().unwrap_or_default().into_iter().map(unread).collect());
        let fitting = rules.iter().filter(|(source, _)| source.fit(resource).is_some());
        let (source, compiled) = fitting.min_by_key(|(source, _)| source.kinds.is_empty())?;
        compiled.get_or_init(|| source.clone().compile_as(Basis::Catalogue).ok().map(Arc::new)).clone()
    }
}

#[cfg(test)]
pub(super) fn files() -> &'static [File] {
    &FILES
}

pub(super) fn find(resource: &Resource) -> Option<Arc<WrittenRule>> {
    let group = &*resource.group;
    let suffixes = group.match_indices('.').map(|(dot, _)| format!("_{}", &group[dot..]));
    let file = |name: String| FILES.binary_search_by_key(&&*name, |file| file.name).ok().map(|index| &FILES[index]);
    [group.to_owned()].into_iter().chain(suffixes).filter_map(file).find_map(|file| file.find(resource))
}
