//! Development commands, run as `cargo xtask COMMAND`.

#![expect(clippy::print_stdout, reason = "telling the developer is this program's job")]

#[cfg(unix)]
mod on_cluster;
mod programs;
#[cfg(test)]
mod public_api;
mod release;

use anyhow::Result;
use clap::Parser;

/// Development commands for kubesettle.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    #[cfg(unix)]
    #[command(flatten)]
    OnCluster(on_cluster::Task),
    /// Build an archive with the commands, completions, man pages and licences, and its checksum, in target/dist
    Dist {
        /// Build for this target, whose programs this machine must be able to run
        #[arg(long, value_name = "TRIPLE")]
        target: Option<String>,
    },
    /// Write the krew manifest of the archives in target/dist
    Krew {
        /// The address of the GitHub repository whose release will hold the archives
        homepage: String,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        #[cfg(unix)]
        Task::OnCluster(task) => task.run(),
        Task::Dist { target } => release::dist(target.as_deref()),
        Task::Krew { homepage } => release::krew::write_manifest(&homepage),
    }
}
