//! What a command has done to a release: its stages, and the rollback after a failure.

use kubesettle::{ReleaseReport, Report};

/// The report of the rollback that has followed a failure.
pub fn rollback_of(report: &Report) -> Option<&Report> {
    report.release.as_ref()?.rollback.as_ref()
}

/// Such as `release shop, revision 4 (rollback to 2): apply settled, prune settled`. `None` if no stage has run.
pub fn summary(report: &Report) -> Option<String> {
    let ReleaseReport { name, revision, rollback_to, stages, .. } = report.release.as_deref()?;
    if stages.is_empty() {
        return None;
    }
    let revision = revision.map(|number| format!(", revision {number}")).unwrap_or_default();
    let rollback = rollback_to.map(|number| format!(" (rollback to {number})")).unwrap_or_default();
    let stages: Vec<_> = stages.iter().map(ToString::to_string).collect();
    Some(format!("release {name}{revision}{rollback}: {}", stages.join(", ")))
}

/// The notes of a chart, under the heading that Helm gives them.
pub fn notes(report: &Report) -> Vec<&str> {
    let notes = report.release.as_ref().and_then(|release| release.notes.as_ref());
    notes.map(|notes| ["NOTES:"].into_iter().chain(notes.lines()).collect()).unwrap_or_default()
}
