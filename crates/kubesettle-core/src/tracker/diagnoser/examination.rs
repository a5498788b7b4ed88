//! Gathers one target's evidence, has it diagnosed, and takes note of the result.

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Case;
use super::logs::{Requests, Slot};
use super::patience::Promise;
use super::{Diagnoser, evidence};
use crate::diagnosis::symptom::{Outlook, Symptom};
use crate::diagnosis::{Diagnosis, DiagnosisInput, OVERDUE_AFTER, diagnose, diagnose_removal, misrouted};
use crate::model::interest::Interest;
use crate::model::object::{Detail, Object};
use crate::model::resource::{
    CONTROLLER_REVISIONS, EVENTS, JOBS, PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, SERVICES,
};
use crate::model::time::{Moment, Now};
use crate::model::views::pod::Pod;
use crate::rules::Context;
use crate::tracker::judgement::EvalContext;
use crate::tracker::streams::Streams;
use crate::tracker::target::Target;
use crate::tracker::{Effect, TargetId};
use crate::{Cause, State, Update};

/// Most waits are over sooner, and events keep, so nothing more is read until then.
const EVIDENCE_AFTER: Duration = Duration::from_secs(2);

/// One target, taken apart from its case so that each can be borrowed on its own.
pub struct Subject<'a> {
    pub id: TargetId,
    pub target: &'a Target,
    /// The object to diagnose: the target, or the workload that it waits for.
    pub examined: &'a Target,
    pub case: &'a mut Case,
    pub sight: &'a EvalContext<'a>,
}

impl Target {
    /// Whether what it owns must be searched for, as no rule knows.
    pub(super) fn has_unknown_family(&self) -> bool {
        self.rule.pods.is_none() && !self.spec.resource.is_built_in()
    }

    /// A Service has pods too, but only those of others.
    pub(super) fn runs_pods(&self) -> bool {
        self.rule.pods.is_some() && self.spec.resource != SERVICES
    }

    /// What its rule sorts its pods by, also where the verdict does without that.
    fn pod_interests(&self, object: &Object) -> Vec<Interest> {
        if self.rule.pods.is_none() {
            return Vec::new();
        }
        let mut related = (self.rule.related)(&self.spec.resource, object, object);
        related.extend((self.rule.offspring)(object));
        let mut kinds = vec![PODS, REPLICA_SETS, REPLICATION_CONTROLLERS, CONTROLLER_REVISIONS];
        related.retain(|(resource, _)| kinds.extract_if(.., |it| it == resource).count() > 0);
        related.into_iter().map(|(resource, filter)| self.interest_beside(resource, filter, Detail::Related)).collect()
    }
}

