//! Writes to stdout and stderr. All text that may come from the cluster is sanitized first.

use super::sanitize;
use super::writer::Stream::{Stderr, Stdout};
use super::writer::{write, write_log};

/// Prints one line on stdout.
pub fn result(line: &str) {
    write(Stdout, format!("{}\n", sanitize::one_line(line)));
}

pub fn results(lines: impl Iterator<Item = String>) {
    write(Stdout, String::from_iter(lines.map(|line| sanitize::one_line(&line) + "\n")));
}

/// Prints one line on stderr.
pub fn note(line: &str) {
    write(Stderr, format!("{}\n", sanitize::one_line(line)));
}

/// For a line that a container has printed.
pub fn log(line: &str) {
    write_log(Stderr, format!("{}\n", sanitize::one_line(line)));
}

/// For an update in JSON that has lines of a container's log.
pub fn json_log(json: &str) {
    write_log(Stdout, format!("{}\n", sanitize::json(json)));
}

/// Prints an object on stdout, with its line breaks.
pub fn content(content: &str) {
    write(Stdout, sanitize::content(content));
}

/// For a text that has nothing from the cluster, or is already sanitized.
pub fn verbatim(text: &str) {
    write(Stdout, text.to_owned());
}

pub fn json(json: &str) {
    write(Stdout, format!("{}\n", sanitize::json(json)));
}

/// For our own escapes and commands, around text that is already sanitized.
pub fn raw(text: &str) {
    write(Stderr, text.to_owned());
}
