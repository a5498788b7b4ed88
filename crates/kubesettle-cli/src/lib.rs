//! The program behind the two commands. This is not an interface for other programs: they use the `kubesettle` crate.
//!
//! `commands` turns the command line into calls of the library, and `output` prints what they report.

mod commands;
mod output;

use std::process::ExitCode;

use crate::commands::Cli;
use crate::output::{Exit, junit, writer};

/// glibc's allocator gets slower as the heap grows, and takes a quarter of the time on thousands of objects.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command line of this process.
#[doc(hidden)]
pub fn main() -> ExitCode {
    // Invalid arguments end the process, and so can a signal. Neither may leave an earlier command's report.
    let junit_paths = commands::junit_paths_from_env();
    let replace_junit_reports = |error: &str| {
        for path in &junit_paths {
            junit::replace_earlier(path, error);
        }
    };
    replace_junit_reports("the command has invalid arguments, or was ended before it had a result");
    let exit = Cli::from_env().run().unwrap_or_else(|error| {
        output::print_input_error(&error);
        replace_junit_reports(error.message.lines().next().unwrap_or_default());
        Exit::BadInput
    });
    writer::finish();
    exit.into()
}
