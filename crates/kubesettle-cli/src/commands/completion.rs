//! `kubesettle completion`

use clap::CommandFactory;
use clap_complete::Shell;
use kubesettle::InputError;

use super::flags::GlobalFlags;
use super::{Cli, Command};
use crate::output::{Exit, terminal};

const EXAMPLES: &str = "\
Examples:
  eval \"$(kubesettle completion bash)\"
  kubesettle completion fish > ~/.config/fish/completions/kubesettle.fish";

/// Print a shell completion script for kubesettle's commands and flags
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Completion {
    /// The shell
    shell: Shell,
}

impl Command for Completion {
    fn run(&self, _global: &GlobalFlags) -> Result<Exit, InputError> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "kubesettle", &mut script);
        terminal::verbatim(&String::from_utf8_lossy(&script));
        Ok(Exit::Success)
    }
}
