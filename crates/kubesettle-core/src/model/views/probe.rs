//! A container's probes.

use std::fmt;
use std::time::Duration;

use crate::json::{Json, as_text, text};

#[derive(Clone, Copy, PartialEq)]
pub enum ProbeKind {
    Startup,
    Liveness,
    Readiness,
}

impl ProbeKind {
    pub(super) fn field(self) -> String {
        format!("{self}Probe")
    }

    /// The probe that an `Unhealthy` event is about, and its output.
    pub fn of_message(message: &str) -> Option<(Self, &str)> {
        let (name, rest) = message.split_once(" probe ")?;
        let kind = [Self::Startup, Self::Liveness, Self::Readiness]
            .into_iter()
            .find(|kind| name.eq_ignore_ascii_case(&kind.to_string()))?;
        Some((kind, rest.split_once(':').map_or("", |(_, output)| output.trim())))
    }
}

impl fmt::Display for ProbeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Startup => "startup",
            Self::Liveness => "liveness",
            Self::Readiness => "readiness",
        })
    }
}

/// When a probe runs, and how soon it has its container restarted.
#[derive(Clone, Copy)]
pub struct Timing {
    pub initial_delay: Duration,
    pub period: Duration,
    pub timeout: Duration,
    pub failure_threshold: u32,
    /// Replaces the pod's grace period when this probe has the container restarted.
    pub grace_period: Option<Duration>,
}

impl Timing {
    pub(super) fn of(probe: &Json) -> Self {
        let seconds = |field: &str| probe[field].as_u64().map(Duration::from_secs);
        Self {
            initial_delay: seconds("initialDelaySeconds").unwrap_or_default(),
            period: seconds("periodSeconds").unwrap_or(Duration::from_secs(10)),
            timeout: seconds("timeoutSeconds").unwrap_or(Duration::from_secs(1)),
            failure_threshold: probe["failureThreshold"].as_u64().and_then(|count| count.try_into().ok()).unwrap_or(3),
            grace_period: seconds("terminationGracePeriodSeconds"),
        }
    }

    /// By when, after the container's start, the probe has passed or failed once.
    pub fn first_result(self) -> Duration {
        self.initial_delay.saturating_add(self.period).saturating_add(self.timeout)
    }

    /// By when, after a failure, the probe has reached its threshold if it goes on failing.
    pub fn until_restart(self) -> Duration {
        self.period.max(self.timeout).saturating_mul(self.failure_threshold)
    }
}

/// What a probe does, such as `GET :8080/healthz`. A command's arguments are left out, as they may hold a password.
pub(super) fn action(probe: &Json) -> Option<String> {
    let port = |handler: &str| as_text(&probe[handler]["port"]);
    if probe["httpGet"].is_object() {
        Some(format!("GET :{}{}", port("httpGet"), text(&probe["httpGet"]["path"])))
    } else if probe["tcpSocket"].is_object() {
        Some(format!("TCP :{}", port("tcpSocket")))
    } else if probe["grpc"].is_object() {
        Some(format!("gRPC :{}", port("grpc")))
    } else {
        probe["exec"]["command"][0].as_str().map(|program| format!("exec {program}"))
    }
}