impl Diagnoser {
    /// Returns whether the target must fail at once, as its diagnosis leaves no hope.
    pub(super) fn examine(&mut self, subject: Subject<'_>, requests: &mut Requests<'_>) -> bool {
        let Subject { id, target, examined, case, sight } = subject;
        let now = sight.now;
        case.is_stale = target.blind.is_some();
        if target.is_settled() {
            let was_unsettled = case.unsettled_since.is_some();
            if was_unsettled && !std::mem::replace(&mut case.has_come_through, true) {
                self.hopes.last_progress = Some(now);
            }
            case.close(now.moment);
            self.hopes.set(id, Promise::default());
            if !(self.follows_logs && (case.has_come_through || target.spec.resource == JOBS)) {
                evidence::replace(&mut self.evidence, &mut case.evidence, BTreeSet::new());
                return false;
            }
        } else if target.verdict.is_some() {
            case.unsettled_since.get_or_insert(now.moment);
        }
        let (Some(pin), Some(live), None) =
            (&examined.pin, &examined.live, target.blind.as_ref().or(examined.blind.as_ref()))
        else {
            if target.verdict.is_none() || target.live.is_none() {
                let is_awaited = !target.is_settled() && !target.has_failed();
                self.hopes.set(id, if is_awaited { Promise::of_unseen(target) } else { Promise::default() });
            }
            return false;
        };
        let since = case.unsettled_since.unwrap_or(now.moment);
        for due in [since + EVIDENCE_AFTER, since + OVERDUE_AFTER].into_iter().filter(|due| *due > now.moment) {
            self.appointments.insert((due, id));
        }
        let is_last_look = self.is_last_look(sight);
        let is_leaving = target.spec.goal.is_gone() || live.object.is_terminating() && !target.is_gone;
        let pod_interests = if is_leaving { Vec::new() } else { examined.pod_interests(&live.object) };
        let reads_evidence = is_last_look || self.follows_logs || since + EVIDENCE_AFTER <= now.moment;
        if reads_evidence {
            self.want_evidence(target, case, &pod_interests, is_leaving, sight.streams);
        }
        let is_unread = |interest: &Interest| evidence::is_pending(&self.evidence, interest);
        let is_unseen = |interest: &Interest| evidence::is_pending(sight.streams, interest) && is_unread(interest);
        if !self.is_out_of_time && (pod_interests.iter().any(is_unseen) || case.evidence.iter().any(is_unread)) {
            case.is_stale = true;
            return false;
        }

        case.is_stale = case.evidence.iter().any(|interest| evidence::is_outdated(&self.evidence, interest));

        let streams = std::mem::take(&mut self.evidence);
        let store = |it| Some((it, &sight.streams.in_view(it).or_else(|_| streams.in_view(it)).ok()?.store));
        let &EvalContext { backends, criteria, is_one_look, .. } = sight;
        let (resource, manifest, history) =
            (&examined.spec.resource, examined.spec.manifest.as_deref(), examined.history);
        let probe_failures = examined.related.iter().filter(|interest| interest.resource == EVENTS);
        let related = pod_interests.iter().chain(probe_failures).filter_map(store).collect();
        let cx = Context { resource, live, pin, manifest, history, related, backends, criteria, is_one_look, now };
        let last_errors = case.last_errors.clone();
        let exhibits = DiagnosisInput {
            cx: &cx,
            events: evidence::all_events(&streams),
            claims: streams.in_view(&evidence::claims(live.object.namespace())).ok().map(|stream| &stream.store),
            descendants: match target.has_unknown_family() && !is_leaving {
                true => evidence::descendants(&streams, &live.object),
                false => Vec::new(),
            },
            last_errors: &last_errors,
            is_overdue: match is_one_look {
                true => !is_fresh(&live.object, now),
                false => since + OVERDUE_AFTER <= now.moment || self.last_look_at <= now.moment,
            },
            follows_a_change: self.hopes.follows_a_change,
            is_last_look,
        };
        let mut diagnosis = if is_leaving { diagnose_removal(&exhibits) } else { diagnose(&exhibits) };
        let further = if reads_evidence { further_evidence(&exhibits, &diagnosis) } else { BTreeSet::new() };
        case.last_errors.append(&mut diagnosis.last_errors);
        let must_fail = self.take_note(Subject { id, target, examined, case, sight }, diagnosis, requests);
        self.evidence = streams;
        evidence::add(&mut self.evidence, &mut case.evidence, further);
        must_fail
    }

    /// What it has once wanted it keeps until it settles, since each new stream costs a list.
    fn want_evidence(&mut self, target: &Target, case: &mut Case, pods: &[Interest], is_leaving: bool, main: &Streams) {
        let namespace = target.spec.namespace.as_deref();
        let is_served = |it| if self.is_closing { !evidence::is_pending(main, it) } else { main.serving(it).is_some() };
        let mut wanted: Vec<_> = pods.iter().filter(|interest| !is_served(interest)).cloned().collect();
        if !target.is_settled() {
            wanted.push(evidence::warnings(namespace));
            if target.has_unknown_family() && !is_leaving {
                wanted.extend(evidence::family(namespace));
                self.family_namespaces.extend(namespace.map(str::to_owned));
            }
        }
        evidence::add(&mut self.evidence, &mut case.evidence, wanted);
    }

