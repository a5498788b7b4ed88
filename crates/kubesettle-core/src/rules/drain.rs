//! How long an old pod is waited for once all else holds. It still answers on its address until it has stopped.

use std::collections::BTreeSet;
use std::time::Duration;

use super::{Context, History, Related, Verdict};
use crate::WarningName;
use crate::model::interest::Filter;
use crate::model::resource::NODES;
use crate::model::store::Seen;
use crate::model::time::Moment;
use crate::model::views::pod::Pod;
use crate::status::Condition;

/// A longer grace period is meant for a drain that goes on after the deploy.
const MAX_AWAITED_GRACE_PERIOD: Duration = Duration::from_secs(300);
/// The wait for a pod with a longer grace period, and for one that nothing has asked to stop.
const SHORT_WAIT: Duration = Duration::from_secs(60);
/// How long a kubelet may take to kill a pod whose grace period is over, and to report that.
const KILL_MARGIN: Duration = Duration::from_secs(30);
/// Most pods stop sooner, so their nodes are not read before then.
const READ_NODES_AFTER: Duration = Duration::from_secs(10);
/// More nodes would be read as a list of all nodes. The pods of a lost node remain when the others have gone.
const MAX_NODES_READ: usize = 4;

/// The wait for the old pods of a target that has otherwise settled.
#[derive(Clone, Debug)]
pub struct Drain {
    /// When the target passes with the warning.
    pub ends: Moment,
    /// The nodes whose loss would end the wait.
    nodes: BTreeSet<String>,
}

impl Drain {
    /// The wait for these pods.
    pub fn of_pods<'a>(pods: impl IntoIterator<Item = &'a Seen>, cx: &Context<'_>) -> Self {
        let mut drain = Self { ends: Moment::default(), nodes: BTreeSet::new() };
        for pod in pods.into_iter().map(|seen| Pod(&seen.object)) {
            drain.nodes.extend(pod.node_name().map(str::to_owned));
            if !is_on_a_lost_node(pod, cx) {
                drain.ends = drain.ends.max(end_of_wait(pod, cx));
            }
        }
        drain
    }

    /// The wait for pods that we cannot see, and that have this grace period.
    pub fn of_unseen_pods(grace_period: Duration, cx: &Context<'_>) -> Self {
        Self { ends: start(cx) + max_wait(grace_period), nodes: BTreeSet::new() }
    }

    /// The next moment at which the target must be judged again.
    pub fn next_wake(&self, since: Moment, now: Moment) -> Moment {
        let nodes_due = since + READ_NODES_AFTER;
        if now < nodes_due && !self.nodes.is_empty() { nodes_due.min(self.ends) } else { self.ends }
    }

    /// The nodes that should be watched by now.
    pub fn related(&self, history: &History, now: Moment) -> Related {
        let is_due = history.draining_since.is_some_and(|since| since + READ_NODES_AFTER <= now);
        if !is_due || self.nodes.len() > MAX_NODES_READ {
            return Vec::new();
        }
        self.nodes.iter().map(|name| (NODES, Filter::Name(name.clone()))).collect()
    }
}

impl Verdict {
    /// Makes a pass wait for old pods, and then carry the warning.
    pub fn after_drain(self, drain: Drain, message: String) -> Self {
        if !self.settled {
            return self;
        }
        Self { drain: Some(Box::new(drain)), ..self }.warn(WarningName::Undrained, message)
    }
}

/// When the wait began.
fn start(cx: &Context<'_>) -> Moment {
    cx.history.draining_since.unwrap_or(cx.now.moment)
}

fn max_wait(grace_period: Duration) -> Duration {
    if grace_period > MAX_AWAITED_GRACE_PERIOD { SHORT_WAIT } else { grace_period + KILL_MARGIN }
}

fn end_of_wait(pod: Pod<'_>, cx: &Context<'_>) -> Moment {
    let Some(asked_at) = pod.0.deletion_asked_at() else { return start(cx) + SHORT_WAIT };
    let wait = max_wait(pod.0.deletion_grace_period());
    let by_watching = start(cx) + wait;
    cx.when_surely_past(asked_at, wait).map_or(by_watching, |by_server| by_server.min(by_watching))
}

fn is_on_a_lost_node(pod: Pod<'_>, cx: &Context<'_>) -> bool {
    let Some(name) = pod.node_name() else { return false };
    let read = cx.related.iter().find(|(interest, _)| interest.resource == NODES && interest.name() == Some(name));
    let Some((_, nodes)) = read else { return pod.was_marked_unready_for_its_node() };
    let Some(node) = nodes.get(None, name) else { return true };
    // The kubelet of a node that says `False` still reports, and can stop its pods.
    Condition::find(node.object.status(), "Ready").is_some_and(|ready| !ready.is_true() && !ready.is_false())
}
