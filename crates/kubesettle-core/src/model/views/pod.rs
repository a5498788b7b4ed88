//! Pods and their containers.

use std::time::Duration;

use jiff::Timestamp;

use super::probe::{ProbeKind, Timing};
use super::{count, probe};
use crate::json::{Json, items, text, timestamp};
use crate::model::object::Object;
use crate::status::{Condition, explanation, with_reason};

pub const DEFAULT_GRACE_PERIOD: Duration = Duration::from_secs(30);

/// The init containers and the containers of a pod's or a template's spec.
pub fn container_specs(pod_spec: &Json) -> impl Iterator<Item = &Json> {
    items(&pod_spec["initContainers"]).iter().chain(items(&pod_spec["containers"]))
}

#[derive(Clone, Copy)]
pub struct Pod<'a>(pub &'a Object);

impl<'a> Pod<'a> {
    pub fn has_succeeded(self) -> bool {
        self.0.status()["phase"] == "Succeeded"
    }

    pub fn has_failed(self) -> bool {
        self.0.status()["phase"] == "Failed"
    }

    /// Whether its containers have all stopped for good.
    pub fn has_ended(self) -> bool {
        self.has_succeeded() || self.has_failed()
    }

    pub fn is_ready(self) -> bool {
        Condition::find_true(self.0.status(), "Ready").is_some()
    }

    /// When its containers last became ready.
    pub fn containers_ready_since(self) -> Option<Timestamp> {
        Condition::find_true(self.0.status(), "ContainersReady")?.changed_at()
    }