    fn take_note(&mut self, subject: Subject<'_>, mut diagnosis: Diagnosis<'_>, requests: &mut Requests<'_>) -> bool {
        let Subject { id, target, case, sight, .. } = subject;
        let (now, object) = (sight.now, target.spec.reference());
        for pod in diagnosis.pods.iter().filter(|_| self.follows_logs).map(|seen| Pod(&seen.object)) {
            let began = now.server_time_at(Moment::default());
            let is_new =
                pod.belongs_to_a_job() || pod.0.created_at().map(|it| it.as_second()) >= began.map(|it| it.as_second());
            if is_new || !pod.is_ready() {
                self.logs.follow(&object, pod, is_new, requests);
            }
        }
        let Some(verdict) = target.verdict.as_ref().filter(|verdict| !verdict.settled) else { return false };
        requests.effects.extend(diagnosis.pod_outputs.drain(..).map(|output| Effect::ReadSecrets(Box::new(output))));
        diagnosis.symptoms.extend(verdict.routing_fault.map(|fault| misrouted(fault, &verdict.message)));
        if case.clock.note_progress(diagnosis.progress) {
            self.hopes.last_progress = Some(now);
        }
        if case.update_lines(&diagnosis) {
            requests.effects.push(Effect::Update(Update::Pods(object.clone(), case.lines.clone())));
        }

        // A condition of the user's may be about the very trouble, and the wait for it is theirs to end.
        let may_fail =
            sight.criteria.fail_fast && verdict.state == State::Progressing && target.is_judged_by_its_rule();
        // Pods that are on their way out need not work.
        let may_fail = may_fail && !target.scaling.as_ref().is_some_and(|scaling| scaling.is_leaving);
        let outlooks = || diagnosis.symptoms.iter().map(|symptom| symptom.outlook);
        let is_hopeless = may_fail && outlooks().any(|outlook| outlook == Outlook::Terminal);
        let dooms: Vec<_> =
            outlooks().filter_map(|it| if let Outlook::Doomed(doom) = it { Some(doom) } else { None }).collect();
        self.hopes.set(id, Promise::of(target, verdict, &diagnosis, &dooms));
        case.clock.note_symptoms(if may_fail { dooms } else { Vec::new() }, diagnosis.has_pod_under_way, now.moment);

        // That no controller looks at it is what a suspension means, and some kinds never show that one has.
        let may_lag = verdict.state == State::Suspended
            || target.spec.written_rules.iter().any(|rule| rule.ignores_observed_generation())
                && target.live.as_ref().is_some_and(|live| !live.object.status().is_null());
        diagnosis.symptoms.retain(|it| !may_lag || it.finding.cause != Cause::NotObserved);
        let symptoms = case.recall(diagnosis.symptoms, !diagnosis.pods.is_empty(), target.spec.resource == JOBS);
        let mut slots = Vec::new();
        let finding = |Symptom { mut finding, log, .. }| {
            if let Some(source) = log {
                let slot = Slot::next(id, &source, &mut slots);
                self.logs.want_tail(&slot, &source, self.is_last_look(sight), requests);
                self.logs.add_tail(&slot, &mut finding);
            }
            finding
        };
        let findings: Vec<_> = symptoms.into_iter().map(finding).collect();
        if case.findings != findings {
            case.findings.clone_from(&findings);
            requests.effects.push(Effect::Update(Update::Diagnosed { object, findings }));
        }
        is_hopeless && !self.is_closing && !case.is_stale
    }
}

/// Whether it was written so lately that nothing can be expected of it yet.
fn is_fresh(object: &Object, now: Now) -> bool {
    !now.is_past(object.last_written_at().max(object.created_at()), OVERDUE_AFTER)
}

/// What only the diagnosis shows to be worth reading.
fn further_evidence(exhibits: &DiagnosisInput<'_>, diagnosis: &Diagnosis<'_>) -> BTreeSet<Interest> {
    let own = exhibits.cx.object().namespace();
    let elsewhere = exhibits.descendants.iter().map(|(_, seen)| seen.object.namespace()).filter(|it| *it != own);
    let mut wanted: BTreeSet<_> = elsewhere.collect::<BTreeSet<_>>().into_iter().flat_map(evidence::family).collect();
    let pods = || diagnosis.pods.iter().map(|seen| Pod(&seen.object));
    if diagnosis.symptoms.iter().any(|symptom| symptom.finding.cause == Cause::ImagePull) {
        wanted.extend(pods().map(|pod| pod.0.namespace()).collect::<BTreeSet<_>>().into_iter().map(evidence::pulls));
    }
    if own.is_some() && pods().any(|pod| !pod.is_scheduled() && pod.claim_names().next().is_some()) {
        wanted.insert(evidence::claims(own));
    }
    wanted
}
