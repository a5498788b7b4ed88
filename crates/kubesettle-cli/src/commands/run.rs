//! `kubesettle run`

use std::path::PathBuf;

use kubesettle::{InputError, Plan, PlanOptions};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::deploy::DryRunFlag;
use super::flags::values::key_and_value;
use super::flags::waiting::{SHORT_TIMEOUT, WaitFlags};
use super::flags::writing::WriteFlags;
use super::runner::{run_diff, run_on_cluster};
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle run plan.yaml -p version=2 --dry-run
  kubesettle run plan.yaml -p version=2
  kubesettle run plan.yaml --status";

/// Run the phases and steps of a plan, or resume a plan that was stopped
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The plan's file
    plan: PathBuf,

    /// Set a parameter, which later runs then keep; repeatable
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = key_and_value)]
    parameters: Vec<(String, String)>,

    /// Read a parameter from a file, which also works for secret parameters; repeatable
    #[arg(long = "param-file", value_name = "NAME=FILE", value_parser = key_and_value)]
    parameter_files: Vec<(String, String)>,

    /// Use the default of each parameter that is not set, instead of its value from the last run
    #[arg(long)]
    reset_params: bool,

    /// Run every step again, including Jobs that have finished
    #[arg(long)]
    restart: bool,

    /// Only print the status of each step
    #[arg(long)]
    status: bool,

    #[command(flatten)]
    dry_run: DryRunFlag,

    /// Keep the plan's ConfigMap and Lease here, instead of the command's namespace
    #[arg(long, value_name = "NAMESPACE")]
    state_namespace: Option<String>,

    #[command(flatten)]
    writing: WriteFlags,

    #[command(flatten)]
    waiting: WaitFlags,
}

impl Command for Run {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut options = PlanOptions::default();
        options.apply = self.writing.options(self.waiting.options(global)?)?;
        options.parameters = self.parameters.clone();
        options.parameter_files = self.parameter_files.iter().map(|(name, file)| (name.clone(), file.into())).collect();
        options.reset_parameters = self.reset_params;
        options.restart = self.restart;
        options.state_namespace = self.state_namespace.clone();
        let plan = Plan::read(&self.plan)?;
        if self.dry_run.is_set() && self.status {
            return Err(InputError::new("--status and --dry-run contradict each other"));
        }
        if self.dry_run.is_set() {
            return run_diff(
                global,
                &options.apply.wait,
                |cluster| cluster.diff_plan(&plan, &options),
                DryRunFlag::exit_of,
            );
        }
        if !self.status {
            return run_on_cluster(global, ResultStyle::Plain, &options.apply.wait, |cluster| {
                cluster.run_plan(&plan, &options)
            });
        }

        if self.restart || self.reset_params || global.output.record.is_some() {
            return Err(InputError::new(
                "--status only reads the plan's state, so it takes no --restart, --reset-params or --record",
            ));
        }
        options.apply.wait.timeout.get_or_insert(SHORT_TIMEOUT);
        run_on_cluster(global, ResultStyle::Status, &options.apply.wait, |cluster| cluster.plan_status(&plan, &options))
    }

    fn input_files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.plan)
    }

    fn prints_a_diff(&self) -> bool {
        self.dry_run.is_set()
    }
}
