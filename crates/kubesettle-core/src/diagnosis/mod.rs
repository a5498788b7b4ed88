//! Says why a target has not settled, from its pods, its descendants and their events. It gives no verdict.

mod events;
mod exit;
mod image;
mod patient;
mod placement;
mod probe;
mod reference;
mod refusal;
mod standstill;
pub mod symptom;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

pub use events::Events;
use jiff::Timestamp;

use self::events::{Horizon, Unexplained};
use self::patient::Patient;
use self::symptom::{Outlook, Symptom};
use crate::Cause;
use crate::api::object::Object;
use crate::api::resource::{CLAIMS, JOBS, PODS, Resource};
use crate::finding::Standing;
use crate::rules::{Context, Pods, Rule, shortfall};
use crate::tracker::store::{Seen, Store};
use crate::views::job::Job;
use crate::views::pod::Pod;
use crate::views::workload::{Workload, deployment_revision};

/// For this long, a silent controller or an unready container is an ordinary start.
pub const OVERDUE_AFTER: Duration = Duration::from_secs(10);

/// All that a diagnosis may draw on.
pub struct Exhibits<'a> {
    pub cx: &'a Context<'a>,
    pub events: Events<'a>,
    /// `None` unless they have been read.
    pub claims: Option<&'a Store>,
    /// What a custom resource owns, to any depth.
    pub descendants: Vec<(&'a Resource, &'a Seen)>,
    /// The last error that was seen for each image.
    pub pull_errors: &'a BTreeMap<String, String>,
    /// Whether the wait has gone on long enough for a lack of news to be worth reporting.
    pub is_overdue: bool,
    /// Whether the command is about to end.
    pub is_last_look: bool,
}

impl Exhibits<'_> {
    /// `None` if that is not known, and `Some(None)` if there is no such claim.
    fn claim(&self, namespace: Option<&str>, name: &str) -> Option<Option<&Object>> {
        Some(self.claims?.get(namespace, name).map(|seen| &*seen.object))
    }

    fn has_waited_long(&self, object: &Object) -> bool {
        let due = object.created_at().and_then(|created| self.cx.now.when_server_passes(created, OVERDUE_AFTER));
        self.is_overdue && due.is_some_and(|due| due <= self.cx.now.moment)
    }
}

/// How far a target has got. Neither a restart nor another pull changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// The pods that are ready or have succeeded.
    pub pods: usize,
    pub init_containers: usize,
}

#[derive(Default)]
pub struct Diagnosis<'a> {
    /// One for each cause, and each pod that has it.
    pub symptoms: Vec<Symptom>,
    pub progress: Progress,
    /// Whether a pod is starting, working or stopping, with nothing to say that it will not get there.
    pub has_pod_under_way: bool,
    /// Whether no controller has looked at the newest spec.
    pub is_neglected: bool,
    /// The pods of the pinned revision.
    pub pods: Vec<&'a Seen>,
    /// The names of the pods of which the same can be said.
    pub standings: BTreeMap<(Standing, String), Vec<&'a str>>,
    pub pull_errors: BTreeMap<String, String>,
}

/// The target, or a descendant of it that is not a pod.
struct Owner<'a> {
    kind: &'a str,
    object: &'a Object,
    /// When it last created a pod.
    newest_pod: Option<Timestamp>,
}

/// For a target that is to go, or is being deleted.
pub fn diagnose_removal<'a>(exhibits: &Exhibits<'a>) -> Diagnosis<'a> {
    let object = exhibits.cx.object();
    let events = exhibits.events.warnings_about(object).into_iter();
    let events = events.filter(|event| object.is_terminating() && event.last_seen() >= object.deletion_asked_at());
    let events = events.map(|event| Unexplained { kind: &exhibits.cx.resource.kind, name: object.name(), event });
    let held = standstill::held_by_finalizers(object).filter(|_| exhibits.is_overdue);
    let symptoms = held.into_iter().chain(events::fold_by_reason(events.collect())).collect();
    Diagnosis { symptoms, ..Diagnosis::default() }
}

