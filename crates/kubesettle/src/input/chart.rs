//! A Helm chart with its values, as the input of a release.

use std::ffi::OsString;
use std::fmt;
use std::path::PathBuf;

use crate::util::redact::hide_url_credentials;

/// A chart for [`Cluster::apply_chart`](crate::Cluster::apply_chart), which has the `helm` on `PATH` render it.
///
/// Each field is one of Helm's flags, and reaches Helm as an argument. Its `Debug` form shows no values.
///
/// ```no_run
/// let mut chart = kubesettle::Chart::new("oci://registry.example.com/charts/shop");
/// chart.version = Some("1.4.0".to_owned());
/// chart.values.push("production.yaml".into());
/// chart.set.push("image.tag=2.1".to_owned());
/// ```
#[derive(Clone)]
#[non_exhaustive]
pub struct Chart {
    /// A folder, an archive, `REPOSITORY/NAME`, or a URL.
    pub reference: OsString,
    /// A version, or a range of them. By default the latest.
    pub version: Option<String>,
    /// Files or URLs with values. A later one overrides an earlier one, and `-` is standard input.
    pub values: Vec<PathBuf>,
    /// Values as `KEY=VALUE`, which override the files.
    pub set: Vec<String>,
    /// The same, for values that are text even if they look like a number.
    pub set_string: Vec<String>,
    /// Other arguments that both `helm install` and `helm template` take, such as `--repo=URL`. They change only
    /// what is rendered, as `--no-hooks` and `--skip-crds` do.
    pub helm_args: Vec<OsString>,
}

impl Chart {
    /// The latest version of this chart, with its default values.
    pub fn new(reference: impl Into<OsString>) -> Self {
        Self {
            reference: reference.into(),
            version: None,
            values: Vec::new(),
            set: Vec::new(),
            set_string: Vec::new(),
            helm_args: Vec::new(),
        }
    }

    /// Its name in a message.
    pub(crate) fn name(&self) -> String {
        let reference = self.reference.to_string_lossy();
        format!("chart {}", hide_url_credentials(&reference, &reference))
    }

    pub(crate) fn has_helm_flag(&self, flag: &str) -> bool {
        self.helm_args.iter().any(|arg| arg == flag || *arg == *format!("{flag}=true"))
    }

    pub(crate) fn has_values(&self) -> bool {
        !self.values.is_empty() || !self.set.is_empty() || !self.set_string.is_empty()
    }
}

impl fmt::Debug for Chart {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chart").field("name", &self.name()).field("version", &self.version).finish_non_exhaustive()
    }
}
