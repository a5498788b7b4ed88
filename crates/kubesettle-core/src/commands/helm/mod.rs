//! `wait --helm` and `status --helm`: the judgement of a revision that Helm deploys.
//!
//! There are two parts, each with a tracker of its own. Until Helm has finished, [`pending`] watches beside it, and can
//! only find that the revision fails. A success rests on the second part, all of whose reads come after Helm's writes.

mod pending;

use std::sync::Arc;

use self::pending::WhilePending;
use super::wait::Wait;
use crate::session::request::{Reply, Request};
use crate::session::{Either, Ending, Session, first, reactive};
use crate::spec::helm_write::{HelmWrite, WriteProgress};
use crate::spec::target::TargetSpec;
use crate::task::helm::{HelmState, HelmUpdate, HelmWait};
use crate::tracker::selection::Subjects;
use crate::{Outcome, Report};

pub async fn wait(session: &Session, spec: HelmWait) -> Report {
    let mut pending = WhilePending::new(&spec);
    let earlier = reactive::run(session, &mut pending).await;
    let Some(deployed) = pending.into_deployed() else { return earlier };

    let mut report = wait_for_members(session, &spec, deployed).await;
    report.objects.splice(..0, earlier.objects);
    report
}

async fn wait_for_members(session: &Session, spec: &HelmWait, deployed: HelmUpdate) -> Report {
    let write = Arc::new(helm_write(spec, &deployed, WriteProgress::Over(deployed.updated_at)));
    let HelmUpdate { message, members, .. } = deployed;
    let members = members.into_iter().map(|member| TargetSpec { helm_write: Some(write.clone()), ..member });
    let mut wait = Wait::new(Subjects::Objects(members.collect()), spec.checks_once);

    let session = &session.with_settings(session.settings().clone());
    match first(until_replaced(session, spec), reactive::run(session, &mut wait)).await {
        Either::Left(cause) => Ending::new(Outcome::Failed, cause).into_report(Vec::new(), None),
        Either::Right(mut report) => {
            if matches!(report.outcome, Outcome::Failed | Outcome::TimedOut) {
                report.add_to_cause(message);
            }
            report
        }
    }
}

fn helm_write(spec: &HelmWait, update: &HelmUpdate, progress: WriteProgress) -> HelmWrite {
    HelmWrite {
        release: spec.id.mark(),
        began_at: update.created_at,
        progress,
        follows_a_failure: update.follows_a_failure,
        may_scale_to_zero: update.members.iter().any(|member| member.resource.is("keda.sh", "ScaledObject")),
    }
}

/// Says why the revision is no longer the deployed one, once it is not.
async fn until_replaced(session: &Session, spec: &HelmWait) -> String {
    if spec.checks_once {
        return std::future::pending().await;
    }
    loop {
        match session.send(Request::HelmUpdate, drop).await {
            Reply::Helm(update) if update.state == HelmState::Deployed => {}
            Reply::Helm(update) => return update.message,
            other => return other.into_refusal(),
        }
    }
}
