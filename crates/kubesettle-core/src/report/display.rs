//! Reports and updates as single lines, for the log of a program that embeds the library.

use std::fmt::{self, Write};

use crate::{ObjectReport, Report, State, Update};

const MAX_OBJECTS_NAMED: usize = 3;

/// Text from the cluster must not start a line of its own, or act as a terminal escape.
struct OneLine<'a, 'b>(&'a mut fmt::Formatter<'b>);

impl Write for OneLine<'_, '_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            self.0.write_char(if character.is_control() { ' ' } else { character })?;
        }
        Ok(())
    }
}

impl fmt::Display for ObjectReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = &mut OneLine(f);
        write!(line, "{} is {}: {}", self.object, self.state, self.message)?;
        if let Some(finding) = self.findings.first() {
            write!(line, " (cause: {})", finding.summary)?;
        }
        for warning in &self.warnings {
            write!(line, " ({}: {})", warning.name, warning.message)?;
        }
        Ok(())
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = &mut OneLine(f);
        write!(line, "{} after {:.1}s", self.outcome.to_string().replace('-', " "), self.elapsed.as_secs_f64())?;
        if let Some(cause) = &self.cause {
            write!(line, ": {cause}")?;
        }
        let mut unsettled: Vec<_> = self.objects.iter().filter(|object| !object.settled).collect();
        // Failed objects come first, and then those with a known cause.
        unsettled.sort_by_key(|object| (object.state != State::Failed, object.findings.is_empty()));
        for object in unsettled.iter().take(MAX_OBJECTS_NAMED) {
            write!(line, "; {object}")?;
        }
        match unsettled.len().saturating_sub(MAX_OBJECTS_NAMED) {
            0 => Ok(()),
            rest => write!(line, "; and {rest} more"),
        }
    }
}

impl fmt::Display for Update {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn joined(parts: impl Iterator<Item = String>) -> String {
            parts.collect::<Vec<_>>().join("; ")
        }
        let line = &mut OneLine(f);
        match self {
            Self::Written { object, change } => write!(line, "{object} {change}"),
            Self::Judged(report) => write!(line, "{report}"),
            Self::Notice { object: Some(object), message } => write!(line, "{object}: {message}"),
            Self::Notice { object: None, message } => line.write_str(message),
            Self::Diagnosed { object, findings } if findings.is_empty() => write!(line, "{object}: no known problem"),
            Self::Diagnosed { object, findings } => {
                write!(line, "{object}: {}", joined(findings.iter().map(|finding| finding.summary.clone())))
            }
            Self::Logged { logs, .. } => write!(line, "{}/{} | {}", logs.pod, logs.container, logs.lines.join(" | ")),
            Self::Unselected { object } => write!(line, "{object} is no longer selected"),
            Self::Step(step) => write!(line, "step {}/{} is {}", step.phase, step.name, step.status),
            Self::Stage { release, revision: Some(revision), stage } => {
                write!(line, "release {release}, revision {revision}: {stage}")
            }
            Self::Stage { release, revision: None, stage } => write!(line, "release {release}: {stage}"),
            Self::Listening { ports } => {
                write!(
                    line,
                    "forwarding {}",
                    joined(ports.iter().map(|port| format!("{} to {}", port.local, port.remote)))
                )
            }
            Self::Pods(object, pods) => write!(line, "{object}: {}", joined(pods.iter().map(|pod| pod.text.clone()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cluster_cannot_break_the_line() {
        assert_eq!(Update::notice("a\n::error::b\u{1b}[2J").to_string(), "a ::error::b [2J");
    }
}
