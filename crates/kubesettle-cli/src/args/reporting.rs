//! The arguments that say what is printed and saved.

use std::path::PathBuf;

use kubesettle::RecordOptions;

use super::Format;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Reporting {
    /// Print the result as json or name, or each update as jsonl; `wait --for` also takes yaml and jsonpath=TEMPLATE
    #[arg(short, long, global = true, value_name = "FORMAT", value_parser = Format::parse)]
    pub output: Option<Format>,

    /// Print no progress: only the results, warnings and errors
    #[arg(short, long, global = true)]
    pub quiet: bool,

    /// Also print each change of a pod, and the evidence for each cause as it is found; for `status`, which rule decided and on which fields
    #[arg(short, long, global = true)]
    pub verbose: bool,

    /// Show nothing that containers print: no logs, termination messages, or output of probes and hooks
    #[arg(long, global = true)]
    pub no_logs: bool,

    /// Write a JUnit XML report, with a test case for each object
    #[arg(long, global = true, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Save what the cluster said, for `replay` and for bug reports
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Keep container logs in the recording, and the fields that a replay does not read, such as args and ConfigMap data
    #[arg(long, global = true)]
    pub record_details: bool,
}

impl Reporting {
    pub fn record_options(&self) -> Option<RecordOptions> {
        let mut options = RecordOptions::new(self.record.as_ref()?);
        options.keep_details = self.record_details;
        Some(options)
    }

    /// A file that would be written and is one of these.
    pub fn overwrites(&self, inputs: &[PathBuf]) -> Option<&PathBuf> {
        let is_input =
            |file: PathBuf| file.is_file() && inputs.iter().any(|it| it.canonicalize().is_ok_and(|it| it == file));
        self.junit.iter().chain(&self.record).find(|path| path.canonicalize().is_ok_and(is_input))
    }

    /// What is wrong with this combination, if anything is. Only a command that reads a cluster can be recorded.
    pub fn fault(&self, reads_a_cluster: bool) -> Option<&'static str> {
        match &self.record {
            _ if self.quiet && self.verbose => Some("-q and -v contradict each other"),
            _ if self.no_logs && !reads_a_cluster => Some("--no-logs works only for a command that reads a cluster"),
            None if self.record_details => Some("--record-details needs --record FILE"),
            Some(_) if !reads_a_cluster => Some("this command reads no cluster, so there is nothing to --record"),
            _ => None,
        }
    }
}

/// The values of `--junit`, found without parsing the other arguments, since those may be faulty.
pub fn junit_paths_of_this_process() -> Vec<PathBuf> {
    let words: Vec<_> = std::env::args_os().take_while(|word| word != "--").collect();
    if words.iter().any(|word| word == "--help" || word == "-h") {
        return Vec::new();
    }
    let paths = words.iter().enumerate().filter_map(|(index, word)| match word.to_str()? {
        "--junit" => words.get(index + 1).map(PathBuf::from),
        other => other.strip_prefix("--junit=").map(PathBuf::from),
    });
    paths.collect()
}
