//! Reads one step of a plan, and the manifests that it names.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kubesettle_core::internal::commands::{DeleteSettings, ScaleOrder};
use kubesettle_core::internal::json::{Json, json};
use kubesettle_core::internal::spec::Goal;

use super::file;
use super::file::{Amount, StrategyName, Texts};
use crate::input::steps::{Action, Group, StepSpec};
use crate::util::duration::parse_duration;
use crate::yaml::{Budget, Document, Parameters, is_yaml_or_json};
use crate::{
    ApplyOptions, Condition, InputError, Manifests, ObjectName, Selection, SwapOptions, SwapStrategy, Targets,
};

/// What all the steps of a plan share.
pub struct Reader<'a> {
    pub folder: &'a Path,
    pub parameters: &'a Arc<Parameters>,
    pub options: &'a ApplyOptions,
    pub budget: Budget,
}

pub struct ReadStep {
    pub recipe: StepSpec,
    pub timeout: Option<Duration>,
    /// All that decides what it does.
    pub content: Json,
    /// One for each manifest that it leaves out.
    pub notes: Vec<String>,
}

impl Reader<'_> {
    pub fn read(&mut self, source: &Document) -> Result<ReadStep, InputError> {
        let source = source.clone().filled(self.parameters, &mut self.budget)?;
        let step: file::Step = source.parse()?;
        let timeout = step.timeout.as_deref().map(|text| match parse_duration(text) {
            Ok(limit) if limit.is_zero() => Err("it must be longer than zero"),
            other => other,
        });
        let timeout = timeout.transpose().map_err(|fault| source.at("timeout").fault(format!("timeout: {fault}")))?;
        if let Some(field) =
            ["for", "selector"].into_iter().find(|it| step.wait.is_none() && source.field(it).is_some())
        {
            return Err(source.at(field).fault(format!("{field} belongs with wait")));
        }
        if step.with_contents && step.delete.is_none() {
            return Err(source.at("withContents").fault("withContents belongs with delete"));
        }
        let action = match (&step.apply, &step.delete, &step.wait, &step.scale, &step.swap) {
            (Some(paths), None, None, None, None) => {
                let manifests = self.manifests(&paths.as_slice().iter().collect::<Vec<_>>(), &source.at("apply"))?;
                Action::Apply(manifests, self.options.helm_event, self.options.ownership()?)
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
                let order =
                    ScaleOrder { replicas: count(&scale.replicas, &source)? as usize, current: None, version: None };
                Action::Scale(object(&scale.object, &source)?, order)
            }
            (None, None, None, None, Some(it)) => swap(it, &source.at("swap"))?,
            _ => return Err(source.fault("a step has exactly one of apply, delete, wait, scale and swap")),
        };
        let mut fields = source.to_json();
        fields.as_object_mut().map(|fields| fields.remove("timeout"));
        let recipe = StepSpec { location: source.location(), namespace: step.namespace, action };
        let picked = recipe.picked().map_err(|error| error.or_at(&recipe.location))?;
        let bodies = picked
            .iter()
            .flat_map(|it| &it.objects)
            .map(|pick| json!([pick.manifest.body, format!("{:?}", pick.phase)]));
        let content = json!([fields, bodies.collect::<Json>()]);
        let notes = picked.into_iter().flat_map(|it| it.notes).collect();
        Ok(ReadStep { recipe, timeout, content, notes })
    }

    fn manifests(&mut self, paths: &[&String], source: &Document) -> Result<Manifests, InputError> {
        let mut manifests = Manifests::with_parameters(self.parameters.clone(), self.budget);
        for entry in paths {
            let path = self.folder.join(entry);
            let is_kustomization =
                ["kustomization.yaml", "kustomization.yml", "Kustomization"].iter().any(|it| path.join(it).is_file());
            let read = if is_kustomization {
                manifests.read_kustomization(path)
            } else {
                manifests.read_path_in(self.folder, entry.as_ref(), false)
            };
            read.map_err(|error| error.or_at(&source.location()))?;
        }
        self.budget = manifests.budget;
        Ok(manifests)
    }

    /// An entry is a path if it has the ending of one or exists, and otherwise names an object.
    fn groups(&mut self, entries: &Texts, source: &Document) -> Result<Vec<Group>, InputError> {
        let is_path = |it: &&String| is_yaml_or_json(it.as_ref()) || it.ends_with('/') || self.folder.join(it).exists();
        let (paths, words): (Vec<_>, Vec<_>) = entries.as_slice().iter().partition(is_path);
        let named = words.iter().map(|word| object(word, source)).collect::<Result<Vec<_>, _>>()?;
        let files = (!paths.is_empty() || named.is_empty()).then(|| self.manifests(&paths, source)).transpose()?;
        let all = files.map(Targets::Manifests).into_iter().chain(named.into_iter().map(Targets::from));
        Ok(all.map(|targets| Group(None, targets)).collect())
    }

    fn wait(&mut self, entries: &Texts, step: &file::Step, source: &Document) -> Result<Action, InputError> {
        let conditions = step.conditions.iter().flat_map(Texts::as_slice).map(|text| text.parse::<Condition>());
        let fault = |message| source.at("for").fault(format!("for: {message}"));
        let conditions = conditions.collect::<Result<Vec<_>, _>>().map_err(|error| fault(error.to_string()))?;
        let goal = Goal::of(&conditions).map_err(|error| fault(error.message))?;
        let groups = match step.selector.clone() {
            Some(labels) if labels.trim().is_empty() => {
                return Err(source.at("selector").fault("the selector is empty"));
            }
            Some(labels) => {
                vec![Group(None, Targets::Selected(Selection::new(entries.as_slice(), labels)))]
            }
            None => self.groups(entries, &source.at("wait"))?,
        };
        Ok(Action::Wait(groups, goal))
    }
}

fn object(word: &str, source: &Document) -> Result<ObjectName, InputError> {
    word.parse().map_err(|_| source.fault(format!("expected KIND/NAME, but found {word:?}")))
}

fn count(amount: &Amount, source: &Document) -> Result<u32, InputError> {
    amount
        .text()
        .parse()
        .map_err(|_| source.at("replicas").fault("replicas: expected a whole number that is not negative"))
}

fn swap(swap: &file::Swap, source: &Document) -> Result<Action, InputError> {
    let allowance = |amount: &Option<Amount>, field: &str| match amount {
        Some(_) if swap.strategy == StrategyName::Recreate => Err(format!("{field} belongs with the strategy rolling")),
        _ => amount
            .as_ref()
            .map_or(Ok(Default::default()), |it| it.text().parse().map_err(|fault| format!("{field}: {fault}"))),
    };
    let [max_surge, max_unavailable] = [(&swap.max_surge, "maxSurge"), (&swap.max_unavailable, "maxUnavailable")]
        .map(|(amount, field)| allowance(amount, field).map_err(|fault| source.at(field).fault(fault)));
    let rolling = SwapStrategy::Rolling { max_surge: max_surge?, max_unavailable: max_unavailable? };
    let mut options =
        SwapOptions::new(if swap.strategy == StrategyName::Rolling { rolling } else { SwapStrategy::Recreate });
    options.replicas = swap.replicas.as_ref().map(|replicas| count(replicas, source)).transpose()?;
    (options.force, options.restore_within) =
        (swap.force, options.restore_within.filter(|_| swap.restore != Some(false)));
    Ok(Action::Swap([object(&swap.old, source)?, object(&swap.new, source)?], Box::new(options)))
}
