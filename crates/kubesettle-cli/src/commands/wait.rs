//! `kubesettle wait`

use std::path::{Path, PathBuf};

use kubesettle::{InputError, ZarfChecks};

use super::Command;
use super::flags::GlobalFlags;
use super::flags::check::{CheckFlags, CheckMode};
use super::flags::files::Subfolders;
use super::flags::objects::Defaults;
use super::runner::run_on_cluster;
use crate::output::{Exit, ResultStyle};

const EXAMPLES: &str = "\
Examples:
  kubesettle wait deployment/web service/web
  kubesettle wait deployments,statefulsets -l app=shop
  kubesettle wait -f app.yaml --stable-for 30s
  kubesettle wait --release shop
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["words", "paths", "kustomize", "release"])]
    zarf: Option<PathBuf>,

    /// With --zarf, only for this component; repeatable
    #[arg(long, alias = "components", value_name = "NAME", value_delimiter = ',', requires = "zarf")]
    component: Vec<String>,
}

impl Command for Wait {
    fn run(&self, global: &GlobalFlags) -> Result<Exit, InputError> {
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
    /// With `--for`, the command behaves as `kubectl wait` does.
    fn has_conditions(&self) -> bool {
        !self.check.conditions.sources.is_empty()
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
