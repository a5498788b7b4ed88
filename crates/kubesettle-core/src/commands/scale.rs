//! `scale`: sets the replicas of each object, and waits until it has them.

use super::scaler::{Intent, Scaler, supervise};
use crate::Report;
use crate::session::tracking::Tracking;
use crate::session::{Session, join_all};
use crate::spec::target::TargetSpec;
use crate::tracker::Tracker;

/// A number of replicas, and what must hold before it is set.
#[derive(Clone, Debug)]
pub struct ScaleSpec {
    /// The number to set.
    pub replicas: usize,
    /// The number that it must have now.
    pub current: Option<usize>,
    /// The `resourceVersion` that it must have now.
    pub version: Option<String>,
}

pub async fn scale(session: &Session, targets: Vec<TargetSpec>, order: ScaleSpec) -> Report {
    let tracking = Tracking::new(session);
    let scalers: Vec<_> = targets.into_iter().map(|target| Scaler::new(&tracking, target, Intent::Staying)).collect();
    let work = async {
        join_all(scalers.iter().map(|scaler| scaler.scale(order.clone())).collect()).await;
        tracking
            .until(|tracker, now| if scalers.iter().all(Scaler::is_idle) { tracker.conclude(now) } else { None })
            .await
    };
    let ending = supervise(&tracking, &scalers, Tracker::early_outcome, work).await;
    ending.into_report(scalers.iter().map(Scaler::report).collect(), None)
}
