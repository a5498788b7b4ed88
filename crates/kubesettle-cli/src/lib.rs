//! What the two binaries share. This is not an interface for other programs: they use the `kubesettle` crate.

mod args;
mod commands;
mod inputs;
mod render;

use std::process::ExitCode;

use kubesettle::InputError;

use crate::args::Args;

#[derive(Clone, Copy)]
enum Exit {
    Settled = 0,
    Failed = 1,
    BadInput = 2,
    NotYet = 3,
    Unreachable = 4,
}

/// What is wrong with the arguments or the input.
struct Stop(String);

impl Stop {
    fn usage(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl From<InputError> for Stop {
    fn from(error: InputError) -> Self {
        Self(error.to_string())
    }
}

/// Runs the command line of this process. Help and errors call the program `name`.
#[doc(hidden)]
pub fn main(name: &'static str) -> ExitCode {
    let exit = commands::run(&Args::of_this_process(name)).unwrap_or_else(|Stop(message)| {
        render::input_error(&message);
        Exit::BadInput
    });
    ExitCode::from(exit as u8)
}
