//! The arguments of `scale`, `swap`, `run` and `port-forward`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use kubesettle::Allowance;
use kubesettle::internal::parse_duration;

use super::values::key_and_value;
use super::{Settling, Timeout, Writing};

#[derive(clap::Args)]
pub struct Scale {
    /// KIND/NAME..., or KIND NAME...
    #[arg(value_name = "OBJECT", required = true)]
    pub words: Vec<String>,

    /// The number of replicas to set
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true)]
    pub replicas: u32,

    /// Refuse unless it has this many now; -1 for no check
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true, value_parser = clap::value_parser!(i32).range(-1..))]
    pub current_replicas: Option<i32>,

    /// Refuse unless it has this resourceVersion now
    #[arg(long, value_name = "VERSION")]
    pub resource_version: Option<String>,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum StrategyName {
    /// Every old pod goes before the first new one starts
    Recreate,
    /// A few at a time, within --max-surge and --max-unavailable
    Rolling,
}

#[derive(clap::Args)]
pub struct Swap {
    /// The workload that gives up its replicas, as KIND/NAME
    pub old: String,

    /// The workload that gets them, as KIND/NAME
    pub new: String,

    /// How the replicas move
    #[arg(long)]
    pub strategy: StrategyName,

    /// How many NEW ends with [default: what OLD had when the swap first began]
    #[arg(long, value_name = "COUNT", allow_hyphen_values = true)]
    pub replicas: Option<u32>,

    /// How many pods beyond the total may exist, such as 1 or 10% [default: 25%]
    #[arg(long, value_name = "PODS", allow_hyphen_values = true)]
    pub max_surge: Option<Allowance>,

    /// How many fewer than the total may be ready, such as 1 or 10% [default: 25%]
    #[arg(long, value_name = "PODS", allow_hyphen_values = true)]
    pub max_unavailable: Option<Allowance>,

    /// If NEW fails or times out, leave both as they are
    #[arg(long)]
    pub no_restore: bool,

    /// The time for restoring OLD, beyond --timeout [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub restore_timeout: Option<Duration>,

    /// Go ahead although an autoscaler manages a workload, a scale-down deletes its volumes, or its pods cannot be seen
    #[arg(long)]
    pub force: bool,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
pub struct Run {
    /// The plan's file
    pub plan: PathBuf,

    /// Set a parameter, which later runs then keep; repeatable
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = key_and_value)]
    pub parameters: Vec<(String, String)>,

    /// Read a parameter from a file, as a secret one can be; repeatable
    #[arg(long = "param-file", value_name = "NAME=FILE", value_parser = key_and_value)]
    pub parameter_files: Vec<(String, String)>,

    /// Give each parameter that is not set its default, in place of its value from the last run
    #[arg(long)]
    pub reset_params: bool,

    /// Run every step anew, also the Jobs that have finished
    #[arg(long)]
    pub restart: bool,

    /// Only print where each step stands
    #[arg(long)]
    pub status: bool,

    /// Keep the plan's ConfigMap and Lease here, in place of the command's namespace
    #[arg(long, value_name = "NAMESPACE")]
    pub state_namespace: Option<String>,

    #[command(flatten)]
    pub writing: Writing,

    #[command(flatten)]
    pub settling: Settling,
}

#[derive(clap::Args)]
pub struct PortForward {
    /// service/NAME, deployment/NAME or another workload, pod/NAME, or just a pod's name
    pub object: String,

    /// [LOCAL:]REMOTE, where REMOTE is a number or a name and an empty LOCAL is any free port
    #[arg(value_name = "PORT", required = true)]
    pub ports: Vec<String>,

    /// Run this while the ports are forwarded, and exit with its code
    #[arg(last = true)]
    pub command: Vec<OsString>,

    /// The IP addresses to listen on, or localhost
    #[arg(long, value_name = "ADDRESSES", value_delimiter = ',', default_value = "localhost")]
    pub address: Vec<String>,

    /// How long to wait for a ready pod [default: 10m]
    #[arg(long, alias = "pod-running-timeout", value_name = "DURATION", value_parser = Timeout::parse, allow_hyphen_values = true)]
    pub timeout: Option<Timeout>,

    /// How long a container with no readiness probe must stay up before it counts [default: 5s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration, allow_hyphen_values = true)]
    pub min_uptime: Option<Duration>,
}
