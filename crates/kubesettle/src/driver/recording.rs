//! The files that hold recordings.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;
use std::{fmt, thread};

use kubesettle_core::internal::model::{Moment, Now};
use kubesettle_core::internal::recording;
use kubesettle_core::internal::recording::Recorder;
use kubesettle_core::internal::session::{Input, Output};
use kubesettle_core::internal::task::Task;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::yaml::{decode_text, read_file_up_to};
use crate::{InputError, Location, Report, Update};

/// A recording has every version of every object, so it can be much larger than the manifests.
const MAX_BYTES: usize = 1 << 30;

/// A command that was recorded, with all that the cluster told it.
pub struct Recording(recording::Recording);

impl Recording {
    /// Reads and checks a recording of this version or any earlier one.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is damaged, or was written by a later version. The error names the line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, InputError> {
        let name = path.as_ref().display().to_string();
        let bytes = read_file_up_to(path.as_ref(), MAX_BYTES)?;
        let text = decode_text(&name, &bytes)?;
        let recording = recording::Recording::parse(&text);
        recording.map(Self).map_err(|error| InputError::at(Location::new(name, error.line), error.message))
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

    /// The default namespace and the task of the recorded command.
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

#[derive(Debug, thiserror::Error)]
#[error("cannot write the recording {}: {cause}", path.display())]
pub(crate) struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// A recording that is being made. Each step is written at once, so that a killed process leaves all that it knew.
///
/// A thread does the writing, since the file can be a pipe that nobody reads.
pub(crate) struct RecordingWriter {
    recorder: Recorder,
    path: PathBuf,
    lines: mpsc::Sender<String>,
    /// Has a result once the first line is written, and another once the last one is.
    results: UnboundedReceiver<io::Result<()>>,
}

impl RecordingWriter {
    /// Writes the first line, unless `limit` ends before that.
    pub async fn create(
        path: &Path,
        mut recorder: Recorder,
        limit: impl Future<Output = ()>,
    ) -> Result<Self, InputError> {
        let cannot_write = |cause| InputError::inaccessible(WriteError { path: path.to_owned(), cause }.to_string());
        let (lines, lines_to_write) = mpsc::channel::<String>();
        let (result_sender, mut results) = unbounded_channel();
        let file_path = path.to_owned();
        let header = recorder.take_lines();
        let write = move || {
            let write_lines = || {
                let mut file = create_private_file(&file_path)?;
                file.write_all(header.as_bytes())?;
                drop(result_sender.send(Ok(())));
                lines_to_write.iter().try_for_each(|lines| file.write_all(lines.as_bytes()))
            };
            drop(result_sender.send(write_lines()));
        };
        thread::Builder::new().spawn(write).map_err(cannot_write)?;
        next_result(&mut results, limit).await.map_err(cannot_write)?;
        Ok(Self { recorder, path: path.to_owned(), lines, results })
    }

    pub fn input(&mut self, input: &Input) {
        self.recorder.input(input);
    }

    pub fn step(&mut self, now: Now, outputs: &[Output], wake: Moment) {
        // Sending fails after a write has failed, which `finish` reports.
        drop(self.lines.send(self.recorder.step(now, outputs, wake)));
    }

    /// Waits for the last line to be written, until `limit` ends.
    pub async fn finish(mut self, limit: impl Future<Output = ()>) -> Result<(), WriteError> {
        drop(self.lines);
        next_result(&mut self.results, limit).await.map_err(|cause| WriteError { path: self.path, cause })
    }
}

async fn next_result(
    results: &mut UnboundedReceiver<io::Result<()>>,
    limit: impl Future<Output = ()>,
) -> io::Result<()> {
    tokio::select! {
        biased;
        Some(result) = results.recv() => result,
        () = limit => Err(io::ErrorKind::TimedOut.into()),
    }
}

fn create_private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(path)?;
    // A file that is replaced would keep its permissions. Not every file system has any to set.
    #[cfg(unix)]
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        drop(file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)));
    }
    Ok(file)
}
