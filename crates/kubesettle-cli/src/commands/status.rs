//! `kubesettle status`

use std::path::PathBuf;

use kubesettle::InputError;

use super::Command;
use super::flags::GlobalFlags;
use super::flags::check::{CheckFlags, CheckMode};
use super::flags::objects::Defaults;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle status deployments,services
  kubesettle status -f app.yaml -o json
  kubesettle status --helm shop
  kubesettle status kustomization/shop -n flux-system --commit 4f1c9e2
  kubesettle status certificate/web -v --rules health-checks/
  kubectl get all -o yaml | kubesettle status --local -f -";

/// Show the current state of objects, without waiting
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Status {
    #[command(flatten)]
    check: CheckFlags,
}

impl Command for Status {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        let defaults = Defaults { kind_means_all: true, ..Defaults::default() };
        self.check.run(global, CheckMode::Once, ResultStyle::Status, defaults)
    }

    fn input_files(&self) -> &[PathBuf] {
        &self.check.objects.files.paths
    }

    fn is_offline(&self) -> bool {
        self.check.local
    }
}
