//! What the targets share.

use std::path::PathBuf;
use std::sync::LazyLock;

use kubesettle::{Manifests, WaitOptions};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

/// A custom resource with a value of each type, for conditions and rules to read.
pub const NOTE: &str = "
apiVersion: example.com/v1
kind: Note
metadata: {name: a, generation: 2, labels: {a.b/c: d}}
spec: {size: 3, share: 0.5, text: é, none: null, list: [1, [2, 3], {a: b}]}
status: {phase: Running, observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
";

/// Writes a file in this process's own folder.
pub fn file(name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = FOLDER.path().join(name);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, content).unwrap();
    path
}

/// Whether this content could name a file outside that folder. A NUL is part of UTF-16, which would hide one.
pub fn may_leave_the_folder(content: &[u8]) -> bool {
    let may_escape = |pair: &[u8]| pair == b".." || pair[1] == b'/' && !pair[0].is_ascii_alphanumeric();
    content.windows(2).any(may_escape) || content.iter().any(|byte| b"\\\0!".contains(byte))
}

/// Judges the objects as `status --local` does.
pub fn judge(objects: &str, options: &WaitOptions) {
    let mut manifests = Manifests::default();
    manifests.read_bytes("objects", objects.as_bytes()).unwrap();
    drop(manifests.status(options));
}
