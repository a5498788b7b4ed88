//! The project's own pages and examples.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(name)
}

pub fn read(name: &str) -> String {
    std::fs::read_to_string(path(name)).unwrap()
}

/// The first object of this kind in a file.
pub fn object(name: &str, kind: &str) -> Value {
    let objects = serde_saphyr::from_multiple::<Value>(&read(name)).unwrap();
    objects.into_iter().find(|object| object["kind"] == kind).unwrap()
}

/// Each fenced block of Markdown, as its language and its text.
pub fn blocks(markdown: &str) -> impl Iterator<Item = (&str, &str)> {
    markdown.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}
