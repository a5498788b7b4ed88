//! Says why a target has not settled, from its pods, its descendants and their events. It gives no verdict.
//!
//! [`diagnose`] is a pure function that returns a [`Problem`] for each thing that is wrong. A problem is a finding for
//! the user, and a severity by which the tracker decides whether to fail the target early.
//!
//! To add a cause, name it in [`Cause`], and return a problem from the module for its subject. `pod` calls the
//! modules for one pod, and `target` has the problems of the target itself.

mod admission;
mod collect;
mod cutoff;
mod events;
mod exit;
mod image;
mod missing_reference;
mod placement;
mod pod;
mod probe;
pub mod problem;
mod target;

use std::collections::BTreeMap;
use std::time::Duration;

pub use events::{EventStores, Events};
use jiff::Timestamp;
pub use target::misrouted;

use self::cutoff::Cutoff;
use self::events::Unexplained;
use self::pod::PodDiagnosis;
use self::problem::{Problem, Severity};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{JOBS, PODS, Resource};
use crate::model::store::{Seen, Store};
use crate::model::views::container_output::PodOutput;
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::workload::Workload;
use crate::report::finding::PodLineState;
use crate::rules::{Context, Pods, Rule};

/// For this long, a silent controller or an unready container is an ordinary start.
pub const OVERDUE_AFTER: Duration = Duration::from_secs(10);

/// All that a diagnosis may draw on.
pub struct DiagnosisInput<'a> {
    pub cx: &'a Context<'a>,
    pub events: Events<'a>,
    /// The PVCs of the target's namespace. `None` unless they have been read.
    pub claims: Option<&'a Store>,
    /// What a custom resource owns, to any depth.
    pub descendants: Vec<(&'a Resource, &'a Seen)>,
    /// The last error that was seen for each image or hook, since a pod's state shows one only for a moment.
    pub last_errors: &'a BTreeMap<String, String>,
    /// Whether the wait has gone on long enough for a lack of progress to be worth reporting.
    pub is_overdue: bool,
    /// Whether the command has changed any object.
    pub follows_a_change: bool,
    /// Whether the command is about to end.
    pub is_last_check: bool,
}

impl DiagnosisInput<'_> {
    /// Whether both the wait and the object are too old for an ordinary start.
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
    /// One problem for each cause, and each pod that has it.
    pub problems: Vec<Problem>,
    pub progress: Progress,
    /// Whether a pod is starting, working or stopping, with nothing to say that it will not get there.
    pub has_pod_in_progress: bool,
    /// Whether no controller has observed the newest spec.
    pub is_unobserved: bool,
    /// The pods of the pinned revision.
    pub pods: Vec<&'a Seen>,
    /// The names of the pods, grouped by their state and the text that describes it.
    pub standings: BTreeMap<(PodLineState, String), Vec<&'a str>>,
    /// The errors that the pods show now, to be passed back in [`DiagnosisInput::last_errors`].
    pub last_errors: BTreeMap<String, String>,
    /// What the problems may quote of pods that use Secrets.
    pub pod_outputs: Vec<PodOutput>,
}

/// The target, or a descendant of it that is not a pod.
struct Owner<'a> {
    kind: &'a str,
    object: &'a Object,
    /// When it last created a pod.
    newest_pod: Option<Timestamp>,
}

/// Says why a target that is to go, or is being deleted, is still there.
pub fn diagnose_removal<'a>(input: &DiagnosisInput<'a>) -> Diagnosis<'a> {
    let object = input.cx.object();
    let mut diagnosis = Diagnosis::default();
    if input.is_overdue {
        diagnosis.problems.extend(target::held_by_finalizers(object));
    }
    if object.is_terminating() {
        let events = input.events.warnings_about(object).into_iter();
        let unexplained = events
            .filter(|event| event.last_seen() >= object.deletion_asked_at())
            .map(|event| Unexplained { kind: &input.cx.resource.kind, name: object.name(), event });
        diagnosis.problems.extend(events::fold_by_reason(unexplained.collect()));
    }
    if *input.cx.resource == PODS {
        diagnosis.pod_outputs.extend(PodDiagnosis::new(Pod(object), input).output());
    }
    diagnosis
}

/// Says why a target has not settled.
pub fn diagnose<'a>(input: &'a DiagnosisInput<'a>) -> Diagnosis<'a> {
    let cx = input.cx;
    let unobserved = target::unobserved_evidence(cx);
    let mut diagnosis = Diagnosis { is_unobserved: unobserved.is_some(), ..Diagnosis::default() };
    let pods = match Rule::of(cx.resource).pods {
        // Until the controller has seen the spec, the pods that look current are those of the previous release.
        Some(_) if diagnosis.is_unobserved => Pods::default(),
        Some(pods) => once_updated(pods(cx).unwrap_or_default(), cx),
        None => descendant_pods(input),
    };
    let mut unexplained = diagnosis.add_pods(&pods, input);
    diagnosis.add_owners(&pods, input, &mut unexplained);
    if let Some(evidence) = unobserved {
        // An event or a descendant shows that a controller has seen the object, even if it has written no status.
        diagnosis.is_unobserved = unexplained.is_empty() && input.descendants.is_empty();
        if diagnosis.is_unobserved && input.is_overdue {
            diagnosis.problems.push(target::unobserved(evidence, cx));
        }
    } else {
        if let Some(own) = target::of_kind(input, &pods) {
            // Where the pods show what is wrong, the patience for that problem decides.
            let is_explained = diagnosis.problems.iter().any(|problem| problem.severity != Severity::MayResolve);
            diagnosis.problems.push(if is_explained { own.never_failing() } else { own });
        }
        diagnosis.has_pod_in_progress |= Workload(cx.object()).has_pod_within_min_ready();
    }
    if *cx.resource == JOBS {
        diagnosis.progress.pods = Job(cx.object()).succeeded();
        if let Some(failure) = target::failed_job(cx.object(), &pods) {
            diagnosis.problems.retain(|problem| problem.finding.cause != Cause::StillRunning);
            diagnosis.problems.push(failure);
        }
    }
    let is_quoted = |event| {
        let quote = events::quote(event);
        diagnosis.problems.iter().any(|problem| problem.finding.evidence.contains(&quote))
    };
    unexplained.retain(|unexplained| unexplained.kind == "Pod" || !is_quoted(unexplained.event));
    diagnosis.problems.extend(events::fold_by_reason(unexplained));
    diagnosis
}

/// A write that also scales is observed before its revision exists, and the previous one's pods then look current.
fn once_updated<'a>(mut pods: Pods<'a>, cx: &Context<'_>) -> Pods<'a> {
    if pods.set.is_some() && Workload(cx.object()).counts().updated == 0 {
        pods.old.append(&mut pods.current);
    }
    pods
}

/// A custom resource names no revision, so only the pods that are younger than its spec count against it.
fn descendant_pods<'a>(input: &DiagnosisInput<'a>) -> Pods<'a> {
    let cutoff = Cutoff::at_spec_change(input.cx);
    let pods = input.descendants.iter().filter(|(resource, _)| **resource == PODS).map(|(_, pod)| *pod);
    Pods::current_or_kept(pods, |pod| cutoff.admits(pod.created_at()))
}
