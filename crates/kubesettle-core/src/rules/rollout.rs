//! What the workload kinds share: the status and the pods must both show the rollout as done.

use std::time::Duration;

use super::drain::Drain;
use super::pod_health::{Shortfall, shortfall};
use super::verdict::{counted, named};
use super::{Context, Related, Roster, Rule, Verdict};
use crate::WarningName;
use crate::json::text;
use crate::model::interest::Filter;
use crate::model::object::Object;
use crate::model::resource::{AUTOSCALERS, PODS, Resource, STATEFUL_SETS};
use crate::model::store::Seen;
use crate::model::views::autoscaler::Autoscaler;
use crate::model::views::pod::Pod;
use crate::model::views::workload::{Counts, DEFAULT_PROGRESS_DEADLINE, Deployment, StatefulSet, Workload};

/// A pod that is not ready counts as part of a rollout for this long.
const NEW_FOR: Duration = DEFAULT_PROGRESS_DEADLINE;

/// The rule of a workload that owns its pods directly.
pub const fn rule(judge: fn(&Context<'_>) -> Verdict, pods: Roster) -> Rule {
    Rule {
        pods: Some(pods),
        related: |_, live, pinned| related(live, pinned, children(live, &[PODS])),
        offspring: |workload| children(workload, &[PODS]),
        release: |_| Some(&["spec", "template"]),
        pod_labels: |workload| Some(Workload(workload).template_labels()),
        ..Rule::new(judge)
    }
}

/// The objects of these kinds that the workload's selector matches.
pub fn children(workload: &Object, kinds: &[Resource]) -> Related {
    kinds.iter().map(|resource| (resource.clone(), Filter::Labels(Workload(workload).selector()))).collect()
}

pub fn related(live: &Object, pinned: &Object, mut children: Related) -> Related {
    children.extend(was_scaled_to_zero(live, pinned).then(|| (AUTOSCALERS, Filter::all())));
    children
}

fn was_scaled_to_zero(live: &Object, pinned: &Object) -> bool {
    // A Deployment empties its old ReplicaSets as a matter of course.
    let is_retired = live.controller().is_some_and(|owner| owner["kind"] == "Deployment");
    Workload(live).wanted() == 0 && Workload(pinned).wanted() > 0 && !is_retired
}

/// The pods that a workload owns directly, and those still stopping of one that it has replaced under the same name.
pub fn own_pods<'a>(cx: &Context<'a>) -> Option<impl Iterator<Item = &'a Seen> + use<'a>> {
    let (pods, workload) = (cx.related(&PODS)?, cx.object());
    let mut left_over = pods.select(workload.namespace(), &Workload(workload).selector());
    left_over.retain(|Seen { object: pod, .. }| {
        pod.is_terminating()
            && pod.controller_uid().as_ref() != Some(workload.uid())
            && pod.controller().is_some_and(|it| it["kind"] == *cx.resource.kind && it["name"] == workload.name())
    });
    Some(pods.owned_by(workload).chain(left_over))
}

/// The pods of a workload that keeps each revision in a child of the kind `sets`. `None` if we may not read them.
pub fn pods_through<'a>(
    sets: &Resource,
    cx: &Context<'a>,
    current: impl FnOnce(Vec<&'a Object>) -> Option<&'a Object>,
) -> Option<Pods<'a>> {
    let (all_sets, pods) = (cx.related(sets)?, cx.related(&PODS)?);
    let ours = || all_sets.owned_by(cx.object()).map(|set| &*set.object);
    let set = current(ours().collect());
    let current = set.map(|set| set.uid().clone());
    // With a short revision history an old set is deleted while its pods are still stopping.
    let is_orphan = |pod: &Object| {
        pod.is_terminating()
            && pod.controller().is_some_and(|owner| owner["kind"] == *sets.kind)
            && pod.controller_uid().is_some_and(|owner| !all_sets.contains(&owner))
    };
    let selector = Workload(cx.object()).selector();
    let orphans = pods.select(cx.object().namespace(), &selector).into_iter().filter(|pod| is_orphan(&pod.object));
    let all = ours().flat_map(|set| pods.owned_by(set)).chain(orphans);
    let pods = Pods::sort(all, |pod| if pod.controller_uid() == current { Role::Current } else { Role::Old });
    let kind = cx.related.iter().map(|(interest, _)| &interest.resource).find(|resource| *resource == sets);
    Some(Pods { set: kind.zip(set), ..pods })
}

