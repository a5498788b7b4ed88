//! The warnings that close a command. One that many objects share, as for a lack of rights, is said once.

use std::collections::HashMap;

use kubesettle::{ObjectRef, Report, Warning, WarningName};

use super::Names;

const MAX_NAMED: usize = 3;

pub fn lines(report: &Report, names: &Names) -> Vec<String> {
    let (mut groups, mut places) = (Vec::<(&Warning, Vec<&ObjectRef>)>::new(), HashMap::new());
    for object in &report.objects {
        for warning in &object.warnings {
            // Any other is about the object itself, whose name must not be lost among the rest.
            let is_shared = warning.name == WarningName::SkippedCheck;
            let place = if is_shared { *places.entry(&warning.message).or_insert(groups.len()) } else { groups.len() };
            match groups.get_mut(place) {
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
