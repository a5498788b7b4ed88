//! `kubesettle diff`

use std::path::PathBuf;

use kubesettle::{Cluster, InputError};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::deploy::{DeployFlags, Input};
use super::runner::run_diff;
use crate::output::Exit;

const EXAMPLES: &str = "\
Examples:
  kubesettle diff -f app.yaml
  kubesettle diff -k overlays/prod --release shop -o markdown
  kubesettle diff --chart charts/shop --values prod.yaml --release shop

It takes the flags of `apply`. Of those for waiting, only --timeout has an effect.

Exit codes:
  0  no change
  1  a change
  5  a change that would be refused
  2, 3, 4  as for any command

Environment:
  KUBECTL_EXTERNAL_DIFF  the program that compares the objects, as for kubectl";

/// Show what an apply would change and what would follow, and write nothing
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Diff {
    #[command(flatten)]
    deploy: DeployFlags,
}

impl Command for Diff {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let (input, options) = self.deploy.read(global, "compare")?;
        let start = |cluster: &Cluster| match &input {
            Input::Manifests(manifests) => cluster.diff(manifests, &options),
            Input::Chart(chart) => cluster.diff_chart(chart, &options),
        };
        match run_diff(global, &options.wait, start, exit_of)? {
            // The state of the release would stop the deploy, and a script must not take that for a change.
            Exit::Failed => Ok(Exit::WouldBeRefused),
            exit => Ok(exit),
        }
    }

    fn input_files(&self) -> &[PathBuf] {
        &self.deploy.files.paths
    }

    fn prints_a_diff(&self) -> bool {
        true
    }
}

fn exit_of(diff: &kubesettle::Diff) -> Exit {
    match (diff.is_refused(), diff.has_changes()) {
        (true, _) => Exit::WouldBeRefused,
        (false, true) => Exit::Changed,
        (false, false) => Exit::Success,
    }
}
