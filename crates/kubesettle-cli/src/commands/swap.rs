//! `kubesettle swap`

use std::time::Duration;

use clap::ValueEnum;
use kubesettle::{Allowance, InputError, SwapOptions, SwapStrategy};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::values::duration;
use super::flags::waiting::WaitFlags;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle swap deployment/blue deployment/green --strategy rolling --max-surge 1 --max-unavailable 0
  kubesettle swap rc/web-1 rc/web-2 --strategy recreate";

/// Move the replicas of one workload to another, and back if that fails
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Swap {
    /// The workload to scale down, as KIND/NAME
    old: String,

    /// The workload to scale up, as KIND/NAME
    new: String,

    /// How the replicas move
    #[arg(long)]
    strategy: StrategyName,

    /// How many replicas NEW ends with [default: what OLD had when the swap first began]
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true)]
    replicas: Option<u32>,

    /// How many pods beyond the total may exist, such as 1 or 10% [default: 25%]
    #[arg(long, value_name = "PODS", allow_hyphen_values = true)]
    max_surge: Option<Allowance>,

    /// How many pods of the total may be unavailable, such as 1 or 10% [default: 25%]
    #[arg(long, value_name = "PODS", allow_hyphen_values = true)]
    max_unavailable: Option<Allowance>,

    /// If NEW fails or times out, leave both workloads as they are
    #[arg(long)]
    no_restore: bool,

    /// The time limit for restoring OLD, in addition to --timeout [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    restore_timeout: Option<Duration>,

    /// Continue even if an autoscaler manages a workload, a scale-down deletes its volumes, or its pods cannot be read
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    waiting: WaitFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum StrategyName {
    /// All old pods stop before the first new pod starts
    Recreate,
    /// A few replicas at a time, within --max-surge and --max-unavailable
    Rolling,
}

impl Command for Swap {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut options = SwapOptions::new(self.strategy()?);
        if self.restore_timeout.is_some_and(|limit| limit.is_zero() || self.no_restore) {
            return Err(InputError::new("--restore-timeout must be longer than zero, and contradicts --no-restore"));
        }
        options.wait = self.waiting.options(global)?;
        options.replicas = self.replicas;
        options.force = self.force;
        options.restore_within = if self.no_restore { None } else { self.restore_timeout.or(options.restore_within) };
        let old = self.old.parse()?;
        let new = self.new.parse()?;
        run_on_cluster(global, ResultStyle::Plain, &options.wait, |cluster| cluster.swap(&old, &new, &options))
    }
}

impl Swap {
    fn strategy(&self) -> Result<SwapStrategy, InputError> {
        match self.strategy {
            StrategyName::Recreate if self.max_surge.is_some() || self.max_unavailable.is_some() => {
                Err(InputError::new("--max-surge and --max-unavailable need --strategy rolling"))
            }
            StrategyName::Recreate => Ok(SwapStrategy::Recreate),
            StrategyName::Rolling => Ok(SwapStrategy::Rolling {
                max_surge: self.max_surge.unwrap_or_default(),
                max_unavailable: self.max_unavailable.unwrap_or_default(),
            }),
        }
    }
}
