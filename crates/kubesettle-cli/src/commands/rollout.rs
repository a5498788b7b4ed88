//! `kubesettle rollout status`

use std::path::PathBuf;
use std::time::Duration;

use clap::ArgAction;
use kubesettle::InputError;

use super::Command;
use super::flags::GlobalFlags;
use super::flags::objects::{Defaults, ObjectFlags};
use super::flags::waiting::{SHORT_TIMEOUT, WaitFlags};
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle rollout status deployment/web --timeout 5m
  kubesettle rollout status statefulsets -l app=shop";

/// A drop-in for `kubectl rollout status`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Rollout {
    #[command(subcommand)]
    subcommand: RolloutSubcommand,
}

#[derive(clap::Subcommand)]
enum RolloutSubcommand {
    /// Wait until a Deployment, DaemonSet or StatefulSet has rolled out
    #[command(after_help = EXAMPLES)]
    Status(RolloutStatus),
}

// The library refuses a release here, as kubectl has none.
#[derive(clap::Args)]
#[command(mut_arg("release", |flag| flag.hide(true)))]
struct RolloutStatus {
    #[command(flatten)]
    objects: ObjectFlags,

    /// With =false, check once and do not wait
    #[arg(short, long, action = ArgAction::SetTrue, default_value = "true")]
    watch: bool,

    /// Fail unless a Deployment is at this revision; 0 for the latest
    #[arg(long, value_name = "NUMBER", default_value_t = 0, allow_hyphen_values = true)]
    revision: u64,

    /// Fail if an object does not exist, as is always done when there is no timeout
    #[arg(long)]
    must_exist: bool,

    #[command(flatten)]
    waiting: WaitFlags,
}

impl Command for Rollout {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let RolloutSubcommand::Status(status) = &self.subcommand;
        let checks_once = !status.watch;
        let mut options = status.waiting.options_allowing_zero_timeout(global)?;
        // With no deadline, a misspelt name would be waited for forever.
        options.criteria.must_exist = status.must_exist || options.timeout.is_none();
        options.timeout.get_or_insert(if checks_once { SHORT_TIMEOUT } else { Duration::MAX });
        if checks_once {
            status.waiting.validate_for_single_check()?;
        }
        let revision = if status.revision == 0 { None } else { Some(status.revision) };
        let targets = status.objects.targets(Defaults { kind_means_all: true, ..Defaults::default() })?;
        run_on_cluster(global, ResultStyle::KubectlRollout, &options, |cluster| {
            cluster.rollout_status(targets, &options, revision, checks_once)
        })
    }

    fn input_files(&self) -> &[PathBuf] {
        let RolloutSubcommand::Status(status) = &self.subcommand;
        &status.objects.files.paths
    }
}
