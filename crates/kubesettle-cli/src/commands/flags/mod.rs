//! The flags that several commands share, each group with its conversion to the library's options.
//!
//! clap shows the doc comment of a field as its help.

pub mod chart;
pub mod check;
pub mod connection;
pub mod deploy;
pub mod files;
pub mod gitops;
pub mod objects;
pub mod output;
pub mod release;
pub mod values;
pub mod waiting;
pub mod writing;

use kubesettle::WaitOptions;

use self::connection::ConnectionFlags;
use self::output::OutputFlags;

/// The flags that every command takes.
#[derive(Clone, clap::Args)]
pub struct GlobalFlags {
    #[command(flatten)]
    pub output: OutputFlags,

    #[command(flatten)]
    pub connection: ConnectionFlags,
}

impl GlobalFlags {
    /// The library's defaults, with what these flags set.
    pub fn wait_options(&self) -> WaitOptions {
        let mut options = WaitOptions::default();
        options.namespace = self.connection.namespace();
        options.record = self.output.record_options();
        options.no_logs = self.output.no_logs;
        options
    }
}
