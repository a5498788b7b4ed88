//! `scale`, `swap`, `run` and `wait --zarf`.

use std::path::Path;

use kubesettle::{Plan, PlanOptions, ScaleOptions, SwapOptions, SwapStrategy, ZarfChecks};

use super::{SHORT_TIMEOUT, apply_options, timed_options};
use crate::args::{Args, Look, Run, Scale, StrategyName, Swap};
use crate::render::Style;
use crate::running::on_cluster;
use crate::{Exit, Stop, inputs};

const PLAIN: Style = Style::Plain { is_dry_run: false };

pub fn scale(args: &Args, scale: &Scale) -> Result<Exit, Stop> {
    let mut options = ScaleOptions::new(scale.replicas);
    options.wait = timed_options(args, &scale.settling, None)?;
    options.current_replicas = scale.current_replicas.and_then(|count| count.try_into().ok());
    options.resource_version = scale.resource_version.clone().filter(|version| !version.is_empty());
    let objects = inputs::named(&scale.words)?;
    on_cluster(args, PLAIN, &options.wait, |cluster| cluster.scale(&objects, &options))
}

pub fn swap(args: &Args, swap: &Swap) -> Result<Exit, Stop> {
    let mut options = SwapOptions::new(match (swap.strategy, swap.max_surge, swap.max_unavailable) {
        (StrategyName::Recreate, None, None) => SwapStrategy::Recreate,
        (StrategyName::Recreate, ..) => {
            return Err(Stop::usage("--max-surge and --max-unavailable need --strategy rolling"));
        }
        (_, surge, unavailable) => SwapStrategy::Rolling {
            max_surge: surge.unwrap_or_default(),
            max_unavailable: unavailable.unwrap_or_default(),
        },
    });
    if swap.restore_timeout.is_some_and(|limit| limit.is_zero() || swap.no_restore) {
        return Err(Stop::usage("--restore-timeout must be longer than zero, and contradicts --no-restore"));
    }
    options.wait = timed_options(args, &swap.settling, None)?;
    (options.replicas, options.force) = (swap.replicas, swap.force);
    options.restore_within = swap.restore_timeout.or(options.restore_within).filter(|_| !swap.no_restore);
    let (old, new) = (swap.old.parse()?, swap.new.parse()?);
    on_cluster(args, PLAIN, &options.wait, |cluster| cluster.swap(&old, &new, &options))
}

pub fn run(args: &Args, run: &Run) -> Result<Exit, Stop> {
    let mut options = PlanOptions::default();
    options.apply = apply_options(&run.writing, timed_options(args, &run.settling, None)?);
    options.parameters.clone_from(&run.parameters);
    options.parameter_files = run.parameter_files.iter().map(|(name, file)| (name.clone(), file.into())).collect();
    (options.reset_parameters, options.restart) = (run.reset_params, run.restart);
    options.state_namespace.clone_from(&run.state_namespace);
    let plan = Plan::read(&run.plan)?;
    if !run.status {
        return on_cluster(args, PLAIN, &options.apply.wait, |cluster| cluster.run_plan(&plan, &options));
    }
    if run.restart || run.reset_params || args.reporting.record.is_some() {
        return Err(Stop::usage(
            "--status only reads the plan's state, so it takes no --restart, --reset-params or --record",
        ));
    }
    options.apply.wait.timeout.get_or_insert(SHORT_TIMEOUT);
    on_cluster(args, Style::Status, &options.apply.wait, |cluster| cluster.plan_status(&plan, &options))
}

pub fn zarf(args: &Args, look: &Look, package: &Path, components: &[String]) -> Result<Exit, Stop> {
    let Look { objects, .. } = look;
    let selects =
        objects.all || objects.all_namespaces || objects.files.selector.is_some() || objects.field_selector.is_some();
    if selects || look.local || !look.conditions.sources.is_empty() {
        return Err(Stop::usage("the package says what to wait for, so --zarf takes no selectors, --for or --local"));
    }
    let mut options = timed_options(args, &look.settling, None)?;
    options.criteria.must_exist = look.must_exist;
    let checks = ZarfChecks::read(package, &Vec::from_iter(components.iter().map(String::as_str)))?;
    on_cluster(args, PLAIN, &options, |cluster| cluster.wait_for_zarf(&checks, &options))
}
