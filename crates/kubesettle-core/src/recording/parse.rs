//! Reads a recording, and checks all of it before any is replayed.

use super::convert::parse_time;
use super::error::{LineError, RecordingError};
use super::format;
use super::format::{Entry, Header, Nanos};
use crate::json::Json;
use crate::session::Settings;
use crate::task::Task;

/// A command and all of its inputs.
pub struct Recording {
    /// The default namespace.
    pub namespace: String,
    /// What was to be done.
    pub task: Task,
    pub(super) settings: Settings,
    pub(super) entries: Vec<Entry>,
    pub(super) has_plan_checks: bool,
}

impl Recording {
    /// Reads the text of a recording. A truncated last line is ignored, as a killed process can leave one.
    ///
    /// # Errors
    ///
    /// If the text is not a recording, has an unknown version, or has an invalid line.
    pub fn parse(text: &str) -> Result<Self, RecordingError> {
        let mut lines = (1..).zip(text.split_inclusive('\n')).filter(|(_, line)| !line.trim().is_empty());
        let (number, first) = lines.next().unwrap_or((1, ""));
        let mut recording = Self::from_header(first).map_err(|error| error.at_line(number))?;
        let mut last_step_at = 0;
        for (number, line) in lines {
            let entry = match serde_json::from_str(line.trim_end()) {
                Ok(entry) => entry,
                Err(_) if is_truncated(line) => break,
                Err(error) => return Err(LineError::Json(error).at_line(number)),
            };
            check_entry(&entry, last_step_at).map_err(|error| error.at_line(number))?;
            if let Entry::Step(step) = &entry {
                last_step_at = step.at;
            }
            recording.entries.push(entry);
        }
        Ok(recording)
    }

    fn from_header(line: &str) -> Result<Self, LineError> {
        let line = line.trim_end();
        check_format_and_version(line)?;
        let Header { namespace, settings, task, has_plan_checks, .. } = serde_json::from_str(line)?;
        if names_no_object(&task) {
            return Err(LineError::NoObjects);
        }
        let settings = settings.restore()?;
        Ok(Self { namespace, task: task.restore()?, settings, entries: Vec::new(), has_plan_checks })
    }
}

/// Reads the header as untyped JSON, since that of another version may not fit [`Header`].
fn check_format_and_version(line: &str) -> Result<(), LineError> {
    if !line.contains(format::NAME) {
        return Err(LineError::NotARecording);
    }
    let header: Json = serde_json::from_str(line)?;
    if header["format"] != format::NAME {
        return Err(LineError::NotARecording);
    }
    if let Some(version) = header["version"].as_u64()
        && version != format::VERSION
    {
        return Err(LineError::UnknownVersion { version, producer: header["producer"].clone() });
    }
    Ok(())
}

fn names_no_object(task: &format::Task) -> bool {
    let subjects = match task {
        format::Task::Wait(wait) => &wait.subjects,
        format::Task::Delete(delete) => &delete.subjects,
        _ => return false,
    };
    matches!(subjects, format::Subjects::Objects(targets) if targets.is_empty())
}

fn is_truncated(line: &str) -> bool {
    !line.ends_with('\n') && serde_json::from_str::<Json>(line).is_err_and(|error| error.is_eof())
}

fn check_entry(entry: &Entry, last_step_at: Nanos) -> Result<(), LineError> {
    match entry {
        Entry::Step(step) if step.at < last_step_at => Err(LineError::StepOutOfOrder),
        Entry::Step(format::Step { server: Some(text), .. }) if parse_time(text).is_none() => {
            Err(LineError::InvalidServerTime { text: text.clone() })
        }
        Entry::Reply(_, format::Reply::Prepared(task)) => task.clone().restore().map(drop),
        Entry::Reply(_, format::Reply::Writes(writes)) => writes.clone().restore().map(drop),
        _ => Ok(()),
    }
}