    pub fn node_name(self) -> Option<&'a str> {
        self.0.spec()["nodeName"].as_str()
    }

    /// When a node stops reporting, the control plane takes `Ready` from its pods and leaves all else as it was.
    pub fn was_marked_unready_for_its_node(self) -> bool {
        let status = self.0.status();
        // A kubelet gives a reason of its own, such as a readiness gate that is closed.
        Condition::find_false(status, "Ready")
            .is_some_and(|ready| ready.reason().is_empty() || ready.reason().starts_with("Node"))
            && Condition::find_true(status, "ContainersReady").is_some()
    }

    /// The condition that says that the kubelet has not given its containers the resources in its spec.
    pub fn unfinished_resize(self) -> Option<Condition<'a>> {
        ["PodResizePending", "PodResizeInProgress"]
            .into_iter()
            .find_map(|name| Condition::find_true(self.0.status(), name))
    }

    pub fn has_ip(self) -> bool {
        !text(&self.0.status()["podIP"]).is_empty()
    }

    /// Whether the kubelet has yet to see the spec. Older kubelets do not say.
    pub fn has_unobserved_change(self) -> bool {
        self.0.status()["observedGeneration"].as_u64().is_some_and(|observed| Some(observed) < self.0.generation())
    }

    /// Whether the kubelet says that it has seen the spec.
    pub fn is_observed(self) -> bool {
        self.0.status()["observedGeneration"].is_u64() && !self.has_unobserved_change()
    }

    /// Whether a container has failed and will not be restarted. The phase waits for the others to end.
    pub fn will_fail(self) -> bool {
        let has_failed = |container: Container<'_>| {
            container.spec["restartPolicy"].is_null() && container.exit().is_some_and(|exit| exit.code() != 0)
        };
        self.0.spec()["restartPolicy"] == "Never" && self.containers().any(has_failed)
    }

    /// Why the pod as a whole ended, such as an eviction.
    pub fn explanation(self) -> String {
        explanation(self.0.status())
    }

    /// The reason and message, if the cluster has ended it or is ending it.
    pub fn disruption(self) -> Option<(&'a str, &'a str)> {
        let status = self.0.status();
        let reason = text(&status["reason"]);
        // The kubelet gives a reason when it evicts or rejects a pod.
        if self.has_failed() && !matches!(reason, "" | "DeadlineExceeded") {
            return Some((reason, text(&status["message"]).trim()));
        }
        let disruption = Condition::find_true(status, "DisruptionTarget")?;
        Some((disruption.reason(), disruption.message()))
    }

    /// When its state last changed, as far as its conditions show.
    pub fn last_changed_at(self) -> Option<Timestamp> {
        let changes = items(&self.0.status()["conditions"]).iter().map(|entry| Condition(entry).changed_at());
        changes.fold(self.0.created_at(), Option::max)
    }

    /// Whether it should have gone by this time.
    pub fn is_past_grace_period(self, now: Option<Timestamp>) -> bool {
        timestamp(&self.0.metadata()["deletionTimestamp"]) < now
    }

    pub fn belongs_to_a_job(self) -> bool {
        self.0.controller().is_some_and(|owner| owner["kind"] == "Job")
    }

    /// Whether its containers may end.
    pub fn runs_to_completion(self) -> bool {
        matches!(text(&self.0.spec()["restartPolicy"]), "Never" | "OnFailure")
    }

    /// Whether this container has done its work when it exits with 0.
    pub fn lets_finish(self, container: Container<'_>) -> bool {
        !container.keeps_running() || !container.is_sidecar() && self.runs_to_completion()
    }

    /// Whether only sidecars are left to stop.
    pub fn has_done_its_work(self) -> bool {
        self.runs_to_completion()
            && self.containers().all(|container| container.is_sidecar() || container.exit().is_some())
    }

    pub fn finished_init_containers(self) -> usize {
        self.containers()
            .filter(|container| !container.keeps_running() && container.exit().is_some_and(|exit| exit.code() == 0))
            .count()
    }

    pub fn is_scheduled(self) -> bool {
        self.0.spec()["nodeName"].is_string() || self.0.status()["containerStatuses"].is_array()
    }

    /// Its node, if that has reported nothing of it.
    pub fn silent_node(self) -> Option<&'a str> {
        if !self.0.status()["containerStatuses"].is_null() || self.has_ended() {
            return None;
        }
        self.node_name()
    }

    /// Whether it has a node, and has not got as far as its containers. Volumes are mounted before that.
    pub fn awaits_sandbox(self) -> bool {
        self.0.status()["phase"] == "Pending"
            && !self.has_ip()
            && Condition::find_true(self.0.status(), "PodReadyToStartContainers").is_none()
            && self.containers().all(|container| container.obstacle().is_none() && !container.has_started())
    }

    pub fn scheduling_obstacle(self) -> Option<Condition<'a>> {
        Condition::find(self.0.status(), "PodScheduled").filter(|condition| !condition.is_true())
    }

    /// The name of the first readiness gate that is not true, and what its controller says of it.
    pub fn closed_readiness_gate(self) -> Option<String> {
        let mut gates = items(&self.0.spec()["readinessGates"]).iter().map(|gate| text(&gate["conditionType"]));
        let gate = gates.find(|gate| Condition::find_true(self.0.status(), gate).is_none())?;
        Some(with_reason(gate, &Condition::find(self.0.status(), gate).map(Condition::explanation).unwrap_or_default()))
    }

    pub fn pvc_names(self) -> impl Iterator<Item = &'a str> {
        items(&self.0.spec()["volumes"])
            .iter()
            .filter_map(|volume| volume["persistentVolumeClaim"]["claimName"].as_str())
    }

    /// All its containers, the init containers first.
    pub fn containers(self) -> impl Iterator<Item = Container<'a>> {
        let group = move |specs: &str, statuses: &str| {
            let is_init = specs == "initContainers";
            let statuses = items(&self.0.status()[statuses]);
            items(&self.0.spec()[specs]).iter().map(move |spec| {
                let status = statuses.iter().find(|status| status["name"] == spec["name"]).unwrap_or(&Json::Null);
                Container { spec, status, is_init }
            })
        };
        group("initContainers", "initContainerStatuses").chain(group("containers", "containerStatuses"))
    }

    pub fn container(self, name: &str) -> Option<Container<'a>> {
        self.containers().find(|container| container.name() == name)
    }

    /// Whether its spec may differ from the one that it was created with. Before 1.33 a pod has no generation.
    pub fn may_have_changed(self) -> bool {
        match self.0.generation() {
            Some(generation) => generation > 1,
            None => self.0.authorship().spec_was_written_again,
        }
    }

    pub fn sidecar_has_port(self, name: &str, protocol: &str) -> bool {
        let mut ports = self
            .containers()
            .filter(|container| container.is_sidecar())
            .flat_map(|sidecar| items(&sidecar.spec["ports"]));
        ports.any(|port| port["name"] == name && port["protocol"] == protocol)
    }

    pub fn grace_period(self) -> Duration {
        grace_period(self.0.spec())
    }

    /// The number of the container port with this name.
    pub fn port(self, name: &str, protocol: &str) -> Option<u64> {
        let mut ports = items(&self.0.spec()["containers"]).iter().flat_map(|container| items(&container["ports"]));
        ports.find(|port| port["name"] == name && port["protocol"] == protocol)?["containerPort"].as_u64()
    }
}

