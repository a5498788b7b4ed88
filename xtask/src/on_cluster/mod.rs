//! The commands that need a cluster.

mod bench;
mod demo;
mod installs;
mod picture;

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::Subcommand;
use testkit::Tools;

use crate::programs::{cargo, run};

const ARGO_CD_TESTS: &str = "gitops::real_argo_cd";
const LOOKING_FOR_TOOLS: &str = "Looking for etcd and Kubernetes. The first time, they are downloaded.";

#[derive(Subcommand)]
pub enum Task {
    /// Start a local cluster and deploy the manifests in examples/ to it, the last of which is broken
    Demo {
        /// Leave the cluster up afterwards, until Ctrl-C, and print its kubeconfig
        #[arg(long)]
        keep: bool,
    },
    /// Start an empty local cluster, print its kubeconfig, and leave it up until Ctrl-C
    Cluster,
    /// Run a deploy on a local cluster, and save one frame of its live view as docs/live-view.svg
    Picture,
    /// Run every test that needs no containers
    Test {
        /// Run them against this version of Kubernetes, such as 1.29.4
        #[arg(long, value_name = "VERSION")]
        kubernetes: Option<String>,
        /// Run only the tests whose names contain one of these
        filters: Vec<String>,
    },
    /// Run the test against a real Argo CD, which it installs with a conda
    ArgoCd,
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
    /// Install a fresh clone in each way that the manual shows, and deploy with what was installed
    Installs {
        /// Try only these
        methods: Vec<installs::Method>,
        /// Build without optimising
        #[arg(long)]
        quick: bool,
    },
    #[command(hide = true)]
    Measure { words: Vec<String> },
}

impl Task {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Demo { keep } => demo::run(keep),
            Self::Cluster => demo::keep_running(&demo::start_cluster()?),
            Self::Picture => picture::take(),
            Self::Bench { parts, program } => bench::run(&parts, program),
            Self::Installs { methods, quick } => installs::try_each(&methods, quick),
            Self::Measure { words } => bench::measure::in_this_process(&words),
            Self::Test { kubernetes, filters } => {
                println!("{LOOKING_FOR_TOOLS}");
                Tools::find_version(kubernetes.as_deref())?;
                run(cargo_test(&[]).args(filters).envs(kubernetes.map(|version| (Tools::VERSION_VARIABLE, version))))
            }
            Self::ArgoCd => {
                install_tools()?;
                run(cargo_test(&["--test", "cli"]).args(["--ignored", ARGO_CD_TESTS]))
            }
            Self::E2e { kubeconfig, filters } => {
                let kubeconfig =
                    kubeconfig.canonicalize().with_context(|| format!("cannot find {}", kubeconfig.display()))?;
                run(cargo_test(&["--test", "cli"])
                    .args(["--ignored", "--skip", ARGO_CD_TESTS])
                    .args(filters)
                    .env("KUBESETTLE_E2E_KUBECONFIG", kubeconfig))
            }
        }
    }
}

fn cargo_test(selection: &[&str]) -> Command {
    let mut cargo = cargo("test");
    // The tests mostly wait for the cluster, so more of them can run at once than there are cores.
    cargo.args(["--workspace", "--all-features"]).args(selection).args(["--", "--test-threads=8"]);
    cargo
}

fn install_tools() -> Result<Tools> {
    println!("{LOOKING_FOR_TOOLS}");
    Tools::find()
}
