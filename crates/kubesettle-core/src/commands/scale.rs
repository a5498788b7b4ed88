//! `scale`: sets the replicas of each object, and waits until it has them.

use super::scaler::{Intent, Scaler, supervise};
use crate::Report;
use crate::session::tracking::Tracking;
use crate::session::{Session, join_all};
use crate::spec::target::TargetSpec;
use crate::task::scale::ScaleSpec;
use crate::tracker::Tracker;

pub async fn scale(session: &Session, targets: Vec<TargetSpec>, spec: ScaleSpec) -> Report {
    let tracking = Tracking::new(session);
    let scalers: Vec<_> = targets.into_iter().map(|target| Scaler::new(&tracking, target, Intent::Staying)).collect();
    let work = async {
        join_all(scalers.iter().map(|scaler| scaler.scale(spec.clone())).collect()).await;
        tracking
            .until(|tracker, now| if scalers.iter().all(Scaler::is_idle) { tracker.conclude(now) } else { None })
            .await
    };
    let ending = supervise(&tracking, &scalers, Tracker::early_outcome, work).await;
    ending.into_report(scalers.iter().map(Scaler::report).collect(), None)
}