/// What a pod that has not ended and is not being deleted is to its workload.
pub enum Role {
    Current,
    /// Of an earlier revision, and meant to stay so.
    Kept,
    /// The controller has yet to delete it.
    Old,
    /// Of an earlier revision, where the controller may never delete it.
    Stray,
}

/// A workload's pods.
#[derive(Default)]
pub struct Pods<'a> {
    pub current: Vec<&'a Seen>,
    pub kept: Vec<&'a Seen>,
    pub old: Vec<&'a Seen>,
    pub draining: Vec<&'a Seen>,
    /// Those of the current revision that have ended. No verdict rests on them.
    pub ended: Vec<&'a Seen>,
    /// The child that holds the current revision, where there is one.
    pub set: Option<(&'a Resource, &'a Object)>,
}

impl<'a> Pods<'a> {
    pub fn sort(pods: impl IntoIterator<Item = &'a Seen>, mut role: impl FnMut(&Object) -> Role) -> Self {
        let mut sorted = Self::default();
        let (ended, others): (Vec<_>, Vec<_>) = pods.into_iter().partition(|pod| Pod(&pod.object).has_ended());
        for pod in others {
            match (!pod.object.is_terminating()).then(|| role(&pod.object)) {
                Some(Role::Current) => sorted.current.push(pod),
                Some(Role::Kept) => sorted.kept.push(pod),
                Some(Role::Old) => sorted.old.push(pod),
                Some(Role::Stray) | None => sorted.draining.push(pod),
            }
        }
        // One that is being deleted was told to stop, so its end is no news.
        let is_news = |pod: &Object| !pod.is_terminating() || Pod(pod).disruption().is_some();
        sorted.ended = ended
            .into_iter()
            .filter(|pod| is_news(&pod.object) && matches!(role(&pod.object), Role::Current))
            .collect();
        sorted
    }

    /// For pods that carry no revision. Those that are not current are kept.
    pub fn unrevised(pods: impl IntoIterator<Item = &'a Seen>, is_current: impl Fn(&Object) -> bool) -> Self {
        Self::sort(pods, |pod| if is_current(pod) { Role::Current } else { Role::Kept })
    }
}

fn names(pods: &[&Seen], noun: &str) -> String {
    named(pods.iter().map(|pod| pod.object.name()), noun)
}

pub struct Rollout<'a> {
    pub wanted: usize,
    /// How many of them must run the current revision.
    pub wanted_updated: usize,
    /// How many more than `wanted` may run.
    pub tolerated: usize,
    pub counts: Counts,
    /// `None` if we may not read them, which leaves only the status to go by.
    pub pods: Option<Pods<'a>>,
    /// Why pods of an earlier revision stay, if that deserves a warning.
    pub outdated_because: Option<&'static str>,
}

impl<'a> Rollout<'a> {
    /// A rollout that updates every one of `spec.replicas`.
    pub fn of(workload: Workload<'_>, pods: Option<Pods<'a>>) -> Self {
        let wanted = workload.wanted();
        Self { wanted, wanted_updated: wanted, tolerated: 0, counts: workload.counts(), pods, outdated_because: None }
    }

    /// Under `OnDelete` the controller replaces no pod, so none has to be updated.
    pub fn unless_on_delete(self, workload: Workload<'_>) -> Self {
        if !workload.updates_on_delete() {
            return self;
        }
        Self { wanted_updated: 0, outdated_because: Some("under OnDelete a pod is updated only when deleted"), ..self }
    }

