//! Redacts each text of an update or a report.

use std::sync::Arc;

use super::{HIDDEN, Redactor};
use crate::json::Json;
use crate::model::trim::is_kept_annotation;
use crate::{Field, Finding, Grounds, ObjectReport, Report, Update};

impl Redactor {
    /// Hides the values in all texts of the update.
    pub fn redact_update(&self, update: &mut Update) {
        match update {
            Update::Written { .. } | Update::Unselected { .. } | Update::Listening { .. } | Update::Stage { .. } => {}
            Update::Step(step) => self.hide_all(&mut step.message),
            Update::Judged(report) => self.redact_object(report),
            Update::Notice { message, .. } => self.hide(message),
            Update::Diagnosed { findings, .. } => self.redact_findings(findings),
            Update::Logged { logs, .. } => self.hide_all(&mut logs.lines),
            Update::Pods(_, lines) => self.hide_all(lines.iter_mut().map(|line| &mut line.text)),
        }
    }

    /// Hides the values in all texts of the report, and in the objects as they were last seen.
    pub fn redact_report(&self, report: &mut Report) {
        self.hide_all(&mut report.cause);
        for step in &mut report.steps {
            self.hide_all(&mut step.message);
        }
        if let Some(rollback) = report.release.as_mut().and_then(|release| release.rollback.as_mut()) {
            self.redact_report(rollback);
        }
        for object in &mut report.objects {
            self.redact_object(object);
            if self.knows_values()
                && let Some(seen) = &mut object.last_seen
            {
                *seen = Arc::new(seen.edited(|json| self.replace_within(json, &mut |_| HIDDEN.to_owned())));
            }
        }
    }

    /// Hides all values of a Secret's manifest, and the known values wherever else a manifest has them.
    pub fn redact_manifest(&self, manifest: &mut Json) {
        if manifest["apiVersion"] == "v1" && manifest["kind"] == "Secret" {
            for field in ["data", "stringData"] {
                for (_, value) in manifest.fields_at_mut(&[field]) {
                    *value = HIDDEN.into();
                }
            }
            // Deploy tools keep a copy of the whole manifest in an annotation.
            for (key, value) in manifest.fields_at_mut(&["metadata", "annotations"]) {
                if !is_kept_annotation(key) {
                    *value = HIDDEN.into();
                }
            }
        }
        self.replace_within(manifest, &mut |_| HIDDEN.to_owned());
    }

    fn redact_object(&self, report: &mut ObjectReport) {
        self.hide(&mut report.message);
        self.hide_all(&mut report.example_pod);
        self.hide_all(&mut report.refusal);
        if let Some(Grounds { rule, fields }) = &mut report.grounds {
            self.hide(rule);
            for Field { path, value } in fields {
                self.hide(path);
                self.hide_all(value);
            }
        }
        for warning in &mut report.warnings {
            self.hide(&mut warning.message);
        }
        self.redact_findings(&mut report.findings);
    }

    fn redact_findings(&self, findings: &mut [Finding]) {
        for Finding { summary, evidence, logs, .. } in findings {
            self.hide(summary);
            self.hide_all(evidence);
            if let Some(logs) = logs {
                self.hide_all(&mut logs.lines);
            }
        }
    }

    fn hide_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        for text in texts {
            self.hide(text);
        }
    }
}
