//! Where parsing the command line differs from clap's defaults.

use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Args, CommandFactory, FromArgMatches};
use kubesettle::internal::hide_url_credentials;

use super::flags::GlobalFlags;
use super::{Cli, Subcommand, equivalents};

/// The switches that are an `Option`, because their default depends on the other arguments.
const SWITCHES_WITHOUT_DEFAULT: [&str; 3] = ["ignore_not_found", "prune", "recursive"];

impl Cli {
    /// Ends the process if its arguments are invalid, or ask for help.
    pub fn from_env() -> Self {
        let matches = match_first_command().unwrap_or_else(match_any_command);
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        if let Subcommand::Wait(wait) = &mut cli.subcommand {
            wait.take_objects_after_dashes();
        }
        cli
    }
}

/// Parses a valid line that begins with its command, and defines only that command, which shortens the start-up.
///
/// `None` for any other line, so that help and errors come from the whole definition.
fn match_first_command() -> Option<ArgMatches> {
    let command = Subcommand::definition(std::env::args_os().nth(1)?.to_str()?)?;
    let program = GlobalFlags::augment_args(clap::Command::new("kubesettle").args_override_self(true));
    switches_with_values(program.subcommand(command)).try_get_matches().ok()
}

fn match_any_command() -> ArgMatches {
    let definition = || Cli::command().bin_name(program_name());
    match switches_with_values(definition()).try_get_matches() {
        Ok(matches) => matches,
        // Help reads better without a value on every switch.
        Err(error) if !error.use_stderr() => definition().get_matches(),
        Err(error) => without_url_credentials(with_equivalent(error, definition())).exit(),
    }
}

/// What help and errors call the program.
fn program_name() -> &'static str {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    if path.file_stem().is_some_and(|name| name == "kubectl-settle") { "kubectl settle" } else { "kubesettle" }
}

/// Replaces clap's suggestions, if the argument is one that kubectl or Helm takes.
fn with_equivalent(mut error: clap::Error, definition: clap::Command) -> clap::Error {
    let matches = switches_with_values(definition).ignore_errors(true).try_get_matches();
    let command = matches.as_ref().ok().and_then(|matches| matches.subcommand_name());
    let text_of = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let argument = text_of(ContextKind::InvalidArg);
    let advice = match error.kind() {
        ErrorKind::UnknownArgument if argument.starts_with('-') => equivalents::of_flag(command, &argument),
        ErrorKind::UnknownArgument => equivalents::of_positional(command),
        ErrorKind::InvalidSubcommand => equivalents::of_command(command, &text_of(ContextKind::InvalidSubcommand)),
        ErrorKind::InvalidValue => equivalents::of_value(&argument, &text_of(ContextKind::InvalidValue)),
        ErrorKind::ArgumentConflict => equivalents::of_conflict([&argument, &text_of(ContextKind::PriorArg)]),
        _ => None,
    };
    if let Some(advice) = advice {
        error.remove(ContextKind::SuggestedArg);
        error.remove(ContextKind::SuggestedSubcommand);
        // The usage line would have the flag of the nearest spelling.
        error.remove(ContextKind::Usage);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![advice.into()]));
    }
    error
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
