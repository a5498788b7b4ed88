//! Goes through a target's pods and their owners, and gathers what each shows.

use std::collections::HashMap;

use super::events::{Horizon, Unexplained};
use super::pod::PodDiagnosis;
use super::symptom::{Outlook, Symptom};
use super::{Diagnosis, DiagnosisInput, Owner, exit, image, placement, refusal};
use crate::Cause;
use crate::model::object::Object;
use crate::model::resource::{CLAIMS, JOBS, PODS, SERVICES};
use crate::model::views::job::Job;
use crate::model::views::pod::Pod;
use crate::model::views::workload::deployment_revision;
use crate::report::finding::Standing;
use crate::rules::{Pods, Rule, shortfall};

impl<'a> Diagnosis<'a> {
    /// Returns the pods' events that no symptom explains.
    pub(super) fn examine_pods(&mut self, pods: &Pods<'a>, exhibits: &'a DiagnosisInput<'a>) -> Vec<Unexplained<'a>> {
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
            let patient = self.quote(pod, exhibits);
            let symptoms = patient.symptoms();
            unexplained.extend(patient.unexplained().filter(|_| symptoms.is_empty()));
            let is_doomed = symptoms.iter().any(|symptom| symptom.outlook != Outlook::MayResolve);
            self.has_pod_under_way |= if is_doomed { patient.has_container_under_way() } else { pod.is_scheduled() };
            match lack {
                Some(lack) if lack.is_trouble => self.add_line(pod, Standing::Troubled, &lack.reason),
                Some(lack) if !(is_at_work && pod.is_ready()) => self.add_line(pod, Standing::Busy, &lack.reason),
                _ => self.add_line(pod, Standing::Busy, "is running"),
            }
            let errors = pod.containers().filter_map(|it| Some((it.image().into(), image::pull_error(it)?.into())));
            self.last_errors.extend(errors);
            self.last_errors
                .extend(pod.containers().filter_map(|it| Some((exit::hook_key(it), exit::hook_error(it)?.into()))));
            let excuse = |it: Symptom| match is_current {
                true => it,
                false if *cx.resource == SERVICES => it.with_outlook(Outlook::MayResolve),
                false => it.with_outlook(Outlook::MayResolve).showing(["the pod is from before the present spec"]),
            };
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
                let symptoms = self.quote(pod, exhibits).symptoms().into_iter();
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
            unexplained.extend(self.quote(pod, exhibits).unexplained());
        }
        unexplained
    }

    pub(super) fn examine_owners(
        &mut self,
        pods: &Pods<'a>,
        exhibits: &'a DiagnosisInput<'a>,
        unexplained: &mut Vec<Unexplained<'a>>,
    ) {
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
            if creates_pods && !(is_target && (pods.set.is_some() || self.is_neglected)) {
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

    /// Notes what the pod's containers have given, as its symptoms and events may show that.
    fn quote(&mut self, pod: Pod<'a>, exhibits: &'a DiagnosisInput<'a>) -> PodDiagnosis<'a> {
        let patient = PodDiagnosis::new(pod, exhibits);
        self.pod_outputs.extend(patient.output());
        patient
    }

    fn has(&self, cause: Cause) -> bool {
        self.symptoms.iter().any(|symptom| symptom.finding.cause == cause)
    }

    fn add_line(&mut self, pod: Pod<'a>, standing: Standing, message: &str) {
        self.standings.entry((standing, message.to_owned())).or_default().push(pod.0.name());
    }
}

/// Whether it is a ReplicaSet among the descendants whose Deployment has moved on to another.
fn is_superseded_set(object: &Object, exhibits: &DiagnosisInput<'_>) -> bool {
    let Some((revision, owner)) = deployment_revision(object).zip(object.controller_uid()) else { return false };
    let mut descendants = exhibits.descendants.iter().map(|(_, seen)| &seen.object);
    descendants.any(|it| *it.uid() == owner && deployment_revision(it) > Some(revision))
}
