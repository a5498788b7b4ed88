//! `kubesettle apply`

use std::path::PathBuf;

use clap::ValueEnum;
use kubesettle::InputError;

use super::Command;
use super::flags::GlobalFlags;
use super::flags::files::{FileFlags, Subfolders};
use super::flags::release::ReleaseFlags;
use super::flags::waiting::{ConditionFlags, WaitFlags};
use super::flags::writing::WriteFlags;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml
  kubesettle apply -k overlays/prod -n shop --timeout 5m
  kubesettle apply -f manifests/ --release shop --rollback-on-failure
  helm template shop ./chart --dry-run=server --take-ownership --is-upgrade | kubesettle apply -f -";

/// Write objects with a server-side apply, and wait until they have settled
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Apply {
    #[command(flatten)]
    files: FileFlags,

    /// Have the server check each write, but change nothing and wait for nothing
    #[arg(long, value_name = "MODE")]
    dry_run: Option<ServerDryRun>,

    #[command(flatten)]
    writing: WriteFlags,

    #[command(flatten)]
    release: ReleaseFlags,

    #[command(flatten)]
    conditions: ConditionFlags,

    #[command(flatten)]
    waiting: WaitFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ServerDryRun {
    None,
    Server,
}

impl Command for Apply {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut options = self.writing.options(self.waiting.options(global)?);
        options.wait.conditions = self.conditions.parse()?;
        options.dry_run = self.dry_run == Some(ServerDryRun::Server);
        options.release = self.release.options()?;
        let Some(manifests) = self.files.read(Subfolders::Skip)? else {
            return Err(InputError::new("say what to apply: -f FILE or -k DIR"));
        };
        let style = if options.dry_run { ResultStyle::DryRun } else { ResultStyle::Plain };
        run_on_cluster(global, style, &options.wait, |cluster| cluster.apply(&manifests, &options))
    }

    fn input_files(&self) -> &[PathBuf] {
        &self.files.paths
    }
}
