//! `wait` and `status` for what Argo CD or Flux deploys.

use std::path::PathBuf;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use kubesettle_core::internal::model::Resource;
use kubesettle_core::internal::spec::{Goal, TargetSpec};
use kubesettle_core::internal::task::{
    Ancestry, AncestryRequest, Commit, DeployerKind, GitOpsWait, MembersCluster, Task,
};
use kubesettle_core::internal::tracker::Subjects;

use super::operation::OnUpdate;
use super::wait::{Until, if_unserved};
use super::{Cluster, Operation};
use crate::client::git::Git;
use crate::driver::{Extension, Prepared};
use crate::{InputError, Report, Targets, WaitOptions};

/// The options of [`Cluster::wait_for_gitops`].
///
/// By default it writes nothing, and waits for whatever the controller has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GitOpsOptions {
    /// How to wait. It takes no conditions.
    pub wait: WaitOptions,
    /// The commit: its hash, a unique prefix, or a name that Git knows. For a chart or an OCI artifact, a tag or a digest.
    pub commit: Option<String>,
    /// Whether to ask the controller to look at its source now. Git may then also fetch a later commit that it lacks.
    pub refresh: bool,
    /// Where the members are, if the controller deploys them to another cluster.
    pub members_cluster: Option<Cluster>,
    /// The Git checkout that says whether a later commit contains this one. By default the working directory.
    pub checkout: Option<PathBuf>,
}

impl Cluster {
    /// Waits until Argo CD or Flux has applied a commit, and what it deploys has settled.
    ///
    /// The targets are Applications, Kustomizations or HelmReleases. Their members are judged by their own rules, through
    /// the Applications, Kustomizations and HelmReleases among them, and are in the report. [`wait`](Self::wait) does the
    /// same for whatever the controller has. Nothing is written unless the options ask for a refresh.
    ///
    /// ```no_run
    /// # async fn gate(cluster: kubesettle::Cluster) -> Result<(), kubesettle::Error> {
    /// let mut options = kubesettle::GitOpsOptions::default();
    /// options.commit = Some("4f1c9e2".to_owned());
    /// options.wait.namespace = Some("argocd".to_owned());
    /// cluster.wait_for_gitops(kubesettle::ObjectName::new("application", "shop"), &options).await?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`wait`](Self::wait). It is also [`Error::Failed`](crate::Error::Failed) if the controller cannot apply
    /// the commit, or a later commit has reverted it.
    pub fn wait_for_gitops(&self, targets: impl Into<Targets>, options: &GitOpsOptions) -> Operation {
        self.follow_gitops(targets.into(), options.clone(), Until::Settled)
    }

    /// Checks once, by the same rules as [`Self::wait_for_gitops`].
    ///
    /// # Errors
    ///
    /// As for [`status`](Self::status).
    pub fn gitops_status(&self, targets: impl Into<Targets>, options: &GitOpsOptions) -> Operation {
        self.follow_gitops(targets.into(), options.clone(), Until::FirstVerdicts)
    }

    fn follow_gitops(&self, targets: Targets, options: GitOpsOptions, until: Until) -> Operation {
        Operation::new(until.success(), |on_update| wait(self.clone(), targets, options, until, on_update))
    }
}

async fn wait(
    cluster: Cluster,
    targets: Targets,
    options: GitOpsOptions,
    until: Until,
    mut on_update: OnUpdate,
) -> Result<Report, InputError> {
    if !options.wait.conditions.is_empty() {
        return Err(InputError::new("what Argo CD or Flux deploys is judged by its kinds, so it takes no conditions"));
    }
    let (mut driver, resolver) = cluster.begin(targets.manifests(), &options.wait, Goal::Settled)?;
    let mut commit = None;
    if let Some(name) = &options.commit {
        let git = Git::new(options.checkout);
        let found = match driver.prepare(async { Ok(git.commit(name).await?) }, &mut on_update).await? {
            Prepared::Ready(found) => found,
            Prepared::Ended(report) => return Ok(report),
        };
        commit = Some(found.clone());
        driver.extension = Arc::new(Checkout { git, commit: found });
    }
    driver.members_transport = options.members_cluster.as_ref().map(|members| members.transport.clone());
    driver.notes = targets.notes()?;
    let task = async {
        let subjects = resolver.subjects(&targets, if_unserved(&options.wait, &Goal::Settled, until)).await?;
        if let Some(other) = resources(&subjects).find(|resource| DeployerKind::of(resource).is_none()) {
            let kinds = "Argo CD's Applications and Flux's Kustomizations and HelmReleases";
            return Err(InputError::new(format!(
                "only {kinds} deploy a commit, and not {}",
                other.crd_name().trim_end_matches('.')
            ))
            .into());
        }
        let checks_once = until == Until::FirstVerdicts;
        let members_cluster = options.members_cluster.map(|Cluster { context, server, .. }| MembersCluster {
            context: context.unwrap_or_default(),
            server: server.unwrap_or_default(),
        });
        Ok(Task::GitOps(Box::new(GitOpsWait {
            subjects,
            checks_once,
            commit,
            refreshes: options.refresh,
            members_cluster,
        })))
    };
    driver.run(task, on_update).await
}

/// The task of a wait that has no options for GitOps. It still follows what Argo CD or Flux deploys to its members.
pub fn task_of_plain_wait(subjects: Subjects, checks_once: bool) -> Task {
    let is_only_named = |target: &TargetSpec| target.is_only_named() && matches!(target.goal, Goal::Settled);
    let follows_members = match &subjects {
        Subjects::Objects(targets) => targets.iter().all(is_only_named),
        Subjects::Selected(_, _, goal) => matches!(goal, Goal::Settled),
    };
    if follows_members && resources(&subjects).any(|resource| DeployerKind::of(resource).is_some()) {
        let wait = GitOpsWait { subjects, checks_once, commit: None, refreshes: false, members_cluster: None };
        return Task::GitOps(Box::new(wait));
    }
    Task::Wait { subjects, checks_once }
}

fn resources(subjects: &Subjects) -> Box<dyn Iterator<Item = &Resource> + '_> {
    match subjects {
        Subjects::Objects(targets) => Box::new(targets.iter().map(|target| &target.resource)),
        Subjects::Selected(resources, ..) => Box::new(resources.iter()),
    }
}

struct Checkout {
    git: Git,
    commit: Commit,
}

impl Extension for Checkout {
    fn ancestry(&self, request: AncestryRequest) -> BoxFuture<'_, Ancestry> {
        async move { self.git.ancestry(&self.commit, &request).await }.boxed()
    }
}
