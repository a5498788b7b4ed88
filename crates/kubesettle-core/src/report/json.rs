//! The report and the updates for other programs. A field, once it is here, keeps its name and meaning.
//!
//! The published schemas are made from these types, so the comments on them are written for their readers.

use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::{
    Finding, ForwardedPort, HelmReport, Location, Logs, ObjectRef, ObjectReport, ReleaseReport, Report, StageReport,
    StepReport, Update,
};

impl Report {
    /// The report as `-o json` prints it. Later versions may add fields, but a field keeps its name and meaning.
    pub fn to_json(&self) -> Value {
        serde_json::to_value(ReportJson::from(self)).unwrap_or_default()
    }

    /// The report as the last line of `-o jsonl`.
    #[doc(hidden)]
    pub fn to_json_line(&self) -> Value {
        serde_json::to_value(Line::Report(self.into())).unwrap_or_default()
    }
}

impl Update {
    /// The update as `-o jsonl` prints it. `None` for an update that it does not print.
    #[doc(hidden)]
    pub fn to_json_line(&self, elapsed: Duration) -> Option<Value> {
        let seconds = seconds(elapsed);
        let line = match self {
            Self::Written { object, change } => {
                Line::Written { seconds, object: object.into(), change: change.to_string() }
            }
            Self::Judged(report) => Line::Judged { seconds, object: Box::new((&**report).into()) },
            Self::Notice { object, message } => {
                Line::Notice { seconds, object: object.as_ref().map(Into::into), message }
            }
            Self::Diagnosed { object, findings } => {
                Line::Diagnosed { seconds, object: object.into(), findings: findings.iter().map(Into::into).collect() }
            }
            Self::Logged { object, logs } => Line::Logged { seconds, object: object.into(), logs: logs.into() },
            Self::Unselected { object } => Line::Unselected { seconds, object: object.into() },
            Self::Step(step) => Line::Step { seconds, step: step.into() },
            Self::Stage { release, revision, stage } => {
                Line::Stage { seconds, release, revision: *revision, stage: stage.into() }
            }
            Self::Listening { ports } => {
                let port = |port: &ForwardedPort| PortJson { address: port.local.to_string(), remote: port.remote };
                Line::Listening { seconds, ports: ports.iter().map(port).collect() }
            }
            Self::Pods(..) => return None,
        };
        serde_json::to_value(line).ok()
    }
}

fn seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 1000.0).round() / 1000.0
}

