//! Shows a first deploy, an update and a broken release that is rolled back, on a local cluster.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use testkit::{LocalCluster, Tools};

use super::install_tools;
use crate::programs::{self, cargo, root};

pub fn run(keep: bool) -> Result<()> {
    let program = build_program()?;
    let cluster = start_cluster()?;

    for (description, arguments, expected) in [
        ("A first deploy. The pods take a moment to become ready.", "apply --release shop -f examples/shop-v1.yaml", 0),
        (
            "An update. It is not done until the old pods, which are slow to stop, have gone.",
            "apply --release shop -f examples/shop-v2.yaml",
            0,
        ),
        (
            "A broken release. It fails early, says why, and is rolled back.",
            "apply --release shop -f examples/shop-v3.yaml --patience 5s --rollback-on-failure",
            1,
        ),
        ("The history keeps the reason.", "history shop", 0),
        ("The previous revision serves again.", "status --release shop", 0),
    ] {
        println!("\n# {description}\n$ kubesettle {arguments}");
        let mut kubesettle = Command::new(&program);
        kubesettle.current_dir(root()).args(arguments.split(' ')).env("KUBECONFIG", cluster.kubeconfig());
        // The failure that is shown must not be annotated as one of the workflow's.
        kubesettle.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_STEP_SUMMARY");
        let status = kubesettle.env("NO_PROXY", "127.0.0.1").status()?;
        ensure!(status.code() == Some(expected), "kubesettle should have exited with {expected} ({status})");
    }

    if keep { keep_running(&cluster) } else { Ok(()) }
}

/// Returns the path of a debug build.
pub fn build_program() -> Result<PathBuf> {
    // With the features of the tests, so that their build is used again.
    programs::run(cargo("build").args(["--workspace", "--all-features", "--bin", "kubesettle"]))?;
    Ok(std::env::current_exe()?.with_file_name("kubesettle"))
}

pub fn start_cluster() -> Result<LocalCluster> {
    install_tools()?;
    println!("Starting a real control plane on loopback. Its nodes are simulated.");
    LocalCluster::start()
}

pub fn keep_running(cluster: &LocalCluster) -> Result<()> {
    println!("\nThe cluster stays up until you press Ctrl-C. To use it, run this in another terminal:\n");
    println!("  export KUBECONFIG={}", cluster.kubeconfig().display());
    println!("\nIf you have no kubectl or Helm, also run:\n");
    println!("  export PATH=\"$PATH:{}\"", Tools::find()?.folder().display());
    loop {
        std::thread::park();
    }
}
