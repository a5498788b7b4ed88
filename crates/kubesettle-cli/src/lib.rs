//! What the two binaries share. This is not an interface for other programs: they use the `kubesettle` crate.

mod args;
mod commands;
mod debug_log;
mod inputs;
mod render;
mod running;

use std::process::ExitCode;

use kubesettle::{InputError, Location};

use crate::args::Args;
use crate::render::{junit, writer};

/// glibc's allocator gets slower as the heap grows, and takes a quarter of the time on thousands of objects.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Clone, Copy)]
enum Exit {
    Settled,
    Failed,
    BadInput,
    NotYet,
    Unreachable,
    Interrupted,
    Terminated,
    /// That of the command that a port-forward has run.
    OfCommand(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Settled => 0,
            Exit::Failed => 1,
            Exit::BadInput => 2,
            Exit::NotYet => 3,
            Exit::Unreachable => 4,
            Exit::Interrupted => 130,
            Exit::Terminated => 143,
            Exit::OfCommand(code) => code,
        })
    }
}

/// What is wrong with the arguments or the input.
struct Stop {
    location: Option<Location>,
    message: String,
}

impl Stop {
    fn usage(message: impl Into<String>) -> Self {
        Self { location: None, message: message.into() }
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self { location: error.location, message: error.message }
    }
}

/// Runs the command line of this process. Help and errors call the program `name`.
#[doc(hidden)]
pub fn main(name: &'static str) -> ExitCode {
    // Faulty arguments end the process, and so can a signal. Neither may leave an earlier command's report.
    let junit_paths = args::junit_paths_of_this_process();
    let replace_junit = |error: &str| junit_paths.iter().for_each(|path| junit::replace_earlier(path, error));
    replace_junit("the command has faulty arguments, or was ended before it had a result");
    let exit = commands::run(&Args::of_this_process(name)).unwrap_or_else(|stop| {
        render::input_error(&stop);
        replace_junit(stop.message.lines().next().unwrap_or_default());
        Exit::BadInput
    });
    writer::finish();
    exit.into()
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
