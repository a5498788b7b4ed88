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

use kubesettle_core::internal::redaction::Redactor;
use kubesettle_core::internal::report::ON_FAILURE;
use kubesettle_core::internal::task::{PlanSpec, PlanStorage, Step};

use self::file::{API_VERSION, Declaration, KIND, Order, PlanFile};
use self::step::Reader;
use super::manifest::redactor;
use super::steps::{Script, check_room_for_step};
use crate::util::digest::{fingerprint, run_name};
use crate::yaml::{Budget, Document};
use crate::{InputError, PlanOptions};

/// A plan file: phases of steps that apply, delete, wait, scale or swap.
/// [`Cluster::run_plan`](crate::Cluster::run_plan) runs it.
///
/// Its manifests are read only when it is run, since they depend on its parameters.
///
/// ```no_run
/// use kubesettle::{Cluster, Plan, PlanOptions};
///
/// # async fn deploy(cluster: &Cluster) -> Result<(), kubesettle::Error> {
/// let plan = Plan::read("plan.yaml")?;
/// let mut options = PlanOptions::default();
/// options.parameters.push(("version".to_owned(), "1.4".to_owned()));
/// cluster.run_plan(&plan, &options).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Plan {
    name: String,
    folder: PathBuf,
    declared: BTreeMap<String, Declaration>,
    /// Each step with its source. It has no timeout, digest or objects yet.
    steps: Vec<(Step, Document)>,
}

/// A plan with its parameters filled in.
pub(crate) struct RenderedPlan {
    pub plan_spec: PlanSpec,
    pub script: Script,
    pub redactor: Redactor,
    pub notes: Vec<String>,
}

