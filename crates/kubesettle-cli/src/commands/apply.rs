//! `kubesettle apply`

use std::path::PathBuf;

use kubesettle::InputError;

use super::Command;
use super::flags::GlobalFlags;
use super::flags::deploy::{DeployFlags, ExpectFlag, Input, ServerDryRun};
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle apply -f app.yaml
  kubesettle apply -k overlays/prod -n shop --timeout 5m
  kubesettle apply -f manifests/ --release shop --rollback-on-failure
  kubesettle apply --chart charts/shop --values prod.yaml --set tag=2.1 --release shop";

/// Write objects with a server-side apply, and wait until they have settled
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Apply {
    /// Have the server check each write, but change nothing and wait for nothing
    #[arg(long, value_name = "MODE")]
    dry_run: Option<ServerDryRun>,

    #[command(flatten)]
    expect: ExpectFlag,

    #[command(flatten)]
    deploy: DeployFlags,
}

impl Command for Apply {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let (input, mut options) = self.deploy.read(global, "apply")?;
        options.dry_run = self.dry_run == Some(ServerDryRun::Server);
        options.expect = self.expect.expect.clone();
        let style = if options.dry_run { ResultStyle::DryRun } else { ResultStyle::Plain };
        run_on_cluster(global, style, &options.wait, |cluster| match &input {
            Input::Manifests(manifests) => cluster.apply(manifests, &options),
            Input::Chart(chart) => cluster.apply_chart(chart, &options),
        })
    }

    fn input_files(&self) -> &[PathBuf] {
        &self.deploy.files.paths
    }
}
