//! What `history` prints: the releases, the revisions of one, or the manifests of a revision.

use kubesettle::{Release, Revision};
use serde_json::{Value, json};

use super::{Exit, Format, sanitize, terminal};

/// The exit code is a failure if a record cannot be read.
pub fn print_releases(releases: &[Release], format: Option<&Format>) -> Exit {
    match format {
        Some(Format::Name) => terminal::results(releases.iter().map(|release| release.name.clone())),
        Some(format) => {
            print_json(&json!({"releases": releases.iter().map(Release::to_json).collect::<Value>()}), format)
        }
        None if releases.is_empty() => terminal::note("there are no releases"),
        None => print_table(
            ["NAMESPACE", "NAME", "REVISION", "STATUS", "STARTED", "OBJECTS"],
            releases.iter().map(release_row),
        ),
    }
    let mut exit = Exit::Success;
    for error in releases.iter().filter_map(|release| release.error.as_ref()) {
        terminal::note(&format!("error: {error}"));
        exit = Exit::Failed;
    }
    exit
}

fn release_row(release: &Release) -> [String; 6] {
    let latest = release.revisions.last();
    let without_revision = if release.error.is_some() { "unreadable" } else { "deleted" };
    [
        release.namespace.clone(),
        release.name.clone(),
        or_dash(latest.map(|latest| latest.number.to_string())),
        latest.map_or(without_revision.to_owned(), |latest| latest.status.to_string()),
        or_dash(latest.and_then(|latest| latest.started_at.clone())),
        release.objects.len().to_string(),
    ]
}

/// With a revision, it prints only that one, and all of its diagnosis.
pub fn print_revisions(mut release: Release, only: Option<u32>, format: Option<&Format>) -> Exit {
    if let Some(number) = only {
        let numbers: Vec<_> = release.revisions.iter().map(|revision| revision.number.to_string()).collect();
        release.revisions.retain(|revision| revision.number == number);
        if release.revisions.is_empty() {
            let kept = if numbers.is_empty() { "none".to_owned() } else { numbers.join(", ") };
            terminal::note(&format!("error: release {} has no revision {number}; it has {kept}", release.name));
            return Exit::Failed;
        }
    }
    if let Some(format) = format {
        print_json(&release.to_json(), format);
    } else if release.revisions.is_empty() {
        terminal::note(&format!("release {} has been deleted, and these objects were kept:", release.name));
        terminal::results(release.objects.iter().map(ToString::to_string));
    } else {
        print_table(["REVISION", "STATUS", "STARTED", "BY", "DESCRIPTION"], release.revisions.iter().map(revision_row));
        if only.is_some() {
            terminal::results(release.revisions.iter().flat_map(diagnosis_lines));
        }
    }
    Exit::Success
}

fn revision_row(revision: &Revision) -> [String; 5] {
    let rollback = revision.rollback_to.map(|number| format!("rollback to {number}"));
    let failure = revision
        .failures
        .first()
        .map(|failure| format!("{}: {}", failure.object, failure.causes.first().unwrap_or(&failure.message)));
    let description: Vec<_> = rollback.into_iter().chain(failure.or(revision.cause.clone())).collect();
    [
        revision.number.to_string(),
        revision.status.to_string(),
        or_dash(revision.started_at.clone()),
        revision.user.clone().unwrap_or_else(|| revision.runner.clone()),
        description.join("; "),
    ]
}

fn diagnosis_lines(revision: &Revision) -> Vec<String> {
    let mut lines = Vec::from_iter(revision.cause.clone());
    for failure in &revision.failures {
        lines.push(format!("{}: {}", failure.object, failure.message));
        lines.extend(failure.causes.iter().map(|cause| format!("  {cause}")));
        lines.extend(failure.log.iter().map(|line| format!("    | {line}")));
    }
    if !lines.is_empty() {
        lines.insert(0, String::new());
    }
    lines
}

/// What is printed can be applied again.
pub fn print_manifests(manifests: &[Value], format: Option<&Format>) {
    if let Some(format) = format {
        return print_json(&json!({"apiVersion": "v1", "kind": "List", "items": manifests}), format);
    }
    for manifest in manifests {
        let document = exact_yaml(manifest).unwrap_or_else(|| sanitize::json(&format!("{manifest:#}\n")));
        terminal::verbatim(&format!("---\n{document}"));
    }
}

/// `None` if the YAML would not be read back as the same object, or is not safe to print. JSON is YAML too, and has an
/// escape for every character.
fn exact_yaml(manifest: &Value) -> Option<String> {
    if has_text_that_begins_with_a_tab(manifest) {
        return None;
    }
    let yaml = serde_saphyr::to_string(manifest).ok()?;
    let is_exact = sanitize::content(&yaml) == yaml && serde_saphyr::from_str::<Value>(&yaml).ok()? == *manifest;
    is_exact.then_some(yaml)
}

/// kubectl takes a tab at the start of a block of text for indentation, and refuses it.
fn has_text_that_begins_with_a_tab(value: &Value) -> bool {
    match value {
        Value::String(text) => text.trim_start_matches(['\n', ' ']).starts_with('\t'),
        Value::Array(items) => items.iter().any(has_text_that_begins_with_a_tab),
        Value::Object(fields) => fields.values().any(has_text_that_begins_with_a_tab),
        _ => false,
    }
}

fn print_json(value: &Value, format: &Format) {
    if matches!(format, Format::JsonLines) {
        terminal::json(&value.to_string());
    } else {
        terminal::json(&format!("{value:#}"));
    }
}

fn print_table<const COLUMNS: usize>(header: [&str; COLUMNS], rows: impl Iterator<Item = [String; COLUMNS]>) {
    let rows: Vec<_> = [header.map(str::to_owned)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: Vec<_> = (0..COLUMNS).map(width).collect();
    terminal::results(rows.iter().map(|row| {
        let cells: Vec<_> = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("   ").trim_end().to_owned()
    }));
}

fn or_dash(text: Option<String>) -> String {
    text.unwrap_or_else(|| "-".to_owned())
}
