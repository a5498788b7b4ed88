//! One Application, Kustomization or HelmRelease that is waited for, and what is remembered of it.

use std::collections::BTreeSet;

use super::commit::CommitCheck;
use super::error_clock::ErrorClock;
use super::hooks::HookWatch;
use super::links::Links;
use super::members::ClusterTarget;
use super::questions::{ClusterObject, Questions};
use super::reading::{Inputs, Members, Reading, Stage};
use super::refresh::{RefreshState, Refreshes};
use super::{argo, flux};
use crate::model::annotations::ARGO_REFRESH;
use crate::model::object::Object;
use crate::model::time::Now;
use crate::session::two_clusters::Trackers;
use crate::task::gitops::DeployerKind;
use crate::tracker::streams::NotSynced;

/// What all the deployers of a wait share.
pub struct Shared {
    pub commit: CommitCheck,
    pub questions: Questions,
    pub links: Links,
    /// `None` without `--refresh`.
    pub refreshes: Option<Refreshes>,
}

pub struct Deployer {
    pub target: ClusterTarget,
    pub kind: DeployerKind,
    /// Whether the user has named or selected it. Otherwise it is a member.
    pub is_named: bool,
    pub reading: Reading,
    /// The other objects that the reading rests on.
    pub links: BTreeSet<ClusterObject>,
    pub members: ListedMembers,
    pub hooks: HookWatch,
    pub errors: ErrorClock,
    pub refresh_progress: RefreshProgress,
    was_refreshed: bool,
    was_source_refreshed: bool,
    has_had_refresh_annotation: bool,
}

/// How far `--refresh` has got with a deployer and its source together.
#[derive(PartialEq)]
pub enum RefreshProgress {
    NotAsked,
    UnderWay,
    Finished,
}

/// Its members, as far as they have become targets.
#[derive(Default)]
pub struct ListedMembers {
    pub targets: Vec<ClusterTarget>,
    /// Why some are not checked.
    pub unchecked: Option<String>,
    /// Why some have no target yet.
    pub unresolved: Option<Stage>,
}

impl Deployer {
    pub fn new(target: ClusterTarget, kind: DeployerKind, is_named: bool) -> Self {
        Self {
            target,
            kind,
            is_named,
            reading: Reading::default(),
            links: BTreeSet::new(),
            members: ListedMembers::default(),
            hooks: HookWatch::default(),
            errors: ErrorClock::default(),
            refresh_progress: RefreshProgress::NotAsked,
            was_refreshed: false,
            was_source_refreshed: false,
            has_had_refresh_annotation: false,
        }
    }

    pub fn controller(&self) -> &'static str {
        match self.kind {
            DeployerKind::Application | DeployerKind::ApplicationSet => argo::CONTROLLER,
            DeployerKind::Kustomization | DeployerKind::HelmRelease => flux::CONTROLLER,
        }
    }

    /// Reads its status again. Returns whether that may have changed which members it has.
    pub fn read(&mut self, trackers: &mut Trackers<'_>, shared: &mut Shared, now: Now) -> bool {
        self.reading.expires_at = None;
        let (cluster, id) = self.target;
        let target = trackers[cluster].target(id).filter(|target| !target.is_gone);
        let Some(object) = target.and_then(|target| Some(target.live.as_ref()?.object.clone())) else {
            self.reading.stage = Stage::Unread;
            return false;
        };
        let has_annotation = object.annotations()[ARGO_REFRESH].is_string();
        self.was_refreshed |= self.has_had_refresh_annotation && !has_annotation;
        self.has_had_refresh_annotation |= has_annotation;

        let mut reading = Reading::default();
        let was_applied = matches!(self.reading.stage, Stage::Applied(_));
        reading.stage = match self.read_stage(&object, &mut reading, trackers, shared, now) {
            Ok(stage) => stage,
            Err(reason) => {
                self.reading.stage = Stage::while_unsynced(reason);
                return false;
            }
        };
        let refreshed_before = (self.was_refreshed, self.was_source_refreshed);
        self.refresh(&object, &mut reading, trackers, shared, now);
        if (self.was_refreshed, self.was_source_refreshed) != refreshed_before {
            return self.read(trackers, shared, now);
        }
        if reading.revision != self.reading.revision {
            self.errors = ErrorClock::default();
        } else if !matches!(reading.stage, Stage::Applied(_) | Stage::SuspendedByManifest) {
            // A later run for the same revision does not take back what an earlier one has written.
            reading.members.add_earlier(&self.reading.members);
        }
        let has_changed = reading.revision != self.reading.revision
            || reading.members != self.reading.members
            || reading.destination != self.reading.destination
            || was_applied != matches!(reading.stage, Stage::Applied(_));
        self.reading = reading;
        has_changed
    }

    fn read_stage(
        &mut self,
        object: &Object,
        reading: &mut Reading,
        trackers: &mut Trackers<'_>,
        Shared { commit, questions, links, .. }: &mut Shared,
        now: Now,
    ) -> Result<Stage, NotSynced> {
        let read = &mut |key| {
            let key = (self.target.0, key);
            let object = links.read(&key, trackers, questions);
            self.links.insert(key);
            object
        };
        let mut inputs = Inputs {
            object,
            is_named: self.is_named,
            was_refreshed: self.was_refreshed,
            was_source_refreshed: self.was_source_refreshed,
            commit,
            read,
            now,
        };
        match self.kind {
            DeployerKind::Application => argo::read(&mut inputs, reading),
            DeployerKind::ApplicationSet => Ok(argo::application_set::read(&inputs, reading)),
            DeployerKind::Kustomization => flux::kustomization::read(&mut inputs, reading),
            DeployerKind::HelmRelease => flux::helm_release::read(&mut inputs, reading),
        }
    }

    /// Asks for the refresh of its source and then for its own, and holds a stage that those may change.
    fn refresh(
        &mut self,
        object: &Object,
        reading: &mut Reading,
        trackers: &mut Trackers<'_>,
        shared: &mut Shared,
        now: Now,
    ) {
        let Shared { refreshes: Some(refreshes), questions, links, .. } = shared else { return };
        if !self.is_named && !reading.refresh.is_needed {
            return;
        }
        let (cluster, id) = self.target;
        let token = now.server.unwrap_or_default().to_string();
        let mut advance = |id| {
            let target = trackers[cluster].target(id)?;
            let live = if id == self.target.1 { object } else { target.existing_object()? };
            Some(refreshes.advance(&(cluster, target.spec.object_key()), &target.spec, live, &token, questions))
        };
        let source = reading.refresh.source.clone().and_then(|key| links.id(&(cluster, key))).and_then(&mut advance);
        let own = if source == Some(RefreshState::Sent) { source.clone() } else { advance(id) };
        self.was_refreshed |= own == Some(RefreshState::Handled);
        self.was_source_refreshed |= source == Some(RefreshState::Handled);
        let is_under_way = source.iter().chain(&own).any(RefreshState::is_under_way);
        self.refresh_progress = if is_under_way { RefreshProgress::UnderWay } else { RefreshProgress::Finished };
        let may_change = matches!(reading.stage, Stage::Applied(_) | Stage::Failing(_) | Stage::Failed(_));
        if is_under_way && may_change && !reading.refresh.names_the_commit {
            reading.stage = Stage::Waiting(format!("{} has been asked to refresh it", self.controller()));
            reading.members = Members::default();
        }
    }
}
