//! A container's probes.

use std::fmt;

use super::text;
use crate::json::Json;
use crate::jsonpath::as_text;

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

    /// The probe that an `Unhealthy` event is about, and what it answered.
    pub fn of_message(message: &str) -> Option<(Self, &str)> {
        let (name, rest) = message.split_once(" probe ")?;
        let kind = [Self::Startup, Self::Liveness, Self::Readiness]
            .into_iter()
            .find(|kind| name.eq_ignore_ascii_case(&kind.to_string()))?;
        Some((kind, rest.split_once(':').map_or("", |(_, answer)| answer.trim())))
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

/// What a probe does, such as `GET :8080/healthz`. A command's arguments are left out, as they may hold a password.
pub(super) fn action(probe: &Json) -> Option<String> {
    let port = |handler: &str| probe[handler].is_object().then(|| as_text(&probe[handler]["port"]));
    port("httpGet")
        .map(|port| format!("GET :{port}{}", text(&probe["httpGet"]["path"])))
        .or_else(|| port("tcpSocket").map(|port| format!("TCP :{port}")))
        .or_else(|| port("grpc").map(|port| format!("gRPC :{port}")))
        .or_else(|| probe["exec"]["command"][0].as_str().map(|program| format!("exec {program}")))
}
