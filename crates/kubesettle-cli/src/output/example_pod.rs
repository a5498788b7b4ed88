//! The one pod that a workload's message names as an example, as in "0 of 2 pods ready; pod web-1 is not ready".

use kubesettle::Finding;
use kubesettle::internal::ExamplePod;

/// The message without its example pod, if a finding says more about that pod.
pub fn short_message<'a>(message: &'a str, example: Option<&'a ExamplePod>, findings: &[Finding]) -> &'a str {
    match example {
        Some(example) if findings.iter().any(|finding| finding.pods.contains(&example.name)) => &example.summary,
        _ => message,
    }
}