impl Plan {
    /// Reads a plan file, and checks all that does not depend on its parameters.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is not a valid plan. The error then has the file and line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let source = Document::read(path.as_ref(), "a plan", &mut Budget::default())?;
        for (field, expected) in [("kind", KIND), ("apiVersion", API_VERSION)] {
            if source.text(field) != Some(expected) {
                return Err(source.at(field).error(format!("this is not a plan: its {field} must be {expected}")));
            }
        }
        let PlanFile { name, params: declared, strategy, phases, .. } = source.parse()?;
        if !is_plan_name(&name) {
            let message = "a plan's name has up to 63 lower-case letters, digits and inner hyphens";
            return Err(source.at("name").error(message));
        }
        for (name, declaration) in &declared {
            declaration.check(name).map_err(|error| error.or_at(&source.at("params").at(name).location()))?;
        }
        if phases.is_empty() {
            return Err(source.at("phases").error("the plan has no phases"));
        }
        let folder = path.as_ref().parent().map(Path::to_owned).unwrap_or_default();
        let mut plan = Self { name, folder, declared, steps: Vec::new() };
        for (phase, source) in phases.iter().zip(source.items("phases")) {
            let taken = plan.steps.iter().map(|(step, _)| step.phase.as_str());
            check_name(&source, "phase", taken.chain([ON_FAILURE]))?;
            if source.items("steps").is_empty() {
                return Err(source.at("steps").error(format!("phase {} has no steps", phase.name)));
            }
            plan.add_phase(&phase.name, source.items("steps"), strategy, phase.strategy)?;
        }
        // The steps that follow a failure do not wait for the other phases to succeed.
        plan.add_phase(ON_FAILURE, source.items(ON_FAILURE), Order::Parallel, Order::Serial)?;
        Ok(plan)
    }

    fn add_phase(
        &mut self,
        phase: &str,
        sources: Vec<Document>,
        order_of_phases: Order,
        order_of_steps: Order,
    ) -> Result<(), InputError> {
        let first_of_phase = self.steps.len();
        for source in sources {
            check_room_for_step(self.steps.len(), &source)?;
            check_name(&source, "step", self.steps[first_of_phase..].iter().map(|(step, _)| step.name.as_str()))?;
            let mut after = Vec::new();
            if order_of_phases == Order::Serial {
                after.extend(0..first_of_phase);
            }
            if order_of_steps == Order::Serial {
                after.extend(first_of_phase..self.steps.len());
            }
            let step = Step {
                phase: phase.to_owned(),
                name: source.text("name").unwrap_or_default().to_owned(),
                after,
                timeout: None,
                digest: String::new(),
                touches: Default::default(),
            };
            self.steps.push((step, source));
        }
        Ok(())
    }

    /// The name under which the plan's state is kept in the cluster.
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

    /// Fills in the parameters, and reads the manifests. `stored` are the parameters of the last run.
    pub(crate) fn render(
        &self,
        options: &PlanOptions,
        [namespace, state_namespace]: [&str; 2],
        given: &BTreeMap<String, String>,
        stored: &BTreeMap<String, String>,
    ) -> Result<RenderedPlan, InputError> {
        let stored = if options.reset_parameters { None } else { Some(stored) };
        let values = values::resolve(&self.declared, given, stored)?;
        let parameters = Arc::new(values.parameters);
        let mut notes = values.notes;
        let mut reader = Reader {
            folder: &self.folder,
            parameters: &parameters,
            options: &options.apply,
            budget: Budget::default(),
        };
        let mut steps = Vec::new();
        let mut specs = Vec::new();
        for (step, source) in &self.steps {
            let read = reader.read(source).map_err(|mut error| {
                redactor([], parameters.secrets()).hide(&mut error.message);
                error
            })?;
            let has_secret = read.spec.manifests().any(|manifests| manifests.has_secret());
            let salt = if has_secret { Some(format!("{state_namespace}/{}/{}", self.name, step.key())) } else { None };
            let digest = fingerprint(&format!("{namespace} {}", read.content), salt.as_deref());
            notes.extend(read.notes);
            steps.push(Step { timeout: read.timeout, digest, ..step.clone() });
            specs.push(read.spec);
        }
        let storage = PlanStorage {
            plan: self.name.clone(),
            namespace: state_namespace.to_owned(),
            runner: run_name(),
            parameters: values.to_store,
            inherited: values.inherited,
            restarts: options.restart,
        };
        let redactor = redactor(specs.iter().flat_map(|spec| spec.manifests()), parameters.secrets());
        Ok(RenderedPlan {
            plan_spec: PlanSpec { steps, storage: Some(storage) },
            script: Script(specs),
            redactor,
            notes,
        })
    }
}

/// Reads the plan's steps and their manifests as a first run with no parameters would. The fuzzer has no cluster.
pub fn render_offline(plan: &Plan) -> Result<(), InputError> {
    let none = BTreeMap::new();
    plan.render(&PlanOptions::default(), ["default"; 2], &none, &none).map(drop)
}

fn is_plan_name(name: &str) -> bool {
    let is_allowed = |character: char| character.is_ascii_lowercase() || character.is_ascii_digit() || character == '-';
    (1..=63).contains(&name.len()) && name.chars().all(is_allowed) && !name.ends_with('-')
}

/// `what` is "phase" or "step".
fn check_name<'a>(source: &Document, what: &str, mut taken: impl Iterator<Item = &'a str>) -> Result<(), InputError> {
    let is_allowed = |character: char| character.is_alphanumeric() || "-_. ".contains(character);
    match source.text("name").filter(|name| !name.is_empty()) {
        None => Err(source.at("name").error(format!("a {what} needs a name, which is text"))),
        Some(name) if !name.chars().all(is_allowed) => {
            Err(source.at("name").error(format!("{name:?} cannot be the name of a {what}")))
        }
        Some(name) if taken.any(|other| other == name) => {
            Err(source.at("name").error(format!("the name {name} is taken, so this {what} needs another")))
        }
        Some(_) => Ok(()),
    }
}

impl fmt::Debug for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Plan").field("name", &self.name).finish_non_exhaustive()
    }
}
