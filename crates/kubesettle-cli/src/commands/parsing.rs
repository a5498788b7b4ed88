//! Where parsing the command line differs from clap's defaults.

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, CommandFactory, FromArgMatches};
use kubesettle::internal::hide_url_credentials;

use super::{Cli, Subcommand};

/// The switches that are an `Option`, because their default depends on the other arguments.
const SWITCHES_WITHOUT_DEFAULT: [&str; 3] = ["ignore_not_found", "prune", "recursive"];

impl Cli {
    /// Ends the process if its arguments are invalid, or ask for help. The output calls the program `name`.
    pub fn from_env(name: &'static str) -> Self {
        let definition = || Self::command().bin_name(name);
        let matches = match switches_with_values(definition()).try_get_matches() {
            Ok(matches) => matches,
            // Help reads better without a value on every switch.
            Err(error) if !error.use_stderr() => definition().get_matches(),
            Err(error) => without_url_credentials(error).exit(),
        };
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Subcommand::Wait(wait) = &mut cli.subcommand {
            wait.take_objects_after_dashes();
        }
        cli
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
fn switches_with_values(command: clap::Command) -> clap::Command {
    command.mut_args(switch_with_value).mut_subcommands(switches_with_values)
}

fn switch_with_value(mut arg: Arg) -> Arg {
    if !matches!(arg.get_action(), ArgAction::SetTrue) {
        return arg;
    }
    if arg.get_default_values().is_empty() && !SWITCHES_WITHOUT_DEFAULT.contains(&arg.get_id().as_str()) {
        arg = arg.default_value("false");
    }
    arg.action(ArgAction::Set)
        .value_name("BOOL")
        .value_parser(BoolishValueParser::new())
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
}

/// Returns `None` if the line is invalid.
#[cfg(test)]
pub(super) fn parse_line(line: &str) -> Option<Subcommand> {
    let matches = switches_with_values(Cli::command()).try_get_matches_from(line.split(' ')).ok()?;
    Some(Cli::from_arg_matches(&matches).unwrap().subcommand)
}
