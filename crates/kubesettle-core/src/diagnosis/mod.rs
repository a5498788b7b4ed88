//! Says why a target has not settled, from its pods, its descendants and their events. It gives no verdict.

mod events;
mod exit;
mod image;
mod members;
mod placement;
mod pod;
mod probe;
mod reference;
mod refusal;
mod standstill;
pub mod symptom;

use std::collections::BTreeMap;
use std::time::Duration;

pub use events::{EventStores, Events};
use jiff::Timestamp;
pub use standstill::misrouted;

use self::events::{Horizon, Unexplained};
use self::pod::PodDiagnosis;
use self::symptom::{Outlook, Symptom};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{JOBS, PODS, Resource};
use crate::model::store::{Seen, Store};
use crate::model::views::container_output::PodOutput;
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::workload::Workload;
use crate::report::finding::Standing;
use crate::rules::{Context, Pods, Rule};

/// For this long, a silent controller or an unready container is an ordinary start.
pub const OVERDUE_AFTER: Duration = Duration::from_secs(10);

/// All that a diagnosis may draw on.
pub struct DiagnosisInput<'a> {
    pub cx: &'a Context<'a>,
    pub events: Events<'a>,
    /// `None` unless they have been read.
    pub claims: Option<&'a Store>,
    /// What a custom resource owns, to any depth.
    pub descendants: Vec<(&'a Resource, &'a Seen)>,
    /// The last error that was seen for each image or hook, since a pod's state shows one only for a moment.
    pub last_errors: &'a BTreeMap<String, String>,
    /// Whether the wait has gone on long enough for a lack of news to be worth reporting.
    pub is_overdue: bool,
    /// Whether the command has changed any object.
    pub follows_a_change: bool,
    /// Whether the command is about to end.
    pub is_last_look: bool,
}

impl DiagnosisInput<'_> {
    /// `None` if that is not known, and `Some(None)` if there is no such claim.
    fn claim(&self, namespace: Option<&str>, name: &str) -> Option<Option<&Object>> {
        Some(self.claims?.get(namespace, name).map(|seen| &*seen.object))
    }

    fn has_waited_long(&self, object: &Object) -> bool {
        self.is_overdue && self.cx.now.is_past(object.created_at(), OVERDUE_AFTER)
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
    pub last_errors: BTreeMap<String, String>,
    /// What the symptoms may quote of pods that use Secrets.
    pub pod_outputs: Vec<PodOutput>,
}

/// The target, or a descendant of it that is not a pod.
struct Owner<'a> {
    kind: &'a str,
    object: &'a Object,
    /// When it last created a pod.
    newest_pod: Option<Timestamp>,
}

/// For a target that is to go, or is being deleted.
pub fn diagnose_removal<'a>(exhibits: &DiagnosisInput<'a>) -> Diagnosis<'a> {
    let object = exhibits.cx.object();
    let events = exhibits.events.warnings_about(object).into_iter();
    let events = events.filter(|event| object.is_terminating() && event.last_seen() >= object.deletion_asked_at());
    let events = events.map(|event| Unexplained { kind: &exhibits.cx.resource.kind, name: object.name(), event });
    let held = standstill::held_by_finalizers(object).filter(|_| exhibits.is_overdue);
    let symptoms = held.into_iter().chain(events::fold_by_reason(events.collect())).collect();
    let mut diagnosis = Diagnosis { symptoms, ..Diagnosis::default() };
    if *exhibits.cx.resource == PODS {
        diagnosis.pod_outputs.extend(PodDiagnosis::new(Pod(object), exhibits).output());
    }
    diagnosis
}

pub fn diagnose<'a>(exhibits: &'a DiagnosisInput<'a>) -> Diagnosis<'a> {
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
        None => {
            // Where the pods show what is wrong, the clock of that trouble decides.
            let is_explained = diagnosis.symptoms.iter().any(|symptom| symptom.outlook != Outlook::MayResolve);
            let own = standstill::of_kind(exhibits, &pods);
            diagnosis
                .symptoms
                .extend(own.map(|it| if is_explained { it.with_outlook(Outlook::MayResolve) } else { it }));
            diagnosis.has_pod_under_way |= Workload(cx.object()).has_pod_on_probation();
        }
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
fn descendant_pods<'a>(exhibits: &DiagnosisInput<'a>) -> Pods<'a> {
    let horizon = Horizon::of_spec(exhibits.cx);
    let pods = exhibits.descendants.iter().filter(|(resource, _)| **resource == PODS).map(|(_, pod)| *pod);
    Pods::unrevised(pods, |pod| horizon.admits(pod.created_at()))
}
