//! Shows a first deploy and an update on a local cluster.

use std::process::Command;

use anyhow::Result;
use testkit::LocalCluster;

use crate::{cargo, install_tools, root};

pub fn run(keep: bool) -> Result<()> {
    crate::run(cargo("build").args(["--bin", "kubesettle"]))?;
    let program = std::env::current_exe()?.with_file_name("kubesettle");
    let tools = install_tools()?;
    println!("Starting a real control plane on loopback. Its nodes are simulated.");
    let cluster = LocalCluster::start()?;

    for (story, file) in [
        ("A first deploy. The pods take a moment to become ready.", "examples/shop-v1.yaml"),
        ("An update. It is not done until the old pods, which are slow to stop, have gone.", "examples/shop-v2.yaml"),
    ] {
        println!("\n# {story}\n$ kubesettle apply -f {file}");
        let mut kubesettle = Command::new(&program);
        kubesettle.current_dir(root()).args(["apply", "-f", file]).env("KUBECONFIG", cluster.kubeconfig());
        crate::run(kubesettle.env("NO_PROXY", "127.0.0.1"))?;
    }
    println!("\n# What is running now.\n$ kubectl get pods");
    crate::run(cluster.kubectl().args(["get", "pods"]))?;

    if keep {
        println!("\nThe cluster stays up until you press Ctrl-C. In another terminal:\n");
        println!("  export KUBECONFIG={}", cluster.kubeconfig().display());
        println!("  {} wait deployment/shop", program.display());
        println!("  {} get all", tools.path("kubectl").display());
        loop {
            std::thread::park();
        }
    }
    Ok(())
}
