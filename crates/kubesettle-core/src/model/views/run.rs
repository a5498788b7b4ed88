//! Objects that do one piece of work and end: Jobs, Pods, and custom kinds such as a Workflow.

use crate::json::{text, timestamp};
use crate::model::object::Object;
use crate::model::resource::is_built_in_group;
use crate::status::Condition;

/// A hook of such a kind is deleted to run it again, so endings that often name something lasting are left out.
const RUN_ENDINGS: &str = "Job Run Workflow Build Migration Test Experiment Scan Execution Operation Restore Task";
/// These run once too, and deleting one can delete what it has saved.
const BACKUP_ENDINGS: &str = "Backup Snapshot";
/// A kind with one of these words in its name creates runs, and is not one itself.
const REPEATING: &str = "Cron Schedule Scaled Recurring";

const SUCCESS_STATES: &str = "succeeded successful success completed complete finished done ready";
const FAILURE_STATES: &str = "failed failure error errored partiallyfailed failedvalidation cancelled canceled \
    aborted inconclusive timedout";

fn ends_in(kind: &str, endings: &str) -> bool {
    endings.split(' ').any(|ending| kind.ends_with(ending))
}

/// Whether it is a custom kind whose objects run once. Only its name can tell.
pub fn is_custom_run(group: &str, kind: &str) -> bool {
    match (group, kind) {
        ("sparkoperator.k8s.io" | "spark.apache.org", "SparkApplication") => true,
        // These are templates for runs.
        ("tekton.dev", "Task" | "ClusterTask") | ("shipwright.io", "Build") => false,
        _ if is_built_in_group(group) || REPEATING.split(' ').any(|word| kind.contains(word)) => false,
        _ => ends_in(kind, RUN_ENDINGS) || is_backup(kind),
    }
}

pub fn is_backup(kind: &str) -> bool {
    ends_in(kind, BACKUP_ENDINGS)
}

#[derive(Clone, Copy)]
pub struct Run<'a>(pub &'a Object);

impl Run<'_> {
    fn is_in(self, states: &str) -> bool {
        let status = self.0.status();
        let fields = [
            &status["phase"],
            &status["state"],
            &status["stage"],
            &status["applicationState"]["state"],
            &status["currentState"]["currentStateSummary"],
        ];
        fields.iter().any(|field| states.split(' ').any(|state| text(field).eq_ignore_ascii_case(state)))
    }

    pub fn has_failed(self) -> bool {
        let status = self.0.status();
        self.is_in(FAILURE_STATES)
            || Condition::find_true(status, "Failed").is_some()
            || Condition::find_false(status, "Succeeded").is_some()
    }

    /// For a custom kind: whether its controller has started on it, and nothing shows that it has ended.
    pub fn may_be_running(self) -> bool {
        let status = self.0.status();
        let has_begun = status.as_object().is_some_and(|fields| !fields.is_empty());
        let is_true = |name| Condition::find_true(status, name).is_some();
        let has_time = |name: &str| timestamp(&status[name]).is_some();
        let has_ended = self.has_failed()
            || self.is_in(SUCCESS_STATES)
            || ["Succeeded", "Complete", "Completed", "Finished"].into_iter().any(is_true)
            || ["completionTime", "completionTimestamp", "completedAt", "finishedAt"].into_iter().any(has_time);
        // Beside a phase, `Ready` may only say that it has started.
        let is_only_ready = is_true("Ready") && status["phase"].is_null() && status["state"].is_null();
        has_begun && !has_ended && !is_only_ready
    }

    /// Whether its spec has it removed once it has ended, as `ttlSecondsAfterFinished` and Argo's `ttlStrategy` do.
    pub fn has_ttl(self) -> bool {
        let mut fields = self.0.spec().as_object().into_iter().flatten();
        fields.any(|(name, _)| name.starts_with("ttl") || name.starts_with("timeToLive"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::json::json;
    use crate::model::object::Detail;
    use crate::model::resource::JOBS;

    #[test]
    fn a_kind_runs_once_unless_it_is_a_template_or_a_schedule() {
        for (group, kind, expected) in [
            ("argoproj.io", "Workflow", true),
            ("tekton.dev", "PipelineRun", true),
            ("kubeflow.org", "PyTorchJob", true),
            ("sparkoperator.k8s.io", "SparkApplication", true),
            ("velero.io", "Backup", true),
            ("argoproj.io", "CronWorkflow", false),
            ("argoproj.io", "WorkflowTemplate", false),
            ("tekton.dev", "Task", false),
            ("keda.sh", "ScaledJob", false),
            ("postgresql.cnpg.io", "Cluster", false),
        ] {
            assert_eq!(is_custom_run(group, kind), expected, "{kind}");
        }
    }

    #[test]
    fn a_run_may_be_running_until_its_status_shows_an_end() {
        let condition = |name: &str, status: &str| json!({"conditions": [{"type": name, "status": status}]});
        for (status, running_and_failed) in [
            (json!({}), (false, false)),
            (json!({"phase": "Running"}), (true, false)),
            (json!({"anything": 1}), (true, false)),
            (condition("Succeeded", "Unknown"), (true, false)),
            (json!({"phase": "Succeeded"}), (false, false)),
            (condition("Succeeded", "True"), (false, false)),
            (condition("Succeeded", "False"), (false, true)),
            (json!({"applicationState": {"state": "FAILED"}}), (false, true)),
        ] {
            let object = Object::new(json!({"status": status}), &JOBS, Detail::Full);
            assert_eq!((Run(&object).may_be_running(), Run(&object).has_failed()), running_and_failed, "{status}");
        }
    }
}
