//! What the status of one Application, Kustomization or HelmRelease says.

use std::sync::Arc;

use jiff::Timestamp;

use super::commit::{Checked, CommitCheck, Inclusion};
use super::revision::Revision;
pub use super::stage::Stage;
use crate::Warning;
use crate::model::object::Object;
use crate::model::reference::ObjectKey;
use crate::model::time::{Moment, Now};
use crate::task::release::ReleaseId;
use crate::tracker::streams::NotSynced;

/// A controller's message can quote a whole manifest.
const MAX_QUOTED_WORDS: usize = 120;

#[derive(Default)]
pub struct Reading {
    pub stage: Stage,
    /// Changes whenever the controller writes the members anew.
    pub revision: String,
    /// Those that have been written for that revision, so far.
    pub members: Members,
    pub hooks: Option<Hooks>,
    /// The name or address of the members' cluster, unless they are sure to be in the same cluster.
    pub destination: Option<String>,
    /// The stage that the controller's own health check gives, unless it finds the members healthy.
    pub unhealthy_stage: Option<Stage>,
    pub warnings: Vec<Warning>,
    /// The later commit that has been applied in place of the one that is waited for.
    pub overtaken_by: Option<String>,
    pub refresh: Refresh,
    /// When the stage changes even if no object does.
    pub expires_at: Option<Moment>,
}

impl Reading {
    /// Notes that the controller has written these members for these revisions, and returns the stage for that.
    pub fn applied(&mut self, controller: &str, applied: &Checked, members: Vec<ObjectKey>) -> Stage {
        self.members = Members::of(members);
        if let Inclusion::Overtaken(later) = &applied.inclusion {
            self.overtaken_by = Some(later.clone());
        }
        Stage::Applied(format!("{controller} has applied {}", applied.name))
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Members {
    pub objects: Vec<ObjectKey>,
    /// If it is set, an object counts only once it has been written since then.
    pub written_since: Option<Timestamp>,
    /// The revision in Helm's record that lists them, if the status does not.
    pub helm_record: Option<(ReleaseId, u32)>,
}

impl Members {
    pub fn of(objects: Vec<ObjectKey>) -> Self {
        Self { objects, ..Self::default() }
    }

    /// Adds the members that were listed earlier.
    pub fn add_earlier(&mut self, earlier: &Self) {
        self.objects.extend(earlier.objects.iter().cloned());
        self.objects.sort();
        self.objects.dedup();
        self.written_since = self.written_since.or(earlier.written_since);
        self.helm_record = self.helm_record.take().or(earlier.helm_record.clone());
    }
}

/// The hooks of one sync.
pub struct Hooks {
    pub started_at: Option<Timestamp>,
    pub objects: Vec<ObjectKey>,
}

/// What `--refresh` means for the object.
#[derive(Default)]
pub struct Refresh {
    /// Whether it is refreshed even as a member.
    pub is_needed: bool,
    /// Whether its status shows by itself that it is about the commit, so that no refresh need be waited for.
    pub names_the_commit: bool,
    /// Flux's source, which is asked first.
    pub source: Option<ObjectKey>,
}

/// What the reading of one object can draw on.
pub struct Inputs<'a> {
    pub object: &'a Object,
    /// Whether the user has named or selected it. Otherwise it is a member.
    pub is_named: bool,
    /// Whether its controller has been seen to answer a refresh during the wait.
    pub was_refreshed: bool,
    /// The same for its source.
    pub was_source_refreshed: bool,
    pub commit: &'a mut CommitCheck,
    /// Reads another object in the same cluster. `Ok(None)` means that it does not exist.
    pub read: &'a mut dyn FnMut(ObjectKey) -> Result<Option<Arc<Object>>, NotSynced>,
    pub now: Now,
}

impl Inputs<'_> {
    pub fn check(&mut self, revisions: Vec<Revision>) -> Result<Checked, NotSynced> {
        Checked::new(revisions, self.is_named, self.commit)
    }

    /// Like `read`, but an object that we may not read counts as absent.
    pub fn read_if_permitted(&mut self, key: ObjectKey) -> Result<Option<Arc<Object>>, NotSynced> {
        match (self.read)(key) {
            Err(NotSynced::Denied(_)) => Ok(None),
            other => other,
        }
    }

    /// The stage for an error that names no commit.
    pub fn after_error(&self, error: &str, at: Option<Timestamp>, inclusion: &Inclusion) -> Stage {
        if inclusion.suffices() || self.commit.may_have_caused(at, self.now) {
            return Stage::Failing(error.to_owned());
        }
        Stage::Waiting(format!("{} may fix an earlier error: {error}", self.commit.name()))
    }
}

/// A controller's message on one line. It is cut between words, since the redactor would miss a part of a credential.
pub fn quoted(message: &str) -> String {
    let mut words: Vec<_> = message.split_whitespace().collect();
    if words.len() > MAX_QUOTED_WORDS {
        words.truncate(MAX_QUOTED_WORDS);
        words.push("…");
    }
    words.join(" ")
}

/// Such as `deployment.apps/web and 2 more`.
pub fn first_of(objects: &[ObjectKey]) -> String {
    let [first, others @ ..] = objects else { return "an object".to_owned() };
    if others.is_empty() { first.to_string() } else { format!("{first} and {} more", others.len()) }
}
