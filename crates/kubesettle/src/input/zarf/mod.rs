//! Reads the health checks and waits of a Zarf package, as steps in the order in which Zarf runs them.

mod file;
mod network;
#[cfg(test)]
mod tests;
mod variables;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::report::ON_FAILURE;
use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{PlanSpec, Step};

use self::file::{ClusterWait, Component, HealthCheck, Import, NetworkWait, Wait};
use self::variables::Variables;
use super::steps::{Action, Group, Script, StepSpec, check_room_for_step};
use crate::util::spelling::hint;
use crate::yaml::{Budget, Document};
use crate::{Condition, InputError, ObjectName, Selection};

/// Zarf's limit for a wait that gives none.
const WAIT_LIMIT: Duration = Duration::from_secs(300);
const MAX_IMPORTS: usize = 32;

/// What a Zarf package waits for when it is deployed.
#[derive(Clone)]
pub struct ZarfChecks {
    pub(crate) plan_spec: PlanSpec,
    pub(crate) script: Arc<Script>,
    /// The values of its sensitive variables.
    pub(crate) secrets: Vec<String>,
}

#[derive(Default)]
struct Reader {
    variables: Variables,
    budget: Budget,
    steps: Vec<Step>,
    specs: Vec<StepSpec>,
}

impl ZarfChecks {
    /// Reads a `zarf.yaml`, or the one in a folder. With no `components` named, it takes them all.
    ///
    /// # Errors
    ///
    /// If the package or one that it imports cannot be read or is invalid, if it lacks one of the `components`, or if
    /// they have no health check or wait.
    pub fn read(path: impl AsRef<Path>, components: &[&str]) -> Result<Self, InputError> {
        let mut reader = Reader::default();
        let (path, package) = reader.read_package(path.as_ref())?;
        let all = package.items("components");
        let names = || all.iter().filter_map(|component| component.text("name"));
        if let Some(unknown) = components.iter().find(|wanted| !names().any(|name| name == **wanted)) {
            let hint = hint(unknown, names());
            return Err(package.at("components").error(format!("the package has no component {unknown:?}{hint}")));
        }
        for source in &all {
            let Component { name, .. } = source.parse()?;
            if components.is_empty() || components.contains(&name.as_str()) {
                let layers = reader.with_imports(&path, source)?;
                reader.add_component(&name, &layers)?;
            }
        }
        if reader.steps.is_empty() {
            let which = if components.is_empty() { "the package".to_owned() } else { components.join(", ") };
            return Err(package.at("components").error(format!("there is no health check or wait in {which}")));
        }
        let Reader { steps, specs, variables, .. } = reader;
        Ok(Self {
            plan_spec: PlanSpec { steps, storage: None },
            script: Arc::new(Script(specs)),
            secrets: variables.secrets(),
        })
    }
}

impl Reader {
    fn read_package(&mut self, path: &Path) -> Result<(PathBuf, Document), InputError> {
        let path = if path.is_dir() { path.join("zarf.yaml") } else { path.to_owned() };
        let package = Document::read(&path, "a Zarf package", &mut self.budget)?;
        if !matches!(package.text("kind"), Some("ZarfPackageConfig" | "ZarfInitConfig")) {
            return Err(package
                .at("kind")
                .error("this is not a Zarf package: its kind must be ZarfPackageConfig or ZarfInitConfig"));
        }
        self.variables.declare(&package.parse()?);
        Ok((path, package))
    }

    /// The component, after the components that it imports, whose checks come first.
    fn with_imports(&mut self, path: &Path, component: &Document) -> Result<Vec<Document>, InputError> {
        let mut layers = Vec::new();
        let mut path = path.to_owned();
        let mut source = component.clone();
        loop {
            layers.insert(0, source.clone());
            let Component { name, import, .. } = source.parse()?;
            let invalid = |message: String| source.at("import").error(message);
            let (wanted, folder) = match import {
                Some(Import { url: Some(url), .. }) if !url.is_empty() => {
                    return Err(invalid(format!(
                        "the checks of {name} are in a registry; use what `zarf package inspect definition` prints"
                    )));
                }
                Some(Import { name: wanted, path: Some(folder), .. }) if !folder.is_empty() => {
                    (wanted.unwrap_or(name), folder)
                }
                _ => return Ok(layers),
            };
            if layers.len() > MAX_IMPORTS {
                return Err(invalid("its imports form a cycle".to_owned()));
            }
            let imported = self.read_package(&path.with_file_name("").join(folder));
            let (imported_path, package) = imported.map_err(|error| error.or_at(&source.at("import").location()))?;
            path = imported_path;
            let found =
                package.items("components").into_iter().find(|component| component.text("name") == Some(&wanted));
            source = found.ok_or_else(|| invalid(format!("{} has no component {wanted:?}", path.display())))?;
        }
    }

