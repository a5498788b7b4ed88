//! `kubesettle rollback`

use kubesettle::{InputError, RollbackOptions};

use super::Command;
use super::apply::ServerDryRun;
use super::flags::GlobalFlags;
use super::flags::release::RevisionFlags;
use super::flags::waiting::WaitFlags;
use super::flags::writing::ConcurrencyFlag;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle rollback shop
  kubesettle rollback shop --to 7 --timeout 5m";

/// Deploy an earlier revision of a release again, and wait until it has settled
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Rollback {
    /// The release
    name: String,

    /// The revision to go back to [default: the newest settled one before the latest]
    #[arg(long, value_name = "REVISION", allow_hyphen_values = true)]
    to: Option<u32>,

    /// Have the server check each write and deletion, but change nothing and wait for nothing
    #[arg(long, value_name = "MODE")]
    dry_run: Option<ServerDryRun>,

    /// Take over any field that another field manager has set to a different value
    #[arg(long)]
    force_conflicts: bool,

    #[command(flatten)]
    concurrency: ConcurrencyFlag,

    #[command(flatten)]
    revision: RevisionFlags,

    #[command(flatten)]
    waiting: WaitFlags,
}

impl Command for Rollback {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut options = RollbackOptions::default();
        options.wait = self.waiting.options(global)?;
        options.to = self.to;
        options.dry_run = self.dry_run == Some(ServerDryRun::Server);
        options.test = self.revision.test;
        options.prune = self.revision.prune()?;
        options.force_conflicts = self.force_conflicts;
        options.take_ownership = self.revision.take_ownership;
        options.concurrency = self.concurrency.concurrency;
        let style = if options.dry_run { ResultStyle::DryRun } else { ResultStyle::Plain };
        run_on_cluster(global, style, &options.wait, |cluster| cluster.rollback(&self.name, &options))
    }
}
