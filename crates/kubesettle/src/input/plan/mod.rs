//! Reads a plan, and works out its steps once the parameters are known.

mod file;
mod step;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kubesettle_core::internal::commands::{Keeping, PlanSpec, Step};
use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::report::ON_FAILURE;

use self::file::{API_VERSION, Declaration, KIND, Order, PlanFile};
use self::step::Reader;
use super::manifest::redactor;
use super::steps::{Script, check_room_for_step};
use crate::util::digest::{fingerprint, run_name};
use crate::yaml::{Budget, Document};
use crate::{InputError, PlanOptions};

/// Phases of steps, read from a file. Its manifests are read when it is run, since they depend on its parameters.
#[derive(Clone)]
pub struct Plan {
    name: String,
    folder: PathBuf,
    declared: BTreeMap<String, Declaration>,
    /// Each with no timeout, digest or objects yet.
    steps: Vec<(Step, Document)>,
}

/// A plan with its parameters filled in.
pub(crate) struct Rendered {
    pub outline: PlanSpec,
    pub script: Script,
    pub redactor: Redactor,
    pub notes: Vec<String>,
}

impl Plan {
    /// Reads and checks all that does not depend on its parameters.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let source = Document::read(path.as_ref(), "a plan", &mut Budget::default())?;
        if let Some((field, expected)) =
            [("kind", KIND), ("apiVersion", API_VERSION)].into_iter().find(|(it, word)| source.text(it) != Some(word))
        {
            return Err(source.at(field).fault(format!("this is not a plan: its {field} must be {expected}")));
        }
        let PlanFile { name, params: declared, strategy, phases, .. } = source.parse()?;
        let is_label = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '-';
        if !(1..=63).contains(&name.len()) || !name.chars().all(is_label) || name.ends_with('-') {
            return Err(source
                .at("name")
                .fault("a plan's name has up to 63 lower-case letters, digits and inner hyphens"));
        }
        for (name, declaration) in &declared {
            declaration.check(name).map_err(|fault| source.at("params").at(name).fault(fault))?;
        }
        if phases.is_empty() {
            return Err(source.at("phases").fault("the plan has no phases"));
        }
        let folder = path.as_ref().parent().map(Path::to_owned).unwrap_or_default();
        let mut plan = Self { name, folder, declared, steps: Vec::new() };
        for (phase, source) in phases.iter().zip(source.items("phases")) {
            check_name(
                &source,
                "phase",
                phase.name == ON_FAILURE || plan.steps.iter().any(|(it, _)| it.phase == phase.name),
            )?;
            if source.items("steps").is_empty() {
                return Err(source.at("steps").fault(format!("phase {} has no steps", phase.name)));
            }
            plan.add(&phase.name, source.items("steps"), strategy == Order::Serial, phase.strategy)?;
        }
        plan.add(ON_FAILURE, source.items(ON_FAILURE), false, Order::Serial)?;
        Ok(plan)
    }

    fn add(
        &mut self,
        phase: &str,
        sources: Vec<Document>,
        follows_the_others: bool,
        order: Order,
    ) -> Result<(), InputError> {
        let first = self.steps.len();
        for source in sources {
            check_room_for_step(self.steps.len(), &source)?;
            let name = source.text("name").unwrap_or_default().to_owned();
            check_name(&source, "step", self.steps[first..].iter().any(|(it, _)| it.name == name))?;
            let after = if follows_the_others { 0 } else { first }..if order == Order::Serial {
                self.steps.len()
            } else {
                first
            };
            self.steps.push((
                Step {
                    phase: phase.to_owned(),
                    name,
                    after: after.collect(),
                    timeout: None,
                    digest: String::new(),
                    touches: Default::default(),
                },
                source,
            ));
        }
        Ok(())
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn step_names(&self) -> Vec<(String, String)> {
        self.steps.iter().map(|(step, _)| (step.phase.clone(), step.name.clone())).collect()
    }

    /// The parameters that the command and the environment give.
    pub(crate) fn given(&self, options: &PlanOptions) -> Result<BTreeMap<String, String>, InputError> {
        values::given(&self.declared, options, |name| std::env::var(name).ok())
    }

    /// `namespaces` are that of the objects and that of the state. `stored` are the parameters of the last run.
    pub(crate) fn render(
        &self,
        options: &PlanOptions,
        [namespace, state_namespace]: [&str; 2],
        given: &BTreeMap<String, String>,
        stored: &BTreeMap<String, String>,
    ) -> Result<Rendered, InputError> {
        let values = values::settle(&self.declared, given, Some(stored).filter(|_| !options.reset_parameters))?;
        let (parameters, mut notes) = (Arc::new(values.parameters), values.notes);
        let mut reader = Reader {
            folder: &self.folder,
            parameters: &parameters,
            options: &options.apply,
            budget: Budget::default(),
        };
        let (mut steps, mut recipes) = (Vec::new(), Vec::new());
        for (step, source) in &self.steps {
            let read = reader.read(source).map_err(|mut error| {
                redactor([], parameters.secrets()).hide(&mut error.message);
                error
            })?;
            let has_secret = read.recipe.manifests().any(|manifests| manifests.has_secret());
            let salt = has_secret.then(|| format!("{state_namespace}/{}/{}", self.name, step.key()));
            let digest = fingerprint(&format!("{namespace} {}", read.content), salt.as_deref());
            notes.extend(read.notes);
            steps.push(Step { timeout: read.timeout, digest, ..step.clone() });
            recipes.push(read.recipe);
        }
        let keeping = Keeping {
            plan: self.name.clone(),
            namespace: state_namespace.to_owned(),
            runner: run_name(),
            parameters: values.to_store,
            inherited: values.inherited,
            restarts: options.restart,
        };
        let redactor = redactor(recipes.iter().flat_map(|recipe| recipe.manifests()), parameters.secrets());
        Ok(Rendered { outline: PlanSpec { steps, keeping: Some(keeping) }, script: Script(recipes), redactor, notes })
    }
}

/// Reads the plan's steps and their manifests as a first run with no parameters would. The fuzzer has no cluster.
pub fn render_offline(plan: &Plan) -> Result<(), InputError> {
    let none = BTreeMap::new();
    plan.render(&PlanOptions::default(), ["default"; 2], &none, &none).map(drop)
}

fn check_name(source: &Document, what: &str, is_taken: bool) -> Result<(), InputError> {
    let is_allowed = |it: char| it.is_alphanumeric() || "-_. ".contains(it);
    match source.text("name").filter(|name| !name.is_empty()) {
        None => Err(source.at("name").fault(format!("a {what} needs a name, which is text"))),
        Some(name) if !name.chars().all(is_allowed) => {
            Err(source.at("name").fault(format!("{name:?} cannot be the name of a {what}")))
        }
        Some(name) if is_taken => {
            Err(source.at("name").fault(format!("the name {name} is taken, so this {what} needs another")))
        }
        Some(_) => Ok(()),
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("name", &self.name).finish_non_exhaustive()
    }
}
