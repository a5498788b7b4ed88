//! A workload that we have scaled has settled when it has exactly the number of replicas that we asked for.

use super::phrases::{counted, named};
use super::pod_health::why_not_ready;
use super::{Context, Pods, Rule, Verdict, unobserved};
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::ResourceVersion;
use crate::model::resource::{PODS, Resource, STATEFUL_SETS};
use crate::model::store::Seen;
use crate::model::views::scale::Scale;
use crate::model::views::workload::{StatefulSet, Workload};
use crate::{Basis, State, WarningName};

/// What a command has asked of a workload.
#[derive(Clone, Debug, Default)]
pub struct Scaling {
    pub wanted: usize,
    /// The number that a write in flight will set.
    pub next: Option<usize>,
    /// Whether its pods are on their way out, so that only their number counts.
    pub is_leaving: bool,
    /// For a kind that has no rule for its pods: its scale, and the version of the object that was known before that.
    pub reading: Option<(Json, ResourceVersion)>,
}

/// Which pods a controller removes when it is scaled down.
#[derive(Clone, Debug, PartialEq)]
pub enum ScaleDownOrder {
    UnreadyFirst,
    /// As a StatefulSet does. The list says for each ordinal whether its pod is ready.
    HighestOrdinalFirst(Vec<bool>),
    Unknown,
}

/// A workload's pods, counted.
#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaCounts {
    pub wanted: usize,
    /// The pods that have not ended and are not being deleted.
    pub staying: usize,
    pub stopping: usize,
    /// The pods that can be relied on to serve.
    pub ready: usize,
    pub scale_down_order: ScaleDownOrder,
    /// Whether the pods were seen, or only the controller's counts.
    pub is_from_pods: bool,
}

impl ReplicaCounts {
    /// The most pods that it may be running, counting those that its controller has yet to create.
    pub fn max_pods(&self) -> usize {
        self.staying.max(self.wanted).saturating_add(self.stopping)
    }

    /// How many of its ready pods are sure to be left if it is scaled down to this.
    pub fn ready_at(&self, replicas: usize) -> usize {
        match &self.scale_down_order {
            ScaleDownOrder::UnreadyFirst => self.ready.min(replicas),
            ScaleDownOrder::HighestOrdinalFirst(all) => {
                self.ready.saturating_sub(all.iter().skip(replicas).filter(|is_ready| **is_ready).count())
            }
            ScaleDownOrder::Unknown => self.ready.saturating_sub(self.wanted.saturating_sub(replicas)),
        }
    }
}

