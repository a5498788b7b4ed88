//! The command line.

mod connection;
mod help;
mod objects;
mod reporting;
mod sequences;
mod values;

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Command, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
pub use connection::Connection;
use kubesettle::internal::{hide_url_credentials, parse_duration};
use kubesettle::{ApplyOptions, WarningName};
pub use objects::{Files, Objects};
pub use reporting::{Reporting, junit_paths_of_this_process};
pub use sequences::{PortForward, Run, Scale, StrategyName, Swap};
pub use values::{CascadeMode, DryRun, Format, Timeout};

/// Applies Kubernetes objects and waits until they have truly settled.
#[derive(Parser)]
#[command(name = "kubesettle", version, after_help = help::OVERVIEW, args_override_self = true)]
pub struct Args {
    #[command(subcommand)]
    pub action: Action,

    #[command(flatten)]
    pub reporting: Reporting,

    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Subcommand)]
pub enum Action {
    /// Write objects with a server-side apply, and wait until they have settled
    #[command(after_help = help::APPLY_EXAMPLES)]
    Apply(Apply),
    /// Wait until objects have settled; with --for, a drop-in for `kubectl wait`
    #[command(after_help = help::WAIT_EXAMPLES)]
    Wait(Wait),
    /// Say where objects stand now, without waiting
    #[command(after_help = help::STATUS_EXAMPLES)]
    Status(Look),
    /// Delete objects, and wait until they and their pods are gone
    #[command(after_help = help::DELETE_EXAMPLES)]
    Delete(Delete),
    /// A drop-in for `kubectl rollout status`
    #[command(subcommand, after_help = help::ROLLOUT_EXAMPLES)]
    Rollout(Rollout),
    /// Set the replicas of a workload, and wait until it has them
    #[command(after_help = help::SCALE_EXAMPLES)]
    Scale(Scale),
    /// Move the replicas of one workload to another, and back if that fails
    #[command(after_help = help::SWAP_EXAMPLES)]
    Swap(Swap),
    /// Run the phases and steps of a plan, or go on with one that was stopped
    #[command(after_help = help::RUN_EXAMPLES)]
    Run(Run),
    /// Forward local ports to a ready pod, and move on when that pod goes
    #[command(after_help = help::FORWARD_EXAMPLES)]
    PortForward(PortForward),
    /// Judge again, with no cluster, a command that was saved with --record
    #[command(after_help = help::REPLAY_EXAMPLES)]
    Replay {
        /// The recording
        file: PathBuf,
    },
    /// Print a script that makes a shell complete kubesettle's commands and flags
    #[command(after_help = help::COMPLETION_EXAMPLES)]
    Completion {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages, for a release
    #[command(hide = true)]
    ManPages { folder: PathBuf },
}

#[derive(Subcommand)]
pub enum Rollout {
    /// Wait until a Deployment, DaemonSet or StatefulSet has rolled out
    #[command(after_help = help::ROLLOUT_EXAMPLES)]
    Status(RolloutStatus),
}

#[derive(clap::Args)]
pub struct Apply {
    #[command(flatten)]
    pub files: Files,

    /// Have the server check each write, but change nothing and wait for nothing
    #[arg(long, value_name = "MODE")]
    pub dry_run: Option<ServerDryRun>,

    #[command(flatten)]
    pub writing: Writing,

    #[command(flatten)]
    pub conditions: Conditions,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
pub struct Writing {
    /// The field manager to write as
    #[arg(long, value_name = "NAME", default_value_t = ApplyOptions::default().field_manager)]
    pub field_manager: String,

    /// Take all the fields of this manager, such as helm, as is always done for `kubectl apply`; repeatable
    #[arg(long, value_name = "MANAGER")]
    pub take_over: Vec<String>,

    /// Take any field that another manager has set to another value
    #[arg(long)]
    pub force_conflicts: bool,

    /// Which of Helm's hooks to run; needed if any is for only one of the two
    #[arg(long, value_name = "EVENT")]
    pub helm_event: Option<HelmEventName>,

    #[command(flatten)]
    pub pace: Pace,
}

#[derive(clap::Args)]
pub struct Pace {
    /// How many writes to have under way at once; fewer while the server answers 429 [default: 16]
    #[arg(long, value_name = "NUMBER", value_parser = values::concurrency, allow_hyphen_values = true)]
    pub concurrency: Option<NonZeroU16>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum HelmEventName {
    Install,
    Upgrade,
}

#[derive(clap::Args)]
pub struct Wait {
    #[command(flatten)]
    pub look: Look,

