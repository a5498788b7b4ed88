//! The files that hold recordings.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use kubesettle_core::internal::{self as core, Input, Moment, Now, Output, Recorder, Task};

use crate::manifest::{content_up_to, decode_text};
use crate::{InputError, Location, Report, Update};

/// A recording has every version of every object, so it can be much larger than the manifests.
const MOST_BYTES: usize = 1 << 30;

/// Where and how to record a command.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RecordOptions {
    /// The file to write. One that exists is replaced.
    pub path: PathBuf,
    /// Whether to keep container logs, environment values and ConfigMaps' data. A Secret's values are never kept.
    pub keep_details: bool,
}

impl RecordOptions {
    /// Into this file, without details.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), keep_details: false }
    }
}

/// A command that was recorded, with all that the cluster told it.
pub struct Recording(core::Recording);

impl Recording {
    /// Reads and checks a recording of this version or any earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let name = path.as_ref().display().to_string();
        let bytes = content_up_to(path.as_ref(), MOST_BYTES)?;
        let text = decode_text(&name, &bytes)?;
        let recording = core::Recording::parse(&text);
        recording.map(Self).map_err(|fault| InputError::at(Location::new(name, fault.line), fault.message))
    }

    /// Judges it afresh, at once and with no cluster. Each update comes with its time since the command began.
    pub fn replay(self, mut on_update: impl FnMut(Duration, Update)) -> Report {
        self.replay_showing_pods(|elapsed, update| {
            if !matches!(update, Update::Pods(..)) {
                on_update(elapsed, update);
            }
        })
    }

    /// Adds [`Update::Pods`].
    #[doc(hidden)]
    pub fn replay_showing_pods(self, on_update: impl FnMut(Duration, Update)) -> Report {
        self.0.replay(on_update)
    }

    /// The namespace that went without saying, and what was to be done.
    #[doc(hidden)]
    pub fn command(&self) -> (&str, &Task) {
        (&self.0.namespace, &self.0.task)
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}

/// A recording that is being made. Each step is written at once, so that a killed process leaves all that it knew.
pub(crate) struct Tape {
    recorder: Recorder,
    file: File,
    path: PathBuf,
}

impl Tape {
    pub fn create(path: &Path, recorder: Recorder) -> Result<Self, InputError> {
        let mut options = File::options();
        options.write(true).create(true).truncate(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let file = options.open(path).map_err(|error| InputError::inaccessible(cannot_write(path, &error)))?;
        // A file that is replaced would keep its permissions. Not every file system has any to set.
        #[cfg(unix)]
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            drop(file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
        }
        Ok(Self { recorder, file, path: path.to_owned() })
    }

    pub fn input(&mut self, input: &Input) {
        self.recorder.input(input);
    }

    pub fn step(&mut self, now: Now, outputs: &[Output], wake: Moment) -> Result<(), String> {
        let lines = self.recorder.step(now, outputs, wake);
        self.file.write_all(lines.as_bytes()).map_err(|error| cannot_write(&self.path, &error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> String {
    format!("cannot write the recording {}: {error}", path.display())
}
