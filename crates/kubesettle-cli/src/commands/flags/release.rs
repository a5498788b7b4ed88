//! The flags that say how a release is deployed.

use clap::ArgAction;
use kubesettle::{InputError, Prune, ReleaseOptions};

#[derive(clap::Args)]
#[command(next_help_heading = "Release")]
pub struct ReleaseFlags {
    /// Make the manifests the whole of this release: keep a history, and prune what they no longer have
    #[arg(long, value_name = "NAME")]
    release: Option<String>,

    /// After a failure or a timeout, go back to the last settled revision, with --timeout again; also --atomic
    #[arg(long, alias = "atomic")]
    rollback_on_failure: bool,

    /// Create the release's namespace if it does not exist
    #[arg(long)]
    create_namespace: bool,

    /// Prune once all has settled, as a release does by default
    #[arg(long, action = ArgAction::SetTrue)]
    prune: Option<bool>,

    #[command(flatten)]
    revision: RevisionFlags,
}

/// The flags that `apply --release` and `rollback` share.
#[derive(clap::Args)]
#[command(next_help_heading = "Release")]
pub struct RevisionFlags {
    /// Run the test hooks too, before anything is pruned
    #[arg(long)]
    pub test: bool,

    /// Prune before the first write, for an old object that is in a new one's way
    #[arg(long)]
    prune_first: bool,

    /// Prune nothing in this run
    #[arg(long)]
    no_prune: bool,

    /// Move objects that belong to another release to this one
    #[arg(long)]
    pub take_ownership: bool,
}

impl RevisionFlags {
    pub fn prune(&self) -> Result<Prune, InputError> {
        match (self.prune_first, self.no_prune) {
            (true, true) => Err(InputError::new("--prune-first and --no-prune contradict each other")),
            (true, false) => Ok(Prune::First),
            (false, true) => Ok(Prune::Never),
            (false, false) => Ok(Prune::After),
        }
    }
}

impl ReleaseFlags {
    /// `None` for an apply with no release.
    pub fn options(&self) -> Result<Option<ReleaseOptions>, InputError> {
        let Some(name) = &self.release else {
            let needing_a_release = [
                ("--rollback-on-failure", self.rollback_on_failure),
                ("--create-namespace", self.create_namespace),
                ("--prune", self.prune == Some(true)),
                ("--test", self.revision.test),
                ("--prune-first", self.revision.prune_first),
                ("--take-ownership", self.revision.take_ownership),
            ];
            return match needing_a_release.iter().find(|(_, is_set)| *is_set) {
                Some((flag, _)) => Err(InputError::new(format!("{flag} needs --release NAME"))),
                None => Ok(None),
            };
        };
        let mut options = ReleaseOptions::new(name);
        options.prune = match (self.prune, self.revision.prune()?) {
            (Some(true), Prune::Never) => return Err(InputError::new("--prune and --no-prune contradict each other")),
            (Some(false), Prune::First) => {
                return Err(InputError::new("--prune=false and --prune-first contradict each other"));
            }
            (Some(false), _) => Prune::Never,
            (_, prune) => prune,
        };
        options.rollback_on_failure = self.rollback_on_failure;
        options.test = self.revision.test;
        options.create_namespace = self.create_namespace;
        options.take_ownership = self.revision.take_ownership;
        Ok(Some(options))
    }
}