#[derive(Clone, Copy)]
pub struct Container<'a> {
    spec: &'a Json,
    status: &'a Json,
    is_init: bool,
}

impl<'a> Container<'a> {
    pub fn name(self) -> &'a str {
        text(&self.spec["name"])
    }

    /// Such as "init container setup".
    pub fn title(self) -> String {
        let noun = if self.is_sidecar() {
            "sidecar"
        } else if self.is_init {
            "init container"
        } else {
            "container"
        };
        format!("{noun} {}", self.name())
    }

    pub fn memory_limit(self) -> Option<&'a str> {
        self.spec["resources"]["limits"]["memory"].as_str()
    }

    /// Such as "readiness probe (GET :8080/healthz)".
    pub fn describe_probe(self, kind: ProbeKind) -> String {
        let action = probe::action(&self.spec[&kind.field()]).map(|action| format!(" ({action})"));
        format!("{kind} probe{}", action.unwrap_or_default())
    }

    pub fn timing(self, kind: ProbeKind) -> Option<Timing> {
        let probe = &self.spec[&kind.field()];
        if probe.is_object() { Some(Timing::of(probe)) } else { None }
    }

    /// Whether the kubelet says that its startup probe, if it has one, has passed.
    pub fn is_started(self) -> bool {
        self.status["started"] == true
    }

    /// The probe that it must pass next on its way to being ready.
    pub fn awaited_probe(self) -> Option<ProbeKind> {
        let kind = if self.status["started"] == false { ProbeKind::Startup } else { ProbeKind::Readiness };
        if self.spec[&kind.field()].is_object() { Some(kind) } else { None }
    }

    /// Whether any instance of it has run, and so may have a log.
    pub fn has_started(self) -> bool {
        self.is_running() || self.exit().or(self.last_exit()).is_some()
    }

    /// The reason and message, while no instance of it exists.
    pub fn waiting(self) -> Option<(&'a str, &'a str)> {
        let waiting = &self.status["state"]["waiting"];
        if !waiting.is_object() {
            return None;
        }
        Some((text(&waiting["reason"]), text(&waiting["message"]).trim()))
    }

    pub fn image(self) -> &'a str {
        text(&self.spec["image"])
    }

    /// The runtime's name for the image that runs. It can be any name of the same content, or an ID.
    pub fn reported_image(self) -> &'a str {
        text(&self.status["image"])
    }

    /// The container ID, which changes with each restart.
    pub fn instance(self) -> Option<&'a str> {
        self.status["containerID"].as_str()
    }

    /// The instance that [`Self::last_exit`] ended.
    pub fn last_instance(self) -> Option<&'a str> {
        self.status["lastState"]["terminated"]["containerID"].as_str()
    }

    pub fn restarts(self) -> usize {
        count(&self.status["restartCount"])
    }

    /// Whether it is meant to run for as long as the pod does: an ordinary container or a sidecar.
    pub fn keeps_running(self) -> bool {
        !self.is_init || self.is_sidecar()
    }

    pub fn is_sidecar(self) -> bool {
        self.is_init && self.spec["restartPolicy"] == "Always"
    }

    pub fn has_readiness_probe(self) -> bool {
        self.spec["readinessProbe"].is_object()
    }

    pub fn is_ready(self) -> bool {
        self.status["ready"] == true
    }

    pub fn is_running(self) -> bool {
        self.status["state"]["running"].is_object()
    }

    pub fn running_since(self) -> Option<Timestamp> {
        timestamp(&self.status["state"]["running"]["startedAt"])
    }

    /// Why it is not running, unless that is only the ordinary start-up.
    pub fn obstacle(self) -> Option<String> {
        let waiting = &self.status["state"]["waiting"];
        let is_routine = matches!(text(&waiting["reason"]), "" | "ContainerCreating" | "PodInitializing");
        if is_routine { None } else { Some(explanation(waiting)) }
    }

    /// The end of the present instance.
    pub fn exit(self) -> Option<Exit<'a>> {
        Exit::read(&self.status["state"])
    }

    /// The end of the previous instance.
    pub fn last_exit(self) -> Option<Exit<'a>> {
        Exit::read(&self.status["lastState"])
    }
}

