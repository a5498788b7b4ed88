//! `run` and `wait --zarf`: steps in order. A plan also holds a Lease and keeps its state, so that it can be resumed.

pub mod dry_run;
mod expectations;
mod expected;
mod final_check;
mod history;
mod jobs;
pub mod state;
mod steps;
mod summary;

use self::state::{StateError, StoredPlan, state_name};
use self::steps::Steps;
use self::summary::Summary;
use crate::model::resource::CONFIG_MAPS;
use crate::session::lock::LockError;
use crate::session::locked_state::{LockedState, LockedStateError};
use crate::session::store::{StateStore, Stored};
use crate::session::{Ending, Session, Shared};
use crate::spec::target::TargetSpec;
use crate::task::plan::{PlanSpec, PlanStorage};
use crate::{Outcome, Report};

pub async fn plan(session: &Session, spec: PlanSpec) -> Report {
    let summary = Shared::default();
    let Some(storage) = &spec.storage else {
        let store = StateStore::in_memory(session);
        let ending = Steps::new(session, &spec, &store, &summary).run().await;
        return report(session, &spec, &store, &summary, ending);
    };
    let config_map = TargetSpec::named(CONFIG_MAPS, &storage.namespace, &state_name(&storage.plan));
    let state = LockedState::new(session, config_map, &storage.runner);
    let store = state.store();
    let resume = || async {
        match read_state(store, storage) {
            Ok(stored) => store.update(|plan| *plan = stored),
            Err(error) => return Ending::new(Outcome::Failed, error.to_string()),
        }
        Steps::new(session, &spec, store, &summary).run().await
    };
    let ending = state.run(resume).await.unwrap_or_else(|error| match error {
        LockedStateError::Lock(LockError::NamespaceNotFound(reason)) => {
            let what = StoredPlan::DESCRIPTION;
            Ending::new(Outcome::Failed, format!("cannot store {what}: {reason}; create it, or give --state-namespace"))
        }
        LockedStateError::Lock(error) => Ending::new(Outcome::Failed, error.to_string()),
        LockedStateError::Store(error) => Ending::new(Outcome::Failed, error.to_string()),
        LockedStateError::GaveUp(ending) => ending,
    });
    report(session, &spec, store, &summary, ending)
}

/// The state to go on from, with this run's parameters.
fn read_state(store: &StateStore<StoredPlan>, storage: &PlanStorage) -> Result<StoredPlan, StateError> {
    let mut stored = match store.live() {
        // A runner that has already restarted the plan, and whose Lease has lapsed since, must not do so again.
        Some(config_map) => StoredPlan::read(&config_map, storage.restarts && !store.is_ours(&config_map))?,
        None => StoredPlan::default(),
    };
    for name in &storage.inherited {
        if stored.parameters.get(name) != storage.parameters.get(name) {
            return Err(StateError::ParameterChanged(name.clone()));
        }
    }
    stored.parameters.clone_from(&storage.parameters);
    stored.state.runner.clone_from(&storage.runner);
    Ok(stored)
}

fn report(
    session: &Session,
    spec: &PlanSpec,
    store: &StateStore<StoredPlan>,
    summary: &Shared<Summary>,
    mut ending: Ending,
) -> Report {
    // Steps stop in the same way for any halt, and the halt has the reason.
    if ending.outcome == Outcome::Interrupted
        && let Some(halt) = session.halt()
    {
        ending = Ending { outcome: halt.outcome, cause: halt.cause.or(ending.cause) };
    }
    let Summary { objects, failed_release, .. } = summary.with(std::mem::take);
    Report {
        release: failed_release,
        plan: spec.storage.as_ref().map(|storage| storage.plan.clone()),
        steps: store.read(|plan| spec.steps.iter().map(|step| plan.step_report(&step.phase, &step.name)).collect()),
        ..ending.into_report(objects, None)
    }
}
