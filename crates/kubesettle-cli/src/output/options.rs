//! What the flags and the command decide about the output.

use std::path::PathBuf;
use std::sync::Arc;

use clap::ValueEnum;
use kubesettle::internal::Template;

pub struct PrintOptions {
    /// `None` for lines of text, in the command's [`ResultStyle`].
    pub format: Option<Format>,
    pub is_quiet: bool,
    pub is_verbose: bool,
    /// Whether a child process prints too, so that a live tree would draw over its lines.
    pub shares_terminal: bool,
    pub junit: Option<PathBuf>,
}

/// The value of `-o`.
#[derive(Clone)]
pub enum Format {
    Json,
    JsonLines,
    Markdown,
    Name,
    Yaml,
    JsonPath(Arc<Template>),
}

impl Format {
    /// Whether the format prints the objects themselves, and not a report on them.
    pub fn prints_objects(&self) -> bool {
        matches!(self, Self::Yaml | Self::JsonPath(_))
    }
}

/// Which lines stdout gets.
#[derive(Clone, Copy, PartialEq)]
pub enum ResultStyle {
    /// Each object's change and state.
    Plain,
    /// The change that each object would get.
    DryRun,
    /// The fields that would change.
    Diff,
    /// Each object's state, with its reason.
    Status,
    /// The lines of `kubectl wait`, with this many conditions.
    KubectlWait { conditions: usize },
    /// The lines of `kubectl rollout status`.
    KubectlRollout,
    /// The lines of `kubectl delete`.
    KubectlDelete { is_forced: bool, dry_run: DryRun },
    /// The lines of `kubectl port-forward`, unless stdout is left to a child process.
    PortForward { has_command: bool },
}

impl ResultStyle {
    /// Whether a timeout exits with 1, as in kubectl, and not with 3.
    pub fn has_kubectl_exit_codes(self) -> bool {
        matches!(self, Self::KubectlWait { .. } | Self::KubectlRollout)
    }

    /// Whether the command waits for objects to settle, and so has progress and a duration to show.
    pub(super) fn waits(self) -> bool {
        match self {
            Self::Plain | Self::KubectlWait { .. } | Self::KubectlRollout => true,
            Self::KubectlDelete { dry_run, .. } => dry_run == DryRun::None,
            Self::DryRun | Self::Diff | Self::Status | Self::PortForward { .. } => false,
        }
    }
}

/// The value of `delete --dry-run`.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum DryRun {
    #[value(alias = "false")]
    None,
    #[value(alias = "true")]
    Client,
    Server,
}
