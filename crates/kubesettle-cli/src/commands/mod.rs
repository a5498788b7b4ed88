//! The commands. Each has one file, with its arguments, its help and its call of the library.
//!
//! To add one, write a struct that derives `clap::Args` and implements [`Command`], as in `scale.rs`. Then add its
//! `mod` line and its line in `subcommands!` below.

mod apply;
mod completion;
mod delete;
mod diff;
mod equivalents;
mod flags;
mod helm_command;
mod history;
mod man_pages;
mod parsing;
mod port_forward;
mod replay;
mod rollback;
mod rollout;
mod run;
mod runner;
mod scale;
mod status;
mod swap;
mod wait;

use std::path::PathBuf;

use kubesettle::InputError;

use self::flags::GlobalFlags;
pub use self::flags::output::junit_paths_from_env;
use crate::output::{Exit, Format, debug_log};

const OVERVIEW: &str = "\
Examples:
  kubesettle diff -f manifests/
  kubesettle apply -f manifests/ --timeout 5m
  kubesettle wait deployment/web service/web
  kubesettle status deployments

Exit codes:
  0  settled
  1  failed: a write was refused, or an object cannot settle
  2  bad arguments or input; nothing was written
  3  timed out, or not settled yet (1 for `wait --for` and `rollout status`, as in kubectl)
  4  cannot reach, log in to or read the cluster
  5  for `diff`: a change would be refused; its 0 is no change, and its 1 a change
  130, 143  interrupted; the report so far is printed

Environment:
  KUBESETTLE_LOG=debug  print each request, retry and connection on stderr, without credentials";

/// Applies Kubernetes objects and waits until they have truly settled.
#[derive(clap::Parser)]
#[command(name = "kubesettle", version, after_help = OVERVIEW, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    subcommand: Subcommand,

    #[command(flatten)]
    global: GlobalFlags,
}

/// Declares the enum that clap parses into, and the conversion of each variant to a [`Command`].
macro_rules! subcommands {
    ($($name:literal => $variant:ident($arguments:ty),)*) => {
        #[derive(clap::Subcommand)]
        enum Subcommand {
            $(#[command(name = $name)] $variant($arguments),)*
        }

        impl Subcommand {
            /// The definition of the one command of this name.
            fn definition(name: &str) -> Option<clap::Command> {
                match name {
                    $($name => Some(<$arguments as clap::Args>::augment_args(clap::Command::new($name))),)*
                    _ => None,
                }
            }

            fn as_command(&self) -> &dyn Command {
                match self {
                    $(Self::$variant(command) => command,)*
                }
            }
        }
    };
}

// In the order in which `--help` lists them.
subcommands! {
    "apply" => Apply(apply::Apply),
    "diff" => Diff(diff::Diff),
    "wait" => Wait(wait::Wait),
    "status" => Status(status::Status),
    "delete" => Delete(delete::Delete),
    "history" => History(history::History),
    "rollback" => Rollback(rollback::Rollback),
    "rollout" => Rollout(rollout::Rollout),
    "scale" => Scale(scale::Scale),
    "swap" => Swap(swap::Swap),
    "run" => Run(run::Run),
    "port-forward" => PortForward(port_forward::PortForward),
    "replay" => Replay(replay::Replay),
    "completion" => Completion(completion::Completion),
    "man-pages" => ManPages(man_pages::ManPages),
}

/// The parsed arguments of one command.
trait Command {
    /// Reads the input before it connects, so that an error in it is reported even where no cluster is configured.
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError>;

    /// The files that the command reads, which `--junit` and `--record` must not overwrite.
    fn input_files(&self) -> &[PathBuf] {
        &[]
    }

    /// Whether the command works from saved files, and so cannot take `--record` or `--no-logs`.
    fn is_offline(&self) -> bool {
        false
    }

    /// Whether the command takes `-o yaml` and `-o jsonpath`.
    fn can_print_objects(&self) -> bool {
        false
    }

    /// Whether the command prints a diff, and so takes `-o markdown` and neither `--junit` nor `--record`.
    fn prints_a_diff(&self) -> bool {
        false
    }
}

impl Cli {
    /// Checks the global flags against the command, and runs it.
    pub fn run(&self) -> Result<Exit, InputError> {
        debug_log::install()?;
        let command = self.subcommand.as_command();
        let output = &self.global.output;
        if output.output.as_ref().is_some_and(Format::prints_objects) && !command.can_print_objects() {
            let formats = if command.prints_a_diff() { "json, jsonl, markdown or name" } else { "json, jsonl or name" };
            return Err(InputError::new(format!("only `wait --for` prints objects; here -o takes {formats}")));
        }
        if matches!(output.output, Some(Format::Markdown)) && !command.prints_a_diff() {
            return Err(InputError::new("only a diff can be printed as markdown; here -o takes json, jsonl or name"));
        }
        if command.prints_a_diff() && (output.record.is_some() || output.junit.is_some()) {
            return Err(InputError::new("a diff judges nothing, so it takes neither --record nor --junit"));
        }
        output.validate(command.is_offline())?;
        output.check_not_overwritten(command.input_files())?;
        command.run(&self.global)
    }
}