#[derive(Clone, Copy)]
pub struct Exit<'a>(&'a Json);

impl<'a> Exit<'a> {
    fn read(state: &'a Json) -> Option<Self> {
        let terminated = &state["terminated"];
        if terminated.is_object() { Some(Self(terminated)) } else { None }
    }

    pub fn code(self) -> i64 {
        self.0["exitCode"].as_i64().unwrap_or_default()
    }

    /// A reason that says more than the code does, such as `OOMKilled`.
    pub fn special_reason(self) -> Option<&'a str> {
        match text(&self.0["reason"]) {
            "" | "Error" | "Completed" => None,
            reason => Some(reason),
        }
    }

    pub fn ran_for(self) -> Option<Duration> {
        self.finished_at()?.duration_since(self.started_at()?).try_into().ok()
    }

    /// `None` for a container that could not be started, whose start is given as 1970.
    pub fn started_at(self) -> Option<Timestamp> {
        timestamp(&self.0["startedAt"]).filter(|start| start.as_second() > 0)
    }

    pub fn finished_at(self) -> Option<Timestamp> {
        timestamp(&self.0["finishedAt"])
    }

    /// The runtime's error, or what the container wrote to its termination log.
    pub fn message(self) -> &'a str {
        text(&self.0["message"]).trim()
    }
}

pub fn grace_period(pod_spec: &Json) -> Duration {
    pod_spec["terminationGracePeriodSeconds"].as_u64().map_or(DEFAULT_GRACE_PERIOD, Duration::from_secs)
}

/// Whether two image references agree in their last name and tag.
///
/// Runtimes and admission add a registry, a mirror, `:latest` or a digest, and none of these makes it another release.
pub fn is_same_image(a: &str, b: &str) -> bool {
    let a = Image::parse(a);
    let b = Image::parse(b);
    if a.digest.is_some() && b.digest.is_some() {
        return a.digest == b.digest;
    }
    a.name == b.name && (a.tag.is_none() || b.tag.is_none() || a.tag == b.tag)
}

/// An image reference without its registry and path.
struct Image<'a> {
    name: &'a str,
    /// `None` only if there is a digest.
    tag: Option<&'a str>,
    digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    fn parse(reference: &'a str) -> Self {
        let (path, digest) = match reference.split_once('@') {
            Some((path, digest)) => (path, Some(digest)),
            None => (reference, None),
        };
        let last = path.rsplit('/').next().unwrap_or(path);
        match last.split_once(':') {
            Some((name, tag)) => Self { name, tag: Some(tag), digest },
            None if digest.is_some() => Self { name: last, tag: None, digest },
            None => Self { name: last, tag: Some("latest"), digest },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_image;

    #[test]
    fn a_registry_or_digest_does_not_make_another_image() {
        for (a, b, same) in [
            ("nginx", "docker.io/library/nginx:latest", true),
            ("shop/web:2", "mirror.test:5000/shop/web:2@sha256:aa", true),
            ("web:2", "web@sha256:aa", true),
            ("web:2", "web:1", false),
            ("web", "web:1", false),
            ("web:2", "api:2", false),
            ("web:2@sha256:aa", "web:2@sha256:bb", false),
        ] {
            assert_eq!(is_same_image(a, b), same, "{a} {b}");
        }
    }
}
