//! What the user sees: progress and the reasons for a failure on stderr, the results on stdout, and the exit code.
//!
//! [`Printer`] is the entry point. Everything is printed through `terminal`, which sanitizes it and hands it to `writer`.

mod board;
pub mod debug_log;
mod diff;
mod example_pod;
mod exit;
mod failure;
mod github;
pub mod history;
pub mod junit;
mod kubectl;
mod line;
mod live_tree;
mod log_section;
mod markdown;
mod names;
mod options;
mod printer;
mod progress;
mod release;
mod results;
mod sanitize;
mod screen;
mod steps;
pub mod terminal;
#[cfg(test)]
mod tests;
mod unsettled;
mod warnings;
pub mod writer;

use std::time::Duration;

use kubesettle::InputError;

pub use self::exit::Exit;
pub use self::options::{DryRun, Format, PrintOptions, ResultStyle};
pub use self::printer::Printer;

/// The later lines of an error quote the input, and get a margin so that none of it can start a line.
pub fn print_input_error(error: &InputError) {
    for (index, line) in error.to_string().split('\n').enumerate() {
        let margin = if index == 0 { "error: " } else { "  | " };
        terminal::note(&format!("{margin}{line}"));
    }
    if github::is_in_actions() {
        github::annotate("error", error.location.as_ref(), "kubesettle", &error.message);
    }
}

fn seconds(duration: Duration) -> String {
    format!("{:.1}s", duration.as_secs_f64())
}