impl Scaling {
    fn scale(&self) -> Option<Scale<'_>> {
        self.reading.as_ref().map(|(scale, _)| Scale(scale))
    }

    /// The pods to watch for a kind whose selector is only in its `scale` subresource.
    pub fn related(&self) -> Option<(Resource, Filter)> {
        Some((PODS, Filter::Labels(self.scale()?.selector()?)))
    }

    /// Combines the verdict of the kind's rule with the number of replicas.
    pub fn judge(&self, by_rule: Verdict, rule: &Rule, cx: &Context<'_>) -> Verdict {
        if let Some(next) = self.next {
            return Verdict::progressing(format!("it is to be scaled from {} to {next}", self.wanted));
        }
        let present = self.scale().map_or(Workload(cx.object()).wanted(), Scale::wanted);
        if present != self.wanted {
            return Verdict::failed(format!("superseded: someone else has scaled it to {present}"));
        }
        let pods = self.pods(rule, cx);
        let counts = self.count(pods.as_ref(), by_rule.settled, cx);
        let wake =
            pods.iter().flat_map(staying).filter_map(|pod| why_not_ready(pod, cx)?.wake).chain(by_rule.wake).min();
        let verdict = match self.scale() {
            _ if self.is_leaving => judge_scale_down(&counts, pods.as_ref()),
            None => by_rule,
            Some(scale) => judge_custom_resource(by_rule, scale, &counts, pods.as_ref()),
        };
        match self.outdated_status(cx) {
            Some(waiting) if verdict.settled => Verdict { replica_counts: None, wake, ..waiting },
            Some(_) => Verdict { replica_counts: None, wake, ..verdict },
            None => Verdict { replica_counts: Some(Box::new(counts)), wake, ..verdict },
        }
    }

    /// `None` if they cannot be read.
    fn pods<'a>(&self, rule: &Rule, cx: &Context<'a>) -> Option<Pods<'a>> {
        let Some(scale) = self.scale() else { return rule.pods?(cx) };
        Some(Pods::all_current(cx.related(&PODS)?.select(cx.object().namespace(), &scale.selector()?)))
    }

    /// The verdict to wait with, if the status or the scale is about an earlier version of the object.
    fn outdated_status(&self, cx: &Context<'_>) -> Option<Verdict> {
        match &self.reading {
            None => unobserved(cx),
            Some((_, version)) if version == cx.object().version() => None,
            Some(_) => Some(Verdict::progressing("reading its scale")),
        }
    }

    fn count(&self, pods: Option<&Pods<'_>>, has_settled: bool, cx: &Context<'_>) -> ReplicaCounts {
        let counts = Workload(cx.object()).counts();
        let (reported, available) = match self.scale() {
            None => (counts.total, counts.available),
            Some(scale) if pods.is_some() || has_settled => (scale.reported(), scale.reported()),
            Some(scale) => (scale.reported(), 0),
        };
        let ready: Option<Vec<_>> =
            pods.map(|pods| staying(pods).filter(|pod| why_not_ready(pod, cx).is_none()).collect());
        let scale_down_order = match &ready {
            _ if self.reading.is_some() => ScaleDownOrder::Unknown,
            Some(ready) if *cx.resource == STATEFUL_SETS => {
                let indexes: Vec<_> =
                    ready.iter().filter_map(|pod| StatefulSet(cx.object()).index_of(&pod.object)).collect();
                let mut all = vec![false; indexes.iter().max().map_or(0, |last| last + 1)];
                for index in indexes {
                    all[index] = true;
                }
                ScaleDownOrder::HighestOrdinalFirst(all)
            }
            None if *cx.resource == STATEFUL_SETS => ScaleDownOrder::Unknown,
            _ => ScaleDownOrder::UnreadyFirst,
        };
        ReplicaCounts {
            wanted: self.wanted,
            staying: pods.map_or(reported, |pods| staying(pods).count()),
            stopping: pods.map_or(0, |pods| pods.draining.len()),
            // The status also covers `minReadySeconds`.
            ready: ready.map_or(available, |ready| ready.len().min(available)).min(self.wanted),
            scale_down_order,
            is_from_pods: pods.is_some(),
        }
    }
}

fn staying<'a>(pods: &Pods<'a>) -> impl Iterator<Item = &'a Seen> {
    pods.current.iter().chain(&pods.kept).chain(&pods.old).copied()
}

/// This wait has no limit, unlike that for the old pods of a rollout, since what comes next must not overlap the pods.
fn judge_scale_down(counts: &ReplicaCounts, pods: Option<&Pods<'_>>) -> Verdict {
    let surplus = counts.staying.saturating_sub(counts.wanted);
    if surplus > 0 {
        return Verdict::progressing(format!("{} not yet stopped", counted(surplus, "pod")));
    }
    if let Some(pods) = pods
        && !pods.draining.is_empty()
    {
        let names = pods.draining.iter().map(|pod| pod.object.name());
        return Verdict::progressing(format!("{} stopping", named(names, "pod")));
    }
    if counts.staying == 0 {
        return Verdict::ready("no pods are left");
    }
    Verdict::ready(format!("{} left", counted(counts.staying, "pod")))
}

/// The conditions of a custom resource can be about the previous number of replicas, so its pods must agree.
fn judge_custom_resource(
    by_rule: Verdict,
    scale: Scale<'_>,
    counts: &ReplicaCounts,
    pods: Option<&Pods<'_>>,
) -> Verdict {
    let wanted = counted(counts.wanted, "replica");
    if scale.reported() != counts.wanted && by_rule.state != State::Failed {
        return Verdict::progressing(format!("its controller reports {} of {wanted}", scale.reported()));
    }
    if !by_rule.settled {
        return by_rule;
    }
    if pods.is_none() {
        return by_rule.warn(WarningName::SkippedCheck, "its pods were not seen, so its controller's count decides");
    }
    if counts.ready < counts.wanted {
        return Verdict::progressing(format!("{} of {} ready", counts.ready, counted(counts.wanted, "pod")));
    }
    let scale_down = judge_scale_down(counts, pods);
    if !scale_down.settled {
        return scale_down;
    }
    Verdict { basis: Basis::Convention, ..Verdict::ready(format!("{} of {wanted} ready", counts.ready)) }
}
