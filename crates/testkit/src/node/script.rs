//! How a test scripts a pod: annotations that say how long each stage of its life takes.

use std::time::Duration;

use serde_json::Value;

const EXIT_CODE: &str = "testkit/exit-code";
const LOG: &str = "testkit/log";
const PORT: &str = "testkit/port";

/// A stage of a pod's life.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// The image cannot be pulled. By default this takes no time.
    Pull,
    /// The containers run but fail their readiness probes. By default this takes the probe's `initialDelaySeconds`.
    Start,
    /// The containers are ready, and then exit. By default they never do.
    Run,
    /// The containers have been told to stop but still run. By default this takes the `preStop` hook's `sleep`.
    Stop,
}

/// How long a stage takes.
#[derive(Clone, Copy, Debug)]
pub enum Delay {
    /// This long.
    For(Duration),
    /// Until the test changes the annotation on the pod. This lets a test check an order with no regard to speed.
    Hold,
}

impl Stage {
    fn key(self) -> String {
        format!("testkit/{self:?}").to_lowercase()
    }

    /// The annotation that makes this stage take that long.
    pub fn takes(self, delay: Delay) -> (String, String) {
        match delay {
            Delay::For(duration) => (self.key(), duration.as_millis().to_string()),
            Delay::Hold => (self.key(), "hold".to_owned()),
        }
    }

    /// The annotation that ends a hold.
    pub fn release(self) -> (String, String) {
        self.takes(Delay::For(Duration::ZERO))
    }

    pub(super) fn delay(self, pod: &Value) -> Delay {
        let container = &pod["spec"]["containers"][0];
        let seconds = |json: &Value| Delay::For(Duration::from_secs(json.as_u64().unwrap_or_default()));
        match (pod["metadata"]["annotations"][self.key()].as_str(), self) {
            (Some(scripted), _) => scripted.parse().map(Duration::from_millis).map_or(Delay::Hold, Delay::For),
            (None, Self::Pull) => Delay::For(Duration::ZERO),
            (None, Self::Start) => seconds(&container["readinessProbe"]["initialDelaySeconds"]),
            (None, Self::Run) => Delay::Hold,
            (None, Self::Stop) => Delay::For(pre_stop_sleep(&container["lifecycle"]["preStop"]).unwrap_or_default()),
        }
    }
}

/// The time of a hook that sleeps, with the action `sleep` or with the program of that name.
fn pre_stop_sleep(hook: &Value) -> Option<Duration> {
    let command = &hook["exec"]["command"];
    let seconds =
        if command[0] == "sleep" { command[1].as_str()?.parse().ok()? } else { hook["sleep"]["seconds"].as_u64()? };
    Some(Duration::from_secs(seconds))
}

/// The annotation that gives the exit code at the end of [`Stage::Run`]. By default it is 0.
pub fn exit_code_annotation(code: u8) -> (String, String) {
    (EXIT_CODE.to_owned(), code.to_string())
}

pub fn exit_code(pod: &Value) -> u8 {
    pod["metadata"]["annotations"][EXIT_CODE].as_str().and_then(|code| code.parse().ok()).unwrap_or_default()
}

/// The annotation that gives what the containers have printed. By default that is nothing.
pub fn log_annotation(text: &str) -> (String, String) {
    (LOG.to_owned(), text.to_owned())
}

pub fn log(pod: &Value) -> &str {
    pod["metadata"]["annotations"][LOG].as_str().unwrap_or_default()
}

/// How a pod fails a connection that is forwarded to it.
#[derive(Clone, Copy, Debug)]
pub enum PortFault {
    /// Nothing listens.
    Refuse,
    /// It reads the request, and closes the connection.
    Drop,
}

/// The annotation that makes a pod fail its connections. By default a pod answers with its image, the port and the request.
pub fn port_annotation(fault: PortFault) -> (String, String) {
    (PORT.to_owned(), format!("{fault:?}").to_lowercase())
}

pub fn port_fault(pod: &Value) -> Option<&str> {
    pod["metadata"]["annotations"][PORT].as_str()
}