    /// Wait for the health checks and waits of this zarf.yaml
    #[arg(long, value_name = "FILE", conflicts_with_all = ["words", "paths", "kustomize"])]
    pub zarf: Option<PathBuf>,

    /// With --zarf, only for this component; repeatable
    #[arg(long, alias = "components", value_name = "NAME", value_delimiter = ',', requires = "zarf")]
    pub component: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ServerDryRun {
    None,
    Server,
}

/// The arguments of `wait` and `status`.
#[derive(clap::Args)]
pub struct Look {
    #[command(flatten)]
    pub objects: Objects,

    /// Judge the objects in the files as they were saved, with no cluster
    #[arg(long)]
    pub local: bool,

    #[command(flatten)]
    pub conditions: Conditions,

    /// Fail if an object or its kind does not exist, or nothing is selected
    #[arg(long)]
    pub must_exist: bool,

    /// With -f, accept an object that does not have what its manifest sets
    #[arg(long)]
    pub any_revision: bool,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
pub struct RolloutStatus {
    #[command(flatten)]
    pub objects: Objects,

    /// With =false, take one look
    #[arg(short, long, action = ArgAction::SetTrue, default_value = "true")]
    pub watch: bool,

    /// Fail unless a Deployment is at this revision; 0 for the latest
    #[arg(long, value_name = "NUMBER", default_value_t = 0, allow_hyphen_values = true)]
    pub revision: u64,

    /// Fail if an object does not exist, as is always done when there is no timeout
    #[arg(long)]
    pub must_exist: bool,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
pub struct Delete {
    #[command(flatten)]
    pub objects: Objects,

    /// Whether what an object owns is deleted after it, before it or not at all
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "background")]
    pub cascade: Option<CascadeMode>,

    /// Delete a CRD with instances that are not listed, and a namespace with objects that are marked to be kept
    #[arg(long)]
    pub with_contents: bool,

    /// The seconds that a pod gets to stop, in place of its own; 0 needs --force
    #[arg(long, value_name = "SECONDS", allow_hyphen_values = true)]
    pub grace_period: Option<i64>,

    /// The same as --grace-period 1
    #[arg(long, conflicts_with = "grace_period")]
    pub now: bool,

    /// Remove pods at once, without waiting for their containers to stop
    #[arg(long)]
    pub force: bool,

    /// Count an object that is already gone as deleted [default: true, but for objects named as arguments]
    #[arg(long, action = ArgAction::SetTrue)]
    pub ignore_not_found: Option<bool>,

    /// Only say what would be deleted; with server, have the server check it
    #[arg(long, value_name = "MODE", num_args = 0..=1, require_equals = true, default_missing_value = "client")]
    pub dry_run: Option<DryRun>,

    /// With =false, end once the deletions are accepted
    #[arg(long, action = ArgAction::SetTrue, default_value = "true")]
    pub wait: bool,

    #[command(flatten)]
    pub pace: Pace,

