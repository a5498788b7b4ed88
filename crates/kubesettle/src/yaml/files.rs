//! Reads files, folders and streams, up to a limit on their size.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::budget::MAX_INPUT_BYTES;
use crate::InputError;
use crate::util::redact::hide_url_credentials;

const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

pub fn read_file(file: &Path) -> Result<Vec<u8>, InputError> {
    read_file_up_to(file, MAX_INPUT_BYTES)
}

pub fn read_file_up_to(file: &Path, limit: usize) -> Result<Vec<u8>, InputError> {
    let read = |opened: File| match opened.metadata()?.len() {
        size if size > limit as u64 => Err(too_large(limit)),
        // A pipe or a device has no size, and a file can grow.
        _ => read_up_to(opened, limit),
    };
    File::open(file).and_then(read).map_err(|error| read_error(file, &error))
}

/// Reads a stream to its end. It fails if the stream is larger than any input may be.
pub fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    read_up_to(stream, MAX_INPUT_BYTES)
}

fn read_up_to(mut stream: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    stream.by_ref().take(limit as u64).read_to_end(&mut content)?;
    let has_more = content.len() == limit && io::copy(&mut stream.take(1), &mut io::sink())? > 0;
    if has_more { Err(too_large(limit)) } else { Ok(content) }
}

pub fn too_large(limit: usize) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it has more than {} MiB", limit >> 20))
}

/// The path in this folder, or if it does not exist, whatever it matches as a pattern.
pub fn expand_glob(folder: &Path, path: &Path) -> Result<Vec<PathBuf>, InputError> {
    let literal = folder.join(path);
    if literal.exists() {
        return Ok(vec![literal]);
    }
    let mut matches = Vec::new();
    for entry in glob_in(folder, path).into_iter().flatten() {
        matches.push(entry.map_err(|error| read_error(error.path(), error.error()))?);
    }
    Ok(if matches.is_empty() { vec![literal] } else { matches })
}

/// `None` if the pattern is not valid. The folder's own name is never a pattern.
fn glob_in(folder: &Path, pattern: &Path) -> Option<glob::Paths> {
    let folder = glob::Pattern::escape(folder.to_str()?);
    glob::glob(Path::new(&folder).join(pattern).to_str()?).ok()
}

pub fn entries_by_name(folder: &Path) -> Result<Vec<fs::DirEntry>, InputError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> = entries.map_err(|error| read_error(folder, &error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}

/// Whether a recursive read enters this entry. A link to a folder is not followed, so no walk can loop.
///
/// A mounted ConfigMap is the exception. The kubelet keeps its content in a folder `..TIME`, and links to each part
/// from the top. There the links count and the folder does not, so that each file is met once.
pub fn is_subfolder(entry: &fs::DirEntry) -> bool {
    let path = entry.path();
    let is_kubelet_folder =
        |name: &OsStr| name.as_encoded_bytes().starts_with(b"..") && path.with_file_name("..data").is_symlink();
    let leads_into_kubelet_folder = || {
        let target = path.canonicalize().ok()?;
        let top = path.parent()?.canonicalize().ok()?;
        Some(target.is_dir() && is_kubelet_folder(target.strip_prefix(top).ok()?.iter().next()?))
    };
    match entry.file_type() {
        _ if is_kubelet_folder(&entry.file_name()) => false,
        Ok(kind) if kind.is_symlink() => leads_into_kubelet_folder() == Some(true),
        kind => kind.is_ok_and(|kind| kind.is_dir()),
    }
}

/// Whether the file's name has the extension of YAML or JSON.
pub fn is_yaml_or_json(file: &Path) -> bool {
    EXTENSIONS.iter().any(|extension| file.as_os_str().as_encoded_bytes().ends_with(extension.as_bytes()))
}

pub fn read_error(path: &Path, error: &io::Error) -> InputError {
    // A URL ends up here if its scheme is not known, or if it is given where only a file can be.
    let name = path.to_string_lossy();
    InputError::inaccessible(format!("cannot read {}: {error}", hide_url_credentials(&name, &name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_may_reach_the_limit_but_not_pass_it() {
        assert_eq!(read_up_to(&b"abc"[..], 3).unwrap(), b"abc");
        assert_eq!(read_up_to(&b"abcd"[..], 3).unwrap_err().kind(), io::ErrorKind::FileTooLarge);
    }
}