/// One line of `kubesettle -o jsonl`. `seconds` is the time since the command began. Later versions may add types.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(title = "kubesettle update"))]
#[serde(tag = "type", rename_all = "lowercase")]
enum Line<'a> {
    /// The cluster accepted a write.
    Written { seconds: f64, object: Identity<'a>, change: String },
    /// The verdict on an object changed.
    Judged { seconds: f64, object: Box<ObjectJson<'a>> },
    /// These findings replace the object's earlier ones.
    Diagnosed { seconds: f64, object: Identity<'a>, findings: Vec<FindingJson<'a>> },
    /// With `--logs`, a container printed these lines.
    Logged { seconds: f64, object: Identity<'a>, logs: LogsJson<'a> },
    /// An object is no longer among those selected.
    Unselected { seconds: f64, object: Identity<'a> },
    /// A notice, such as a retry or a warning from the server.
    Notice { seconds: f64, object: Option<Identity<'a>>, message: &'a str },
    /// A step of a plan began or ended.
    Step { seconds: f64, step: StepJson<'a> },
    /// A stage of a change to a release began or ended.
    Stage { seconds: f64, release: &'a str, revision: Option<u32>, stage: StageJson },
    /// A port-forward has begun to accept connections.
    Listening { seconds: f64, ports: Vec<PortJson> },
    /// The last line.
    Report(ReportJson<'a>),
}

/// What `kubesettle -o json` prints. Later versions may add fields, and values to those that list theirs.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Report", title = "kubesettle report"))]
struct ReportJson<'a> {
    #[cfg_attr(test, schemars(extend("const" = 1)))]
    version: u32,
    /// `settled`, `failed`, `timed-out`, `unsettled`, `unreachable` or `interrupted`.
    outcome: String,
    /// A reason that belongs to no single object.
    cause: Option<&'a str>,
    /// How long the command took.
    seconds: f64,
    objects: Vec<ObjectJson<'a>>,
    /// The name of the plan. Other commands leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<&'a str>,
    /// The steps of a plan or a Zarf package. Other commands leave it out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StepJson<'a>>,
    /// What was done to the release. A command that changes none leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    release: Option<Box<ReleaseJson<'a>>>,
    /// What Helm has done. A command with no `--helm` leaves it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    helm: Option<HelmJson<'a>>,
    /// Why the recording is not complete. It is left out unless one was asked for and could not be written.
    #[serde(rename = "recordingError", skip_serializing_if = "Option::is_none")]
    recording_error: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Step"))]
struct StepJson<'a> {
    /// `onFailure` for the steps that run when the plan fails.
    phase: &'a str,
    name: &'a str,
    /// `PENDING`, `IN_PROGRESS`, `COMPLETE`, `ERROR` or `FATAL_ERROR`.
    status: String,
    message: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Release"))]
#[serde(rename_all = "camelCase")]
struct ReleaseJson<'a> {
    name: &'a str,
    namespace: &'a str,
    /// The revision that the command has added, if any.
    revision: Option<u32>,
    /// The revision whose manifests were deployed again, if this is a rollback.
    rollback_to: Option<u32>,
    /// The stages that have run, in their order.
    stages: Vec<StageJson>,
    /// The report of the rollback that has followed a failure.
    rollback: Option<ReportJson<'a>>,
    /// The notes of the chart, once it has settled. They are left out if there are none.
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<&'a str>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Helm"))]
#[serde(rename_all = "camelCase")]
struct HelmJson<'a> {
    name: &'a str,
    namespace: &'a str,
    /// The revision that was waited for. Null if it has not appeared.
    revision: Option<u32>,
    /// That revision's status in Helm's record, such as `deployed`. Null if the record does not have it.
    status: Option<String>,
    /// The exit code of Helm's command. Null if none was run, or a signal has ended it.
    exit_code: Option<i32>,
    /// Whether kubesettle has told Helm to stop.
    was_stopped: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Stage"))]
struct StageJson {
    /// `apply`, `test`, `prune`, `hook-cleanup`, `failure-hooks`, `pre-delete-hooks`, `delete` or `post-delete-hooks`.
    name: String,
    /// As the outcome of a report. Null while the stage runs.
    outcome: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Port"))]
struct PortJson {
    /// Such as `127.0.0.1:8080`.
    address: String,
    /// The pod's port.
    remote: u16,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Identity<'a> {
    api_version: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Object"))]
#[serde(rename_all = "camelCase")]
struct ObjectJson<'a> {
    #[serde(flatten)]
    identity: Identity<'a>,
    /// `ready`, `progressing`, `failed`, `suspended`, `terminating`, `absent` or `unknown`.
    state: String,
    /// Whether it lets the command succeed.
    settled: bool,
    /// When it settled, counted from the start of the command.
    settled_after_seconds: Option<f64>,
    /// `built-in`, `user-condition`, `user-rule`, `catalogue`, `convention` or `assumed`.
    basis: String,
    /// Which rule decided, as human-readable text.
    rule: Option<&'a str>,
    /// The fields that the rule read.
    fields: Vec<FieldJson<'a>>,
    message: &'a str,
    warnings: Vec<WarningJson<'a>>,
    /// Why it has not settled, with the most serious cause first.
    findings: Vec<FindingJson<'a>>,
    /// What an accepted write did: `created`, `configured`, `adopted`, `unchanged`, `recreated`, `scaled`, `deleted`
    /// or `pruned`.
    change: Option<String>,
    location: Option<LocationJson<'a>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Warning"))]
struct WarningJson<'a> {
    /// A stable name, such as `undrained`.
    name: String,
    message: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Field"))]
struct FieldJson<'a> {
    /// Such as `status.phase`, or `status.conditions[Ready]` for the condition of that type.
    path: &'a str,
    /// As text, cut short if it is long. Null if it is not set.
    value: Option<&'a str>,
}

/// Where the object's manifest begins.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Location"))]
pub struct LocationJson<'a> {
    file: &'a str,
    line: usize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Finding"))]
#[serde(rename_all = "camelCase")]
struct FindingJson<'a> {
    /// A stable name, such as `crash-loop`.
    cause: String,
    summary: &'a str,
    /// The names of all the pods that have this cause.
    pods: &'a [String],
    evidence: &'a [String],
    logs: Option<LogsJson<'a>>,
    next_step: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Logs"))]
struct LogsJson<'a> {
    pod: &'a str,
    container: &'a str,
    lines: &'a [String],
}

impl<'a> From<&'a Report> for ReportJson<'a> {
    fn from(
        Report { outcome, cause, objects, plan, steps, release, helm, elapsed, recording_error }: &'a Report,
    ) -> Self {
        Self {
            version: 1,
            outcome: outcome.to_string(),
            cause: cause.as_deref(),
            seconds: seconds(*elapsed),
            objects: objects.iter().map(Into::into).collect(),
            plan: plan.as_deref(),
            recording_error: recording_error.as_deref(),
            steps: steps.iter().map(Into::into).collect(),
            release: release.as_deref().map(|release| Box::new(release.into())),
            helm: helm.as_deref().map(Into::into),
        }
    }
}

impl<'a> From<&'a ReleaseReport> for ReleaseJson<'a> {
    fn from(
        ReleaseReport { name, namespace, revision, rollback_to, stages, rollback, notes }: &'a ReleaseReport,
    ) -> Self {
        Self {
            name,
            namespace,
            revision: *revision,
            rollback_to: *rollback_to,
            stages: stages.iter().map(Into::into).collect(),
            rollback: rollback.as_ref().map(Into::into),
            notes: notes.as_deref(),
        }
    }
}

impl<'a> From<&'a HelmReport> for HelmJson<'a> {
    fn from(HelmReport { name, namespace, revision, status, exit_code, was_stopped }: &'a HelmReport) -> Self {
        Self {
            name,
            namespace,
            revision: *revision,
            status: status.map(|status| status.to_string()),
            exit_code: *exit_code,
            was_stopped: *was_stopped,
        }
    }
}

impl From<&StageReport> for StageJson {
    fn from(StageReport { stage, outcome }: &StageReport) -> Self {
        Self { name: stage.to_string(), outcome: outcome.map(|outcome| outcome.to_string()) }
    }
}

impl<'a> From<&'a StepReport> for StepJson<'a> {
    fn from(StepReport { phase, name, status, message }: &'a StepReport) -> Self {
        Self { phase, name, status: status.to_string(), message: message.as_deref() }
    }
}

impl<'a> From<&'a ObjectRef> for Identity<'a> {
    fn from(ObjectRef { api_version, kind, namespace, name }: &'a ObjectRef) -> Self {
        Self { api_version, kind, namespace: namespace.as_deref(), name }
    }
}

