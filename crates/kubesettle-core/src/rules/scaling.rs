//! A workload that we have scaled has settled when it has the very number of replicas that we asked for.

use super::pod_health::shortfall;
use super::verdict::{counted, named};
use super::{Context, Pods, Rule, Verdict, unobserved};
use crate::json::Json;
use crate::model::interest::Filter;
use crate::model::object::ResourceVersion;
use crate::model::resource::{PODS, Resource, STATEFUL_SETS};
use crate::model::store::Seen;
use crate::model::views::scale::Scale;
use crate::model::views::workload::{StatefulSet, Workload};
use crate::{Basis, WarningName};

/// What a command has asked of a workload.
#[derive(Clone, Debug, Default)]
pub struct Scaling {
    pub wanted: usize,
    /// The number that a write under way will set.
    pub next: Option<usize>,
    /// Whether its pods are on their way out, so that only their number counts.
    pub is_leaving: bool,
    /// For a kind that has no rule for its pods: its scale, and the version of the object that was known before that.
    pub reading: Option<(Json, ResourceVersion)>,
}

/// Which pods a controller removes when it is scaled down.
#[derive(Clone, Debug, PartialEq)]
pub enum Victims {
    UnreadyFirst,
    /// From the end of this list, which says whether each replica is ready.
    LastFirst(Vec<bool>),
    Unknown,
}

/// A workload's pods, counted.
#[derive(Clone, Debug, PartialEq)]
pub struct ReplicaCounts {
    pub wanted: usize,
    /// Those that have not ended and are not being deleted.
    pub staying: usize,
    pub stopping: usize,
    /// Those that can be relied on to serve.
    pub ready: usize,
    pub victims: Victims,
    /// Whether the pods were seen, or only the controller's counts.
    pub is_from_pods: bool,
}

impl ReplicaCounts {
    /// The most pods that it may be running, counting those that its controller has yet to create.
    pub fn most_alive(&self) -> usize {
        self.staying.max(self.wanted).saturating_add(self.stopping)
    }

    /// How many of its ready pods are sure to be left if it is scaled down to this.
    pub fn ready_at(&self, replicas: usize) -> usize {
        match &self.victims {
            Victims::UnreadyFirst => self.ready.min(replicas),
            Victims::LastFirst(all) => self.ready.saturating_sub(all.iter().skip(replicas).filter(|it| **it).count()),
            Victims::Unknown => self.ready.saturating_sub(self.wanted.saturating_sub(replicas)),
        }
    }
}

