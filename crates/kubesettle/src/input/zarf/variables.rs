//! Zarf's variables and constants, as its checks can use them.

use std::collections::BTreeMap;

use super::file::Package;
use crate::InputError;

/// Longer than any name, selector or condition.
const MAX_EXPANDED_BYTES: usize = 16 << 10;

/// The variables and constants by their full names, such as `ZARF_VAR_NAMESPACE`.
#[derive(Default)]
pub struct Variables {
    defaults: BTreeMap<String, String>,
    sensitive: Vec<String>,
}

impl Variables {
    /// Adds a package's defaults. The defaults of a package that imports it were added earlier, and win.
    pub fn declare(&mut self, package: &Package) {
        for (prefix, variables) in [("ZARF_VAR_", &package.variables), ("ZARF_CONST_", &package.constants)] {
            for variable in variables.iter().flatten() {
                let name = format!("{prefix}{}", variable.name);
                if let Some(default) = &variable.default {
                    let text = default.as_str().map_or_else(|| default.to_string(), str::to_owned);
                    self.defaults.entry(name.clone()).or_insert(text);
                }
                if variable.sensitive {
                    self.sensitive.push(name);
                }
            }
        }
    }

    /// The environment overrides the package.
    fn value(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().or_else(|| self.defaults.get(name).cloned())
    }

    /// The values of the variables that are marked as sensitive.
    pub fn secrets(&self) -> Vec<String> {
        self.sensitive.iter().filter_map(|name| self.value(name)).collect()
    }

    /// Replaces `###NAME###`, `${NAME}` and `$NAME`.
    pub fn expand(&self, text: &str) -> Result<String, InputError> {
        let mut expanded = String::new();
        let mut rest = text;
        while let Some(start) = rest.find("ZARF_") {
            let (before, from_name) = rest.split_at(start);
            let end = from_name
                .find(|character: char| !character.is_ascii_alphanumeric() && character != '_')
                .unwrap_or(from_name.len());
            let (name, after) = from_name.split_at(end);
            let mut delimiters = [("###", "###"), ("${", "}"), ("$", "")].into_iter();
            rest = match delimiters.find_map(|(open, close)| before.strip_suffix(open).zip(after.strip_prefix(close))) {
                Some((before, after)) => {
                    let Some(value) = self.value(name) else {
                        return Err(InputError::new(format!("{name} has no value; set it in the environment")));
                    };
                    expanded.extend([before, &value]);
                    after
                }
                None => {
                    expanded.extend([before, name]);
                    after
                }
            };
            if expanded.len() > MAX_EXPANDED_BYTES {
                return Err(InputError::new(format!("its variables expand to more than {MAX_EXPANDED_BYTES} bytes")));
            }
        }
        Ok(expanded + rest)
    }
}