    #[command(flatten)]
    pub limits: Limits,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct Conditions {
    /// condition=TYPE[=VALUE], jsonpath={PATH}[=VALUE], cel=EXPRESSION, create or delete, in place of the rules; repeatable
    #[arg(long = "for", value_name = "CONDITION")]
    pub sources: Vec<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct Limits {
    /// The limit for the whole command, such as 90s or 1h30m
    ///
    /// The default is 10m, but 30s for `wait --for` and `status`, and none for `rollout status`.
    /// As in kubectl, 0 means one look for `wait`, and no limit for `delete` and `rollout status`.
    #[arg(long, value_name = "DURATION", value_parser = Timeout::parse, allow_hyphen_values = true)]
    pub timeout: Option<Timeout>,

    /// Let no object pass with a warning, or with one of those named
    ///
    /// With no names, it means all but those that a manifest asks for: suspended, skipped-wait and kept.
    #[arg(long, value_name = "NAMES", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    pub strict: Option<Vec<WarningName>>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct Settling {
    #[command(flatten)]
    pub limits: Limits,

    /// How long a container with no readiness probe must stay up before it counts [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub min_uptime: Option<Duration>,

    /// How long everything must stay settled without a break
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub stable_for: Option<Duration>,

    /// How long a crash loop, a missing image or the like may last without progress before it fails [default: 60s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub patience: Option<Duration>,

    /// Never give up early: wait for each object until it has settled, cannot settle at all, or times out
    #[arg(long)]
    pub no_fail_fast: bool,

    /// Judge by these rules first: Flux's healthCheckExprs, or Argo CD's Lua health checks; repeatable
    #[arg(long, value_name = "FILE|DIR")]
    pub rules: Vec<PathBuf>,

    /// Judge custom resources by the conventions alone, without the built-in rules for well-known operators
    #[arg(long)]
    pub no_catalogue: bool,

    /// Print what the new pods log
    #[arg(long)]
    pub logs: bool,
}

impl Action {
    /// The files that it is told to read.
    pub fn inputs(&self) -> &[PathBuf] {
        match self {
            Self::Apply(Apply { files, .. }) => &files.paths,
            Self::Wait(Wait { zarf: Some(file), .. }) | Self::Run(Run { plan: file, .. }) | Self::Replay { file } => {
                std::slice::from_ref(file)
            }
            Self::Wait(Wait { look: Look { objects, .. }, .. })
            | Self::Status(Look { objects, .. })
            | Self::Delete(Delete { objects, .. })
            | Self::Rollout(Rollout::Status(RolloutStatus { objects, .. })) => &objects.files.paths,
            Self::Scale(_) | Self::Swap(_) | Self::PortForward(_) | Self::Completion { .. } | Self::ManPages { .. } => {
                &[]
            }
        }
    }
}

impl Args {
    /// Ends the process if the arguments are faulty, or ask for help. Both call the program `name`.
    pub fn of_this_process(name: &'static str) -> Self {
        let plain = || Self::command().bin_name(name);
        let matches = match switches_with_values(plain()).try_get_matches() {
            // Help reads better without a value on every switch.
            Err(error) if !error.use_stderr() => plain().get_matches(),
            other => other.unwrap_or_else(|error| without_url_credentials(error).exit()),
        };
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }
}

/// clap repeats an argument that it did not expect, such as a manifest's URL with no `-f` before it.
fn without_url_credentials(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidValue, ContextKind::InvalidSubcommand] {
        if let Some(ContextValue::String(text)) = error.get(kind) {
            error.insert(kind, ContextValue::String(hide_url_credentials(text, text)));
        }
    }
    error
}

/// As in kubectl, every switch also takes `=true` and `=false`.
fn switches_with_values(command: Command) -> Command {
    let with_value = |arg: Arg| {
        if !matches!(arg.get_action(), ArgAction::SetTrue) {
            return arg;
        }
        // One that is an `Option` has a default that depends on the other arguments.
        let needs_default =
            arg.get_default_values().is_empty() && !["ignore_not_found", "recursive"].contains(&arg.get_id().as_str());
        let arg = if needs_default { arg.default_value("false") } else { arg };
        let arg = arg.action(ArgAction::Set).value_name("BOOL").value_parser(BoolishValueParser::new());
        arg.num_args(0..=1).require_equals(true).default_missing_value("true")
    };
    command.mut_args(with_value).mut_subcommands(switches_with_values)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<Action> {
        let matches = switches_with_values(Args::command()).try_get_matches_from(line.split(' ')).ok()?;
        Some(Args::from_arg_matches(&matches).unwrap().action)
    }

    #[test]
    fn strict_takes_names_only_after_an_equals_sign() {
        let strict = |line: &str| {
            if let Action::Wait(wait) = parse(line)? { Some(wait.look.settling.limits.strict) } else { None }
        };
        assert_eq!(strict("k wait a/b"), Some(None));
        assert_eq!(strict("k wait --strict a/b"), Some(Some(vec![])));
        assert_eq!(
            strict("k wait --strict=undrained,unknown a/b"),
            Some(Some(vec![WarningName::Undrained, WarningName::Unknown]))
        );
        assert_eq!(strict("k wait --strict=undraned a/b"), None);
    }

    #[test]
    fn a_switch_takes_a_value_only_after_an_equals_sign() {
        for (flags, expected) in [
            ("--all pods", (true, true, None, None)),
            ("--all=false --wait=false --ignore-not-found pods", (false, false, Some(true), None)),
            ("--ignore-not-found=0 --wait -Rf dir", (false, true, Some(false), Some(true))),
        ] {
            let Some(Action::Delete(it)) = parse(&format!("k delete {flags}")) else { panic!("{flags}") };
            assert_eq!((it.objects.all, it.wait, it.ignore_not_found, it.objects.files.recursive), expected);
        }
    }
}
