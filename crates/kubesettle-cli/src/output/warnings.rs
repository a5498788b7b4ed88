//! The warnings at the end of a command. A warning that many objects share, as for a missing permission, is printed once.

use std::collections::HashMap;

use kubesettle::{ObjectRef, ObjectReport, Report, Warning, WarningName};

use super::names::Names;

const MAX_NAMED: usize = 3;

pub fn lines(report: &Report, names: &Names) -> Vec<String> {
    let mut groups: Vec<(&Warning, Vec<&ObjectRef>)> = Vec::new();
    let mut index_by_message = HashMap::new();
    for object in &report.objects {
        for warning in &object.warnings {
            let mut index = groups.len();
            // Any other warning is about the object itself, whose name must not be lost among the rest.
            if warning.name == WarningName::SkippedCheck {
                index = *index_by_message.entry(&warning.message).or_insert(index);
            }
            match groups.get_mut(index) {
                Some((_, objects)) => objects.push(&object.object),
                None => groups.push((warning, vec![&object.object])),
            }
        }
    }
    let line = |(warning, objects): &(&Warning, Vec<&ObjectRef>)| {
        let named: Vec<_> = objects.iter().take(MAX_NAMED).map(|object| names.of(object)).collect();
        let rest =
            if objects.len() > MAX_NAMED { format!(" and {} more", objects.len() - MAX_NAMED) } else { String::new() };
        format!("warning [{}]: {}{rest}: {}", warning.name, named.join(", "), warning.message)
    };
    groups.iter().map(line).collect()
}

/// The names of an object's warnings, such as ` [suspended]`.
pub fn tags(object: &ObjectReport) -> String {
    let mut tags: Vec<_> = object.warnings.iter().map(|warning| format!(" [{}]", warning.name)).collect();
    tags.dedup();
    tags.concat()
}
