//! What the workload kinds share: the status and the pods must both show the rollout as done.

use std::time::Duration;

use super::drain::Drain;
use super::phrases::{counted, named};
use super::pod_health::{NotReady, first_not_ready, why_not_ready};
use super::pods::Pods;
use super::{Context, PodSorter, Related, Rule, Verdict};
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
pub const fn rule(judge: fn(&Context<'_>) -> Verdict, pods: PodSorter) -> Rule {
    Rule {
        pods: Some(pods),
        related: |_, live, pinned| related(live, pinned, children(live, &[PODS])),
        dependents: |workload| children(workload, &[PODS]),
        release: |_| Some(&["spec", "template"]),
        pod_labels: |workload| Some(Workload(workload).template_labels()),
        ..Rule::new(judge)
    }
}

/// The objects of these kinds that the workload's selector matches.
pub fn children(workload: &Object, kinds: &[Resource]) -> Related {
    kinds.iter().map(|resource| (resource.clone(), Filter::Labels(Workload(workload).selector()))).collect()
}

/// Adds the autoscalers to a workload's children if it has been scaled to zero, since one of them may explain that.
pub fn related(live: &Object, pinned: &Object, mut children: Related) -> Related {
    if was_scaled_to_zero(live, pinned) {
        children.push((AUTOSCALERS, Filter::all()));
    }
    children
}

fn was_scaled_to_zero(live: &Object, pinned: &Object) -> bool {
    // A Deployment empties its old ReplicaSets as a matter of course.
    let is_retired = live.controller().is_some_and(|owner| owner["kind"] == "Deployment");
    Workload(live).wanted() == 0 && Workload(pinned).wanted() > 0 && !is_retired
}

fn names(pods: &[&Seen], noun: &str) -> String {
    named(pods.iter().map(|pod| pod.object.name()), noun)
}

/// What a workload wants, and what it has.
pub struct Rollout<'a> {
    /// How many pods must be ready.
    pub wanted: usize,
    /// How many of them must run the current revision.
    pub wanted_updated: usize,
    /// How many more than `wanted` may run.
    pub tolerated: usize,
    /// What the controller reports.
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
        let manifest_wants_pods = cx.manifest.is_some_and(|manifest| manifest.spec()["replicas"].as_u64() > Some(0));
        if manifest_wants_pods && cx.pin.write.is_none() && Workload(&cx.pin.object).wanted() == 0 && self.wanted == 0 {
            let warning = "someone has scaled it to zero, so nothing shows that this version works";
            return self.judge_progress(cx).warn(WarningName::ScaledToZero, warning);
        }
        if !was_scaled_to_zero(cx.object(), &cx.pin.object) || cx.history.had_working_pod {
            return self.judge_progress(cx);
        }
        let scaled = "scaled to zero before any new pod was ready, so nothing has shown that this version works";
        let mut autoscalers =
            cx.related(&AUTOSCALERS).into_iter().flat_map(|store| store.all_in(cx.object().namespace()));
        if autoscalers.any(|autoscaler| Autoscaler(&autoscaler.object).scales(cx.resource, cx.object())) {
            self.judge_progress(cx).warn(WarningName::ScaledToZero, scaled)
        } else {
            Verdict::failed(scaled)
        }
    }

    fn judge_progress(&self, cx: &Context<'_>) -> Verdict {
        if let Some(verdict) = unobserved(cx) {
            return verdict;
        }
        let Some(pods) = &self.pods else {
            let verdict = check_without_revisions(self.judge_status(), cx);
            let is_rolling_out = self.counts.updated < self.wanted_updated.min(self.counts.total);
            return Verdict { has_working_pod: verdict.settled && self.wanted > 0, is_rolling_out, ..verdict };
        };
        let unready_among = |pods: &[&'a Seen]| -> Vec<_> {
            pods.iter().filter_map(|pod| Some((Pod(&pod.object), why_not_ready(pod, cx)?))).collect()
        };
        let mut unready = unready_among(&pods.current);
        // A write that also scales is observed before its revision exists, and the old pods then look current.
        let has_working_pod = unready.len() < pods.current.len() && self.counts.updated > 0;
        let is_rolling_out = self.is_in_progress(pods, &unready, cx);
        unready.extend(unready_among(&pods.kept));
        let verdict = self.judge_pods(pods, &unready, cx).unwrap_or_else(|| self.judge_status());
        Verdict { has_working_pod, is_rolling_out, ..with_drain_wait(verdict, &pods.draining, cx) }
    }

    /// Whether a rollout is in progress, as opposed to a finished one whose pod has gone down since.
    fn is_in_progress(&self, pods: &Pods<'_>, unready_current: &[(Pod<'_>, NotReady)], cx: &Context<'_>) -> bool {
        let reported = Deployment(cx.object()).is_rolling_out();
        if !pods.old.is_empty() || reported == Some(true) {
            return true;
        }
        let lacks_pods = pods.current.len() + pods.kept.len() < self.wanted;
        // Under `Recreate` a Deployment reports no rollout until its old pods have gone.
        if lacks_pods && (reported.is_none() || self.counts.updated == 0 || !pods.draining.is_empty()) {
            return true;
        }
        let is_stateful = *cx.resource == STATEFUL_SETS;
        if is_stateful && self.wanted_updated == self.wanted && StatefulSet(cx.object()).is_between_revisions() {
            return true;
        }
        let mut new_pods = unready_current.iter().filter(|(pod, _)| !cx.now.is_past(pod.0.created_at(), NEW_FOR));
        new_pods.any(|(pod, not_ready)| {
            if reported.is_some() {
                // A Deployment takes a pod for available before it has stayed up.
                not_ready.wake.is_some() && !not_ready.is_error
            } else {
                !is_stateful || pod.containers().all(|container| container.restarts() == 0)
            }
        })
    }

    /// `None` if the pods show nothing to wait for.
    fn judge_pods(&self, pods: &Pods<'_>, unready: &[(Pod<'_>, NotReady)], cx: &Context<'_>) -> Option<Verdict> {
        let present = pods.current.len() + pods.kept.len();
        let ready = present - unready.len();
        let surplus = present.saturating_sub(self.wanted.saturating_add(self.tolerated));
        if ready >= self.wanted && pods.old.is_empty() && surplus == 0 {
            return None;
        }
        let has_old_pods = !pods.old.is_empty() || !pods.draining.is_empty();
        let noun = if has_old_pods && pods.kept.is_empty() { "new pod" } else { "pod" };
        let mut parts = vec![format!("{} of {} ready", ready.min(self.wanted), counted(self.wanted, noun))];
        if !pods.old.is_empty() {
            parts.push(format!("{} not yet stopped", counted(pods.old.len(), "old pod")));
        }
        if surplus > 0 {
            parts.push(format!("{} not yet stopped", counted(surplus, "surplus pod")));
        }
        // Where the controller replaces a pod only once it has gone, this is the whole reason for the wait.
        if present < self.wanted && !pods.draining.is_empty() {
            parts.push(format!("{} stopping", names(&pods.draining, "old pod")));
        }
        let example = unready.iter().find(|(_, not_ready)| not_ready.is_error).or(unready.first());
        if let Some((pod, worst)) = example {
            parts.push(format!("pod {} {}", pod.0.name(), worst.reason));
        }
        if let Some(failure) = Workload(cx.object()).replica_failure() {
            parts.push(failure.explanation());
        }
        let wake = unready.iter().filter_map(|(_, not_ready)| not_ready.wake).min();
        let example_pod = example.map(|(pod, _)| pod.0.name().to_owned());
        Some(Verdict { wake, example_pod, ..Verdict::progressing(parts.join("; ")) })
    }

    /// The status also covers what the pods do not show, such as `minReadySeconds`.
    fn judge_status(&self) -> Verdict {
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
        if outdated == 0 {
            return Verdict::ready(ready);
        }
        let verdict = match self.outdated_because {
            None => Verdict::ready(format!("{ready}, {outdated} held back by the partition")),
            Some(because) => {
                let warning = format!("{} on an earlier template: {because}", counted(outdated, "pod"));
                Verdict::ready(ready).warn(WarningName::Outdated, warning)
            }
        };
        Verdict { has_outdated_pods: true, ..verdict }
    }
}

