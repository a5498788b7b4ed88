//! The report as JUnit XML, with a test case for each object.

use std::fs::{self, File};
use std::path::Path;

use kubesettle::{Outcome, Report};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::failure;
use super::text::one_line;

fn cannot_write(path: &Path, error: impl ToString) -> String {
    format!("cannot write the JUnit report {}: {}", path.display(), error.to_string())
}

/// Finds a faulty path before anything is done to the cluster, and leaves the file as it was.
pub fn check_path(path: &Path) -> Result<(), String> {
    let existed = path.symlink_metadata().is_ok();
    let opened = File::options().append(true).create(true).open(path);
    opened.and_then(|_| if existed { Ok(()) } else { fs::remove_file(path) }).map_err(|error| cannot_write(path, error))
}

pub fn write(path: &Path, report: &Report) -> Result<(), String> {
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
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(one_line(&failure::headline(report))).set_type(report.outcome.to_string());
        suite.add_test_case(TestCase::new("the command", status));
    }
    suite.set_time(report.elapsed);
    let mut document = quick_junit::Report::new("kubesettle");
    document.set_time(report.elapsed).add_test_suite(suite);
    let xml = document.to_string().map_err(|error| cannot_write(path, error))?;
    fs::write(path, xml).map_err(|error| cannot_write(path, error))
}
