//! `kubesettle scale`

use kubesettle::{InputError, ScaleOptions};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::objects::parse_names;
use super::flags::waiting::WaitFlags;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle scale deployment/web --replicas 5
  kubesettle scale statefulset/db --replicas 0 --current-replicas 3";

/// Set the replicas of a workload, and wait until it has them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Scale {
    /// KIND/NAME..., or KIND NAME...
    #[arg(value_name = "OBJECT", required = true)]
    words: Vec<String>,

    /// The number of replicas to set
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true)]
    replicas: u32,

    /// Fail unless the workload has this many replicas now; -1 for no check
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true, value_parser = clap::value_parser!(i32).range(-1..))]
    current_replicas: Option<i32>,

    /// Fail unless the workload has this resourceVersion now
    #[arg(long, value_name = "VERSION")]
    resource_version: Option<String>,

    #[command(flatten)]
    waiting: WaitFlags,
}

impl Command for Scale {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut options = ScaleOptions::new(self.replicas);
        options.wait = self.waiting.options(global)?;
        options.current_replicas = self.current_replicas.and_then(|count| count.try_into().ok());
        options.resource_version = self.resource_version.clone().filter(|version| !version.is_empty());
        let objects = parse_names(&self.words)?;
        run_on_cluster(global, ResultStyle::Plain, &options.wait, |cluster| cluster.scale(&objects, &options))
    }
}
