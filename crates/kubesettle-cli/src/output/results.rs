//! What goes to stdout when a command ends.

use kubesettle::{Change, InputError, ObjectReport, Outcome, Report, State, WarningName};

use super::names::Names;
use super::{Format, PrintOptions, ResultStyle, failure, kubectl, terminal, warnings};

const MAX_UNCHANGED_NAMED: usize = 10;

pub fn print(report: &Report, style: ResultStyle, options: &PrintOptions, names: &Names) -> Result<(), InputError> {
    match (&options.format, style) {
        (Some(Format::Json), _) => terminal::json(&format!("{:#}", report.to_json())),
        (Some(Format::JsonLines), _) => terminal::json(&report.to_json_line().to_string()),
        (None, ResultStyle::Status) => print_status(report, options, names),
        _ => print_list(report, style, options, names)?,
    }
    Ok(())
}

/// Pods that have the same causes share their findings, which follow the last of them.
fn print_status(report: &Report, options: &PrintOptions, names: &Names) {
    for group in failure::group_by_causes(report.objects.iter().collect()) {
        for object in &group {
            terminal::result(&names.with_verdict(object));
            if options.is_verbose
                && let Some(grounds) = &object.grounds
            {
                terminal::result(&format!("  decided by {}", grounds.rule));
                grounds.fields.iter().for_each(|field| terminal::result(&format!("    {field}")));
            }
        }
        for finding in failure::merged_findings(&group) {
            for line in failure::finding_lines(&finding, "  ") {
                terminal::result(&line.to_plain_text());
            }
        }
    }
}

fn print_list(report: &Report, style: ResultStyle, options: &PrintOptions, names: &Names) -> Result<(), InputError> {
    // kubectl lists the objects once for each condition.
    let repeats = if let ResultStyle::KubectlWait { conditions } = style { conditions } else { 1 };
    let listed = (0..repeats).flat_map(|_| &report.objects).filter(|object| is_listed(object, style));
    match &options.format {
        Some(Format::Name) => terminal::results(listed.map(|object| object.object.to_string())),
        Some(format) => {
            for (index, object) in listed.enumerate() {
                let separator = if index > 0 && matches!(format, Format::Yaml) { "---\n" } else { "" };
                terminal::content(&format!("{separator}{}", content(object, format)?));
            }
        }
        None => {
            let mut listed: Vec<_> = listed.collect();
            let sums_up = style == ResultStyle::Plain && !options.is_verbose;
            let unchanged = if sums_up { remove_unchanged(&mut listed) } else { None };
            terminal::results(
                unchanged.into_iter().chain(listed.iter().filter_map(|object| line(object, style, names))),
            );
        }
    }
    let is_delete = matches!(style, ResultStyle::KubectlDelete { .. });
    if is_delete && report.objects.is_empty() && report.release.is_none() && report.outcome == Outcome::Settled {
        terminal::result("No resources found");
    }
    Ok(())
}

/// If many objects are unchanged, ready and without a warning, it removes them and returns one line for them all.
pub fn remove_unchanged(objects: &mut Vec<&ObjectReport>) -> Option<String> {
    let is_unchanged = |object: &ObjectReport| {
        let is_ready = object.settled && object.state == State::Ready && object.warnings.is_empty();
        is_ready && object.change == Some(Change::Unchanged)
    };
    let count = objects.iter().filter(|object| is_unchanged(object)).count();
    if count <= MAX_UNCHANGED_NAMED {
        return None;
    }
    objects.retain(|object| !is_unchanged(object));
    Some(format!("{count} objects unchanged, ready"))
}

/// An object that was never written has not been judged, and "unknown" would suggest a doubt that there is not.
pub fn state(object: &ObjectReport) -> String {
    if object.is_unwritten() { "not written".to_owned() } else { object.state.to_string() }
}

/// kubectl's lines announce a success, so only objects that have settled get them.
fn is_listed(object: &ObjectReport, style: ResultStyle) -> bool {
    match style {
        ResultStyle::Plain | ResultStyle::DryRun | ResultStyle::Status => true,
        ResultStyle::Diff | ResultStyle::PortForward { .. } => false,
        ResultStyle::KubectlWait { .. } | ResultStyle::KubectlRollout => object.settled && object.last_seen().is_some(),
        ResultStyle::KubectlDelete { .. } => object.settled && object.change == Some(Change::Deleted),
    }
}

fn line(object: &ObjectReport, style: ResultStyle, names: &Names) -> Option<String> {
    let name = names.of(&object.object);
    let state = state(object);
    let warnings = warnings::tags(object);
    let is_kept = object.warnings.iter().any(|warning| warning.name == WarningName::Kept);
    Some(match (style, object.change) {
        // Nothing has judged an object that a release keeps, so its state would say nothing.
        (ResultStyle::Plain | ResultStyle::DryRun, None)
            if is_kept && object.settled && object.state != State::Ready =>
        {
            format!("{name} kept")
        }
        (ResultStyle::DryRun, Some(change)) => format!("{name} {change} (server dry run){warnings}"),
        (ResultStyle::Plain, Some(change)) => format!("{name} {change}, {state}{warnings}"),
        (ResultStyle::Plain | ResultStyle::DryRun, None) => format!("{name} {state}{warnings}"),
        (ResultStyle::Status | ResultStyle::Diff | ResultStyle::PortForward { .. }, _) => names.with_verdict(object),
        (ResultStyle::KubectlWait { .. }, _) => format!("{} condition met", object.object),
        (ResultStyle::KubectlRollout, _) => kubectl::rollout(object)?,
        (ResultStyle::KubectlDelete { is_forced, dry_run }, _) => kubectl::deleted(&object.object, is_forced, dry_run),
    })
}

/// The object itself, through a JSONPath template or else as YAML.
fn content(object: &ObjectReport, format: &Format) -> Result<String, InputError> {
    let cannot_print = |reason: &str| InputError::new(format!("cannot print {}: {reason}", object.object));
    let is_secret = object.object.api_version == "v1" && object.object.kind == "Secret";
    let json = match object.last_seen() {
        Some(json) if !is_secret => json,
        _ => return Err(cannot_print("a Secret's values are never printed")),
    };
    match format {
        Format::JsonPath(template) => template.fill(json).map_err(|error| cannot_print(&error.to_string())),
        _ => serde_saphyr::to_string(json).map_err(|error| cannot_print(&error.to_string())),
    }
}
