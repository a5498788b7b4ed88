//! The report as JUnit XML, with a test case for each object.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use kubesettle::{ObjectReport, Outcome, Report};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::sanitize::one_line;
use super::terminal::note;
use super::unsettled::Unsettled;
use super::{failure, release, writer};

#[derive(Debug, thiserror::Error)]
#[error("cannot write the JUnit report {}: {source}", path.display())]
pub struct WriteError {
    path: PathBuf,
    source: io::Error,
}

/// Finds an unusable path before anything is done to the cluster, and leaves the file as it was.
pub fn check_path(path: &Path) -> Result<(), WriteError> {
    // Opening a pipe would wait for its reader, and closing it would end the reader's input.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        return Ok(());
    }
    let error = |source| WriteError { path: path.to_owned(), source };
    let existed = path.symlink_metadata().is_ok();
    File::options().append(true).create(true).open(path).map_err(error)?;
    if !existed {
        fs::remove_file(path).map_err(error)?;
    }
    Ok(())
}

/// Replaces an earlier report with this error, since CI would otherwise take it for the result of this command.
///
/// Any other file is left alone, since the path may be a typo.
pub fn replace_earlier(path: &Path, error: &str) {
    const MAX_BYTES_BEFORE_A_SUITE: u64 = 1024;
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|file| file.take(MAX_BYTES_BEFORE_A_SUITE).read_to_end(&mut start)).is_ok();
    let start = String::from_utf8_lossy(&start);
    if is_read && start.starts_with('<') && start.contains("<testsuite") {
        let mut suite = TestSuite::new("kubesettle");
        suite.add_test_case(failed_command(error, "not-run"));
        save(path, suite, Duration::ZERO);
    }
}

fn failed_command(message: &str, outcome: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(one_line(message)).set_type(outcome);
    TestCase::new("the command", status)
}

pub fn write(path: &Path, report: &Report) {
    let mut suite = TestSuite::new("kubesettle");
    let Unsettled { causes, held_up } = Unsettled::of(report);
    for object in &causes {
        suite.add_test_case(test_case(object, failure_status(object), report.elapsed));
    }
    for object in held_up {
        let mut skipped = TestCaseStatus::skipped();
        skipped.set_message(one_line(&object.message));
        suite.add_test_case(test_case(object, skipped, report.elapsed));
    }
    for object in report.objects.iter().filter(|object| object.settled) {
        suite.add_test_case(test_case(object, TestCaseStatus::success(), object.settled_after.unwrap_or_default()));
    }
    // A command can fail with no object at fault, and the report must not be green then.
    if report.outcome != Outcome::Settled && (report.cause.is_some() || causes.is_empty()) {
        suite.add_test_case(failed_command(&failure::headline(report), &report.outcome.to_string()));
    }
    if let Some(rollback) = release::rollback_of(report) {
        let mut case = match rollback.outcome {
            Outcome::Settled => TestCase::new("", TestCaseStatus::success()),
            outcome => failed_command(&failure::headline(rollback), &outcome.to_string()),
        };
        case.name = "the rollback".into();
        case.set_time(rollback.elapsed);
        suite.add_test_case(case);
    }
    let path = path.to_owned();
    let elapsed = report.elapsed;
    writer::write_file(move || save(&path, suite, elapsed));
}

fn test_case(object: &ObjectReport, status: TestCaseStatus, time: Duration) -> TestCase {
    let mut case = TestCase::new(one_line(&object.object.to_string()), status);
    case.set_classname(one_line(object.object.namespace.as_deref().unwrap_or("cluster")));
    case.set_time(time);
    if !object.warnings.is_empty() {
        let warnings =
            object.warnings.iter().map(|warning| one_line(&format!("warning [{}]: {}", warning.name, warning.message)));
        case.set_system_out(warnings.collect::<Vec<_>>().join("\n"));
    }
    case
}

fn failure_status(object: &ObjectReport) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    match object.findings.first() {
        Some(finding) => status.set_message(one_line(&finding.summary)).set_type(finding.cause.to_string()),
        None => status.set_message(one_line(&object.message)).set_type(object.state.to_string()),
    };
    status.set_description(failure::describe(object, &object.findings));
    status
}

fn save(path: &Path, mut suite: TestSuite, elapsed: Duration) {
    suite.set_time(elapsed);
    let mut document = quick_junit::Report::new("kubesettle");
    document.set_time(elapsed).add_test_suite(suite);
    if let Err(source) = document.to_string().map_err(io::Error::other).and_then(|xml| fs::write(path, xml)) {
        note(&format!("error: {}", WriteError { path: path.to_owned(), source }));
    }
}
