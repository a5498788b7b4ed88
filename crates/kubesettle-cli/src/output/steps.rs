//! The steps of a plan, as lines of progress and as a tree.

use kubesettle::internal::ON_FAILURE;
use kubesettle::{Report, StepReport, StepStatus};

fn with_message(line: String, step: &StepReport) -> String {
    match &step.message {
        Some(message) => format!("{line}: {message}"),
        None => line,
    }
}

pub fn line(step: &StepReport) -> String {
    with_message(format!("step {}/{} {}", step.phase, step.name, step.status), step)
}

/// The `onFailure` steps are shown only once they have begun. There are no lines for a command that has no steps.
pub fn tree(report: &Report) -> Vec<String> {
    let status = |steps: &[StepReport]| StepStatus::of_all(steps.iter().map(|step| step.status));
    let mut phases: Vec<_> = report.steps.chunk_by(|a, b| a.phase == b.phase).collect();
    let on_failure = phases.pop_if(|steps| steps[0].phase == ON_FAILURE);
    let overall = StepStatus::of_all(phases.iter().map(|steps| status(steps)));
    phases.extend(on_failure.filter(|steps| status(steps) != StepStatus::Pending));
    if phases.is_empty() {
        return Vec::new();
    }

    let root = report.plan.as_ref().map_or("checks".to_owned(), |name| format!("plan {name}"));
    let mut lines = vec![format!("{root} [{overall}]")];
    for (index, steps) in phases.iter().enumerate() {
        let (branch, indent) = tree_prefixes(index, phases.len());
        lines.push(format!("{branch}{} [{}]", steps[0].phase, status(steps)));
        for (index, step) in steps.iter().enumerate() {
            let (branch, _) = tree_prefixes(index, steps.len());
            lines.push(with_message(format!("{indent}{branch}{} [{}]", step.name, step.status), step));
        }
    }
    lines
}

/// The prefix of a node's own line, and the prefix of the lines of its children.
fn tree_prefixes(index: usize, count: usize) -> (&'static str, &'static str) {
    if index + 1 == count { ("└── ", "    ") } else { ("├── ", "│   ") }
}
