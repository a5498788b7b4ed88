//! The lines of a recording. Every later version must read what any earlier one wrote.
//!
//! These types are the format, and share nothing with the tracker's so that it can change. A new field needs a
//! default, and a new variant needs nothing. Any other change needs a new [`VERSION`], with the old one still
//! read.

use std::collections::{BTreeMap, BTreeSet};

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};

use crate::commands::DEFAULT_CONCURRENCY;
use crate::commands::delete::contents::Contents;
use crate::json::Json;

pub const NAME: &str = "kubesettle-recording";
pub const VERSION: u64 = 1;

pub type Nanos = u64;
/// Numbers the watches and log reads in the order of their opening.
pub type FeedId = u64;

/// The first line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub format: String,
    pub version: u64,
    /// The version of kubesettle.
    pub producer: String,
    /// The one that goes without saying.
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
    /// As `--strict` takes them: none for `None`, and all for an empty list.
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

/// One of the user's.
#[derive(Serialize, Deserialize)]
pub struct Rule {
    pub group: String,
    pub kinds: Vec<String>,
    pub origin: String,
    pub body: RuleBody,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum RuleBody {
    Cel {
        when: Option<String>,
        ignores_observed_generation: bool,
        suspended: Option<String>,
        in_progress: Option<String>,
        failed: Option<String>,
        current: Option<String>,
        unknown: Option<String>,
        awaits: Vec<String>,
        #[serde(default)]
        dated: Option<String>,
        message: Option<String>,
    },
    Lua(String),
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    Apply {
        targets: Vec<Target>,
        manager: String,
        take_over: Vec<String>,
        force: bool,
        dry_run: bool,
    },
    Wait {
        subjects: Subjects,
        looks_once: bool,
    },
    Reach {
        /// Without its password and query.
        endpoint: String,
        /// The HTTP status that it must answer with. `None` for a TCP port.
        code: Option<u16>,
    },
    Delete {
        subjects: Subjects,
        orphans: bool,
        minds_absence: bool,
        dry_run: bool,
        read_only: bool,
        no_wait: bool,
        #[serde(default)]
        with_contents: bool,
    },
    Scale {
        targets: Vec<Target>,
        replicas: usize,
        current: Option<usize>,
        version: Option<String>,
    },
    Swap {
        workloads: Box<[Target; 2]>,
        /// The surge and the unavailability, as they are given, unless it recreates.
        rolling: Option<[String; 2]>,
        replicas: Option<u32>,
        force: bool,
        restore_within: Option<Nanos>,
    },
    Plan {
        steps: Vec<PlanStep>,
        keeping: Option<Keeping>,
    },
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
pub struct Keeping {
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
    /// What its annotations ask for.
    pub wait_for: Vec<Condition>,
    /// Whether the wait is skipped after a create, an update and a delete.
    pub skips: [bool; 3],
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
    pub writing: Writing,
}

/// What only the target of an apply has.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Writing {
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

/// Each later line. All before a step is what arrived in time for it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Entry {
    Feed(FeedId, News),
    /// For the request about the object that is named as `NAMESPACE KIND.GROUP/NAME`, or for the task of `step INDEX`.
    Reply(String, Reply),
    Halt(Halt, String),
    Step(Step),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum News {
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
    /// Each name, with the time of its last change.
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
    /// Of the conditions that test values which are not here, such as those of a Secret.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub readings: Vec<(Condition, Reading)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reading {
    Met,
    /// By a status that describes this generation, or names none.
    MetFor(Option<i64>),
    Unmet(String),
    Misfit(String),
    Overrun,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    Applied { object: Json, created: bool, before: Option<Json> },
    Deleted,
    Answered(Json),
    Contents(Contents),
    Missing(String),
    Conflict,
    Reached,
    Prepared(Box<Task>),
    Uncheckable,
    Immutable(String),
    Refused(String),
    Retrying(String),
    Warning(String),
    Note(String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Halt {
    Failed,
    Unreachable,
    Interrupted,
}

/// One judgement, and what was asked for as a result.
#[derive(Serialize, Deserialize)]
pub struct Step {
    /// Since the command began.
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

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Feed {
    Watch { resource: Resource, namespace: Option<String>, name: Option<String>, labels: String, fields: String },
    Log { namespace: String, pod: String, container: String, previous: bool, follow: bool },
}
