//! `wait --release` and `status --release`: the objects of the latest revision, and how that revision has ended.

use std::collections::HashSet;
use std::time::Duration;

use kubesettle_core::internal::task::{Record, StoredRevision, Task};
use kubesettle_core::internal::tracker::Subjects;
use tokio::time::sleep;

use super::tasks::ReleaseTasks;
use super::{failure, not_found, release_id};
use crate::client::api::{Discovery, EarlyExit};
use crate::client::resolve::{IfUnserved, ResolveError, Resolver};
use crate::commands::operation::OnUpdate;
use crate::commands::wait::Until;
use crate::driver::Driver;
use crate::{InputError, Manifests, Outcome, Report, RevisionStatus, Targets, WaitOptions};

const POLL_INTERVAL: Duration = Duration::from_secs(1);

pub async fn wait(
    name: &str,
    (driver, resolver): (Driver, Resolver),
    options: &WaitOptions,
    until: Until,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    if options.goal()?.is_gone() {
        return Err(InputError::new("to see a release go, use delete, which waits for it"));
    }
    let id = release_id(name, resolver.namespace())?;
    let resolver = resolver.allowing_other_namespaces();
    let tasks = ReleaseTasks::new(id.clone(), &driver, resolver.clone());
    let discovery = driver.discovery();
    let mut verdict_of_record = None;
    let task = async {
        let revision = ended_revision(&tasks, &discovery, until, options.criteria.must_exist).await?;
        // The pods of the revision before can print its Secrets. If its manifests are damaged, the wait still works.
        if let Some(settled) = tasks.store.record().await.last_settled() {
            drop(tasks.stored_manifests(settled.number, &discovery).await);
        }
        let (manifests, _) = tasks.stored_manifests(revision.number, &discovery).await?;
        let about = format!("revision {} of {id}", revision.number);
        verdict_of_record = match revision.status {
            RevisionStatus::InProgress => Some((Outcome::Unsettled, format!("{about} is being deployed"))),
            RevisionStatus::Settled | RevisionStatus::Unpruned => None,
            RevisionStatus::Failed => Some((Outcome::Failed, format!("{about} has failed"))),
            status if manifests.has_hooks() => {
                Some((Outcome::Failed, format!("{about} has the status {status}, and its hooks may not have run")))
            }
            // An object can match its manifest and still lack a restart, or have a field that the manifest has dropped.
            status if may_lack_a_write(&tasks.store.record().await, &manifests) => Some((
                Outcome::Failed,
                format!("{about} has the status {status}, and may not have written all its objects"),
            )),
            // The objects of a deploy that has run out of time can still settle.
            _ => None,
        };
        let checks_once = until == Until::FirstVerdicts || verdict_of_record.is_some();
        let lasting = manifests.lasting();
        let lasting = if revision.status.has_settled() { lasting.without_jobs() } else { lasting };
        let subjects = if lasting.is_empty() {
            Subjects::Objects(Vec::new())
        } else {
            let if_unserved = if checks_once { IfUnserved::DoNotWait } else { IfUnserved::Wait };
            resolver.subjects(&Targets::Manifests(lasting), if_unserved).await?
        };
        Ok(Task::Wait { subjects, checks_once })
    };
    let mut report = driver.run(task, on_update).await?;
    if let Some((outcome, cause)) = verdict_of_record {
        if matches!(report.outcome, Outcome::Settled | Outcome::Unsettled) {
            report.outcome = outcome;
        }
        report.add_to_cause(cause);
    }
    Ok(report)
}

fn may_lack_a_write(record: &Record, manifests: &Manifests) -> bool {
    let wanted: HashSet<_> = manifests.all().map(|manifest| (&manifest.kind, &manifest.name)).collect();
    record.members.iter().any(|member| member.pending_write.is_some() && wanted.contains(&(&member.kind, &member.name)))
}

/// The latest revision. A wait goes on until there is one and its runner has finished with it.
async fn ended_revision(
    tasks: &ReleaseTasks,
    discovery: &Discovery,
    until: Until,
    must_exist: bool,
) -> Result<StoredRevision, ResolveError> {
    let id = &tasks.store.id;
    // The wait stays with one revision, or the rollback of a failed deploy would pass for its success.
    let mut followed = None;
    loop {
        let record = tasks.store.load_unlocked(tasks.requests(discovery)).await?;
        let revision = followed.and_then(|number| record.revision(number)).or(record.revisions.last());
        let obstacle = match revision {
            Some(revision) if revision.status == RevisionStatus::InProgress && until == Until::Settled => {
                followed = Some(revision.number);
                format!("{} is deploying revision {} of {id}", revision.runner, revision.number)
            }
            Some(revision) => return Ok(revision.clone()),
            None if must_exist => return Err(failure(not_found(id))),
            None if until == Until::FirstVerdicts => {
                return Err(ResolveError::Cluster(EarlyExit(Outcome::Unsettled, not_found(id))));
            }
            None => not_found(id),
        };
        discovery.report_delay(obstacle, "waiting");
        sleep(POLL_INTERVAL).await;
    }
}
