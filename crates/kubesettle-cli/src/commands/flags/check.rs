//! The arguments that `wait` and `status` share, and the call of the library that both end in.

use kubesettle::{HelmRelease, InputError, Targets, WaitOptions};

use super::GlobalFlags;
use super::gitops::GitOpsFlags;
use super::objects::{Defaults, ObjectFlags};
use super::waiting::{ConditionFlags, SHORT_TIMEOUT, WaitFlags};
use crate::commands::runner::run_on_cluster;
use crate::output::{Exit, Printer, ResultStyle, writer};

/// Helm's record says which objects, and their kinds say what they must reach.
const NOT_WITH_HELM: [&str; 10] = [
    "words",
    "paths",
    "kustomize",
    "selector",
    "field_selector",
    "all",
    "all_namespaces",
    "release",
    "local",
    "sources",
];

#[derive(clap::Args)]
pub struct CheckFlags {
    #[command(flatten)]
    pub objects: ObjectFlags,

    /// The release of this name, as Helm deploys it
    #[arg(long, value_name = "NAME", conflicts_with_all = NOT_WITH_HELM)]
    pub helm: Option<String>,

    /// With --helm, this revision, which may be still to come [default: the latest]
    #[arg(long, value_name = "NUMBER", requires = "helm")]
    revision: Option<u32>,

    /// Check the objects in the files as they were saved, without a cluster
    #[arg(long)]
    pub local: bool,

    #[command(flatten)]
    pub conditions: ConditionFlags,

    /// Fail if an object or its kind does not exist, or nothing is selected
    #[arg(long)]
    pub must_exist: bool,

    /// With -f or --helm, accept an object that differs from its manifest
    #[arg(long)]
    pub any_revision: bool,

    #[command(flatten)]
    pub gitops: GitOpsFlags,

    #[command(flatten)]
    pub waiting: WaitFlags,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CheckMode {
    Once,
    UntilSettled,
}

impl CheckFlags {
    pub fn options(&self, global: &GlobalFlags) -> Result<WaitOptions, InputError> {
        let mut options = self.waiting.options_allowing_zero_timeout(global)?;
        options.conditions = self.conditions.parse()?;
        options.criteria.must_exist = self.must_exist;
        options.criteria.any_revision = self.any_revision;
        Ok(options)
    }

    fn targets(&self, defaults: Defaults) -> Result<Targets, InputError> {
        let Some(name) = &self.helm else { return self.objects.targets(defaults) };
        let mut release = HelmRelease::new(name);
        release.revision = self.revision;
        Ok(release.into())
    }

    pub fn run(
        &self,
        global: &GlobalFlags,
        mode: CheckMode,
        style: ResultStyle,
        defaults: Defaults,
    ) -> Result<Exit, InputError> {
        let mut options = self.options(global)?;
        if mode == CheckMode::Once || style.has_kubectl_exit_codes() {
            options.timeout.get_or_insert(SHORT_TIMEOUT);
        }
        if mode == CheckMode::Once || self.local {
            self.waiting.validate_for_single_check()?;
        }
        let targets = self.targets(defaults)?;
        if self.gitops.is_any_set() {
            let options = self.gitops.options(global, &options)?;
            return run_on_cluster(global, style, &options.wait, |cluster| match mode {
                CheckMode::Once => cluster.gitops_status(targets, &options),
                CheckMode::UntilSettled => cluster.wait_for_gitops(targets, &options),
            });
        }
        if !self.local {
            return run_on_cluster(global, style, &options, |cluster| match mode {
                CheckMode::Once => cluster.status(targets, &options),
                CheckMode::UntilSettled => cluster.wait(targets, &options),
            });
        }

        let Targets::Manifests(saved) = targets else {
            return Err(InputError::new("--local checks saved objects, so it needs -f FILE"));
        };
        if let Some(timeout) = options.timeout {
            writer::end_within(timeout);
        }
        let namespace = options.namespace.as_deref().unwrap_or("default");
        Printer::new(namespace, style, global.output.print_options())?.finish(&saved.status(&options)?)
    }
}
