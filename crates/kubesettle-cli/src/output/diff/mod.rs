//! Prints a diff.
//!
//! | module | job |
//! | --- | --- |
//! | `unified` | From one object to the lines of a unified diff |
//! | `text` | Those lines and the summary, for a terminal or a log |
//! | `markdown` | The same, for a comment on a pull request |
//! | `external` | Has the program in `KUBECTL_EXTERNAL_DIFF` compare the objects |

mod external;
mod markdown;
mod text;
mod unified;

use std::collections::BTreeMap;

use kubesettle::internal::counted;
use kubesettle::{ConsequenceKind, Diff, DiffAction, InputError, ObjectDiff};

use super::names::Names;
use super::{Format, terminal};

/// With no change, the text goes to stderr, so that stdout is empty.
pub fn print(diff: &Diff, format: Option<&Format>, names: &Names) -> Result<(), InputError> {
    match format {
        Some(Format::Json) => terminal::json(&format!("{:#}", diff.to_json())),
        Some(Format::JsonLines) => terminal::json(&diff.to_json().to_string()),
        Some(Format::Markdown) => terminal::verbatim(&markdown::render(diff, names)),
        Some(_) => {
            terminal::results(changed(diff).map(|object| object.object.to_string()));
            text::print_notes(diff);
        }
        None if !diff.has_changes() => text::print_notes(diff),
        None => match external::command_from_env() {
            Some(command) => {
                external::compare(&command, with_fields(diff))?;
                text::print_summary_on_stderr(diff);
            }
            None => text::print(diff, names),
        },
    }
    Ok(())
}

fn changed(diff: &Diff) -> impl Iterator<Item = &ObjectDiff> {
    diff.objects.iter().filter(|object| object.is_change)
}

/// The objects that have fields to show. A hook that there is nothing to compare with is among them.
fn with_fields(diff: &Diff) -> impl Iterator<Item = &ObjectDiff> {
    diff.objects.iter().filter(|object| object.before.is_some() || object.after.is_some())
}

/// Such as "1 to create, 2 to update, 30 unchanged".
fn counts(diff: &Diff) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for object in diff.objects.iter().filter(|object| object.is_change || object.action == DiffAction::Unchanged) {
        *counts.entry(object.action).or_default() += 1;
    }
    let describe = |(action, count)| match action {
        DiffAction::Hook => counted(count, "new or changed hook"),
        DiffAction::Refuse => format!("{count} refused"),
        DiffAction::Unknown | DiffAction::Unchanged => format!("{count} {action}"),
        _ => format!("{count} to {action}"),
    };
    counts.into_iter().map(describe).collect::<Vec<_>>().join(", ")
}

/// What is done to the object, and in a plan by which step.
fn label(object: &ObjectDiff) -> String {
    let action = if object.action == DiffAction::Refuse { "refused".to_owned() } else { object.action.to_string() };
    match &object.step {
        Some(step) => format!("{action}, step {step}"),
        None => action,
    }
}

/// What a line of the summary begins with.
fn prefix(kind: ConsequenceKind) -> &'static str {
    match kind {
        ConsequenceKind::Effect => "",
        ConsequenceKind::Unchecked => "unchecked: ",
        ConsequenceKind::Risk => "warning: ",
        ConsequenceKind::Refusal => "error: ",
        _ => "note: ",
    }
}
