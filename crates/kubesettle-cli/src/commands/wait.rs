//! `kubesettle wait`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use kubesettle::{InputError, ZarfChecks};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::check::{CheckFlags, CheckMode};
use super::flags::files::Subfolders;
use super::flags::objects::Defaults;
use super::helm_command::HelmCommand;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle wait deployment/web service/web
  kubesettle wait deployments,statefulsets -l app=shop
  kubesettle wait -f app.yaml --stable-for 30s
  kubesettle wait --release shop
  kubesettle wait --helm shop -- helm upgrade --install shop charts/shop --wait
  kubesettle wait application/shop -n argocd --commit HEAD --refresh
  kubesettle wait --for condition=Ready --for 'jsonpath={.status.url}' database/main
  kubesettle wait --for delete pods -l app=old
  kubesettle wait --zarf zarf.yaml --component registry";

/// Wait until objects have settled; with --for, a drop-in for `kubectl wait`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Wait {
    #[command(flatten)]
    check: CheckFlags,

    /// Wait for the health checks and waits of this zarf.yaml
    #[arg(long, value_name = "FILE", conflicts_with_all = ["words", "paths", "kustomize", "release", "helm", "commit", "refresh", "members_context"])]
    zarf: Option<PathBuf>,

    /// With --zarf, only for this component; repeatable
    #[arg(long, alias = "components", value_name = "NAME", value_delimiter = ',', requires = "zarf")]
    component: Vec<String>,

    /// With --helm, run this command, wait for the revision that it adds, and stop it if that cannot settle
    #[arg(last = true, value_name = "HELM_COMMAND", conflicts_with = "revision")]
    command: Vec<OsString>,
}

impl Command for Wait {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
        if let [program, args @ ..] = &self.command[..] {
            let release = self.check.helm.as_ref().ok_or_else(|| InputError::new("a command needs --helm NAME"))?;
            return self.run_helm(global, release, &HelmCommand { program, args });
        }
        if let Some(package) = &self.zarf {
            return self.wait_for_zarf(global, package);
        }
        let mode = if self.check.waiting.limits.has_zero_timeout() { CheckMode::Once } else { CheckMode::UntilSettled };
        if !self.has_conditions() {
            return self.check.run(global, mode, ResultStyle::Plain, Defaults::default());
        }
        let style = ResultStyle::KubectlWait { conditions: self.check.conditions.sources.len() };
        self.check.run(global, mode, style, Defaults { subfolders: Subfolders::Read, ..Defaults::default() })
    }

    fn input_files(&self) -> &[PathBuf] {
        match &self.zarf {
            Some(package) => std::slice::from_ref(package),
            None => &self.check.objects.files.paths,
        }
    }

    fn is_offline(&self) -> bool {
        self.check.local
    }

    fn can_print_objects(&self) -> bool {
        self.has_conditions()
    }
}

impl Wait {
    /// As for kubectl, the words after `--` name objects, unless they are the command of `--helm`.
    pub fn take_objects_after_dashes(&mut self) {
        let objects = &mut self.check.objects;
        let has_other_input =
            !objects.files.paths.is_empty() || objects.files.kustomize.is_some() || objects.release.is_some();
        if self.check.helm.is_none() && self.zarf.is_none() && !has_other_input {
            objects.words.extend(self.command.drain(..).map(|word| word.to_string_lossy().into_owned()));
        }
    }

    /// With `--for`, the command behaves as `kubectl wait` does.
    fn has_conditions(&self) -> bool {
        !self.check.conditions.sources.is_empty()
    }

    fn run_helm(&self, global: &GlobalFlags, release: &str, command: &HelmCommand<'_>) -> Result<Exit, InputError> {
        if self.check.waiting.limits.has_zero_timeout() {
            return Err(InputError::new("Helm needs time, so the timeout must be longer than zero"));
        }
        command.check_deploys(release)?;
        let mut global = global.clone();
        global.output.shares_terminal = true;
        command.use_its_connection(&mut global.connection)?;
        let options = self.check.options(&global)?;
        let command = command.to_command(global.output.output.is_none());
        run_on_cluster(&global, ResultStyle::Plain, &options, |cluster| cluster.run_helm(release, command, &options))
    }

    fn wait_for_zarf(&self, global: &GlobalFlags, package: &Path) -> Result<Exit, InputError> {
        let objects = &self.check.objects;
        let selects = objects.all || objects.all_namespaces || objects.has_selector();
        if selects || self.check.local || self.has_conditions() {
            return Err(InputError::new(
                "the package says what to wait for, so --zarf takes no selectors, --for or --local",
            ));
        }
        let mut options = self.check.waiting.options(global)?;
        options.criteria.must_exist = self.check.must_exist;
        let components: Vec<_> = self.component.iter().map(String::as_str).collect();
        let checks = ZarfChecks::read(package, &components)?;
        run_on_cluster(global, ResultStyle::Plain, &options, |cluster| cluster.wait_for_zarf(&checks, &options))
    }
}

#[cfg(test)]
mod tests {
    use kubesettle::WarningName;

    use crate::commands::Subcommand;
    use crate::commands::parsing::parse_line;

    #[test]
    fn strict_takes_names_only_after_an_equals_sign() {
        let strict = |line: &str| {
            let Some(Subcommand::Wait(wait)) = parse_line(line) else { panic!("{line}") };
            wait.check.waiting.limits.strict
        };
        assert_eq!(strict("k wait a/b"), None);
        assert_eq!(strict("k wait --strict a/b"), Some(vec![]));
        assert_eq!(
            strict("k wait --strict=undrained,unknown a/b"),
            Some(vec![WarningName::Undrained, WarningName::Unknown])
        );
        assert!(parse_line("k wait --strict=undraned a/b").is_none());
    }
}
