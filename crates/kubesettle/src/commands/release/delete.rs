//! `delete --release`.

use std::sync::Arc;

use kubesettle_core::internal::task::{DeleteSettings, ReleaseAction};

use super::tasks::ReleaseTasks;
use super::{not_found, release_id};
use crate::client::api::EarlyExit;
use crate::client::resolve::{ResolveError, Resolver};
use crate::commands::operation::OnUpdate;
use crate::driver::Driver;
use crate::{InputError, Outcome, Report};

pub async fn delete(
    name: &str,
    (mut driver, resolver): (Driver, Resolver),
    settings: DeleteSettings,
    runs_hooks: bool,
    on_update: OnUpdate,
) -> Result<Report, InputError> {
    if settings.no_wait {
        return Err(InputError::new(
            "the deletion of a release must wait, since its record lists each object until it has gone",
        ));
    }
    if settings.with_contents {
        return Err(InputError::new("a release never deletes a namespace or a CRD; delete those by name afterwards"));
    }
    let id = release_id(name, resolver.namespace())?;
    let tasks = Arc::new(ReleaseTasks::new(id.clone(), &driver, resolver));
    driver.extension = tasks.clone();

    let discovery = driver.discovery();
    let task = async {
        let requests = tasks.requests(&discovery);
        let (record, helm) = tokio::join!(tasks.store.load(requests), tasks.list_helm(requests));
        let record = record?;
        if !tasks.store.exists().await {
            let exit = if settings.must_exist {
                EarlyExit(Outcome::Failed, not_found(&id))
            } else {
                EarlyExit(Outcome::Settled, String::new())
            };
            return Err(ResolveError::Cluster(exit));
        }
        tasks.check_helm(helm, &record, requests).await?;
        if let Some(latest) = record.revisions.last() {
            // This is for the redactor. If the manifests are damaged, only the hooks need them, and say so.
            drop(tasks.stored_manifests(latest.number, &discovery).await);
        }
        // A deletion that was killed at its very end has left an empty record.
        let settings = DeleteSettings { must_exist: false, ..settings };
        Ok(tasks.task(ReleaseAction::Delete { settings, runs_hooks }))
    };
    driver.run(task, on_update).await
}
