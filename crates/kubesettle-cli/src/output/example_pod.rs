//! The one pod that a workload's message names as an example, as in "0 of 2 pods ready; pod web-1 is not ready".

use kubesettle::{Finding, ObjectReport};

pub struct ExamplePod {
    pub name: String,
    /// The message up to the part about the pod: "0 of 2 pods ready".
    pub summary: String,
    /// The message after the pod's name: "is not ready".
    pub reason: String,
}

pub fn example_pod(report: &ObjectReport) -> Option<ExamplePod> {
    let (summary, rest) = report.message.split_once("; pod ")?;
    let (name, reason) = rest.split_once(' ')?;
    Some(ExamplePod { name: name.to_owned(), summary: summary.to_owned(), reason: reason.to_owned() })
}

/// The message without its example pod, if a finding says more about that pod.
pub fn short_message<'a>(message: &'a str, example: Option<&'a ExamplePod>, findings: &[Finding]) -> &'a str {
    match example {
        Some(example) if findings.iter().any(|finding| finding.pods.contains(&example.name)) => &example.summary,
        _ => message,
    }
}

/// Whether two messages are equal apart from the name of their example pod.
pub fn differ_only_in_pod(before: Option<&ExamplePod>, after: Option<&ExamplePod>) -> bool {
    before.zip(after).is_some_and(|(before, after)| before.summary == after.summary && before.reason == after.reason)
}
