//! `kubesettle history`

use std::time::Duration;

use kubesettle::{HistoryOptions, InputError};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::values::duration;
use super::flags::waiting::SHORT_TIMEOUT;
use super::runner::read_cluster;
use crate::output::{Exit, Format, history};

const EXAMPLES: &str = "\
Examples:
  kubesettle history -A
  kubesettle history shop
  kubesettle history shop --revision 7
  kubesettle history shop --revision 7 --manifests";

/// List the releases, or the revisions of one
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct History {
    /// The release; with none, list the releases
    name: Option<String>,

    /// Only this revision, with all that is stored of why it failed
    #[arg(long, value_name = "NUMBER", requires = "name", allow_hyphen_values = true)]
    revision: Option<u32>,

    /// Print the manifests of the revision, by default the latest, with Secrets hidden
    #[arg(long)]
    manifests: bool,

    /// With --manifests, print the values of Secrets too
    #[arg(long)]
    show_secrets: bool,

    /// List the releases of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// The time limit [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = duration, allow_hyphen_values = true)]
    timeout: Option<Duration>,
}

impl Command for History {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        self.validate(global)?;
        let mut options = HistoryOptions::default();
        options.wait = global.wait_options();
        options.wait.timeout = Some(self.timeout.unwrap_or(SHORT_TIMEOUT));
        options.all_namespaces = self.all_namespaces;
        options.show_secrets = self.show_secrets;
        let format = global.output.output.as_ref();
        read_cluster(global, &options.wait, async |cluster| {
            let Some(name) = &self.name else {
                return Ok(history::print_releases(&cluster.releases(&options).await?, format));
            };
            if self.manifests {
                let manifests = cluster.revision_manifests(name, self.revision, &options).await?;
                history::print_manifests(&manifests, format);
                return Ok(Exit::Success);
            }
            Ok(history::print_revisions(cluster.history(name, &options).await?, self.revision, format))
        })
    }
}

impl History {
    fn validate(&self, global: &GlobalFlags) -> Result<(), InputError> {
        let output = &global.output;
        let problem = if self.manifests && self.name.is_none() {
            "--manifests needs the name of a release"
        } else if self.show_secrets && !self.manifests {
            "--show-secrets needs --manifests"
        } else if self.all_namespaces && self.name.is_some() {
            "-A lists the releases, so it takes no name"
        } else if self.timeout.is_some_and(|timeout| timeout.is_zero()) {
            "the timeout of this command must be longer than zero"
        } else if output.record.is_some() || output.junit.is_some() {
            "history judges nothing, so it takes neither --record nor --junit"
        } else if self.name.is_some() && matches!(output.output, Some(Format::Name)) {
            "-o name is for the list of releases"
        } else {
            return Ok(());
        };
        Err(InputError::new(problem))
    }
}
