//! The lines of a recording. Every later version must read what any earlier one wrote.
//!
//! These types are the format. They share only [`Ancestry`], [`Contents`], [`HookProgress`], [`Reader`], [`Record`] and
//! [`Inspected`] with the types that commands use, so that those can change.
//! A new field needs a default, a new variant needs nothing, and a new Rust name needs a `serde(rename)` that keeps the
//! stored one. Any other change needs a new [`VERSION`], with the old one still read.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use crate::json::Json;
use crate::session::DEFAULT_CONCURRENCY;
use crate::session::contents::Contents;
use crate::session::release::Inspected;
use crate::task::gitops::Ancestry;
use crate::task::helm::HookProgress;
use crate::task::readers::Reader;
use crate::task::release::record::Record;

pub const NAME: &str = "kubesettle-recording";
pub const VERSION: u64 = 1;

pub type Nanos = u64;
/// Numbers the feeds in the order in which they were opened.
pub type FeedId = u64;

/// The first line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format: String,
    pub version: u64,
    /// The version of kubesettle that made the recording.
    pub producer: String,
    /// The default namespace.
    pub namespace: String,
    pub settings: Settings,
    pub task: Task,
    /// Whether a plan in it tracks started Jobs and checks its writes at the end. If not, it lacks those requests.
    #[serde(default)]
    pub has_plan_checks: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub timeout: Nanos,
    /// The warnings that `--strict` refuses: none for `None`, and all for an empty list.
    pub strict: Option<Vec<String>>,
    pub min_uptime: Nanos,
    pub stable_for: Nanos,
    pub must_exist: bool,
    pub any_revision: bool,
    pub patience: Nanos,
    pub fail_fast: bool,
    pub follows_logs: bool,
    #[serde(default = "default_concurrency")]
    pub concurrency: NonZeroU16,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(default)]
    pub no_catalogue: bool,
}

fn is_zero(duration: &Nanos) -> bool {
    *duration == 0
}

fn default_concurrency() -> NonZeroU16 {
    DEFAULT_CONCURRENCY
}