/// Makes a pass wait for these old pods.
pub fn with_drain_wait(verdict: Verdict, draining: &[&Seen], cx: &Context<'_>) -> Verdict {
    if draining.is_empty() || !verdict.settled {
        return verdict;
    }
    let message = format!("{} still running", names(draining, "old pod"));
    verdict.after_drain(Drain::of_pods(draining.iter().copied(), cx), message)
}

/// Adds to the verdict of the status what can be checked with no permission to read the revisions, or even the pods.
fn check_without_revisions(verdict: Verdict, cx: &Context<'_>) -> Verdict {
    if !verdict.settled {
        return verdict;
    }
    let workload = cx.object();
    let Some(all) = cx.related(&PODS) else {
        let stopping = Workload(workload).stopping();
        if stopping == 0 {
            return verdict;
        }
        let drain = Drain::of_unseen_pods(Workload(workload).grace_period(), cx);
        return verdict.after_drain(drain, format!("{} still running", counted(stopping, "old pod")));
    };
    // The name of a pod's owner is only a guess, which can make the wait longer and never shorter.
    let is_ours = |pod: &&Seen| {
        let owner = pod.object.controller().and_then(|owner| text(&owner["name"]).strip_prefix(workload.name()));
        owner.is_some_and(|rest| rest.is_empty() || rest.strip_prefix('-').is_some_and(|hash| !hash.contains('-')))
    };
    let selected = all.select(workload.namespace(), &Workload(workload).selector());
    let pods = Pods::all_current(selected.into_iter().filter(is_ours));
    first_not_ready(&pods.current, cx).unwrap_or_else(|| with_drain_wait(verdict, &pods.draining, cx))
}

/// Until the controller has seen the newest spec, all of the status describes an earlier one.
pub fn unobserved(cx: &Context<'_>) -> Option<Verdict> {
    let generation = cx.object().generation().max(cx.pin.object.generation()).unwrap_or(1);
    if Workload(cx.object()).observed_generation() >= generation {
        return None;
    }
    Some(Verdict::progressing(format!("the controller has not seen generation {generation} yet")))
}
