//! Turns what the user gave into objects that can be addressed, with discovery where the kind is not well known.

mod kinds;
mod manifests;

use kubesettle_core::internal::{Resource, Selector, TargetSpec, Wait};

use crate::api::{Discovery, Unreachable, is_path_segment};
use crate::{InputError, Outcome, Targets};

/// Why a command could not begin.
pub enum Setback {
    Input(InputError),
    Cluster(Outcome, String),
}

impl From<InputError> for Setback {
    fn from(error: InputError) -> Self {
        Self::Input(error)
    }
}

impl From<Unreachable> for Setback {
    fn from(Unreachable(cause): Unreachable) -> Self {
        Self::Cluster(Outcome::Unreachable, cause)
    }
}

pub struct Resolver {
    discovery: Discovery,
    namespace: String,
    /// Whether the user chose the namespace, so that no manifest may name another.
    namespace_is_chosen: bool,
}

impl Resolver {
    pub fn new(discovery: Discovery, chosen: Option<&str>, default: &str) -> Result<Self, InputError> {
        let namespace = chosen.unwrap_or(default);
        if !is_path_segment(namespace) {
            return Err(InputError::new(format!("{namespace:?} cannot be the name of a namespace")));
        }
        Ok(Self { discovery, namespace: namespace.to_owned(), namespace_is_chosen: chosen.is_some() })
    }

    pub async fn targets(self, targets: &Targets) -> Result<Wait, Setback> {
        match targets {
            Targets::Manifests(manifests) => {
                Ok(Wait::Objects(self.manifests(manifests).await?.into_iter().map(|planned| planned.target).collect()))
            }
            Targets::Named(pairs) => self.named(pairs).await,
            Targets::Selected { kinds, selector } => {
                let selector = if selector.is_empty() { Ok(Selector::default()) } else { selector.parse() };
                let selector = selector.map_err(|error| InputError::new(error.to_string()))?;
                let words: Vec<_> = kinds.iter().map(String::as_str).collect();
                let mut resources: Vec<Resource> = Vec::new();
                for resource in kinds::resolve(&self.discovery, &words).await?.into_iter().flatten() {
                    if !resources.iter().any(|known| known.is(&resource.group, &resource.kind)) {
                        resources.push(resource);
                    }
                }
                Ok(Wait::Selection { resources, namespace: self.namespace, selector })
            }
        }
    }

    async fn named(&self, pairs: &[(String, String)]) -> Result<Wait, Setback> {
        if let Some((kind, name)) = pairs.iter().find(|(_, name)| !is_path_segment(name)) {
            return Err(InputError::new(format!("{name:?} cannot be the name of a {kind}")).into());
        }
        let words: Vec<_> = pairs.iter().map(|(kind, _)| kind.as_str()).collect();
        let mut targets: Vec<TargetSpec> = Vec::new();
        for ((word, name), resources) in pairs.iter().zip(kinds::resolve(&self.discovery, &words).await?) {
            let Ok([resource]) = <[Resource; 1]>::try_from(resources) else {
                return Err(InputError::new(format!("{word} stands for several kinds, so it takes no name")).into());
            };
            if !targets.iter().any(|known| known.name == *name && known.resource == resource) {
                targets.push(TargetSpec::named(resource, &self.namespace, name));
            }
        }
        Ok(Wait::Objects(targets))
    }
}
