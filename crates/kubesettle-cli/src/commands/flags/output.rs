//! The flags that say what is printed and saved.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kubesettle::internal::Template;
use kubesettle::{InputError, RecordOptions};

use crate::output::{Format, PrintOptions};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print the result as json or name, or each update as jsonl; a diff also takes markdown, and `wait --for` yaml and jsonpath=TEMPLATE
    #[arg(short, long, global = true, value_name = "FORMAT", value_parser = parse_format)]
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

    /// Set by a command whose child process prints too.
    #[arg(skip)]
    pub shares_terminal: bool,

    /// Write a JUnit XML report, with a test case for each object
    #[arg(long, global = true, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    /// Save the cluster's responses, for `replay` and for bug reports
    #[arg(long, global = true, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Keep container logs in the recording, and the fields that a replay does not read, such as args and ConfigMap data
    #[arg(long, global = true)]
    pub record_details: bool,
}

impl OutputFlags {
    pub fn record_options(&self) -> Option<RecordOptions> {
        let mut options = RecordOptions::new(self.record.as_ref()?);
        options.keep_details = self.record_details;
        Some(options)
    }

    pub fn print_options(&self) -> PrintOptions {
        PrintOptions {
            shares_terminal: self.shares_terminal,
            format: self.output.clone(),
            is_quiet: self.quiet,
            is_verbose: self.verbose,
            junit: self.junit.clone(),
        }
    }

    /// Refuses flags that contradict each other, or that need a cluster where the command has none.
    pub fn validate(&self, is_offline: bool) -> Result<(), InputError> {
        if self.quiet && self.verbose {
            return Err(InputError::new("-q and -v contradict each other"));
        }
        if self.no_logs && is_offline {
            return Err(InputError::new("--no-logs works only for a command that reads a cluster"));
        }
        if self.record_details && self.record.is_none() {
            return Err(InputError::new("--record-details needs --record FILE"));
        }
        if self.record.is_some() && is_offline {
            return Err(InputError::new("this command reads no cluster, so there is nothing to --record"));
        }
        Ok(())
    }

    /// Refuses a `--junit` or `--record` file that is one of the command's inputs.
    pub fn check_not_overwritten(&self, inputs: &[PathBuf]) -> Result<(), InputError> {
        for output in self.junit.iter().chain(&self.record) {
            if is_one_of(output, inputs) {
                return Err(InputError::new(format!("{} is an input, and would be overwritten", output.display())));
            }
        }
        Ok(())
    }
}

fn is_one_of(path: &Path, others: &[PathBuf]) -> bool {
    let Ok(file) = path.canonicalize() else { return false };
    file.is_file() && others.iter().any(|other| other.canonicalize().is_ok_and(|other| other == file))
}

fn parse_format(text: &str) -> Result<Format, InputError> {
    if let Some(source) = text.strip_prefix("jsonpath=") {
        let template = source.parse::<Template>().map_err(|error| InputError::new(error.to_string()))?;
        return Ok(Format::JsonPath(Arc::new(template)));
    }
    match text {
        "json" => Ok(Format::Json),
        "jsonl" => Ok(Format::JsonLines),
        "markdown" => Ok(Format::Markdown),
        "name" => Ok(Format::Name),
        "yaml" => Ok(Format::Yaml),
        _ => Err(InputError::new("the formats are json, jsonl, markdown, name, yaml and jsonpath=TEMPLATE")),
    }
}

/// The values of `--junit`, found without parsing the other arguments, since those may be invalid.
pub fn junit_paths_from_env() -> Vec<PathBuf> {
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
