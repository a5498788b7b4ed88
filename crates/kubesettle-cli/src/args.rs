//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use kubesettle::{ApplyOptions, ConnectOptions, Strictness, WaitOptions, WarningName};

const EXIT_CODES: &str = "\
Exit codes:
  0  settled
  1  failed: a write was refused, or an object cannot settle
  2  bad arguments or input; nothing was written
  3  timed out
  4  cannot reach, log in to or read the cluster";

const APPLY_EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml
  kubesettle apply -R -f manifests/ -n shop --timeout 5m
  helm template shop ./chart | kubesettle apply -f - --take-over helm";

const WAIT_EXAMPLES: &str = "\
Examples:
  kubesettle wait deployment/web service/web
  kubesettle wait deployments,statefulsets -l app=shop
  kubesettle wait jobs --all
  kubesettle wait -f app.yaml";

/// Applies Kubernetes objects and waits until they have truly settled.
#[derive(Parser)]
#[command(name = "kubesettle", version, after_help = EXIT_CODES, args_override_self = true)]
pub struct Args {
    #[command(subcommand)]
    pub action: Action,

    /// The namespace [default: the context's]
    #[arg(short, long, global = true, help_heading = "Cluster")]
    namespace: Option<String>,

    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the pod's service account]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Cluster")]
    kubeconfig: Option<PathBuf>,

    /// The context in the kubeconfig [default: the current one]
    #[arg(long, global = true, value_name = "NAME", help_heading = "Cluster")]
    context: Option<String>,
}

#[derive(Subcommand)]
pub enum Action {
    /// Write objects with a server-side apply, and wait until they have settled
    #[command(after_help = APPLY_EXAMPLES)]
    Apply(Apply),
    /// Wait until objects have settled, and write nothing
    #[command(after_help = WAIT_EXAMPLES)]
    Wait(Wait),
}

#[derive(clap::Args)]
pub struct Apply {
    /// A manifest, a folder of them, or - for standard input; repeatable
    #[arg(short, long = "filename", value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,

    /// Also read the folders inside a folder
    #[arg(short = 'R', long)]
    pub recursive: bool,

    /// Have the server check each write, but change nothing and wait for nothing
    #[arg(long, value_name = "MODE")]
    dry_run: Option<DryRun>,

    /// The field manager to write as
    #[arg(long, value_name = "NAME", default_value_t = ApplyOptions::default().field_manager)]
    field_manager: String,

    /// Take all the fields of this manager, such as helm, as is always done for `kubectl apply`; repeatable
    #[arg(long, value_name = "MANAGER")]
    take_over: Vec<String>,

    /// Take any field that another manager has set to another value
    #[arg(long)]
    force_conflicts: bool,

    #[command(flatten)]
    settling: Settling,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum DryRun {
    None,
    Server,
}

#[derive(clap::Args)]
pub struct Wait {
    /// KIND/NAME..., or KIND NAME..., or with -l or --all, KIND[,KIND...]
    #[arg(value_name = "OBJECT")]
    pub words: Vec<String>,

    /// Wait for the objects in a manifest, a folder of them, or - for standard input; repeatable
    #[arg(short, long = "filename", value_name = "FILE", conflicts_with_all = ["words", "selector", "all"])]
    pub files: Vec<PathBuf>,

    /// Also read the folders inside a folder
    #[arg(short = 'R', long)]
    pub recursive: bool,

    /// Wait for the objects with these labels, such as app=web or 'tier in (a,b)'
    #[arg(short = 'l', long, value_name = "LABELS", conflicts_with = "all")]
    pub selector: Option<String>,

    /// Wait for every object of the kinds in the namespace
    #[arg(long)]
    pub all: bool,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Waiting")]
pub struct Settling {
    /// The limit for the whole command, such as 90s or 1h30m [default: 10m]
    #[arg(long, value_name = "DURATION", value_parser = timeout, allow_hyphen_values = true)]
    timeout: Option<Duration>,

    /// Let no object pass with a warning, or with one of those named
    ///
    /// The names are undrained, outdated, no-endpoints, scaled-to-zero, suspended, skipped-check and unknown.
    /// With no names, it means all but suspended.
    #[arg(long, value_name = "NAMES", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    strict: Option<Vec<WarningName>>,

    /// How long a container with no readiness probe must stay up before it counts [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    min_uptime: Option<Duration>,
}

impl Args {
    /// As for kubectl, an empty value is no value: scripts pass variables that may not be set.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|namespace| !namespace.is_empty())
    }

    pub fn connect_options(&self) -> ConnectOptions {
        let mut options = ConnectOptions::default();
        options.kubeconfig = self.kubeconfig.clone();
        options.context = self.context.clone().filter(|context| !context.is_empty());
        options
    }

    pub fn wait_options(&self, settling: &Settling) -> WaitOptions {
        let mut options = WaitOptions::default();
        options.namespace = self.namespace().map(str::to_owned);
        options.timeout = settling.timeout.unwrap_or(options.timeout);
        options.criteria.min_uptime = settling.min_uptime.unwrap_or(options.criteria.min_uptime);
        options.criteria.strictness = match &settling.strict {
            None => Strictness::Lenient,
            Some(names) if names.is_empty() => Strictness::Strict,
            Some(names) => Strictness::About(names.clone()),
        };
        options
    }

    pub fn apply_options(&self, apply: &Apply) -> ApplyOptions {
        let mut options = ApplyOptions::default();
        options.wait = self.wait_options(&apply.settling);
        options.dry_run = apply.dry_run == Some(DryRun::Server);
        options.field_manager = apply.field_manager.clone();
        options.take_over = apply.take_over.clone();
        options.force_conflicts = apply.force_conflicts;
        options
    }
}

/// Go's syntax. kube's parser would also take an empty text and any number of signs.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let begins_well = text.starts_with(|first: char| first.is_ascii_digit() || first == '.');
    let parsed = text.parse::<kube::core::Duration>().ok().filter(|_| begins_well);
    parsed.map(Duration::from).ok_or("give a number with its unit, such as 90s, 5m or 1h30m")
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|timeout| !timeout.is_zero()).ok_or("it must be longer than zero")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_gos_without_signs() {
        for (text, milliseconds) in [("90s", 90_000), ("1h30m", 5_400_000), ("1.5s", 1500), ("250ms", 250), ("0", 0)] {
            assert_eq!(duration(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
        for text in ["", "30", "-5s", "--5s", "5 s", "1d", "s", ".", "1e3s", "99999999999999999999999999h"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn strict_takes_names_only_after_an_equals_sign() {
        let strictness = |line: &str| {
            let args = Args::try_parse_from(line.split(' ')).ok()?;
            let Action::Wait(wait) = &args.action else { return None };
            Some(args.wait_options(&wait.settling).criteria.strictness)
        };
        let two = Strictness::About(vec![WarningName::Undrained, WarningName::Unknown]);
        assert_eq!(strictness("k wait a/b"), Some(Strictness::Lenient));
        assert_eq!(strictness("k wait --strict a/b"), Some(Strictness::Strict));
        assert_eq!(strictness("k wait --strict=undrained,unknown a/b"), Some(two));
        assert_eq!(strictness("k wait --strict=undraned a/b"), None);
    }
}
