//! Goes through each text of an update or a report.

use std::sync::Arc;

use super::{MARK, Redactor};
use crate::{Field, Finding, Grounds, Logs, ObjectReport, Report, Update};

impl Redactor {
    /// Hides the values in all of its texts.
    pub fn clean_update(&self, update: &mut Update) {
        match update {
            Update::Written { .. } | Update::Unselected { .. } | Update::Listening { .. } => {}
            Update::Step(step) => step.message.iter_mut().for_each(|message| self.hide(message)),
            Update::Judged(report) => self.clean_object(report),
            Update::Notice { message: text, .. } => self.hide(text),
            Update::Diagnosed { findings, .. } => findings.iter_mut().for_each(|finding| self.clean_finding(finding)),
            Update::Logged { logs, .. } => self.clean_logs(logs),
            Update::Pods(_, lines) => lines.iter_mut().for_each(|line| self.hide(&mut line.text)),
        }
    }

    /// Hides the values in all of its texts, and in the objects as they were last seen.
    pub fn clean_report(&self, report: &mut Report) {
        report.cause.iter_mut().for_each(|cause| self.hide(cause));
        report.steps.iter_mut().flat_map(|step| &mut step.message).for_each(|message| self.hide(message));
        for object in &mut report.objects {
            self.clean_object(object);
            if self.knows_values()
                && let Some(seen) = &mut object.last_seen
            {
                *seen = Arc::new(seen.edited(|json| self.replace_within(json, &mut |_| MARK.to_owned())));
            }
        }
    }

    fn clean_object(&self, report: &mut ObjectReport) {
        self.hide(&mut report.message);
        for Grounds { rule, fields } in report.grounds.iter_mut() {
            fields
                .iter_mut()
                .flat_map(|Field { path, value }| value.iter_mut().chain([path]))
                .chain([rule])
                .for_each(|text| self.hide(text));
        }
        report.warnings.iter_mut().for_each(|warning| self.hide(&mut warning.message));
        report.findings.iter_mut().for_each(|finding| self.clean_finding(finding));
    }

    fn clean_finding(&self, Finding { summary, evidence, logs, .. }: &mut Finding) {
        evidence.iter_mut().chain([summary]).for_each(|text| self.hide(text));
        logs.iter_mut().for_each(|logs| self.clean_logs(logs));
    }

    fn clean_logs(&self, logs: &mut Logs) {
        logs.lines.iter_mut().for_each(|line| self.hide(line));
    }
}
