//! A Job has settled when it is complete. Running is not enough.

use super::verdict::counted;
use super::{Context, Rule, Verdict};
use crate::views::job::Job;
use crate::views::workload::Workload;

pub const RULE: Rule = Rule {
    pod_labels: |job| Some(Workload(job).template_labels()),
    expires: |job| Job(job).has_ttl() && (Job(job).is_complete() || Job(job).failure().is_some()),
    ..Rule::new(judge)
};

fn judge(cx: &Context<'_>) -> Verdict {
    let job = Job(cx.object());
    let succeeded = format!("{} of {} succeeded", job.succeeded(), counted(job.completions(), "pod"));
    if let Some(failure) = job.failure() {
        return Verdict::failed(failure.explanation());
    }
    if job.is_complete() {
        return Verdict::ready(format!("complete, {} succeeded", counted(job.succeeded(), "pod")));
    }
    if job.is_suspended() {
        return Verdict::suspended(cx.manifest.is_some_and(|asked| Job(asked).is_suspended()), "the Job is suspended");
    }
    if !job.has_started() {
        return Verdict::progressing("the Job controller has not started it yet");
    }
    let failed = if job.failed() > 0 { format!(", {} failed", job.failed()) } else { String::new() };
    Verdict::progressing(format!("{succeeded}, {} active{failed}", job.active()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::api::resource::JOBS;
    use crate::fixtures::{Edit, Scene, job, true_condition};

    #[test]
    fn table() {
        let started = || job().set("/status/startTime", "2030-01-01T00:00:00Z");
        let ended = |name: &str| started().set("/status/conditions", json!([true_condition(name, "Why")]));
        for (job, expected) in [
            (job(), "progressing: the Job controller has not started it yet"),
            (started().set("/status/active", 1), "progressing: 0 of 1 pod succeeded, 1 active"),
            (started().set("/status/failed", 2), "progressing: 0 of 1 pod succeeded, 0 active, 2 failed"),
            (started().set("/status/succeeded", 1), "progressing: 1 of 1 pod succeeded, 0 active"),
            (ended("SuccessCriteriaMet"), "progressing: 0 of 1 pod succeeded, 0 active"),
            (ended("Complete").set("/status/succeeded", 1), "ready: complete, 1 pod succeeded"),
            (
                ended("Complete").set("/status/conditions/0/status", "False"),
                "progressing: 0 of 1 pod succeeded, 0 active",
            ),
            (ended("Failed"), "failed: Why"),
            (ended("FailureTarget"), "failed: Why"),
            (job().set("/spec/suspend", true), "suspended: the Job is suspended; waiting for it to be resumed"),
        ] {
            Scene::of(JOBS, job).gives(expected);
        }
    }

    #[test]
    fn a_suspension_that_the_manifest_asks_for_passes() {
        for paused in [job().set("/spec/suspend", true), job().set("/spec/parallelism", 0)] {
            Scene::of(JOBS, paused.clone()).manifest(paused).gives("suspended: the Job is suspended [suspended]");
        }
    }
}
