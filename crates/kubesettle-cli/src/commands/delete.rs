//! `kubesettle delete`

use std::path::PathBuf;

use clap::{ArgAction, ValueEnum};
use kubesettle::{Cascade, DeleteOptions, InputError, Targets};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::objects::{Defaults, ObjectFlags};
use super::flags::values::Timeout;
use super::flags::waiting::LimitFlags;
use super::flags::writing::ConcurrencyFlag;
use super::runner::run_on_cluster;
use crate::output::{DryRun, Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle delete -f app.yaml
  kubesettle delete namespace/preview-42 --timeout 2m
  kubesettle delete --release shop
  kubesettle delete jobs -l app=shop --dry-run=server";

/// Delete objects, and wait until they and their pods are gone
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Delete {
    #[command(flatten)]
    objects: ObjectFlags,

    /// Whether an object's dependents are deleted after it, before it or not at all
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "background")]
    cascade: Option<CascadeMode>,

    /// Delete a CRD even if it has instances that are not listed, and a namespace even if it has objects that are marked to be kept
    #[arg(long)]
    with_contents: bool,

    /// With --release, do not run its hooks for a deletion
    #[arg(long)]
    no_hooks: bool,

    /// The seconds that a pod gets to stop, instead of its own grace period; 0 needs --force
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    grace_period: Option<i64>,

    /// The same as --grace-period 1
    #[arg(long, conflicts_with = "grace_period")]
    now: bool,

    /// Remove pods at once, without waiting for their containers to stop
    #[arg(long)]
    force: bool,

    /// Count an object that is already gone as deleted [default: true, except for a release or objects named as arguments]
    #[arg(long, action = ArgAction::SetTrue)]
    ignore_not_found: Option<bool>,

    /// Only print what would be deleted; with server, have the server check it
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    dry_run: Option<DryRun>,

    /// With =false, exit once the deletions are accepted
    #[arg(long, action = ArgAction::SetTrue, default_value = "true")]
    wait: bool,

    #[command(flatten)]
    concurrency: ConcurrencyFlag,

    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum CascadeMode {
    #[value(alias = "true")]
    Background,
    Foreground,
    #[value(alias = "false")]
    Orphan,
}

impl Command for Delete {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let dry_run = self.dry_run.unwrap_or(DryRun::None);
        let mut options = DeleteOptions::default();
        options.wait = self.limits.options(global);
        options.wait.timeout = self.limits.timeout.map(Timeout::or_unlimited);
        options.cascade = match self.cascade {
            Some(CascadeMode::Foreground) => Cascade::Foreground,
            Some(CascadeMode::Orphan) => Cascade::Orphan,
            Some(CascadeMode::Background) | None => Cascade::Background,
        };
        options.with_contents = self.with_contents;
        options.no_hooks = self.no_hooks;
        options.grace_period_seconds = self.grace_period_seconds()?;
        options.dry_run = dry_run == DryRun::Server;
        options.read_only = dry_run == DryRun::Client;
        options.no_wait = !self.wait;
        options.concurrency = self.concurrency.concurrency;

        if self.objects.all && self.objects.has_selector() {
            return Err(InputError::new("--all and a selector contradict each other"));
        }
        let targets = self.objects.targets(Defaults::default())?;
        // A name that is not found may be a typo. Manifests and selectors describe a state, which then already holds.
        let is_named = matches!(targets, Targets::Named(_) | Targets::Release(_));
        options.wait.criteria.must_exist = !self.ignore_not_found.unwrap_or(!is_named);
        let style = ResultStyle::KubectlDelete { is_forced: self.force, dry_run };
        run_on_cluster(global, style, &options.wait, |cluster| cluster.delete(targets, &options))
    }

    fn input_files(&self) -> &[PathBuf] {
        &self.objects.files.paths
    }
}

impl Delete {
    /// As in kubectl, a negative `--grace-period` means the pod's own, and 0 without `--force` means 1.
    fn grace_period_seconds(&self) -> Result<Option<u64>, InputError> {
        let requested = if self.now { Some(1) } else { self.grace_period.and_then(|seconds| seconds.try_into().ok()) };
        if !self.force {
            return Ok(requested.map(|seconds| seconds.max(1)));
        }
        if requested.is_some_and(|seconds| seconds > 0) {
            return Err(InputError::new("--force means no grace period, so it cannot be given one"));
        }
        Ok(Some(0))
    }
}

#[cfg(test)]
mod tests {
    use crate::commands::Subcommand;
    use crate::commands::parsing::parse_line;

    #[test]
    fn a_switch_takes_a_value_only_after_an_equals_sign() {
        for (flags, expected) in [
            ("--all pods", (true, true, None, None)),
            ("--all=false --wait=false --ignore-not-found pods", (false, false, Some(true), None)),
            ("--ignore-not-found=0 --wait -Rf dir", (false, true, Some(false), Some(true))),
        ] {
            let Some(Subcommand::Delete(delete)) = parse_line(&format!("k delete {flags}")) else { panic!("{flags}") };
            assert_eq!(
                (delete.objects.all, delete.wait, delete.ignore_not_found, delete.objects.files.recursive),
                expected
            );
        }
    }
}
