//! Reads one step of a plan, and the manifests that it names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::spec::Goal;
use kubesettle_core::internal::task::{DeleteSettings, ScaleSpec};

use super::file::{self, Amount, PruneName, ReleaseFields, StrategyName, Texts};
use crate::input::manifest::Subfolders;
use crate::input::steps::{Action, Group, ReleaseStep, StepSpec};
use crate::util::duration::parse_duration;
use crate::yaml::{Budget, Document, Parameters, is_yaml_or_json};
use crate::{
    Allowance, ApplyOptions, Condition, InputError, Manifests, ObjectName, Prune, ReleaseOptions, Selection,
    SwapOptions, SwapStrategy, Targets,
};

/// The time for the rollback of a step that has no timeout of its own.
const DEFAULT_ROLLBACK_LIMIT: Duration = Duration::from_secs(300);

/// What all the steps of a plan share.
pub struct Reader<'a> {
    pub folder: &'a Path,
    pub parameters: &'a Arc<Parameters>,
    pub options: &'a ApplyOptions,
    pub budget: Budget,
}

pub struct ReadStep {
    pub spec: StepSpec,
    pub timeout: Option<Duration>,
    /// All that decides what the step does. The step's digest is made from it, so its form must not change.
    pub content: Json,
    /// A note for each manifest that it leaves out.
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn read(&mut self, source: &Document) -> Result<ReadStep, InputError> {
        let source = source.clone().with_parameters(self.parameters, &mut self.budget)?;
        let step: file::Step = source.parse()?;
        let timeout = step.timeout.as_deref().map(|text| timeout(text, &source)).transpose()?;
        for field in ["for", "selector"] {
            if step.wait.is_none() && source.field(field).is_some() {
                return Err(source.at(field).error(format!("{field} belongs with wait")));
            }
        }
        if step.with_contents && step.delete.is_none() {
            return Err(source.at("withContents").error("withContents belongs with delete"));
        }
        if step.release.is_some() && step.apply.is_none() {
            return Err(source.at("release").error("release belongs with apply"));
        }
        let action = match (&step.apply, &step.delete, &step.wait, &step.scale, &step.swap) {
            (Some(paths), None, None, None, None) => {
                let manifests = self.manifests(&paths.as_slice().iter().collect::<Vec<_>>(), &source.at("apply"))?;
                let ownership = self.options.ownership()?;
                match &step.release {
                    Some(release) => self.release(manifests, release, timeout, &source.at("release"))?,
                    None => Action::Apply(manifests, self.options.helm_event, ownership),
                }
            }
            (None, Some(entries), None, None, None) => {
                let groups = self.groups(entries, &source.at("delete"))?;
                Action::Delete(
                    groups,
                    DeleteSettings { with_contents: step.with_contents, ..DeleteSettings::default() },
                )
            }
            (None, None, Some(entries), None, None) => self.wait(entries, &step, &source)?,
            (None, None, None, Some(scale), None) => {
                let source = source.at("scale");
                let spec = ScaleSpec {
                    replicas: replica_count(&scale.replicas, &source)? as usize,
                    current: None,
                    version: None,
                };
                Action::Scale(object(&scale.object, &source)?, spec)
            }
            (None, None, None, None, Some(fields)) => swap(fields, &source.at("swap"))?,
            _ => return Err(source.error("a step has exactly one of apply, delete, wait, scale and swap")),
        };
        let mut fields = source.to_json();
        if let Some(fields) = fields.as_object_mut() {
            fields.remove("timeout");
        }
        let spec = StepSpec { location: source.location(), namespace: step.namespace, action };
        let picked = spec.picked().map_err(|error| error.or_at(&spec.location))?;
        let bodies = picked
            .iter()
            .flat_map(|set| &set.objects)
            .map(|pick| json!([pick.manifest.body, pick.phase.stored_name()]));
        let content = json!([fields, bodies.collect::<Json>()]);
        let notes = picked.into_iter().flat_map(|set| set.notes).collect();
        Ok(ReadStep { spec, timeout, content, notes })
    }

    fn manifests(&mut self, paths: &[&String], source: &Document) -> Result<Manifests, InputError> {
        let mut manifests = Manifests::with_parameters(self.parameters.clone(), self.budget);
        for entry in paths {
            let path = self.folder.join(entry);
            let is_kustomization = ["kustomization.yaml", "kustomization.yml", "Kustomization"]
                .iter()
                .any(|name| path.join(name).is_file());
            let read = if is_kustomization {
                manifests.read_kustomization(path)
            } else {
                manifests.read_path_in(self.folder, entry.as_ref(), Subfolders::Skip)
            };
            read.map_err(|error| error.or_at(&source.location()))?;
        }
        self.budget = manifests.budget;
        Ok(manifests)
    }

