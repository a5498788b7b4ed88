//! A Job has settled when it is complete. Running is not enough.

use super::phrases::counted;
use super::pod_health::describe_error;
use super::{Context, Pods, Related, Rule, Verdict};
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::PODS;
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::workload::Workload;

pub const RULE: Rule = Rule {
    // The pods only explain a wait, so a Job that has none running, or has finished, does without them.
    related: |_, job, _| if Job(job).active() > 0 && !Job(job).has_finished() { pods(job) } else { Vec::new() },
    dependents: pods,
    pods: Some(|cx| Some(Pods::all_current(cx.related(&PODS)?.owned_by(cx.object())))),
    pod_labels: |job| Some(Workload(job).template_labels()),
    expires: |job| Job(job).has_ttl() && Job(job).has_finished(),
    ..Rule::new(judge)
}
.reading(&["status.active", "status.succeeded", "status.failed", "status.conditions"]);

fn pods(job: &Object) -> Related {
    vec![(PODS, Filter::Labels(Job(job).pod_selector()))]
}

fn judge(cx: &Context<'_>) -> Verdict {
    let job = Job(cx.object());
    if let Some(failure) = job.failure() {
        let mut parts = vec![failure.explanation()];
        parts.extend(failed_indexes(job));
        return Verdict::failed(parts.join("; "));
    }
    if job.is_complete() {
        return Verdict::ready(format!("complete, {} succeeded", counted(job.succeeded(), "pod")));
    }
    if job.is_suspended() && job.active() > 0 {
        return Verdict::progressing(format!("it is suspended, with {} still active", counted(job.active(), "pod")));
    }
    if job.is_suspended() {
        let is_in_manifest = cx.manifest.is_some_and(|manifest| Job(manifest).is_suspended());
        return Verdict::suspended(is_in_manifest, "the Job is suspended");
    }
    if !job.has_started() {
        return Verdict::progressing("the Job controller has not started it yet");
    }
    let mut parts = vec![pod_counts(job)];
    parts.extend(failed_indexes(job));
    let stuck = stuck_pod(cx);
    if let Some((name, reason)) = &stuck {
        parts.push(format!("pod {name} {reason}"));
    }
    Verdict { example_pod: stuck.map(|(name, _)| name), ..Verdict::progressing(parts.join("; ")) }
}

fn pod_counts(job: Job<'_>) -> String {
    let succeeded = format!("{} of {} succeeded", job.succeeded(), counted(job.completions(), "pod"));
    let failed = if job.failed() > 0 { format!(", {} failed", job.failed()) } else { String::new() };
    format!("{succeeded}, {} active{failed}", job.active())
}

fn failed_indexes(job: Job<'_>) -> Option<String> {
    let indexes = job.failed_indexes();
    if indexes.is_empty() { None } else { Some(format!("failed indexes: {indexes}")) }
}

/// Names the first pod that cannot start or cannot end, and says why.
fn stuck_pod(cx: &Context<'_>) -> Option<(String, String)> {
    let pods = cx.related(&PODS)?.owned_by(cx.object()).map(|pod| Pod(&pod.object));
    for pod in pods.filter(|pod| !pod.has_ended()) {
        if let Some(reason) = held_open(pod).or_else(|| describe_error(pod)) {
            return Some((pod.0.name().to_owned(), reason));
        }
    }
    None
}

/// An injected proxy that is an ordinary container runs on after the work is done, and so the pod never ends.
fn held_open(pod: Pod<'_>) -> Option<String> {
    let main = || pod.containers().filter(|container| container.keeps_running() && !container.is_sidecar());
    let done = main().find(|container| container.exit().is_some_and(|exit| exit.code() == 0))?;
    let running = main().find(|container| container.is_running())?;
    Some(format!("is held open by container {}, though container {} has finished", running.name(), done.name()))
}

#[cfg(test)]
mod tests {
    use crate::json::json;
    use crate::model::resource::{JOBS, PODS};
    use crate::tests::fixtures::{Edit, RuleTest, job, owned, pod, true_condition};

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
            (ended("Failed").set("/status/failedIndexes", "1,3"), "failed: Why; failed indexes: 1,3"),
            (
                started().set("/spec/suspend", true).set("/status/active", 1),
                "progressing: it is suspended, with 1 pod still active",
            ),
            (job().set("/spec/suspend", true), "suspended: the Job is suspended; waiting for it to be resumed"),
        ] {
            RuleTest::of(JOBS, job).gives(expected);
        }
    }

    #[test]
    fn the_pod_that_holds_it_up_is_named() {
        let running = job().set("/status", json!({"startTime": "2030-01-01T00:00:00Z", "active": 1}));
        let finished = json!({"name": "work", "state": {"terminated": {"exitCode": 0}}});
        let member = owned(pod("a"), "Job", "migrate");
        let app = (member["spec"]["containers"][0].clone(), member["status"]["containerStatuses"][0].clone());
        let proxied = member.clone().set("/spec/containers", json!([{"name": "work"}, app.0]));
        let proxied = proxied.set("/status/containerStatuses", json!([finished, app.1]));
        let after_init = member
            .clone()
            .set("/spec", json!({"containers": [{"name": "app"}], "initContainers": [{"name": "work"}]}))
            .set("/status/initContainerStatuses", json!([finished]));
        let done = member.clone().set("/spec/restartPolicy", "Never");
        let done = done.set("/status/containerStatuses/0/state", finished["state"].clone());
        let unpulled = member.set("/status/containerStatuses/0/state", json!({"waiting": {"reason": "ErrImagePull"}}));
        for (pod, reason) in [
            (proxied, "; pod a is held open by container app, though container work has finished"),
            (after_init, ""),
            (done, ""),
            (unpulled, "; pod a cannot start container app: ErrImagePull"),
        ] {
            RuleTest::of(JOBS, running.clone())
                .with(PODS, [pod])
                .gives(&format!("progressing: 0 of 1 pod succeeded, 1 active{reason}"));
        }
    }

    #[test]
    fn a_suspension_that_the_manifest_asks_for_passes() {
        for paused in [job().set("/spec/suspend", true), job().set("/spec/parallelism", 0)] {
            RuleTest::of(JOBS, paused.clone()).manifest(paused).gives("suspended: the Job is suspended [suspended]");
        }
    }
}