impl<'a> From<&'a ObjectReport> for ObjectJson<'a> {
    fn from(report: &'a ObjectReport) -> Self {
        let warnings = report
            .warnings
            .iter()
            .map(|warning| WarningJson { name: warning.name.to_string(), message: &warning.message });
        let fields = report.grounds.iter().flat_map(|grounds| &grounds.fields);
        Self {
            identity: (&report.object).into(),
            state: report.state.to_string(),
            settled: report.settled,
            settled_after_seconds: report.settled_after.map(seconds),
            basis: report.basis.to_string(),
            rule: report.grounds.as_ref().map(|grounds| &*grounds.rule),
            fields: fields.map(|field| FieldJson { path: &field.path, value: field.value.as_deref() }).collect(),
            message: &report.message,
            warnings: warnings.collect(),
            findings: report.findings.iter().map(Into::into).collect(),
            change: report.change.map(|change| change.to_string()),
            location: report.location.as_ref().map(Into::into),
        }
    }
}

impl<'a> From<&'a Location> for LocationJson<'a> {
    fn from(location: &'a Location) -> Self {
        Self { file: &location.file, line: location.line }
    }
}

impl<'a> From<&'a Finding> for FindingJson<'a> {
    fn from(Finding { cause, summary, pods, evidence, logs, next_step }: &'a Finding) -> Self {
        Self { cause: cause.to_string(), summary, pods, evidence, logs: logs.as_ref().map(Into::into), next_step }
    }
}

impl<'a> From<&'a Logs> for LogsJson<'a> {
    fn from(Logs { pod, container, lines }: &'a Logs) -> Self {
        Self { pod, container, lines }
    }
}

#[cfg(test)]
pub mod tests {
    use std::path::Path;

    use schemars::JsonSchema;
    use schemars::generate::SchemaSettings;

    /// `UPDATE_SCHEMAS=1` writes the file again.
    pub fn assert_published<T: JsonSchema>(file: &str) {
        let schema = SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>();
        let text = format!("{}\n", serde_json::to_string_pretty(&schema).unwrap());
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../schemas").join(file);
        if std::env::var_os("UPDATE_SCHEMAS").is_some() {
            std::fs::write(&path, &text).unwrap();
        }
        assert_eq!(std::fs::read_to_string(&path).unwrap(), text, "run with UPDATE_SCHEMAS=1 to update {file}");
    }

    #[test]
    fn the_published_schemas_are_those_of_the_output() {
        assert_published::<super::ReportJson<'_>>("report.schema.json");
        assert_published::<super::Line<'_>>("update.schema.json");
    }
}
