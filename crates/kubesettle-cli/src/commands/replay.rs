//! `kubesettle replay`

use std::path::PathBuf;

use kubesettle::internal::Task;
use kubesettle::{InputError, Recording};

use super::Command;
use super::flags::GlobalFlags;
use crate::output::{Exit, Printer, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml --record deploy.jsonl
  kubesettle replay deploy.jsonl -o json";

/// Replay a command that was saved with --record, without a cluster
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Replay {
    /// The recording
    file: PathBuf,
}

impl Command for Replay {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let recording = Recording::read(&self.file)?;
        let (namespace, task) = recording.command();
        let style = match task {
            _ if task.checks_once() => ResultStyle::Status,
            Task::Apply { dry_run: true, .. } => ResultStyle::DryRun,
            Task::Delete { settings, .. } if settings.dry_run || settings.read_only => ResultStyle::DryRun,
            Task::Release(release) if release.is_dry_run() => ResultStyle::DryRun,
            _ => ResultStyle::Plain,
        };
        let mut printer = Printer::new(namespace, style, global.output.print_options())?;
        let report = recording.replay_showing_pods(|elapsed, update| printer.progress(elapsed, &update));
        printer.finish(&report)
    }

    fn input_files(&self) -> &[PathBuf] {
        std::slice::from_ref(&self.file)
    }

    fn is_offline(&self) -> bool {
        true
    }
}
