//! Compares the YAML of an object before and after.

use std::time::Duration;

use kubesettle::ObjectDiff;
use serde_json::Value;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp, DiffTag, TextDiff};

use crate::output::sanitize;

const CONTEXT_LINES: usize = 3;
/// After this long, the rest of a large object is shown as replaced. That is still a correct diff.
const MAX_TIME_PER_OBJECT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq)]
pub enum LineKind {
    /// The `@@` line of a hunk.
    Heading,
    Context,
    Removed,
    Added,
}

/// One line, with its sign and without its line break.
pub struct DiffLine {
    pub kind: LineKind,
    /// Each part says whether it is one of the words that differ.
    pub parts: Vec<(bool, String)>,
}

impl DiffLine {
    pub fn text(&self) -> String {
        self.parts.iter().map(|(_, part)| part.as_str()).collect()
    }
}

/// It is empty for an object that does not exist. Characters that cannot be seen are escaped.
pub fn yaml(object: Option<&Value>) -> String {
    let Some(object) = object else { return String::new() };
    // A folded text is wrapped anew after one changed word, and then every line differs.
    let options = serde_saphyr::ser_options! { folded_wrap_chars: usize::MAX };
    let mut object = object.clone();
    escape_within_files(&mut object);
    let yaml = serde_saphyr::to_string_with_options(&object, options).unwrap_or_else(|_| format!("{object:#}\n"));
    sanitize::escape_invisible(&yaml)
}

/// A text of several lines that has a carriage return or another control character would become one quoted line.
fn escape_within_files(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('\n') => *text = sanitize::escape_invisible(text),
        Value::Array(items) => items.iter_mut().for_each(escape_within_files),
        Value::Object(fields) => fields.values_mut().for_each(escape_within_files),
        _ => {}
    }
}

pub fn lines(object: &ObjectDiff) -> Vec<DiffLine> {
    let (before, after) = (yaml(object.before.as_ref()), yaml(object.after.as_ref()));
    let diff =
        TextDiff::configure().algorithm(Algorithm::Patience).timeout(MAX_TIME_PER_OBJECT).diff_lines(&before, &after);
    let [old_lines, new_lines] = [&before, &after].map(|text| text.lines().collect::<Vec<_>>());
    let mut lines = Vec::new();
    for hunk in diff.grouped_ops(CONTEXT_LINES) {
        let heading = format!("{} {}", UnifiedHunkHeader::new(&hunk), path_of_hunk(&hunk, &old_lines, &new_lines));
        lines.push(DiffLine { kind: LineKind::Heading, parts: vec![(false, heading.trim_end().to_owned())] });
        for change in hunk.iter().flat_map(|operation| diff.iter_inline_changes(operation)) {
            let (kind, sign) = match change.tag() {
                ChangeTag::Equal => (LineKind::Context, " "),
                ChangeTag::Delete => (LineKind::Removed, "-"),
                ChangeTag::Insert => (LineKind::Added, "+"),
            };
            let words =
                change.values().iter().map(|(differs, part)| (*differs, part.trim_end_matches('\n').to_owned()));
            lines.push(DiffLine { kind, parts: [(false, sign.to_owned())].into_iter().chain(words).collect() });
        }
    }
    if lines.is_empty() {
        let remark = "@@ only values that are hidden change @@".to_owned();
        lines.push(DiffLine { kind: LineKind::Heading, parts: vec![(false, remark)] });
    }
    lines
}

/// The fields that the hunk's first change is in, such as `spec.template.spec`, since three lines of context seldom say.
fn path_of_hunk(hunk: &[DiffOp], old_lines: &[&str], new_lines: &[&str]) -> String {
    let Some(first) = hunk.iter().find(|operation| operation.tag() != DiffTag::Equal) else { return String::new() };
    let up_to_the_change = match first.tag() {
        DiffTag::Insert => new_lines.get(..=first.new_range().start),
        _ => old_lines.get(..=first.old_range().start),
    };
    let mut names = Vec::new();
    let mut inner_indent = None;
    for line in up_to_the_change.unwrap_or_default().iter().rev().filter(|line| !line.trim().is_empty()) {
        let field = line.trim_start_matches([' ', '-']);
        let indent = line.len() - field.len();
        if inner_indent.is_some_and(|inner| indent >= inner) {
            continue;
        }
        if inner_indent.is_some() {
            names.extend(field.split_once(':').map(|(name, _)| name));
        }
        inner_indent = Some(indent);
    }
    names.reverse();
    names.join(".")
}
