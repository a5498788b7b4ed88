//! `kubesettle rollback`

use kubesettle::{InputError, RollbackOptions};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::deploy::{DryRunFlag, ExpectFlag};
use super::flags::release::RevisionFlags;
use super::flags::waiting::WaitFlags;
use super::flags::writing::ConcurrencyFlag;
use super::runner::{run_diff, run_on_cluster};
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle rollback shop --dry-run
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

    #[command(flatten)]
    dry_run: DryRunFlag,

    #[command(flatten)]
    expect: ExpectFlag,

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
        options.expect = self.expect.expect.clone();
        options.test = self.revision.test;
        options.prune = self.revision.prune()?;
        options.force_conflicts = self.force_conflicts;
        options.take_ownership = self.revision.take_ownership;
        options.concurrency = self.concurrency.concurrency;
        if !self.dry_run.is_set() {
            return run_on_cluster(global, ResultStyle::Plain, &options.wait, |cluster| {
                cluster.rollback(&self.name, &options)
            });
        }
        if options.expect.is_some() {
            return Err(InputError::new("--dry-run prints the digest, so it takes no --expect"));
        }
        run_diff(global, &options.wait, |cluster| cluster.diff_rollback(&self.name, &options), DryRunFlag::exit_of)
    }

    fn prints_a_diff(&self) -> bool {
        self.dry_run.is_set()
    }
}
