//! The flags that say what is deployed, and whether it is only previewed.

use clap::ValueEnum;
use kubesettle::{ApplyOptions, Chart, Diff, DiffDigest, InputError, Manifests};

use super::GlobalFlags;
use super::chart::ChartFlags;
use super::files::{FileFlags, Subfolders};
use super::release::ReleaseFlags;
use super::waiting::{ConditionFlags, WaitFlags};
use super::writing::WriteFlags;
use crate::output::Exit;

/// The flags that `apply` and `diff` share, so that the same arguments serve for both.
#[derive(clap::Args)]
pub struct DeployFlags {
    #[command(flatten)]
    pub files: FileFlags,

    #[command(flatten)]
    writing: WriteFlags,

    #[command(flatten)]
    release: ReleaseFlags,

    #[command(flatten)]
    chart: ChartFlags,

    #[command(flatten)]
    conditions: ConditionFlags,

    #[command(flatten)]
    waiting: WaitFlags,
}

/// What is deployed.
pub enum Input {
    Manifests(Manifests),
    Chart(Chart),
}

impl DeployFlags {
    /// `verb` names the command in the error for no input.
    pub fn read(&self, global: &GlobalFlags, verb: &str) -> Result<(Input, ApplyOptions), InputError> {
        let mut options = self.writing.options(self.waiting.options(global)?)?;
        options.wait.conditions = self.conditions.parse()?;
        options.release = self.release.options()?;
        if let Some(chart) = self.chart.chart() {
            global.output.check_not_overwritten(&chart.values)?;
            return Ok((Input::Chart(chart), options));
        }
        let Some(manifests) = self.files.read(Subfolders::Skip)? else {
            return Err(InputError::new(format!("say what to {verb}: -f FILE, -k DIR or --chart CHART")));
        };
        Ok((Input::Manifests(manifests), options))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ServerDryRun {
    None,
    Server,
}

#[derive(clap::Args)]
pub struct ExpectFlag {
    /// Write nothing unless the changes are still those of the diff that printed this digest
    #[arg(long, value_name = "DIGEST")]
    pub expect: Option<DiffDigest>,
}

/// The `--dry-run` of a command that has no `diff` of its own.
#[derive(clap::Args)]
pub struct DryRunFlag {
    /// Print what would change, as `diff` does, and write nothing
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "server")]
    dry_run: Option<ServerDryRun>,
}

impl DryRunFlag {
    pub fn is_set(&self) -> bool {
        self.dry_run == Some(ServerDryRun::Server)
    }

    /// As with any dry run, it says whether the command would be accepted.
    pub fn exit_of(diff: &Diff) -> Exit {
        if diff.is_refused() { Exit::Failed } else { Exit::Success }
    }
}