    pub fn judge(&self, cx: &Context<'_>) -> Verdict {
        let is_asked_for_pods = cx.manifest.is_some_and(|asked| asked.spec()["replicas"].as_u64() > Some(0));
        if is_asked_for_pods && cx.pin.write.is_none() && Workload(&cx.pin.object).wanted() == 0 && self.wanted == 0 {
            let doubt = "someone has scaled it to zero, so nothing shows that this version works";
            return self.progress(cx).warn(WarningName::ScaledToZero, doubt);
        }
        if !was_scaled_to_zero(cx.object(), &cx.pin.object) || cx.history.had_working_pod {
            return self.progress(cx);
        }
        let scaled = "scaled to zero before any new pod was ready, so nothing has shown that this version works";
        let mut autoscalers =
            cx.related(&AUTOSCALERS).into_iter().flat_map(|store| store.all_in(cx.object().namespace()));
        if autoscalers.any(|autoscaler| Autoscaler(&autoscaler.object).scales(cx.resource, cx.object())) {
            self.progress(cx).warn(WarningName::ScaledToZero, scaled)
        } else {
            Verdict::failed(scaled)
        }
    }

    fn progress(&self, cx: &Context<'_>) -> Verdict {
        if let Some(verdict) = unobserved(cx) {
            return verdict;
        }
        let Some(pods) = &self.pods else {
            let verdict = without_revisions(self.by_status(), cx);
            let is_rolling_out = self.counts.updated < self.wanted_updated.min(self.counts.total);
            return Verdict { has_working_pod: verdict.settled && self.wanted > 0, is_rolling_out, ..verdict };
        };
        let shortfalls = |pods: &[&'a Seen]| -> Vec<_> {
            pods.iter().filter_map(|pod| Some((pod.object.name(), shortfall(pod, cx)?))).collect()
        };
        let mut lacking = shortfalls(&pods.current);
        // A write that also scales is observed before its revision exists, and the old pods then look current.
        let has_working_pod = lacking.len() < pods.current.len() && self.counts.updated > 0;
        lacking.extend(shortfalls(&pods.kept));
        let verdict = self.by_pods(pods, &lacking, cx).unwrap_or_else(|| self.by_status());
        let is_rolling_out = self.is_under_way(pods, cx);
        Verdict { has_working_pod, is_rolling_out, ..minding_drain(verdict, &pods.draining, cx) }
    }

    /// Tells a rollout from a workload that has had one, and now has a pod that is down.
    fn is_under_way(&self, pods: &Pods<'_>, cx: &Context<'_>) -> bool {
        let (workload, is_stateful) = (cx.object(), *cx.resource == STATEFUL_SETS);
        let reported = Deployment(workload).is_rolling_out();
        let is_starting = |pod: &&Seen| match shortfall(pod, cx) {
            None => false,
            // A Deployment takes a pod for available before it has stayed up.
            Some(lack) if reported.is_some() => lack.wake.is_some() && !lack.is_trouble,
            Some(_) if is_stateful => Pod(&pod.object).containers().all(|container| container.restarts() == 0),
            Some(_) => true,
        };
        let mut new_pods = pods.current.iter().filter(|pod| !cx.now.is_past(pod.object.created_at(), NEW_FOR));
        let lacks_pods = pods.current.len() + pods.kept.len() < self.wanted;
        // Under `Recreate` a Deployment reports no rollout until its old pods have gone.
        let awaits_its_pods =
            lacks_pods && (reported.is_none() || self.counts.updated == 0 || !pods.draining.is_empty());
        let is_between_revisions =
            is_stateful && self.wanted_updated == self.wanted && StatefulSet(workload).is_between_revisions();
        !pods.old.is_empty()
            || reported == Some(true)
            || awaits_its_pods
            || is_between_revisions
            || new_pods.any(is_starting)
    }

    fn by_pods(&self, pods: &Pods<'_>, lacking: &[(&str, Shortfall)], cx: &Context<'_>) -> Option<Verdict> {
        let present = pods.current.len() + pods.kept.len();
        let ready = present - lacking.len();
        let surplus = present.saturating_sub(self.wanted.saturating_add(self.tolerated));
        if ready >= self.wanted && pods.old.is_empty() && surplus == 0 {
            return None;
        }
        let noun =
            if pods.old.is_empty() && pods.draining.is_empty() || !pods.kept.is_empty() { "pod" } else { "new pod" };
        let mut parts = vec![format!("{} of {} ready", ready.min(self.wanted), counted(self.wanted, noun))];
        parts.extend((!pods.old.is_empty()).then(|| format!("{} not yet stopped", counted(pods.old.len(), "old pod"))));
        parts.extend((surplus > 0).then(|| format!("{} not yet stopped", counted(surplus, "surplus pod"))));
        // Where the controller replaces a pod only once it has gone, this is the whole reason for the wait.
        if present < self.wanted && !pods.draining.is_empty() {
            parts.push(format!("{} stopping", names(&pods.draining, "old pod")));
        }
        let worst = lacking.iter().find(|(_, shortfall)| shortfall.is_trouble).or(lacking.first());
        parts.extend(worst.map(|(name, shortfall)| format!("pod {name} {}", shortfall.reason)));
        parts.extend(Workload(cx.object()).replica_failure().map(|failure| failure.explanation()));
        let wake = lacking.iter().filter_map(|(_, shortfall)| shortfall.wake).min();
        Some(Verdict { wake, ..Verdict::progressing(parts.join("; ")) })
    }

