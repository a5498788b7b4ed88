//! The task of a wait for what Argo CD or Flux deploys, and what it asks of Git.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::resource::Resource;
use crate::tracker::selection::Subjects;

/// A wait for Applications, Kustomizations or HelmReleases, and for their members.
pub struct GitOpsWait {
    /// Which objects. With no commit, some can be of other kinds.
    pub subjects: Subjects,
    /// Whether to end with the first verdicts.
    pub checks_once: bool,
    /// What each must have deployed. With `None`, whatever its controller has will do.
    pub commit: Option<Commit>,
    /// Whether to ask the controllers to look at their sources now.
    pub refreshes: bool,
    /// Where the members are that are not in the command's own cluster.
    pub members_cluster: Option<MembersCluster>,
}

/// A commit, or the tag or digest that stands for one.
#[derive(Clone)]
pub struct Commit {
    /// As the user gave it.
    pub name: String,
    /// Its whole hash, if Git has it.
    pub hash: Option<String>,
    /// When it was committed, if Git has it.
    pub made_at: Option<Timestamp>,
}

/// The names by which a destination can be recognised as the cluster of the members.
#[derive(Clone)]
pub struct MembersCluster {
    /// Its context in the kubeconfig.
    pub context: String,
    /// The address of its API server.
    pub server: String,
}

/// A kind of object that tells a GitOps controller what to deploy.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DeployerKind {
    /// Argo CD's.
    Application,
    /// Argo CD's. It has no commit, so it is followed only as a member.
    ApplicationSet,
    /// Flux's.
    Kustomization,
    /// Flux's.
    HelmRelease,
}

impl DeployerKind {
    /// The kind of a member that has members in turn.
    pub(crate) fn of_member(resource: &Resource) -> Option<Self> {
        if resource.is("argoproj.io", "ApplicationSet") { Some(Self::ApplicationSet) } else { Self::of(resource) }
    }

    /// The kind of an object that can be waited for with a commit.
    pub fn of(resource: &Resource) -> Option<Self> {
        match (&*resource.group, &*resource.kind) {
            ("argoproj.io", "Application") => Some(Self::Application),
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Self::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Self::HelmRelease),
            _ => None,
        }
    }
}

/// Asks Git how another commit is related to the one that is waited for.
#[derive(Clone)]
pub struct AncestryRequest {
    /// The hash of the other commit.
    pub other: String,
    /// Whether Git may fetch it.
    pub may_fetch: bool,
}

/// How another commit is related to the one that is waited for. Recordings store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ancestry {
    /// It came before.
    Earlier,
    /// It came after, and has the changes.
    Contains,
    /// It came after, and some or all of the changes have been taken back: by the commit with this hash, if its message says so.
    Reverts(Option<String>),
    /// Neither comes from the other.
    Unrelated,
    /// Git cannot tell, since this is missing.
    Unknown(String),
}
