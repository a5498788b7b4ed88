//! The steps of a plan, as lines of progress and as a tree.

use kubesettle::internal::ON_FAILURE;
use kubesettle::{Report, StepReport, StepStatus};

fn with_message(line: String, step: &StepReport) -> String {
    step.message.iter().fold(line, |line, message| format!("{line}: {message}"))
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

    let root = report.plan.as_ref().map_or("checks".to_owned(), |name| format!("plan {name}"));
    let mut lines = Vec::from_iter((!phases.is_empty()).then(|| format!("{root} [{overall}]")));
    let branch =
        |index: usize, count: usize| if index + 1 == count { ("└── ", "    ") } else { ("├── ", "│   ") };
    for (index, steps) in phases.iter().enumerate() {
        let (fork, trunk) = branch(index, phases.len());
        lines.push(format!("{fork}{} [{}]", steps[0].phase, status(steps)));
        for (index, step) in steps.iter().enumerate() {
            let (fork, _) = branch(index, steps.len());
            lines.push(with_message(format!("{trunk}{fork}{} [{}]", step.name, step.status), step));
        }
    }
    lines
}