    fn add_component(&mut self, name: &str, layers: &[Document]) -> Result<(), InputError> {
        self.add_waits(name, layers, "before")?;
        self.add_waits(name, layers, "after")?;
        let checks: Vec<_> = layers.iter().flat_map(|layer| layer.items("healthChecks")).collect();
        if let Some(first) = checks.first() {
            let groups = checks
                .iter()
                .map(|check| self.health_check(check.parse()?).map_err(|error| error.or_at(&check.location())));
            let action = Action::Wait(groups.collect::<Result<_, _>>()?, Goal::Settled);
            self.add_step(name, "healthChecks", first, action, None)?;
        }
        self.add_waits(name, layers, "onSuccess")
    }

    fn health_check(
        &self,
        HealthCheck { api_version, kind, namespace, name }: HealthCheck,
    ) -> Result<Group, InputError> {
        let kind = api_version.split_once('/').map_or(kind.clone(), |(group, _)| format!("{kind}.{group}"));
        Ok(Group(self.expand_optional(namespace)?, ObjectName::new(kind, self.variables.expand(&name)?).into()))
    }

    fn add_waits(&mut self, component: &str, layers: &[Document], list: &str) -> Result<(), InputError> {
        let lists = layers.iter().filter_map(|layer| layer.field("actions")?.field("onDeploy"));
        for (index, source) in lists.flat_map(|lists| lists.items(list)).enumerate() {
            let file::Action { wait: Some(wait), max_total_seconds } = source.parse()? else { continue };
            let action = match wait {
                Wait { cluster: Some(wait), .. } => self.cluster_wait(wait),
                Wait { network: Some(wait), .. } => self.network_wait(wait),
                _ => Err(InputError::new("a wait needs cluster or network")),
            };
            let action = action.map_err(|error| error.or_at(&source.at("wait").location()))?;
            let limit = max_total_seconds.filter(|seconds| *seconds > 0).map_or(WAIT_LIMIT, Duration::from_secs);
            self.add_step(component, &format!("{list}[{index}]"), &source, action, Some(limit))?;
        }
        Ok(())
    }

    fn cluster_wait(&self, wait: ClusterWait) -> Result<Action, InputError> {
        let kind = self.variables.expand(&wait.kind)?;
        let targets = match self.expand_optional(wait.name)? {
            Some(name) if !name.contains('=') => ObjectName::new(kind, name).into(),
            labels => Selection::new([kind], labels.unwrap_or_default()).into(),
        };
        let goal =
            Goal::of(&[condition(&self.expand_optional(wait.condition)?.unwrap_or_default())?]).unwrap_or_default();
        Ok(Action::Wait(vec![Group(self.expand_optional(wait.namespace)?, targets)], goal))
    }

    fn network_wait(&self, NetworkWait { protocol, address, code }: NetworkWait) -> Result<Action, InputError> {
        network::endpoint(&self.variables.expand(&protocol)?, &self.variables.expand(&address)?, code)
            .map(Action::Reach)
    }

    /// The text with its variables expanded, unless it is missing or empty.
    fn expand_optional(&self, text: Option<String>) -> Result<Option<String>, InputError> {
        Ok(text.map(|text| self.variables.expand(&text)).transpose()?.filter(|text| !text.is_empty()))
    }

    fn add_step(
        &mut self,
        component: &str,
        name: &str,
        source: &Document,
        action: Action,
        timeout: Option<Duration>,
    ) -> Result<(), InputError> {
        check_room_for_step(self.steps.len(), source)?;
        // Variants of a component share its name, and the steps of a plan's own failure phase would never be run.
        let same_name = self.steps.iter().filter(|step| step.phase == component && step.name.starts_with(name)).count();
        let name = if same_name == 0 { name.to_owned() } else { format!("{name} ({})", same_name + 1) };
        let phase = if component == ON_FAILURE { component.to_lowercase() } else { component.to_owned() };
        self.steps.push(Step {
            phase,
            name,
            after: (0..self.steps.len()).collect(),
            timeout,
            digest: String::new(),
            touches: Default::default(),
        });
        self.specs.push(StepSpec { location: source.location(), namespace: None, action });
        Ok(())
    }
}

/// Reads a condition as Zarf does, except that a path with no value must be set, where Zarf would take it for a
/// condition's type.
fn condition(text: &str) -> Result<Condition, InputError> {
    let text = text.replace('\'', "");
    let source = match text.to_lowercase().as_str() {
        "" | "exist" | "exists" | "create" => "create".to_owned(),
        _ if text == "delete" => text,
        _ if text.starts_with('{') => format!("jsonpath={text}"),
        _ => format!("condition={text}"),
    };
    source.parse().map_err(|error| InputError::new(format!("condition: {error}")))
}

impl fmt::Debug for ZarfChecks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.plan_spec.steps.iter().map(Step::key)).finish()
    }
}
