//! The report for other programs. A field, once it is here, keeps its name and meaning.

use serde_json::{Value, json};

use crate::{ObjectReport, Report};

impl Report {
    /// The report as `-o json` prints it.
    pub fn to_json(&self) -> Value {
        let objects: Vec<_> = self.objects.iter().map(object).collect();
        json!({"version": 1, "outcome": self.outcome.to_string(), "cause": self.cause, "objects": objects})
    }
}

fn object(report: &ObjectReport) -> Value {
    let warnings = report.warnings.iter().map(|it| json!({"name": it.name.to_string(), "message": it.message}));
    json!({
        "apiVersion": report.object.api_version,
        "kind": report.object.kind,
        "namespace": report.object.namespace,
        "name": report.object.name,
        "state": report.state.to_string(),
        "settled": report.settled,
        "basis": report.basis.to_string(),
        "message": report.message,
        "warnings": warnings.collect::<Vec<_>>(),
        "change": report.change.map(|change| change.to_string()),
        "location": report.location.as_ref().map(|it| json!({"file": it.file, "line": it.line})),
    })
}
