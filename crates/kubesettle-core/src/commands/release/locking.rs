//! Runs a change to a release while its Lease is ours.
//!
//! If a renewal comes late, the driver holds back all writes until the next one. A renewal that is accepted shows that
//! nobody else has had the Lease meanwhile, so the work can then go on where it was.

use super::calls::out_of_time;
use crate::json::json;
use crate::model::resource::{LEASES, NAMESPACES};
use crate::session::lock::{Lock, LockError};
use crate::session::request::{RequestError, Verb};
use crate::session::{Either, Ending, Session, alongside, first};
use crate::spec::target::TargetSpec;
use crate::task::release::{ReleaseAction, ReleaseSpec};
use crate::{Change, Outcome, Report, Update};

/// `start_work` is called at most once, when the Lease has been taken.
pub async fn with_lock<F: Future<Output = Result<Report, Ending>>>(
    session: &Session,
    spec: &ReleaseSpec,
    start_work: impl Fn() -> F,
) -> Result<Report, Ending> {
    let creates_namespace = matches!(&spec.action, ReleaseAction::Deploy(settings) if settings.creates_namespace);
    let mut result = hold(session, spec, &start_work).await;
    if creates_namespace && matches!(result, Err(LockError::NamespaceNotFound(_))) {
        create_namespace(session, &spec.id.namespace).await?;
        result = hold(session, spec, &start_work).await;
    }
    result.unwrap_or_else(|error| {
        let cause = match error {
            LockError::NamespaceNotFound(reason) => {
                format!("cannot store {}: {reason}; create it, or give --create-namespace", spec.id)
            }
            other => other.to_string(),
        };
        Err(Ending::new(Outcome::Failed, cause))
    })
}

/// The work is dropped before the lock. In a plan, dropping the lock lifts its limit on the requests that are left.
async fn hold<F: Future<Output = Result<Report, Ending>>>(
    session: &Session,
    spec: &ReleaseSpec,
    start_work: impl Fn() -> F,
) -> Result<Result<Report, Ending>, LockError> {
    let lease = TargetSpec::named(LEASES, &spec.id.namespace, &spec.id.object_name());
    let lock = Lock::new(session, lease, &spec.runner);
    let work_in_turn = async {
        let turn = session.within_limits(session.until(|| lock.term())).await;
        turn.map_err(|ending| Ending { cause: ending.cause.or_else(|| Some(lock.obstacle())), ..ending })?;
        start_work().await
    };
    let work_and_unlock = async {
        let result = match first(session.until(|| lock.error()), work_in_turn).await {
            Either::Left(error) => return Err(error),
            Either::Right(result) => result,
        };
        let is_deleted = matches!(spec.action, ReleaseAction::Delete { .. })
            && result.as_ref().is_ok_and(|report| report.outcome == Outcome::Settled);
        lock.stop_renewing();
        let unlock = async {
            if !(is_deleted && lock.delete().await) {
                lock.release().await;
            }
        };
        first(unlock, out_of_time(session, session.now().moment)).await;
        Ok(result)
    };
    alongside(lock.keep(), work_and_unlock).await
}

async fn create_namespace(session: &Session, name: &str) -> Result<(), Ending> {
    let namespace = TargetSpec::named(NAMESPACES, "", name);
    let body = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}});
    let on_retry = |reason| session.notify(Update::notice_about(namespace.reference(), reason));
    match session.within_limits(session.call(Verb::Create(body), &namespace, on_retry)).await? {
        Ok(_) => session.notify(Update::Written { object: namespace.reference(), change: Change::Created }),
        // Another runner was quicker.
        Err(RequestError::Conflict) => {}
        Err(error) => return Err(Ending::new(Outcome::Failed, format!("cannot create namespace {name}: {error}"))),
    }
    Ok(())
}
