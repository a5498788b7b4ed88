//! What the two binaries share. This is not an interface for other programs: they use the `kubesettle` crate.

mod args;
mod inputs;
mod render;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use kubesettle::{Cluster, ConnectError, InputError, Outcome, Report};

use crate::args::{Action, Args};
use crate::render::Printer;

#[derive(Clone, Copy)]
enum Exit {
    Settled = 0,
    Failed = 1,
    BadInput = 2,
    TimedOut = 3,
    Unreachable = 4,
}

/// Why a command ended with no report.
struct Stop(Exit, String);

impl Stop {
    fn usage(message: impl Into<String>) -> Self {
        Self(Exit::BadInput, message.into())
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self::usage(error.to_string())
    }
}

impl From<ConnectError> for Stop {
    fn from(error: ConnectError) -> Self {
        Self(Exit::Unreachable, error.to_string())
    }
}

/// Runs the command line of this process. Help and errors call the program `name`.
#[doc(hidden)]
pub fn main(name: &'static str) -> ExitCode {
    let matches = Args::command().bin_name(name).get_matches();
    let args = Args::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let exit = match run(&args).map(|report| report.outcome) {
        Ok(Outcome::Settled) => Exit::Settled,
        Ok(Outcome::TimedOut) => Exit::TimedOut,
        Ok(Outcome::Unreachable) => Exit::Unreachable,
        Ok(_) => Exit::Failed,
        Err(Stop(exit, message)) => {
            render::error(&message);
            exit
        }
    };
    ExitCode::from(exit as u8)
}

fn run(args: &Args) -> Result<Report, Stop> {
    // The input is read first, so that a fault in it is reported even where no cluster is configured.
    match &args.action {
        Action::Apply(apply) => {
            let (manifests, options) = (inputs::manifests(&apply.files, apply.recursive)?, args.apply_options(apply));
            on_cluster(args, options.dry_run, async |cluster, printer| {
                cluster.apply(&manifests, &options, |update| printer.progress(&update)).await
            })
        }
        Action::Wait(wait) => {
            let (targets, options) = (inputs::targets(wait)?, args.wait_options(&wait.settling));
            on_cluster(args, false, async |cluster, printer| {
                cluster.wait(&targets, &options, |update| printer.progress(&update)).await
            })
        }
    }
}

fn on_cluster(
    args: &Args,
    is_dry_run: bool,
    command: impl AsyncFnOnce(&Cluster, &Printer) -> Result<Report, InputError>,
) -> Result<Report, Stop> {
    let cluster = Cluster::new(&args.connect_options())?;
    let printer = Printer::new(args.namespace().unwrap_or(cluster.default_namespace()), is_dry_run);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Stop(Exit::Unreachable, format!("cannot set up the network: {error}")))?;
    let report = runtime.block_on(command(&cluster, &printer));
    // A name lookup that hangs would otherwise hold the process past its deadline.
    runtime.shutdown_background();
    let report = report?;
    printer.report(&report);
    Ok(report)
}
