//! The report as JUnit XML, with a test case for each object.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use kubesettle::{Outcome, Report};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::terminal::note;
use super::text::one_line;
use super::{failure, writer};

fn cannot_write(path: &Path, error: impl ToString) -> String {
    format!("cannot write the JUnit report {}: {}", path.display(), error.to_string())
}

/// Finds a faulty path before anything is done to the cluster, and leaves the file as it was.
pub fn check_path(path: &Path) -> Result<(), String> {
    // To open a pipe would wait for its reader, and to close it would end its input.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
        return Ok(());
    }
    let existed = path.symlink_metadata().is_ok();
    let opened = File::options().append(true).create(true).open(path);
    opened.and_then(|_| if existed { Ok(()) } else { fs::remove_file(path) }).map_err(|error| cannot_write(path, error))
}

/// Puts this error in place of an earlier report, which CI would otherwise take for the result of this command.
///
/// Any other file is left alone, since the path may be a slip.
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
    for object in &report.objects {
        let status = match object.findings.first() {
            _ if object.settled => TestCaseStatus::success(),
            first => {
                let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_message(one_line(first.map_or(&object.message, |finding| &finding.summary)));
                status.set_type(first.map_or(object.state.to_string(), |finding| finding.cause.to_string()));
                status.set_description(failure::of_object(&object.message, &object.findings));
                status
            }
        };
        let mut case = TestCase::new(one_line(&object.object.to_string()), status);
        case.set_classname(one_line(object.object.namespace.as_deref().unwrap_or("cluster")));
        case.set_time(if object.settled { object.settled_after.unwrap_or_default() } else { report.elapsed });
        let warnings = object.warnings.iter().map(|it| one_line(&format!("warning [{}]: {}", it.name, it.message)));
        if !object.warnings.is_empty() {
            case.set_system_out(warnings.collect::<Vec<_>>().join("\n"));
        }
        suite.add_test_case(case);
    }
    // A command can fail with no object to blame, and the report must not be green then.
    if report.outcome != Outcome::Settled && (report.cause.is_some() || report.objects.iter().all(|it| it.settled)) {
        suite.add_test_case(failed_command(&failure::headline(report), &report.outcome.to_string()));
    }
    let (path, elapsed) = (path.to_owned(), report.elapsed);
    writer::write_file(move || save(&path, suite, elapsed));
}

fn save(path: &Path, mut suite: TestSuite, elapsed: Duration) {
    suite.set_time(elapsed);
    let mut document = quick_junit::Report::new("kubesettle");
    document.set_time(elapsed).add_test_suite(suite);
    let xml = document.to_string().map_err(|error| cannot_write(path, error));
    if let Err(error) = xml.and_then(|xml| fs::write(path, xml).map_err(|error| cannot_write(path, error))) {
        note(&format!("error: {error}"));
    }
}