    fn release(
        &self,
        manifests: Manifests,
        given: &file::Release,
        timeout: Option<Duration>,
        source: &Document,
    ) -> Result<Action, InputError> {
        let release = match given {
            file::Release::Name(name) => ReleaseOptions::new(name),
            file::Release::Fields(_) => {
                let ReleaseFields { name, rollback_on_failure, test, prune, create_namespace, take_ownership } =
                    source.parse()?;
                let prune = match prune {
                    PruneName::After => Prune::After,
                    PruneName::First => Prune::First,
                    PruneName::Never => Prune::Never,
                };
                ReleaseOptions { name, rollback_on_failure, test, prune, create_namespace, take_ownership }
            }
        };
        manifests.check_whole_release(release.test).map_err(|error| error.or_at(&source.location()))?;
        Ok(Action::Release(Box::new(ReleaseStep {
            manifests,
            options: self.options.clone(),
            release,
            rollback_limit: timeout.unwrap_or(DEFAULT_ROLLBACK_LIMIT),
            secret_values: self.parameters.secrets().collect(),
        })))
    }

    /// An entry is a path if it has the extension of a manifest or exists, and otherwise names an object.
    fn groups(&mut self, entries: &Texts, source: &Document) -> Result<Vec<Group>, InputError> {
        let is_path = |entry: &&String| {
            is_yaml_or_json(entry.as_ref()) || entry.ends_with('/') || self.folder.join(entry).exists()
        };
        let (paths, words): (Vec<_>, Vec<_>) = entries.as_slice().iter().partition(is_path);
        let named = words.iter().map(|word| object(word, source)).collect::<Result<Vec<_>, _>>()?;
        let mut groups = Vec::new();
        // With no entries at all, the empty set of manifests is reported as an error later.
        if !paths.is_empty() || named.is_empty() {
            groups.push(Group(None, self.manifests(&paths, source)?.into()));
        }
        groups.extend(named.into_iter().map(|name| Group(None, name.into())));
        Ok(groups)
    }

    fn wait(&mut self, entries: &Texts, step: &file::Step, source: &Document) -> Result<Action, InputError> {
        let conditions = step.conditions.iter().flat_map(Texts::as_slice).map(|text| text.parse::<Condition>());
        let invalid = |message| source.at("for").error(format!("for: {message}"));
        let conditions = conditions.collect::<Result<Vec<_>, _>>().map_err(|error| invalid(error.to_string()))?;
        let goal = Goal::of(&conditions).map_err(|error| invalid(error.message))?;
        let groups = match step.selector.clone() {
            Some(labels) if labels.trim().is_empty() => {
                return Err(source.at("selector").error("the selector is empty"));
            }
            Some(labels) => {
                vec![Group(None, Targets::Selected(Selection::new(entries.as_slice(), labels)))]
            }
            None => self.groups(entries, &source.at("wait"))?,
        };
        Ok(Action::Wait(groups, goal))
    }
}

fn timeout(text: &str, step: &Document) -> Result<Duration, InputError> {
    match parse_duration(text) {
        Ok(timeout) if timeout.is_zero() => Err(step.at("timeout").error("timeout: it must be longer than zero")),
        Ok(timeout) => Ok(timeout),
        Err(error) => Err(step.at("timeout").error(format!("timeout: {error}"))),
    }
}

fn object(word: &str, source: &Document) -> Result<ObjectName, InputError> {
    word.parse().map_err(|_| source.error(format!("expected KIND/NAME, but found {word:?}")))
}

fn replica_count(amount: &Amount, source: &Document) -> Result<u32, InputError> {
    amount
        .text()
        .parse()
        .map_err(|_| source.at("replicas").error("replicas: expected a whole number that is not negative"))
}

fn swap(swap: &file::Swap, source: &Document) -> Result<Action, InputError> {
    let allowance = |amount: Option<&Amount>, field: &str| match amount {
        None => Ok(Allowance::default()),
        Some(_) if swap.strategy == StrategyName::Recreate => {
            Err(source.at(field).error(format!("{field} belongs with the strategy rolling")))
        }
        Some(amount) => amount.text().parse().map_err(|error| source.at(field).error(format!("{field}: {error}"))),
    };
    let max_surge = allowance(swap.max_surge.as_ref(), "maxSurge")?;
    let max_unavailable = allowance(swap.max_unavailable.as_ref(), "maxUnavailable")?;
    let mut options = SwapOptions::new(match swap.strategy {
        StrategyName::Rolling => SwapStrategy::Rolling { max_surge, max_unavailable },
        StrategyName::Recreate => SwapStrategy::Recreate,
    });
    options.replicas = swap.replicas.as_ref().map(|replicas| replica_count(replicas, source)).transpose()?;
    options.force = swap.force;
    if swap.restore == Some(false) {
        options.restore_within = None;
    }
    Ok(Action::Swap([object(&swap.old, source)?, object(&swap.new, source)?], Box::new(options)))
}
