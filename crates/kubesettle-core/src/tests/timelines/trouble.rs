//! Pods and events that show something going wrong, at a given second of a timeline.

use super::{Cluster, Timeline, pod_of, release};
use crate::json::{Json, json};
use crate::model::resource::{DEPLOYMENTS, PODS, REPLICA_SETS};
use crate::tests::fixtures::{Edit, ago, object, replica_set, unready};
use crate::{Finding, Outcome, Update};

pub const STATUS: &str = "/status/containerStatuses/0";

pub fn at(second: i64) -> String {
    ago(-second)
}

pub fn waiting(pod: Json, reason: &str, message: &str) -> Json {
    unready(pod).set(&format!("{STATUS}/state"), json!({"waiting": {"reason": reason, "message": message}}))
}

/// In its back-off, after an instance that started at this second and lasted one.
pub fn crashed(pod: Json, second: i64) -> Json {
    let exit = json!({"terminated": {"exitCode": 1, "startedAt": at(second), "finishedAt": at(second + 1)}});
    waiting(pod, "CrashLoopBackOff", "").set(&format!("{STATUS}/lastState"), exit)
}

pub fn restarted(pod: Json, second: i64) -> Json {
    pod.set(&format!("{STATUS}/state"), json!({"running": {"startedAt": at(second)}}))
}

pub fn lacking_a_secret(pod: Json) -> Json {
    waiting(pod, "CreateContainerConfigError", r#"secret "db" not found"#)
}

/// A Warning about the object of that name, and its container `app` if it has one.
pub fn event(about: &str, reason: &str, message: &str, second: i64) -> Json {
    let involved = json!({"uid": format!("uid-{about}"), "name": about, "fieldPath": "spec.containers{app}"});
    let fields = json!({"type": "Warning", "reason": reason, "message": message, "involvedObject": involved});
    object(&format!("{about}.{reason}.{second}"), fields).set("/lastTimestamp", at(second))
}

/// A pod of release 2, created as the timeline began.
pub fn new(name: &str) -> Json {
    pod_of(2, name).set("/metadata/creationTimestamp", at(0))
}

/// Release 2 has been written, and its controller has made this pod.
pub fn rolling_out(cluster: Cluster, pod: Json) -> Timeline {
    let mut run = cluster.apply([(DEPLOYMENTS, release(2))]);
    run.accept(release(2)).put(REPLICA_SETS, replica_set(2)).put(PODS, pod);
    run
}

impl Timeline {
    #[track_caller]
    pub fn goes_on_until(&mut self, second: u64) -> &mut Self {
        assert_eq!(self.at(second).report.as_ref().map(|report| &report.objects), None);
        self
    }

    #[track_caller]
    pub fn fails_at(&mut self, second: u64) {
        let report = self.goes_on_until(second - 1).at(second + 1).report.clone().expect("it goes on");
        assert_eq!((report.outcome, report.elapsed.as_secs()), (Outcome::Failed, second));
        self.run.assert_replays_as(&self.updates, &report);
    }

    /// The latest, of any target.
    pub fn findings(&self) -> &[Finding] {
        let latest = self.updates.iter().rev().find_map(|update| match update {
            Update::Diagnosed { findings, .. } => Some(&findings[..]),
            _ => None,
        });
        latest.unwrap_or_default()
    }

    pub fn summaries(&self) -> Vec<&str> {
        self.findings().iter().map(|finding| &*finding.summary).collect()
    }
}
