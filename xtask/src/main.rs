//! Development commands, run as `cargo xtask COMMAND`.

#![expect(clippy::print_stdout, reason = "telling the developer is this program's job")]

mod bench;
mod demo;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use testkit::Tools;

/// Development commands for kubesettle.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Start a local cluster and deploy the manifests in examples/ to it, the last of which is broken
    Demo {
        /// Leave the cluster up afterwards, until Ctrl-C, and print its kubeconfig
        #[arg(long)]
        keep: bool,
    },
    /// Run every test that needs no containers
    Test {
        /// Run only the tests whose names contain one of these
        filters: Vec<String>,
    },
    /// Run the tests that need real containers. They create and delete namespaces of their own
    E2e {
        /// The cluster to use, through this file's current context
        #[arg(long, value_name = "FILE")]
        kubeconfig: PathBuf,
        /// Run only the tests whose names contain one of these
        filters: Vec<String>,
    },
    /// Measure speed, growth and load on local clusters, and fail if a goal is missed
    Bench {
        /// Run only these
        parts: Vec<bench::Part>,
        /// Measure this binary, in place of a release build of the checkout
        #[arg(long, value_name = "FILE")]
        program: Option<PathBuf>,
    },
    #[command(hide = true)]
    Measure { words: Vec<String> },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo { keep } => demo::run(keep),
        Task::Bench { parts, program } => bench::run(&parts, program),
        Task::Measure { words } => bench::measure::in_this_process(&words),
        Task::Test { filters } => {
            install_tools()?;
            run(cargo_test(&[]).args(filters))
        }
        Task::E2e { kubeconfig, filters } => {
            let kubeconfig =
                kubeconfig.canonicalize().with_context(|| format!("cannot find {}", kubeconfig.display()))?;
            run(cargo_test(&["--test", "cli"])
                .arg("--ignored")
                .args(filters)
                .env("KUBESETTLE_E2E_KUBECONFIG", kubeconfig))
        }
    }
}

fn root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

fn cargo(subcommand: &str) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(root()).args([subcommand, "--locked", "--workspace"]);
    // Build scripts watch these, so passing on what cargo has set for this program would make them run again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    cargo
}

fn cargo_test(selection: &[&str]) -> Command {
    let mut cargo = cargo("test");
    // The tests mostly wait for the cluster, so more of them can run at once than there are cores.
    cargo.arg("--all-features").args(selection).args(["--", "--test-threads=8"]);
    cargo
}

fn install_tools() -> Result<Tools> {
    println!("Looking for etcd and Kubernetes. The first time, they are downloaded.");
    Tools::find()
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(status.success(), "{:?} failed ({status})", command.get_program());
    Ok(())
}
