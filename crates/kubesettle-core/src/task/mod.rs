//! What a command is asked to do, as plain data. The library builds a [`Task`], and a recording stores it.

pub mod apply;
pub mod delete;
pub mod forward;
pub mod gitops;
pub mod helm;
pub mod network;
pub mod plan;
pub mod readers;
pub mod release;
pub mod scale;
pub mod swap;

use self::apply::{Planned, Precheck};
use self::delete::DeleteSettings;
use self::forward::RemotePort;
use self::gitops::GitOpsWait;
use self::helm::HelmWait;
use self::network::Endpoint;
use self::plan::PlanSpec;
use self::release::{ReleaseAction, ReleaseSpec};
use self::scale::ScaleSpec;
use self::swap::SwapSpec;
use crate::json::Json;
use crate::model::ownership::Ownership;
use crate::model::resource::Resource;
use crate::spec::target::TargetSpec;
use crate::tracker::selection::Subjects;

/// What is to be done.
pub enum Task {
    /// Write these objects and wait.
    Apply {
        /// In the order given.
        objects: Vec<Planned>,
        /// Whose fields the writes may take.
        ownership: Ownership,
        /// Whether the server should only check them.
        dry_run: bool,
    },
    /// Judge, with no write.
    Wait {
        /// Which objects.
        subjects: Subjects,
        /// Whether to end with the first verdicts.
        checks_once: bool,
    },
    /// Wait until a TCP port or a URL answers.
    Reach(Endpoint),
    /// Delete these objects and wait.
    Delete {
        /// Which objects.
        subjects: Subjects,
        /// How.
        settings: DeleteSettings,
    },
    /// Set the replicas of these objects and wait.
    Scale {
        /// Which objects.
        targets: Vec<TargetSpec>,
        /// To how many.
        spec: ScaleSpec,
    },
    /// Move the replicas of one workload to another.
    Swap(Box<SwapSpec>),
    /// Run other tasks as steps.
    Plan(Box<PlanSpec>),
    /// Deploy, roll back or delete a release.
    Release(Box<ReleaseSpec>),
    /// Follow a revision that Helm deploys.
    Helm(HelmWait),
    /// Judge what Argo CD or Flux deploys, down to its members.
    GitOps(Box<GitOpsWait>),
    /// Keep choosing the pods to send connections to.
    Forward {
        /// A Service, a workload or a Pod.
        target: Box<TargetSpec>,
        /// Its ports.
        ports: Vec<RemotePort>,
    },
}

impl Task {
    /// Whether it checks only once, and so needs no watch.
    pub fn checks_once(&self) -> bool {
        match self {
            Self::Wait { checks_once, .. } | Self::Helm(HelmWait { checks_once, .. }) => *checks_once,
            // The controller's answer to a refresh must be watched for.
            Self::GitOps(wait) => wait.checks_once && !wait.refreshes,
            _ => false,
        }
    }

    pub(crate) fn goes_back_after_a_failure(&self) -> bool {
        match self {
            Self::Swap(_) => true,
            Self::Release(release) => {
                matches!(release.action, ReleaseAction::Deploy(settings) if settings.rollback_within.is_some())
            }
            _ => false,
        }
    }

    /// Whether it is an apply whose check has found a write that would be refused.
    pub fn would_be_refused(&self) -> bool {
        let Self::Apply { objects, .. } = self else { return false };
        objects.iter().any(|planned| matches!(planned.precheck, Precheck::Refused(_)))
    }

    /// What it waits for, if it is a wait for objects that the user has given.
    pub(crate) fn awaited_subjects(&self) -> Option<&Subjects> {
        match self {
            Self::Wait { subjects, .. } => Some(subjects),
            Self::GitOps(wait) => Some(&wait.subjects),
            _ => None,
        }
    }

    /// The replies to the caller's own writes, which no read may fall behind.
    pub fn replies(&self) -> impl Iterator<Item = (&Resource, &Json)> {
        let targets = if let Some(Subjects::Objects(all)) = self.awaited_subjects() { &all[..] } else { &[] };
        targets.iter().filter_map(|target| Some((&target.resource, target.written.as_ref()?)))
    }
}