impl Scaling {
    fn scale(&self) -> Option<Scale<'_>> {
        self.reading.as_ref().map(|(scale, _)| Scale(scale))
    }

    /// The pods that only its scale leads to.
    pub fn related(&self) -> Option<(Resource, Filter)> {
        Some((PODS, Filter::Labels(self.scale()?.selector()?)))
    }

    /// Puts the verdict of the kind's rule together with the replicas.
    pub fn judge(&self, by_rule: Verdict, rule: &Rule, cx: &Context<'_>) -> Verdict {
        if let Some(next) = self.next {
            return Verdict::progressing(format!("it is to be scaled from {} to {next}", self.wanted));
        }
        let present = self.scale().map_or(Workload(cx.object()).wanted(), Scale::wanted);
        if present != self.wanted {
            return Verdict::failed(format!("superseded: someone else has scaled it to {present}"));
        }
        let pods = match self.scale() {
            None => rule.pods.and_then(|pods| pods(cx)),
            Some(scale) => cx
                .related(&PODS)
                .zip(scale.selector())
                .map(|(pods, selector)| Pods::unrevised(pods.select(cx.object().namespace(), &selector), |_| true)),
        };
        let census = self.count(pods.as_ref(), by_rule.settled, cx);
        let lag = match &self.reading {
            None => unobserved(cx),
            Some((_, version)) => (version != cx.object().version()).then(|| Verdict::progressing("reading its scale")),
        };
        let wake = pods.iter().flat_map(staying).filter_map(|pod| shortfall(pod, cx)?.wake).chain(by_rule.wake).min();
        let census_counts = lag.is_none();
        let verdict = match self.scale() {
            _ if self.is_leaving => leaving(&census, pods.as_ref()),
            None => by_rule,
            Some(scale) => custom(by_rule, scale, &census, pods.as_ref()),
        };
        let verdict = lag.filter(|_| verdict.settled).unwrap_or(verdict);
        Verdict { census: census_counts.then(|| Box::new(census)), wake, ..verdict }
    }

    fn count(&self, pods: Option<&Pods<'_>>, has_settled: bool, cx: &Context<'_>) -> ReplicaCounts {
        let counts = Workload(cx.object()).counts();
        let (reported, available) = match self.scale() {
            None => (counts.total, counts.available),
            Some(scale) if pods.is_some() || has_settled => (scale.reported(), scale.reported()),
            Some(scale) => (scale.reported(), 0),
        };
        let ready: Option<Vec<_>> = pods.map(|it| staying(it).filter(|pod| shortfall(pod, cx).is_none()).collect());
        let victims = match &ready {
            _ if self.reading.is_some() => Victims::Unknown,
            Some(ready) if *cx.resource == STATEFUL_SETS => {
                let indexes: Vec<_> =
                    ready.iter().filter_map(|pod| StatefulSet(cx.object()).index_of(&pod.object)).collect();
                let mut all = vec![false; indexes.iter().max().map_or(0, |last| last + 1)];
                indexes.into_iter().for_each(|index| all[index] = true);
                Victims::LastFirst(all)
            }
            None if *cx.resource == STATEFUL_SETS => Victims::Unknown,
            _ => Victims::UnreadyFirst,
        };
        ReplicaCounts {
            wanted: self.wanted,
            staying: pods.map_or(reported, |pods| staying(pods).count()),
            stopping: pods.map_or(0, |pods| pods.draining.len()),
            // The status also covers `minReadySeconds`.
            ready: ready.map_or(available, |ready| ready.len().min(available)).min(self.wanted),
            victims,
            is_from_pods: pods.is_some(),
        }
    }
}

fn staying<'a>(pods: &Pods<'a>) -> impl Iterator<Item = &'a Seen> {
    pods.current.iter().chain(&pods.kept).chain(&pods.old).copied()
}

/// There is no limit on this wait, as there is for the old pods of a rollout: what comes next must not overlap them.
fn leaving(census: &ReplicaCounts, pods: Option<&Pods<'_>>) -> Verdict {
    match (census.staying.saturating_sub(census.wanted), pods.map(|pods| &pods.draining)) {
        (0, Some(stopping)) if !stopping.is_empty() => {
            Verdict::progressing(format!("{} stopping", named(stopping.iter().map(|pod| pod.object.name()), "pod")))
        }
        (0, _) if census.staying == 0 => Verdict::ready("no pods are left"),
        (0, _) => Verdict::ready(format!("{} left", counted(census.staying, "pod"))),
        (surplus, _) => Verdict::progressing(format!("{} not yet stopped", counted(surplus, "pod"))),
    }
}

/// The conditions of a custom resource can be about the replicas before, so its pods must agree.
fn custom(by_rule: Verdict, scale: Scale<'_>, census: &ReplicaCounts, pods: Option<&Pods<'_>>) -> Verdict {
    let wanted = counted(census.wanted, "replica");
    if scale.reported() != census.wanted && by_rule.state != crate::State::Failed {
        return Verdict::progressing(format!("its controller reports {} of {wanted}", scale.reported()));
    }
    if !by_rule.settled {
        return by_rule;
    }
    let Some(pods) = pods else {
        return by_rule.warn(WarningName::SkippedCheck, "its pods were not seen, so its controller's count decides");
    };
    if census.ready < census.wanted {
        return Verdict::progressing(format!("{} of {} ready", census.ready, counted(census.wanted, "pod")));
    }
    match leaving(census, Some(pods)) {
        unsettled if !unsettled.settled => unsettled,
        _ => Verdict { basis: Basis::Convention, ..Verdict::ready(format!("{} of {wanted} ready", census.ready)) },
    }
}