/// A rule that the user gave.
#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub group: String,
    pub kinds: Vec<String>,
    pub origin: String,
    pub body: RuleBody,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RuleBody {
    Cel(Cel),
    Lua(String),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cel {
    pub when: Option<String>,
    pub ignores_observed_generation: bool,
    pub suspended: Option<String>,
    pub in_progress: Option<String>,
    pub failed: Option<String>,
    pub current: Option<String>,
    pub unknown: Option<String>,
    pub awaits: Vec<String>,
    #[serde(default)]
    pub dated: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    Apply(Apply),
    Wait(Wait),
    Reach(Reach),
    Delete(Delete),
    Scale(Scale),
    Swap(Swap),
    Plan(Plan),
    Release(Release),
    Helm(HelmWait),
    GitOps(GitOpsWait),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Apply {
    pub targets: Vec<Target>,
    pub manager: String,
    pub take_over: Vec<String>,
    pub force: bool,
    pub dry_run: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Wait {
    pub subjects: Subjects,
    #[serde(rename = "looksOnce")]
    pub check_once: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reach {
    /// Without its password and query.
    pub endpoint: String,
    /// The HTTP status that it must answer with. `None` for a TCP port.
    pub code: Option<u16>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Delete {
    pub subjects: Subjects,
    pub orphans: bool,
    #[serde(rename = "mindsAbsence")]
    pub fails_if_absent: bool,
    pub dry_run: bool,
    pub read_only: bool,
    pub no_wait: bool,
    #[serde(default)]
    pub with_contents: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Scale {
    pub targets: Vec<Target>,
    pub replicas: usize,
    pub current: Option<usize>,
    pub version: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Swap {
    /// The old workload and the new one.
    pub workloads: Box<[Target; 2]>,
    /// `maxSurge` and `maxUnavailable`, as they were given. `None` for the strategy `Recreate`.
    pub rolling: Option<[String; 2]>,
    pub replicas: Option<u32>,
    pub force: bool,
    pub restore_within: Option<Nanos>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub steps: Vec<PlanStep>,
    #[serde(rename = "keeping")]
    pub state: Option<PlanState>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlanStep {
    pub phase: String,
    pub name: String,
    pub after: Vec<usize>,
    pub timeout: Option<Nanos>,
    pub digest: String,
    pub touches: BTreeSet<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Release {
    pub namespace: String,
    pub name: String,
    pub runner: String,
    pub action: ReleaseAction,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum ReleaseAction {
    Deploy(Deploy),
    Rollback { to: Option<u32>, settings: Deploy },
    Delete { orphans: bool, dry_run: bool, read_only: bool, runs_hooks: bool },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Deploy {
    /// `None` if the record decides.
    pub is_install: Option<bool>,
    pub prune: Prune,
    pub runs_tests: bool,
    pub rollback_within: Option<Nanos>,
    pub creates_namespace: bool,
    pub dry_run: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HelmWait {
    pub namespace: String,
    pub name: String,
    pub checks_once: bool,
    pub runs_helm: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GitOpsWait {
    pub subjects: Subjects,
    pub checks_once: bool,
    pub commit: Option<Commit>,
    pub refreshes: bool,
    pub members_cluster: Option<MembersCluster>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    pub name: String,
    pub hash: Option<String>,
    pub made_at: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct MembersCluster {
    pub context: String,
    pub server: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ObjectKey {
    pub group: String,
    pub kind: String,
    pub namespace: Option<String>,
    pub name: String,
}

/// What is new in Helm's record. The record itself is never stored.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HelmUpdate {
    pub state: HelmState,
    pub message: String,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
    pub members: Vec<Target>,
    pub hooks: Vec<Target>,
    pub pre_hooks: HookProgress,
    pub post_hooks: HookProgress,
    pub follows_a_failure: bool,
    pub runs_a_nameless_hook: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum HelmState {
    Absent,
    Pending,
    Deployed,
    Failed,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Prune {
    After,
    First,
    Never,
}

/// The writes of a release for one event.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Writes {
    pub apply: Apply,
    pub other_hooks: BTreeSet<String>,
    pub restores_configuration: bool,
}

/// Where a plan stores its state, and with which parameters.
#[derive(Clone, Serialize, Deserialize)]
pub struct PlanState {
    pub plan: String,
    pub namespace: String,
    pub runner: String,
    pub parameters: BTreeMap<String, String>,
    pub inherited: Vec<String>,
    pub restarts: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Subjects {
    Objects(Vec<Target>),
    Selected { resources: Vec<Resource>, namespace: Option<String>, labels: String, fields: String, goal: Goal },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub resource: Resource,
    pub namespace: Option<String>,
    pub name: String,
    pub goal: Goal,
    /// The conditions that its annotations ask for.
    pub wait_for: Vec<Condition>,
    /// Whether the wait is skipped after a create, an update and a delete.
    pub skips: [bool; 3],
    /// Its own timeout.
    pub limit: Option<Nanos>,
    pub manifest: Option<Json>,
    /// Whether all of the manifest is kept, for the live object to be compared with.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_whole_manifest: bool,
    pub location: Option<(String, usize)>,
    /// The reply to the caller's own write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<Json>,
    #[serde(default)]
    pub tier: usize,
    #[serde(flatten)]
    pub apply: ApplyFields,
}

/// The fields that only the target of an apply has.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ApplyFields {
    pub kind_is_new: bool,
    /// -1 for a pre-hook, 1 for a post-hook.
    pub phase: i8,
    pub wave: i64,
    /// The targets that must settle first, by their index.
    pub after: Vec<usize>,
    pub recreates: bool,
    /// For a hook that is replaced unless the run of this name wrote it.
    pub run: Option<String>,
    /// Whether it is a hook that is written again later as an ordinary object, and only then waited for.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_written_again: bool,
    /// Why the check before the first write found that it would be refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// The `resourceVersion` at which its earlier run was found to be stuck.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck_at: Option<String>,
    /// Why a rollback cannot take it back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unchangeable: Option<String>,
    /// What a release's check has found under its name, if it was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presence: Option<Presence>,
    /// Its delete policy, if it is a hook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hook: Option<DeletePolicy>,
    /// Whether the pods that read it are looked for. If not, the recording lacks those requests.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub checks_readers: bool,
    /// The masked values that the check has found in a ConfigMap or a Secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_before: Option<Json>,
    /// Whether it is from a chart's `crds` folder, and so no member of the release.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_from_crds_folder: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Presence {
    Absent,
    /// `unchanged` has the `resourceVersion` at which it needed no write, and the fields that our apply owned.
    Present {
        uid: String,
        is_marked: bool,
        unchanged: Option<(String, Json)>,
    },
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeletePolicy {
    pub on_success: bool,
    pub on_failure: bool,
    pub needs_whole_success: bool,
}

#[derive(Clone, Serialize, Deserialize, PartialEq)]
pub struct Resource {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Goal {
    Settled,
    RolledOut { revision: Option<u64> },
    Holds(Vec<Condition>),
    Gone { once_created: bool },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Condition {
    pub source: String,
    /// Whether its path is read by RFC 9535, and not as kubectl reads it.
    pub rfc9535: bool,
}

/// Each line after the header. The entries before a step are the inputs of that step.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    Feed(FeedId, FeedEvent),
    /// For the request about the object that is named as `NAMESPACE KIND.GROUP/NAME`, or for the task of `step INDEX`.
    Reply(String, Reply),
    Halt(Halt, String),
    Step(Step),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FeedEvent {
    ListStarted,
    ListEnded(String),
    Seen(Object),
    Deleted(Object),
    Disconnected(String),
    Resumed,
    Polling(String),
    Denied(String),
    Unserved,
    Lines(Vec<String>),
    Ended,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object {
    pub json: Json,
    pub resource_version: String,
    /// The name of each field manager, with the time of its last change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub managers: Vec<(String, Option<String>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec_written_at: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status_written_at: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub status_moves_generation: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub spec_was_written_again: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replicas_are_scaled: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_paused_by_its_manifest: bool,
    /// In the form of an item of `managers`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template_edit: Option<(String, Option<String>)>,
    /// The results of the conditions that test masked values, such as those of a Secret.
    #[serde(default, rename = "readings", skip_serializing_if = "Vec::is_empty")]
    pub condition_results: Vec<(Condition, ConditionResult)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ConditionResult {
    Met,
    /// Met by a status that describes this generation, or names none.
    MetFor(Option<i64>),
    Unmet(String),
    /// The condition does not fit the object, so waiting cannot help.
    #[serde(rename = "misfit")]
    Inapplicable(String),
    /// Its expression ran past its limits.
    #[serde(rename = "overrun")]
    LimitExceeded,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Applied { object: Json, created: bool, before: Option<Json> },
    Deleted,
    Answered(Json),
    Contents(Contents),
    Readers(Vec<Reader>),
    Missing(String),
    Conflict,
    Reached,
    Prepared(Box<Task>),
    Record(Box<Record>),
    Writes(Box<Writes>),
    Inspected(Vec<Inspected>),
    Helm(Box<HelmUpdate>),
    Objects(Vec<ObjectKey>),
    Kinds(Vec<Resource>),
    Ancestry(Ancestry),
    Uncheckable,
    Immutable(String),
    Refused(String),
    Retrying(String),
    Warning(String),
    Note(String),
}

/// Why the driver ended the command.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Halt {
    Failed,
    Unreachable,
    Interrupted,
}

/// One call of `Run::advance`, and the feeds that it opened and closed.
#[derive(Serialize, Deserialize)]
pub struct Step {
    /// The time since the command began.
    pub at: Nanos,
    /// The earliest that the server's clock could read.
    pub server: Option<String>,
    /// How far that was ahead of the clock of the machine that recorded.
    #[serde(default, rename = "serverLead", skip_serializing_if = "is_zero")]
    pub server_lead: Nanos,
    /// When the next step was due if nothing arrived.
    pub wake: Nanos,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub opened: Vec<(FeedId, Feed)>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<FeedId>,
}

/// A watch or a log read.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Feed {
    Watch { resource: Resource, namespace: Option<String>, name: Option<String>, labels: String, fields: String },
    Log { namespace: String, pod: String, container: String, previous: bool, follow: bool },
    InMembersCluster(Box<Self>),
}
