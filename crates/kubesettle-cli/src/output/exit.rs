//! The exit codes.

use std::process::ExitCode;

#[derive(Clone, Copy, PartialEq)]
pub enum Exit {
    Success,
    Failed,
    BadInput,
    NotSettled,
    Unreachable,
    /// A diff has found a change.
    Changed,
    /// A diff has found a change that would be refused.
    WouldBeRefused,
    Interrupted,
    Terminated,
    /// The exit code of the child process of a `port-forward`, or of Helm's command.
    Child(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Failed | Exit::Changed => 1,
            Exit::BadInput => 2,
            Exit::NotSettled => 3,
            Exit::Unreachable => 4,
            Exit::WouldBeRefused => 5,
            Exit::Interrupted => 130,
            Exit::Terminated => 143,
            Exit::Child(code) => code,
        })
    }
}
