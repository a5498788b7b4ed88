//! `kubesettle man-pages`, a hidden command for building a release.

use std::path::PathBuf;

use clap::CommandFactory;
use kubesettle::InputError;

use super::flags::GlobalFlags;
use super::{Cli, Command};
use crate::output::Exit;

/// Write the man pages, for a release
#[derive(clap::Args)]
#[command(hide = true)]
pub struct ManPages {
    folder: PathBuf,
}

impl Command for ManPages {
    fn run(&self, _global: &GlobalFlags) -> Result<Exit, InputError> {
        // A man page would list a flag that the short help hides with no description.
        let definition = Cli::command().mut_args(|flag| flag.hide_short_help(false));
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(definition, &self.folder))
            .map_err(|error| InputError::new(format!("cannot write to {}: {error}", self.folder.display())))?;
        Ok(Exit::Success)
    }
}
