//! What goes to stdout when a command ends.

use kubesettle::{Change, ObjectReport, Outcome, Report};

use super::{Printer, Style, failure, kubectl, terminal, warning_names};
use crate::Stop;
use crate::args::Format;

impl Printer {
    pub(super) fn results(&self, report: &Report) -> Result<(), Stop> {
        match (&self.format, self.style) {
            (Some(Format::Json), _) => terminal::json(&format!("{:#}", report.to_json())),
            (Some(Format::JsonLines), _) => terminal::json(&report.to_json_line().to_string()),
            (None, Style::Status) => self.status(report),
            _ => self.list(report)?,
        }
        Ok(())
    }

    /// Of Pods with one cause, the last has the finding for all.
    fn status(&self, report: &Report) {
        for group in failure::alike(report.objects.iter().collect()) {
            for object in &group {
                terminal::result(&self.names.verdict(object));
                for grounds in object.grounds.iter().filter(|_| self.lines.is_verbose) {
                    terminal::result(&format!("  decided by {}", grounds.rule));
                    grounds.fields.iter().for_each(|field| terminal::result(&format!("    {field}")));
                }
            }
            let findings = failure::merged(&group);
            let lines = findings.iter().flat_map(|finding| failure::block(finding, "  "));
            lines.for_each(|line| terminal::result(&line.render(usize::MAX, false)));
        }
    }

    fn list(&self, report: &Report) -> Result<(), Stop> {
        let rounds = if let Style::Met { conditions } = self.style { conditions } else { 1 };
        let listed = report.objects.iter().filter(|object| self.is_listed(object));
        let listed = (0..rounds).flat_map(|_| listed.clone());
        match &self.format {
            Some(Format::Name) => terminal::results(listed.map(|object| object.object.to_string())),
            Some(format) => {
                for (index, object) in listed.enumerate() {
                    terminal::content(&content(object, format, index == 0)?);
                }
            }
            None => terminal::results(listed.filter_map(|object| self.line(object))),
        }
        if matches!(self.style, Style::Deleted { .. })
            && report.objects.is_empty()
            && report.outcome == Outcome::Settled
        {
            terminal::result("No resources found");
        }
        Ok(())
    }

    /// kubectl's lines announce a success, so only the objects that are one get them.
    fn is_listed(&self, object: &ObjectReport) -> bool {
        match self.style {
            Style::Plain { .. } | Style::Status => true,
            Style::Forwarding { .. } => false,
            Style::Met { .. } | Style::RolledOut => object.settled && object.last_seen().is_some(),
            Style::Deleted { .. } => object.settled && object.change == Some(Change::Deleted),
        }
    }

    fn line(&self, object: &ObjectReport) -> Option<String> {
        let (name, state, warnings) = (self.names.of(&object.object), object.state, warning_names(object));
        Some(match (self.style, object.change) {
            (Style::Plain { is_dry_run: true }, Some(change)) => format!("{name} {change} (server dry run){warnings}"),
            (Style::Plain { .. }, Some(change)) => format!("{name} {change}, {state}{warnings}"),
            (Style::Plain { .. }, None) => format!("{name} {state}{warnings}"),
            (Style::Status | Style::Forwarding { .. }, _) => self.names.verdict(object),
            (Style::Met { .. }, _) => format!("{} condition met", object.object),
            (Style::RolledOut, _) => kubectl::rollout(object)?,
            (Style::Deleted { is_forced, dry_run }, _) => kubectl::deleted(&object.object, is_forced, dry_run),
        })
    }
}

fn content(object: &ObjectReport, format: &Format, is_first: bool) -> Result<String, Stop> {
    let fault = |reason: String| Stop::usage(format!("cannot print {}: {reason}", object.object));
    let is_secret = object.object.api_version == "v1" && object.object.kind == "Secret";
    let json = object
        .last_seen()
        .filter(|_| !is_secret)
        .ok_or_else(|| fault("a Secret's values are never printed".to_owned()))?;
    if let Format::JsonPath(template) = format {
        return template.fill(json).map_err(|error| fault(error.to_string()));
    }
    let yaml = serde_saphyr::to_string(json).map_err(|error| fault(error.to_string()))?;
    Ok(if is_first { yaml } else { format!("---\n{yaml}") })
}
