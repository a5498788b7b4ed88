//! What is generated from the command line's own definition: completions and man pages.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::Args;
use crate::render::terminal;
use crate::{Exit, Stop};

pub fn completion(shell: Shell) -> Result<Exit, Stop> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Args::command(), "kubesettle", &mut script);
    terminal::verbatim(&String::from_utf8_lossy(&script));
    Ok(Exit::Settled)
}

pub fn man_pages(folder: &Path) -> Result<Exit, Stop> {
    // A man page would list a flag that the short help hides with no description.
    let command = Args::command().mut_args(|flag| flag.hide_short_help(false));
    let written = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(command, folder));
    written
        .map(|()| Exit::Settled)
        .map_err(|error| Stop::usage(format!("cannot write to {}: {error}", folder.display())))
}
