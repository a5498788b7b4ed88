//! The lines that kubectl prints on stdout, which scripts search for.

use kubesettle::internal::Json;
use kubesettle::{ObjectRef, ObjectReport};

use crate::args::DryRun;

pub fn deleted(object: &ObjectRef, is_forced: bool, dry_run: DryRun) -> String {
    let reference = object.to_string();
    let kind = reference.split('/').next().unwrap_or_default();
    let force = if is_forced { "force " } else { "" };
    let place = object.namespace.as_ref().map(|it| format!(" from {it} namespace")).unwrap_or_default();
    let trial = match dry_run {
        DryRun::None => "",
        DryRun::Client => " (dry run)",
        DryRun::Server => " (server dry run)",
    };
    format!("{kind} \"{}\" {force}deleted{place}{trial}", object.name)
}

/// What `rollout status` says of the workload. `None` where kubectl would call it done, and we know better.
pub fn rollout(report: &ObjectReport) -> Option<String> {
    let workload = Workload { name: &report.object.name, json: report.last_seen()? };
    let noun = match &*report.object.kind {
        "DaemonSet" => "daemon set",
        "StatefulSet" => "statefulset",
        "DeploymentConfig" => "deployment config",
        _ => "deployment",
    };
    if report.settled {
        return Some(workload.done(noun));
    }
    if workload.count("observedGeneration") < workload.json["metadata"]["generation"].as_i64().unwrap_or(1) {
        return Some(format!("Waiting for {noun} spec update to be observed..."));
    }
    let lack = match noun {
        "statefulset" => return workload.stateful_set_waits(),
        "daemon set" => workload.daemon_set_lacks(),
        _ => workload.deployment_lacks(),
    };
    Some(format!("Waiting for {noun} \"{}\" rollout to finish: {}...", workload.name, lack?))
}

struct Workload<'a> {
    name: &'a str,
    json: &'a Json,
}

impl Workload<'_> {
    fn count(&self, field: &str) -> i64 {
        self.json["status"][field].as_i64().unwrap_or_default()
    }

    fn wanted(&self) -> i64 {
        self.json["spec"]["replicas"].as_i64().unwrap_or_default()
    }

    fn revision(&self, field: &str) -> &str {
        self.json["status"][field].as_str().unwrap_or_default()
    }

    fn strategy(&self) -> &Json {
        &self.json["spec"]["updateStrategy"]
    }

    fn done(&self, noun: &str) -> String {
        if noun != "statefulset" || self.strategy()["type"] == "OnDelete" {
            format!("{noun} \"{}\" successfully rolled out", self.name)
        } else if self.strategy()["rollingUpdate"].is_object() {
            format!("partitioned roll out complete: {} new pods have been updated...", self.count("updatedReplicas"))
        } else {
            let (pods, revision) = (self.count("currentReplicas"), self.revision("currentRevision"));
            format!("statefulset rolling update complete {pods} pods at revision {revision}...")
        }
    }

    fn deployment_lacks(&self) -> Option<String> {
        let [total, updated, available] = ["replicas", "updatedReplicas", "availableReplicas"].map(|it| self.count(it));
        if updated < self.wanted() {
            Some(format!("{updated} out of {} new replicas have been updated", self.wanted()))
        } else if total > updated {
            Some(format!("{} old replicas are pending termination", total.saturating_sub(updated)))
        } else {
            (available < updated).then(|| format!("{available} of {updated} updated replicas are available"))
        }
    }

    fn daemon_set_lacks(&self) -> Option<String> {
        let [wanted, updated, available] =
            ["desiredNumberScheduled", "updatedNumberScheduled", "numberAvailable"].map(|it| self.count(it));
        if updated < wanted {
            Some(format!("{updated} out of {wanted} new pods have been updated"))
        } else {
            (available < wanted).then(|| format!("{available} of {wanted} updated pods are available"))
        }
    }

    fn stateful_set_waits(&self) -> Option<String> {
        let (unready, updated) =
            (self.wanted().saturating_sub(self.count("readyReplicas")), self.count("updatedReplicas"));
        if unready > 0 {
            return Some(format!("Waiting for {unready} pods to be ready..."));
        }
        if let Some(partition) = self.strategy()["rollingUpdate"]["partition"].as_i64() {
            let target = self.wanted().saturating_sub(partition);
            let line = "Waiting for partitioned roll out to finish";
            return (updated < target)
                .then(|| format!("{line}: {updated} out of {target} new pods have been updated..."));
        }
        let revision = self.revision("updateRevision");
        (revision != self.revision("currentRevision")).then(|| {
            format!("waiting for statefulset rolling update to complete {updated} pods at revision {revision}...")
        })
    }
}
