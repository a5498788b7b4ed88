//! Reads files, folders and streams, none of them without end.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::budget::MAX_INPUT_BYTES;
use crate::InputError;
use crate::util::redact::hide_url_credentials;

const ENDINGS: [&str; 3] = [".yaml", ".yml", ".json"];

pub fn content_of(file: &Path) -> Result<Vec<u8>, InputError> {
    content_up_to(file, MAX_INPUT_BYTES)
}

pub fn content_up_to(file: &Path, most: usize) -> Result<Vec<u8>, InputError> {
    let read = |opened: File| match opened.metadata()?.len() {
        size if size > most as u64 => Err(too_large(most)),
        // A pipe or a device has no size, and a file can grow.
        _ => read_up_to(opened, most),
    };
    File::open(file).and_then(read).map_err(|error| unreadable(file, &error))
}

/// All that a stream has, unless that is more than any input may be.
pub fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    read_up_to(stream, MAX_INPUT_BYTES)
}

fn read_up_to(mut stream: impl Read, most: usize) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    stream.by_ref().take(most as u64).read_to_end(&mut content)?;
    let has_more = content.len() == most && io::copy(&mut stream.take(1), &mut io::sink())? > 0;
    if has_more { Err(too_large(most)) } else { Ok(content) }
}

pub fn too_large(most: usize) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("it has more than {} MiB", most >> 20))
}

/// What a path in this folder stands for: itself, or if it does not exist, whatever it matches as a pattern.
pub fn matches(folder: &Path, path: &Path) -> Result<Vec<PathBuf>, InputError> {
    let plain = folder.join(path);
    let escaped = folder.to_str().map(|folder| Path::new(&glob::Pattern::escape(folder)).join(path));
    let pattern = escaped.filter(|_| !plain.exists()).and_then(|pattern| glob::glob(pattern.to_str()?).ok());
    let found = pattern.into_iter().flatten().map(|it| it.map_err(|error| unreadable(error.path(), error.error())));
    let found = found.collect::<Result<Vec<_>, _>>()?;
    Ok(if found.is_empty() { vec![plain] } else { found })
}

pub fn entries_by_name(folder: &Path) -> Result<Vec<fs::DirEntry>, InputError> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect);
    let mut entries: Vec<fs::DirEntry> = entries.map_err(|error| unreadable(folder, &error))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    Ok(entries)
}

/// Whether a walk goes into it. A link to a folder is not followed, so no walk can loop.
///
/// A mounted ConfigMap is the exception. The kubelet keeps its content in a folder `..TIME`, and links to each part
/// from the top. There the links count and the folder does not, so that each file is met once.
pub fn is_subfolder(entry: &fs::DirEntry) -> bool {
    let path = entry.path();
    let is_store =
        |name: &OsStr| name.as_encoded_bytes().starts_with(b"..") && path.with_file_name("..data").is_symlink();
    let leads_into_store = || {
        let (target, top) = (path.canonicalize().ok()?, path.parent()?.canonicalize().ok()?);
        Some(target.is_dir() && is_store(target.strip_prefix(top).ok()?.iter().next()?))
    };
    match entry.file_type() {
        _ if is_store(&entry.file_name()) => false,
        Ok(kind) if kind.is_symlink() => leads_into_store() == Some(true),
        kind => kind.is_ok_and(|kind| kind.is_dir()),
    }
}

/// By its name.
pub fn is_yaml_or_json(file: &Path) -> bool {
    ENDINGS.iter().any(|ending| file.as_os_str().as_encoded_bytes().ends_with(ending.as_bytes()))
}

pub fn unreadable(path: &Path, error: &io::Error) -> InputError {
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
