//! The status that a kubelet would report. All the containers of a simulated pod have the same state.

use std::net::Ipv4Addr;

use jiff::Timestamp;
use serde_json::{Value, json};

pub struct Status {
    ip: Ipv4Addr,
    phase: &'static str,
    ready: bool,
    /// The pod's containers as they were when they started.
    containers: Value,
    starts: u32,
    started_at: String,
    state: Value,
    last_state: Value,
}

fn now() -> String {
    Timestamp::now().strftime("%FT%TZ").to_string()
}

impl Status {
    pub fn new(pod: &Value, ip: Ipv4Addr) -> Self {
        let containers = pod["spec"]["containers"].clone();
        let state = json!({"waiting": {"reason": "ContainerCreating"}});
        Self {
            ip,
            phase: "Pending",
            ready: false,
            containers,
            starts: 0,
            started_at: now(),
            state,
            last_state: json!({}),
        }
    }

    pub fn containers(&self) -> &Value {
        &self.containers
    }

    pub fn wait(&mut self, reason: &str, message: &str) {
        self.enter(json!({"waiting": {"reason": reason, "message": message}}));
    }

    pub fn start(&mut self, pod: &Value) {
        self.phase = "Running";
        self.starts += 1;
        self.started_at = now();
        self.containers = pod["spec"]["containers"].clone();
        self.enter(json!({"running": {"startedAt": self.started_at}}));
    }

    pub fn become_ready(&mut self) {
        self.ready = true;
    }

    pub fn exit(&mut self, code: u8) {
        let reason = if code == 0 { "Completed" } else { "Error" };
        let exit = json!({"exitCode": code, "reason": reason, "startedAt": self.started_at, "finishedAt": now()});
        self.enter(json!({"terminated": exit}));
    }

    /// No container will start again.
    pub fn end(&mut self) {
        self.phase = if self.state["terminated"]["exitCode"] == 0 { "Succeeded" } else { "Failed" };
    }

    pub fn is_running(&self) -> bool {
        self.state["running"].is_object()
    }

    fn enter(&mut self, state: Value) {
        let previous = std::mem::replace(&mut self.state, state);
        if previous["terminated"].is_object() {
            self.last_state = previous;
        }
        self.ready = false;
    }

    pub fn to_json(&self) -> Value {
        let of_container = |container: &Value| {
            let id = if self.starts > 0 { Some(format!("simulated://{}-{}", self.ip, self.starts)) } else { None };
            json!({
                "name": container["name"], "image": container["image"], "imageID": "",
                "containerID": id,
                "ready": self.ready, "restartCount": self.starts.saturating_sub(1),
                "state": self.state, "lastState": self.last_state,
            })
        };
        let condition = |name: &str, holds: bool| json!({"type": name, "status": if holds { "True" } else { "False" }, "lastTransitionTime": now()});
        json!({
            "phase": self.phase,
            "podIP": self.ip,
            "podIPs": [{"ip": self.ip}],
            "conditions": [condition("PodScheduled", true), condition("Ready", self.ready)],
            "containerStatuses": self.containers.as_array().into_iter().flatten().map(of_container).collect::<Vec<_>>(),
        })
    }
}
