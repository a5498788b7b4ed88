//! Zarf's variables and constants, as its checks can use them.

use std::collections::BTreeMap;

use super::file::Package;

/// Longer than any name, selector or condition.
const LONGEST_EXPANSION: usize = 16 << 10;

/// By their full names, such as `ZARF_VAR_NAMESPACE`.
#[derive(Default)]
pub struct Variables {
    defaults: BTreeMap<String, String>,
    sensitive: Vec<String>,
}

impl Variables {
    /// Adds a package's defaults. Those of a package that imports it come first, and stay.
    pub fn declare(&mut self, package: &Package) {
        for (prefix, all) in [("ZARF_VAR_", &package.variables), ("ZARF_CONST_", &package.constants)] {
            for (name, default) in all.iter().flatten().filter_map(|it| Some((&it.name, it.default.as_ref()?))) {
                let text = default.as_str().map_or_else(|| default.to_string(), str::to_owned);
                self.defaults.entry(format!("{prefix}{name}")).or_insert(text);
            }
            let sensitive = all.iter().flatten().filter(|variable| variable.sensitive);
            self.sensitive.extend(sensitive.map(|variable| format!("{prefix}{}", variable.name)));
        }
    }

    /// The environment overrides the package.
    fn value(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().or_else(|| self.defaults.get(name).cloned())
    }

    /// The values of those that are marked as sensitive.
    pub fn secrets(&self) -> Vec<String> {
        self.sensitive.iter().filter_map(|name| self.value(name)).collect()
    }

    /// Replaces `###NAME###`, `${NAME}` and `$NAME`.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        let (mut expanded, mut rest) = (String::new(), text);
        while let Some(start) = rest.find("ZARF_") {
            let (before, from_name) = rest.split_at(start);
            let end = from_name.find(|it: char| !it.is_ascii_alphanumeric() && it != '_').unwrap_or(from_name.len());
            let (name, after) = from_name.split_at(end);
            let mut marks = [("###", "###"), ("${", "}"), ("$", "")].into_iter();
            rest = match marks.find_map(|(open, close)| before.strip_suffix(open).zip(after.strip_prefix(close))) {
                Some((before, after)) => {
                    let value = self.value(name);
                    expanded.extend([
                        before,
                        &value.ok_or_else(|| format!("{name} has no value; set it in the environment"))?,
                    ]);
                    after
                }
                None => {
                    expanded.extend([before, name]);
                    after
                }
            };
            if expanded.len() > LONGEST_EXPANSION {
                return Err(format!("its variables expand to more than {LONGEST_EXPANSION} bytes"));
            }
        }
        Ok(expanded + rest)
    }
}
