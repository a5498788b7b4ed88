//! What kubesettle's own crates share, by layer. It changes without notice.

#![allow(missing_docs, reason = "each module here is named after the layer that documents it")]

pub mod commands {
    pub use crate::commands::change::{has_same_content, written_content};
    pub use crate::commands::plan::dry_run::PlanDryRun;
    pub use crate::commands::plan::state::{StoredPlan, state_name};
    pub use crate::commands::release::change_set::ChangeSet;
    pub use crate::commands::release::decision::Decision;
}

pub mod diagnoser {
    pub use crate::diagnoser::logs::LogEvent;
}

pub mod diff {
    pub use crate::diff::change::{ObjectChange, StepName};
    pub use crate::diff::consequences::{Answer, Facts, Obstacle, Question, Settings};
    pub use crate::diff::digest::DigestInput;
    pub use crate::diff::hooks::EarlierManifests;
    pub use crate::diff::preview::Preview;
    pub use crate::diff::writes::{CheckedWrite, ServerAnswer, WriteContext};
}

pub mod expr {
    pub use crate::expr::jsonpath::Template;
}

pub mod json {
    pub use crate::json::{FieldFilter, Json, Map, ReplyParser, Text, items, json, text, timestamp};
}

pub mod model {
    pub use crate::model::annotations::{
        ARGO_HOOK, ARGO_WAVE, CONFIG_BASELINE, CONFIG_KEY, CONFIG_STAMP, HELM_HOOK, HELM_WEIGHT, OUR_ANNOTATIONS,
        RELEASE,
    };
    pub use crate::model::cluster::{ClusterId, PerCluster};
    pub use crate::model::interest::{Filter, Interest};
    pub use crate::model::kinds::{BUILT_IN_KINDS, BuiltInKind};
    pub use crate::model::labels::Selector;
    pub use crate::model::object::{Detail, Object, ResourceVersion};
    pub use crate::model::ownership::{HELM_MANAGER, Ownership, UPDATE_MANAGER};
    pub use crate::model::reference::ObjectKey;
    pub use crate::model::resource::{
        AUTOSCALERS, CONFIG_MAPS, CRDS, DISCOVERY, JOBS, LEASES, NAMESPACES, PODS, PVCS, Resource, SECRETS,
        STATEFUL_SETS, VOLUMES, WELL_KNOWN, is_built_in_group,
    };
    pub use crate::model::time::{Moment, Now};
    pub use crate::model::trim::TrimFilter;
    pub use crate::model::views::container_output::PodOutput;
    pub use crate::model::views::pod_references::{is_pod_configuration, pod_references};
    pub use crate::model::views::quantity::amount;
    pub use crate::model::views::run::is_custom_run;
    pub use crate::model::views::startup_config::{
        ConfigName, StartupRead, config_content, config_values, is_config, startup_reads,
    };
    pub use crate::model::views::workload::deletes_pvcs;
}

pub mod ordering {
    pub use crate::ordering::{ApplyOrder, IfMissing, OrderInput, OrderingError, Phase, compute_order, tiers};
}

pub mod recording {
    pub use crate::recording::{Recorder, Recording};
}

pub mod redaction {
    pub use crate::redaction::{Redactor, STRUCTURAL_FIELDS};
}

pub mod report {
    pub use crate::report::DISCOVERY_UNANSWERED;
    pub use crate::report::ExamplePod;
    pub use crate::report::finding::{PodLine, PodLineState};
    pub use crate::report::step::ON_FAILURE;
}

pub mod rules {
    pub use crate::rules::rulebook::{Body, Entry, RuleError, RuleSource, WrittenRule};
    pub use crate::rules::{counted, named};
}

pub mod session {
    pub use crate::session::Run;
    pub use crate::session::contents::{Content, Contents};
    pub use crate::session::release::{
        DeletionBlocker, Inspected, LiveMember, ReleaseCall, ReleaseRequest, Writes, WritesRequest,
    };
    pub use crate::session::request::{
        Applied, ApplyRequest, ContentsRequest, DeleteRequest, PlainRequest, PrepareRequest, Reply, Request, RequestId,
        Verb,
    };
    pub use crate::session::routes::{Route, Routes};
    pub use crate::session::{DEFAULT_CONCURRENCY, Input, Output, Settings};
}

pub mod snapshot {
    pub use crate::snapshot::{Kind, judge_saved_objects};
}

pub mod spec {
    pub use crate::spec::annotations::{
        AnnotationCause, AnnotationError, Hook, HookEvent, ManifestAnnotations, OrderingAnnotations, Precedence,
        WaitAnnotations, restart_on_change,
    };
    pub use crate::spec::goal::Goal;
    pub use crate::spec::target::TargetSpec;
}

pub mod status {
    pub use crate::status::truncated;
}

pub mod task {
    pub use crate::task::Task;
    pub use crate::task::apply::{BACKUP_HAS_RUN, Live, Planned, Precheck, Presence, Replacement, Unchanged};
    pub use crate::task::delete::DeleteSettings;
    pub use crate::task::forward::RemotePort;
    pub use crate::task::gitops::{Ancestry, AncestryRequest, Commit, DeployerKind, GitOpsWait, MembersCluster};
    pub use crate::task::helm::{HelmState, HelmUpdate, HelmWait, HookProgress};
    pub use crate::task::network::{Endpoint, Probe};
    pub use crate::task::plan::{PlanSpec, PlanStorage, Step};
    pub use crate::task::readers::ReadersRequest;
    pub use crate::task::release::record::{Member, Parts, Record, StoredRevision};
    pub use crate::task::release::{DeploySettings, ReleaseAction, ReleaseId, ReleaseSpec};
    pub use crate::task::scale::ScaleSpec;
    pub use crate::task::swap::SwapSpec;
}

pub mod tracker {
    pub use crate::tracker::selection::{Scope, Subjects};
    pub use crate::tracker::stream::{Observation, StreamId};
    pub use crate::tracker::{Effect, LogRequest};
}

pub mod write {
    pub use crate::write::{
        Autoscaling, ScaleTarget, WriteBlocker, WritePlan, WritePlanner, clean_manifest, pod_spec_path,
    };
}