pub fn diagnose<'a>(exhibits: &'a Exhibits<'a>) -> Diagnosis<'a> {
    let cx = exhibits.cx;
    let neglect = standstill::neglect(cx);
    let mut diagnosis = Diagnosis { is_neglected: neglect.is_some(), ..Diagnosis::default() };
    let pods = match Rule::of(cx.resource).pods {
        // Until the controller has seen the spec, the pods that look current are those of the release before.
        Some(_) if diagnosis.is_neglected => Pods::default(),
        Some(pods) => once_updated(pods(cx).unwrap_or_default(), cx),
        None => descendant_pods(exhibits),
    };
    let mut unexplained = diagnosis.examine_pods(&pods, exhibits);
    diagnosis.examine_owners(&pods, exhibits, &mut unexplained);
    match neglect {
        // An event shows that a controller has looked, even if it has written no status.
        Some(evidence) if exhibits.is_overdue && unexplained.is_empty() && exhibits.descendants.is_empty() => {
            diagnosis.symptoms.push(standstill::unobserved(evidence, cx));
        }
        Some(_) => diagnosis.is_neglected = unexplained.is_empty() && exhibits.descendants.is_empty(),
        None => diagnosis.symptoms.extend(standstill::of_kind(exhibits, &pods)),
    }
    if *cx.resource == JOBS {
        diagnosis.progress.pods = Job(cx.object()).succeeded();
        if let Some(failure) = standstill::failed_job(cx.object(), &pods) {
            diagnosis.symptoms.retain(|symptom| symptom.finding.cause != Cause::StillRunning);
            diagnosis.symptoms.push(failure);
        }
    }
    let is_quoted = |it: &Unexplained<'_>| {
        let quote = events::quote(it.event);
        diagnosis.symptoms.iter().any(|symptom| symptom.finding.evidence.contains(&quote))
    };
    unexplained.retain(|it| it.kind == "Pod" || !is_quoted(it));
    diagnosis.symptoms.extend(events::fold_by_reason(unexplained));
    diagnosis
}

/// A write that also scales is observed before its revision exists, and the pods of the one before then look current.
fn once_updated<'a>(mut pods: Pods<'a>, cx: &Context<'_>) -> Pods<'a> {
    if pods.set.is_some() && Workload(cx.object()).counts().updated == 0 {
        pods.old.append(&mut pods.current);
    }
    pods
}

/// A custom resource names no revision, so only the pods that are younger than its spec count against it.
fn descendant_pods<'a>(exhibits: &Exhibits<'a>) -> Pods<'a> {
    let horizon = Horizon::of_spec(exhibits.cx);
    let pods = exhibits.descendants.iter().filter(|(resource, _)| **resource == PODS).map(|(_, pod)| *pod);
    Pods::unrevised(pods, |pod| horizon.admits(pod.created_at()))
}

