//! The task of a wait for Argo CD or Flux.

use super::parse_time;
use crate::model::reference::ObjectKey;
use crate::recording::error::LineError;
use crate::recording::format;
use crate::recording::mask::Mask;
use crate::task::Task;
use crate::task::gitops::{Commit, GitOpsWait, MembersCluster};

impl format::GitOpsWait {
    pub(super) fn record(wait: &GitOpsWait, mask: &mut Mask) -> Self {
        mask.keep_gitops_fields();
        Self {
            subjects: format::Subjects::record(&wait.subjects, mask),
            checks_once: wait.checks_once,
            commit: wait.commit.clone().map(|Commit { name, hash, made_at }| format::Commit {
                name,
                hash,
                made_at: made_at.map(|time| time.to_string()),
            }),
            refreshes: wait.refreshes,
            members_cluster: wait.members_cluster.as_ref().map(|cluster| format::MembersCluster {
                context: cluster.context.clone(),
                server: mask.message(&cluster.server),
            }),
        }
    }

    pub(super) fn restore(self) -> Result<Task, LineError> {
        Ok(Task::GitOps(Box::new(GitOpsWait {
            subjects: self.subjects.restore()?,
            checks_once: self.checks_once,
            commit: self.commit.map(|format::Commit { name, hash, made_at }| Commit {
                name,
                hash,
                made_at: made_at.as_deref().and_then(parse_time),
            }),
            refreshes: self.refreshes,
            members_cluster: self
                .members_cluster
                .map(|format::MembersCluster { context, server }| MembersCluster { context, server }),
        })))
    }
}

impl format::ObjectKey {
    pub(super) fn record(key: &ObjectKey) -> Self {
        let ObjectKey { group, kind, namespace, name } = key.clone();
        Self { group: group.to_string(), kind: kind.to_string(), namespace, name }
    }

    pub(super) fn restore(&self) -> ObjectKey {
        ObjectKey::new(&self.group, &self.kind, self.namespace.as_deref(), &self.name)
    }
}
