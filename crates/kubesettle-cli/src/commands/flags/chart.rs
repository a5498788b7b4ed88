//! `--chart`, and the flags of Helm's that go with it.

use std::ffi::OsString;
use std::path::PathBuf;

use kubesettle::Chart;

#[derive(clap::Args)]
#[command(next_help_heading = "Chart")]
pub struct ChartFlags {
    /// A chart to render with the helm on PATH: a folder, an archive, REPO/NAME or a URL; needs --release
    #[arg(long, value_name = "CHART", conflicts_with_all = ["paths", "kustomize", "selector"])]
    chart: Option<OsString>,

    /// The chart's version, or a range [default: the latest]
    #[arg(long, value_name = "VERSION", requires = "chart")]
    version: Option<String>,

    /// A file or URL with values, or - for standard input; repeatable
    #[arg(long, value_name = "FILE", requires = "chart")]
    values: Vec<PathBuf>,

    /// A value, as for Helm; repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "chart")]
    set: Vec<String>,

    /// A value that stays text; repeatable
    #[arg(long, value_name = "KEY=VALUE", requires = "chart")]
    set_string: Vec<String>,

    /// Another argument for Helm, such as --repo=URL or --set-file=KEY=FILE; repeatable
    #[arg(long, value_name = "ARGUMENT", requires = "chart", allow_hyphen_values = true)]
    helm_arg: Vec<OsString>,
}

impl ChartFlags {
    /// `None` if no chart was named.
    pub fn chart(&self) -> Option<Chart> {
        let mut chart = Chart::new(self.chart.clone()?);
        chart.version = self.version.clone();
        chart.values = self.values.clone();
        chart.set = self.set.clone();
        chart.set_string = self.set_string.clone();
        chart.helm_args = self.helm_arg.clone();
        Some(chart)
    }
}