impl<'a> Diagnosis<'a> {
    /// Returns the pods' events that no symptom explains.
    fn examine_pods(&mut self, pods: &Pods<'a>, exhibits: &'a Exhibits<'a>) -> Vec<Unexplained<'a>> {
        let cx = exhibits.cx;
        let mut unexplained = Vec::new();
        let staying = pods.current.iter().map(|pod| (pod, true)).chain(pods.kept.iter().map(|pod| (pod, false)));
        for (seen, is_current) in staying {
            let pod = Pod(&seen.object);
            let lack = shortfall(seen, cx);
            if is_current {
                self.progress.pods += usize::from(lack.is_none());
                self.progress.init_containers += pod.finished_init_containers();
                self.pods.push(seen);
            }
            let is_at_work = pod.belongs_to_a_job();
            if lack.is_none() && !is_at_work {
                self.add_line(pod, Standing::Ready, "is ready");
                continue;
            }
            let patient = Patient::new(pod, exhibits);
            let symptoms = patient.symptoms();
            unexplained.extend(patient.unexplained().filter(|_| symptoms.is_empty()));
            let is_doomed = symptoms.iter().any(|symptom| symptom.outlook != Outlook::MayResolve);
            self.has_pod_under_way |= !is_doomed && pod.is_scheduled();
            match lack {
                Some(lack) if lack.is_trouble => self.add_line(pod, Standing::Troubled, &lack.reason),
                Some(lack) if !(is_at_work && pod.is_ready()) => self.add_line(pod, Standing::Busy, &lack.reason),
                _ => self.add_line(pod, Standing::Busy, "is running"),
            }
            let errors = pod.containers().filter_map(|it| Some((it.image().into(), image::pull_error(it)?.into())));
            self.pull_errors.extend(errors);
            let excuse = |it: Symptom| if is_current { it } else { it.with_outlook(Outlook::MayResolve) };
            self.symptoms.extend(symptoms.into_iter().map(excuse));
        }
        for seen in &pods.ended {
            let pod = Pod(&seen.object);
            let is_relevant = cx.object().uid() == pod.0.uid()
                || *cx.resource == JOBS
                || Horizon::of_spec(cx).admits(pod.last_changed_at());
            self.pods.extend(is_relevant.then_some(seen));
            if is_relevant && pod.has_failed() {
                self.add_line(pod, Standing::Troubled, "has failed");
                let symptoms = Patient::new(pod, exhibits).symptoms().into_iter();
                self.symptoms.extend(symptoms.map(|it| it.with_outlook(Outlook::MayResolve)));
            }
        }
        for pod in pods.old.iter().map(|seen| Pod(&seen.object)) {
            self.add_line(pod, Standing::Leaving, "is of an earlier revision");
        }
        for pod in pods.draining.iter().map(|seen| Pod(&seen.object)) {
            self.add_line(pod, Standing::Leaving, "is stopping");
            self.has_pod_under_way |= !pod.is_past_its_grace(cx.now.server);
            self.symptoms.extend(placement::eviction(pod).map(|symptom| symptom.of_pod(pod)));
            unexplained.extend(Patient::new(pod, exhibits).unexplained());
        }
        unexplained
    }

    fn examine_owners(&mut self, pods: &Pods<'a>, exhibits: &'a Exhibits<'a>, unexplained: &mut Vec<Unexplained<'a>>) {
        let cx = exhibits.cx;
        let mut newest_pods = HashMap::new();
        for pod in [&pods.current, &pods.kept, &pods.ended].into_iter().flatten().map(|seen| &seen.object) {
            let newest = newest_pods.entry(pod.controller_uid()).or_default();
            *newest = pod.created_at().max(*newest);
        }
        let descendants = exhibits.descendants.iter().map(|(resource, seen)| (*resource, &*seen.object));
        let horizon = Horizon::of_write(cx);
        for (resource, object) in [(cx.resource, cx.object())].into_iter().chain(pods.set).chain(descendants) {
            if *resource == PODS || is_superseded_set(object, exhibits) {
                continue;
            }
            let (kind, is_target) = (&*resource.kind, object.uid() == cx.object().uid());
            let newest_pod = newest_pods.get(&Some(object.uid().clone())).copied().flatten();
            let creates_pods = Rule::of(resource).pods.is_some();
            // The current ReplicaSet speaks for its Deployment.
            if creates_pods && !(is_target && (pods.set.is_some() || standstill::neglect(cx).is_some())) {
                let may_count = is_target || pods.set.is_some() || Horizon::of_spec(cx).admits(object.created_at());
                let refusal = refusal::symptom(&Owner { kind, object, newest_pod }, exhibits);
                self.symptoms
                    .extend(refusal.map(|it| if may_count { it } else { it.with_outlook(Outlook::MayResolve) }));
            }
            if *resource == CLAIMS && !is_target && !self.has(Cause::UnboundClaim) {
                self.symptoms.extend(placement::unbound(object, exhibits).filter(|_| exhibits.is_overdue));
            }
            let repeats_its_status = is_target && *resource == JOBS && Job(object).failure().is_some();
            let events = exhibits.events.warnings_about(object).into_iter().filter(|event| {
                let is_new = horizon.admits(event.last_seen()) || !is_target && horizon.admits_event(*event, object);
                is_new && !repeats_its_status && !(creates_pods && event.reason() == "FailedCreate")
            });
            unexplained.extend(events.map(|event| Unexplained { kind, name: object.name(), event }));
        }
    }

    fn has(&self, cause: Cause) -> bool {
        self.symptoms.iter().any(|symptom| symptom.finding.cause == cause)
    }

    fn add_line(&mut self, pod: Pod<'a>, standing: Standing, message: &str) {
        self.standings.entry((standing, message.to_owned())).or_default().push(pod.0.name());
    }
}

/// Whether it is a ReplicaSet among the descendants whose Deployment has moved on to another.
fn is_superseded_set(object: &Object, exhibits: &Exhibits<'_>) -> bool {
    let Some((revision, owner)) = deployment_revision(object).zip(object.controller_uid()) else { return false };
    let mut descendants = exhibits.descendants.iter().map(|(_, seen)| &seen.object);
    descendants.any(|it| *it.uid() == owner && deployment_revision(it) > Some(revision))
}
