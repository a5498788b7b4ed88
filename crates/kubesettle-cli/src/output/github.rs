//! What GitHub Actions shows beside the log: annotations on the manifests, and a summary of the step.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use kubesettle::{Change, Location, Outcome, Report};

use super::markdown::code_block;
use super::names::Names;
use super::sanitize::one_line;
use super::unsettled::Unsettled;
use super::{failure, release, results, seconds, terminal, warnings, writer};

/// GitHub shows no more of each level for one step.
const MAX_ANNOTATIONS: usize = 10;
/// GitHub refuses a summary of more than 1 MiB, of which other commands of the step may have used some.
const MAX_ROWS: usize = 100;
const MAX_EXPLANATION_CHARS: usize = 100_000;
const MAX_CELL_CHARS: usize = 300;

pub fn is_in_actions() -> bool {
    std::env::var("GITHUB_ACTIONS").is_ok_and(|value| value == "true")
}

/// Workflow commands go to stderr, which the runner reads too, so that stdout stays what `-o` asks for.
pub fn annotate(level: &str, location: Option<&Location>, title: &str, message: &str) {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| escape(&one_line(text)).replace(':', "%3A").replace(',', "%2C");
    let mut position = String::new();
    if let Some(location) = location
        && let Some(file) = path_in_repository(&location.file)
    {
        position = format!("file={},line={},", property(&file), location.line);
    }
    let message = escape(&message.split('\n').map(one_line).collect::<Vec<_>>().join("\n"));
    terminal::raw(&format!("::{level} {position}title={}::{message}\n", property(title)));
}

/// The path from the root of the repository. `None` for what is not a file, such as standard input.
fn path_in_repository(file: &str) -> Option<String> {
    let absolute = Path::new(file).canonicalize().ok()?;
    let root = std::env::var_os("GITHUB_WORKSPACE").and_then(|root| Path::new(&root).canonicalize().ok());
    let relative = root.and_then(|root| Some(absolute.strip_prefix(root).ok()?.to_str()?.replace('\\', "/")));
    Some(relative.unwrap_or_else(|| file.to_owned()))
}

pub fn publish(report: &Report, names: &Names) {
    annotate_errors(report, names);
    annotate_warnings(report, names);
    write_summary(report, names);
}

fn annotate_errors(report: &Report, names: &Names) {
    let groups = failure::group_by_causes(Unsettled::of(report).causes);
    for group in groups.iter().take(MAX_ANNOTATIONS) {
        let Some(first) = group.first() else { continue };
        let message = failure::describe(first, &failure::merged_findings(group));
        annotate("error", first.location.as_ref(), &names.of(&first.object), &message);
    }
    if report.outcome != Outcome::Settled && (groups.is_empty() || report.cause.is_some()) {
        annotate("error", None, "kubesettle", &failure::headline(report));
    }
}

fn annotate_warnings(report: &Report, names: &Names) {
    let warnings =
        report.objects.iter().flat_map(|object| object.warnings.iter().map(move |warning| (object, warning)));
    for (object, warning) in warnings.take(MAX_ANNOTATIONS) {
        let title = format!("{} [{}]", names.of(&object.object), warning.name);
        annotate("warning", object.location.as_ref(), &title, &warning.message);
    }
}

fn write_summary(report: &Report, names: &Names) {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else { return };
    let summary = summary(report, names);
    writer::write_file(move || {
        let file = File::options().append(true).create(true).open(path);
        if let Err(error) = file.and_then(|mut file| file.write_all(summary.as_bytes())) {
            terminal::note(&format!("warning: cannot write the step summary: {error}"));
        }
    });
}

/// All text from the cluster is code, where Markdown has no links, mentions or HTML.
fn summary(report: &Report, names: &Names) -> String {
    let Unsettled { causes, held_up } = Unsettled::of(report);
    let mut settled: Vec<_> = report.objects.iter().filter(|object| object.settled).collect();
    let unchanged = results::remove_unchanged(&mut settled);
    settled.sort_by_key(|object| object.change == Some(Change::Unchanged));
    let objects = [causes, held_up, settled].concat();
    let mut markdown = format!("\n### kubesettle: {} after {}\n\n", report.outcome, seconds(report.elapsed));
    for stages in [report].into_iter().chain(release::rollback_of(report)).filter_map(release::summary) {
        markdown += &format!("{}\n\n", cell(&stages));
    }
    if !objects.is_empty() {
        markdown += "| object | change | state | settled after | message |\n| --- | --- | --- | --- | --- |\n";
    }
    for object in objects.iter().take(MAX_ROWS) {
        let [name, message] = [&names.of(&object.object), &object.message].map(|text| cell(text));
        let change = object.change.map(|change| change.to_string()).unwrap_or_default();
        let state = results::state(object);
        let after = object.settled_after.map(seconds).unwrap_or_default();
        markdown += &format!("| {name} | {change} | {state}{} | {after} | {message} |\n", warnings::tags(object));
    }
    if objects.len() > MAX_ROWS {
        markdown += &format!("\nAnd {} more objects.\n", objects.len() - MAX_ROWS);
    }
    if let Some(line) = unchanged {
        markdown += &format!("\n{line}.\n");
    }
    if report.outcome != Outcome::Settled {
        let mut lines = failure::explain(report, names);
        if let Some(rollback) = release::rollback_of(report).filter(|rollback| rollback.outcome != Outcome::Settled) {
            lines.extend(failure::explain_rollback(rollback, names));
        }
        let text: String = failure::as_text(&lines).chars().take(MAX_EXPLANATION_CHARS).collect();
        markdown += &format!("\n{}", code_block("text", &text));
    }
    markdown
}

/// A bar would end the cell and a backtick the code, whatever their escapes, so each becomes its look-alike.
fn cell(text: &str) -> String {
    format!(
        "` {} `",
        one_line(text).chars().take(MAX_CELL_CHARS).collect::<String>().replace('|', "¦").replace('`', "'")
    )
}