    /// The status also covers what the pods do not show, such as `minReadySeconds`.
    fn by_status(&self) -> Verdict {
        let Counts { total, updated, available } = self.counts;
        let wanted = counted(self.wanted, "pod");
        if updated < self.wanted_updated {
            return Verdict::progressing(format!("the controller reports {updated} of {wanted} updated"));
        }
        if total > self.wanted {
            return Verdict::progressing(format!(
                "the controller reports {} too many",
                counted(total - self.wanted, "pod")
            ));
        }
        if available < self.wanted {
            return Verdict::progressing(format!("the controller reports {available} of {wanted} available"));
        }
        if self.wanted == 0 {
            return Verdict::ready("no pods wanted");
        }
        let outdated = self.pods.as_ref().map_or(self.wanted.saturating_sub(updated), |pods| pods.kept.len());
        let ready = format!("{} of {wanted} ready", self.wanted);
        let verdict = match self.outdated_because {
            _ if outdated == 0 => Verdict::ready(ready),
            None => Verdict::ready(format!("{ready}, {outdated} held back by the partition")),
            Some(because) => {
                let doubt = format!("{} on an earlier template: {because}", counted(outdated, "pod"));
                Verdict::ready(ready).warn(WarningName::Outdated, doubt)
            }
        };
        Verdict { has_outdated_pods: outdated > 0, ..verdict }
    }
}

/// Makes a pass wait for these old pods.
pub fn minding_drain(verdict: Verdict, draining: &[&Seen], cx: &Context<'_>) -> Verdict {
    if draining.is_empty() || !verdict.settled {
        return verdict;
    }
    let message = format!("{} still running", names(draining, "old pod"));
    verdict.after_drain(Drain::of_pods(draining.iter().copied(), cx), message)
}

/// Adds to the verdict of the status what can be checked with no right to read the revisions, or even the pods.
fn without_revisions(verdict: Verdict, cx: &Context<'_>) -> Verdict {
    let workload = cx.object();
    let Some(all) = cx.related(&PODS).filter(|_| verdict.settled) else {
        return match Workload(workload).stopping() {
            0 => verdict,
            count => {
                let drain = Drain::of_unseen_pods(Workload(workload).grace_period(), cx);
                verdict.after_drain(drain, format!("{} still running", counted(count, "old pod")))
            }
        };
    };
    // The name of a pod's owner is only a guess, which can make the wait longer and never shorter.
    let is_ours = |pod: &&Seen| {
        let owner = pod.object.controller().and_then(|owner| text(&owner["name"]).strip_prefix(workload.name()));
        owner.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(|hash| !hash.contains('-')))
    };
    let selected = all.select(workload.namespace(), &Workload(workload).selector());
    let pods = Pods::unrevised(selected.into_iter().filter(is_ours), |_| true);
    match pods.current.iter().find_map(|pod| Some((pod.object.name(), shortfall(pod, cx)?))) {
        Some((name, Shortfall { reason, wake, .. })) => {
            Verdict { wake, ..Verdict::progressing(format!("pod {name} {reason}")) }
        }
        None => minding_drain(verdict, &pods.draining, cx),
    }
}

/// Until the controller has seen the newest spec, all of the status describes an earlier one.
pub fn unobserved(cx: &Context<'_>) -> Option<Verdict> {
    let generation = cx.object().generation().max(cx.pin.object.generation()).unwrap_or(1);
    (Workload(cx.object()).observed_generation() < generation)
        .then(|| Verdict::progressing(format!("the controller has not seen generation {generation} yet")))
}
