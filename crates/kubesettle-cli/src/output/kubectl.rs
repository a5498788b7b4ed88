//! The lines that kubectl prints on stdout, which scripts search for.
//!
//! The words are those of `pkg/cmd/delete/delete.go` and `pkg/polymorphichelpers/rollout_status.go` in kubectl.

use kubesettle::internal::Json;
use kubesettle::{ObjectRef, ObjectReport};

use super::DryRun;

pub fn deleted(object: &ObjectRef, is_forced: bool, dry_run: DryRun) -> String {
    let kind = object.kind.to_lowercase();
    let group = object.api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
    let force = if is_forced { "force " } else { "" };
    let namespace = object.namespace.as_ref().map(|name| format!(" from {name} namespace")).unwrap_or_default();
    let dry_run = match dry_run {
        DryRun::None => "",
        DryRun::Client => " (dry run)",
        DryRun::Server => " (server dry run)",
    };
    format!("{kind}{group} \"{}\" {force}deleted{namespace}{dry_run}", object.name)
}

/// The line of `rollout status` for a workload. `None` where kubectl would call it done, but it has not settled.
pub fn rollout(report: &ObjectReport) -> Option<String> {
    let kind = RolloutKind::of(&report.object);
    let workload = Workload { kind, name: &report.object.name, json: report.last_seen()? };
    if report.settled {
        return Some(workload.success_line());
    }
    let noun = kind.noun();
    if workload.count("observedGeneration") < workload.json["metadata"]["generation"].as_i64().unwrap_or(1) {
        return Some(format!("Waiting for {noun} spec update to be observed..."));
    }
    let progress = match kind {
        RolloutKind::StatefulSet => return workload.stateful_set_line(),
        RolloutKind::DaemonSet => workload.daemon_set_progress()?,
        RolloutKind::Deployment | RolloutKind::DeploymentConfig => workload.deployment_progress()?,
    };
    Some(format!("Waiting for {noun} \"{}\" rollout to finish: {progress}...", workload.name))
}

/// The kinds that `rollout status` has lines for.
#[derive(Clone, Copy, PartialEq)]
enum RolloutKind {
    Deployment,
    DeploymentConfig,
    DaemonSet,
    StatefulSet,
}

impl RolloutKind {
    fn of(object: &ObjectRef) -> Self {
        match &*object.kind {
            "DaemonSet" => Self::DaemonSet,
            "StatefulSet" => Self::StatefulSet,
            "DeploymentConfig" => Self::DeploymentConfig,
            _ => Self::Deployment,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Deployment => "deployment",
            Self::DeploymentConfig => "deployment config",
            Self::DaemonSet => "daemon set",
            Self::StatefulSet => "statefulset",
        }
    }
}

struct Workload<'a> {
    kind: RolloutKind,
    name: &'a str,
    json: &'a Json,
}

impl Workload<'_> {
    fn count(&self, field: &str) -> i64 {
        self.json["status"][field].as_i64().unwrap_or_default()
    }

    fn desired(&self) -> i64 {
        self.json["spec"]["replicas"].as_i64().unwrap_or_default()
    }

    fn revision(&self, field: &str) -> &str {
        self.json["status"][field].as_str().unwrap_or_default()
    }

    fn strategy(&self) -> &Json {
        &self.json["spec"]["updateStrategy"]
    }

    fn success_line(&self) -> String {
        if self.kind != RolloutKind::StatefulSet || self.strategy()["type"] == "OnDelete" {
            return format!("{} \"{}\" successfully rolled out", self.kind.noun(), self.name);
        }
        if self.strategy()["rollingUpdate"].is_object() {
            let updated = self.count("updatedReplicas");
            return format!("partitioned roll out complete: {updated} new pods have been updated...");
        }
        let pods = self.count("currentReplicas");
        let revision = self.revision("currentRevision");
        format!("statefulset rolling update complete {pods} pods at revision {revision}...")
    }

    fn deployment_progress(&self) -> Option<String> {
        let total = self.count("replicas");
        let updated = self.count("updatedReplicas");
        let available = self.count("availableReplicas");
        if updated < self.desired() {
            Some(format!("{updated} out of {} new replicas have been updated", self.desired()))
        } else if total > updated {
            Some(format!("{} old replicas are pending termination", total.saturating_sub(updated)))
        } else if available < updated {
            Some(format!("{available} of {updated} updated replicas are available"))
        } else {
            None
        }
    }

    fn daemon_set_progress(&self) -> Option<String> {
        let desired = self.count("desiredNumberScheduled");
        let updated = self.count("updatedNumberScheduled");
        let available = self.count("numberAvailable");
        if updated < desired {
            Some(format!("{updated} out of {desired} new pods have been updated"))
        } else if available < desired {
            Some(format!("{available} of {desired} updated pods are available"))
        } else {
            None
        }
    }

    fn stateful_set_line(&self) -> Option<String> {
        let unready = self.desired().saturating_sub(self.count("readyReplicas"));
        if unready > 0 {
            return Some(format!("Waiting for {unready} pods to be ready..."));
        }
        let updated = self.count("updatedReplicas");
        if let Some(partition) = self.strategy()["rollingUpdate"]["partition"].as_i64() {
            let target = self.desired().saturating_sub(partition);
            if updated >= target {
                return None;
            }
            let progress = format!("{updated} out of {target} new pods have been updated");
            return Some(format!("Waiting for partitioned roll out to finish: {progress}..."));
        }
        let revision = self.revision("updateRevision");
        if revision == self.revision("currentRevision") {
            return None;
        }
        Some(format!("waiting for statefulset rolling update to complete {updated} pods at revision {revision}..."))
    }
}
