//! `port-forward`: keeps choosing the pods that new connections go to. The driver moves the bytes.

use std::collections::BTreeMap;

use crate::json::{Json, text};
use crate::model::object::Object;
use crate::model::resource::{PODS, SERVICES};
use crate::model::time::{Moment, Now};
use crate::model::views::pod::Pod;
use crate::model::views::service::Service;
use crate::rules::Verdict;
use crate::session::reactive::{Command, CommandOutput};
use crate::session::routes::{Route, Routes};
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::task::forward::RemotePort;
use crate::tracker::members::Member;
use crate::tracker::search::workload_of;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{TargetId, Tracker};
use crate::{ObjectReport, Outcome, Update};

const NO_READY_POD: &str = "there is no ready pod of the current revision";

/// Why connections cannot be forwarded.
#[derive(Debug, thiserror::Error)]
enum ForwardError {
    #[error("it has no TCP port {0}")]
    NoServicePort(RemotePort),
    #[error("pod {pod} has no TCP port named {port}")]
    NoPodPort { pod: String, port: Json },
    #[error("it has no selector, and so no pods")]
    NoSelector,
    #[error("it was deleted")]
    PodDeleted,
    #[error("it has ended")]
    PodEnded,
    /// The server refuses a read, in these words.
    #[error("{0}")]
    Denied(String),
}

impl RemotePort {
    fn to_json(&self) -> Json {
        match self {
            Self::Number(number) => u32::from(*number).into(),
            Self::Name(name) => name.as_str().into(),
        }
    }

    /// Its number and `targetPort` in this Service.
    fn in_service<'a>(&self, service: Service<'a>) -> Result<(u64, &'a Json), ForwardError> {
        service.tcp_port(&self.to_json()).ok_or_else(|| ForwardError::NoServicePort(self.clone()))
    }
}

pub struct Forward {
    target: TargetSpec,
    ports: Vec<RemotePort>,
    id: Option<TargetId>,
    /// The workloads behind a Service, which know its pods' revisions, by their keys.
    ///
    /// The workloads that the tracker follows will not do: their goal is to settle, which their annotations can skip.
    workloads: BTreeMap<String, TargetId>,
    /// `None` until there has been a ready pod of the current revision.
    routes: Option<Routes>,
    /// When time alone makes a pod count as ready.
    wake: Option<Moment>,
    failure: Option<ForwardError>,
    has_reported_wait: bool,
}

impl Forward {
    pub fn new(mut target: TargetSpec, ports: Vec<RemotePort>) -> Self {
        // The annotations of a workload say when a deploy is done, which has no bearing here.
        target.goal = Goal::RolledOut { revision: None };
        Self {
            target,
            ports,
            id: None,
            workloads: BTreeMap::new(),
            routes: None,
            wake: None,
            failure: None,
            has_reported_wait: false,
        }
    }

    /// Follows the object again if it has been deleted, as another may take its name.
    fn renewed(id: TargetId, tracker: &mut Tracker) -> TargetId {
        if tracker.target(id).is_some_and(|target| target.is_gone)
            && let Some(spec) = tracker.remove_target(id)
        {
            return tracker.add_target(spec, Origin::Named, Role::Background);
        }
        id
    }

    /// Asks the workloads of a Service's pods which of them are current. `None` until all have been read.
    fn with_revisions(&mut self, mut members: Vec<Member>, tracker: &mut Tracker, now: Now) -> Option<Vec<Member>> {
        let wanted: BTreeMap<_, _> =
            members.iter().filter_map(|member| rollout_of(&member.pod)).map(|spec| (spec.stored_key(), spec)).collect();
        self.workloads.retain(|key, id| wanted.contains_key(key) || tracker.remove_target(*id).is_none());
        let mut outdated = Vec::new();
        let mut is_known = true;
        for (key, spec) in wanted {
            let id =
                self.workloads.entry(key).or_insert_with(|| tracker.add_target(spec, Origin::Named, Role::Background));
            *id = Self::renewed(*id, tracker);
            match tracker.members(*id, now) {
                Ok(theirs) => {
                    outdated.extend(theirs.into_iter().filter(|member| !member.is_current).map(|member| member.pod))
                }
                Err(NotSynced::Denied(_)) => {}
                Err(_) => is_known = false,
            }
        }
        for member in &mut members {
            member.is_current = is_known && !outdated.iter().any(|pod| pod.uid() == member.pod.uid());
        }
        if is_known || self.routes.is_some() { Some(members) } else { None }
    }

    fn route(&self, pod: &Object, live: &Object) -> Result<Route, ForwardError> {
        let number = |port: &Json| {
            let number =
                port.as_u64().or_else(|| Pod(pod).port(text(port), "TCP")).and_then(|number| number.try_into().ok());
            number.ok_or_else(|| ForwardError::NoPodPort { pod: pod.name().to_owned(), port: port.clone() })
        };
        let resolve = |port: &RemotePort| {
            if self.target.resource != SERVICES {
                return number(&port.to_json()).map(|number| (number, number));
            }
            let (own, target) = port.in_service(Service(live))?;
            Ok((number(&own.into())?, number(target)?))
        };
        let ports = self.ports.iter().map(resolve).collect::<Result<_, ForwardError>>()?;
        Ok(Route { pod: pod.name().to_owned(), uid: pod.uid().clone(), ports })
    }

    /// `None` while the first pod is still awaited.
    fn choose(&self, mut members: Vec<Member>, live: &Object) -> Result<Option<Routes>, ForwardError> {
        let in_use = self.routes.iter().flatten().next().map(|route| &route.uid);
        // The one pod that was named is used for as long as it runs.
        members.retain(|member| Pod(&member.pod).is_ready() || self.target.resource == PODS && self.routes.is_some());
        members.sort_by_key(|member| (!member.is_proven, !member.is_current, Some(member.pod.uid()) != in_use));
        if self.routes.is_none() {
            let Some(best) = members.first().filter(|best| best.is_proven && best.is_current) else { return Ok(None) };
            // At the start, a port that the best pod lacks is an error. Later such a pod is only left out.
            self.route(&best.pod, live)?;
        }
        Ok(Some(members.iter().filter_map(|member| self.route(&member.pod, live).ok()).collect()))
    }

    /// Fails if no pod will ever do, as far as the object itself shows.
    fn check_target(&self, live: Option<&Object>, is_gone: bool) -> Result<(), ForwardError> {
        let is_pod = self.target.resource == PODS;
        match live {
            None if is_pod && self.routes.is_some() => Err(ForwardError::PodDeleted),
            Some(pod) if is_pod && (is_gone || pod.is_terminating()) => Err(ForwardError::PodDeleted),
            Some(pod) if is_pod && Pod(pod).has_ended() => Err(ForwardError::PodEnded),
            Some(service) if self.target.resource == SERVICES && self.routes.is_none() => {
                for port in &self.ports {
                    port.in_service(Service(service))?;
                }
                if Service(service).selector().is_some() { Ok(()) } else { Err(ForwardError::NoSelector) }
            }
            _ => Ok(()),
        }
    }

    fn publish(&mut self, routes: Routes, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>) {
        let first = |routes: &Routes| routes.first().map(|route| (route.pod.clone(), route.uid.clone()));
        if self.routes.as_ref().and_then(first) != first(&routes) && self.target.resource != PODS {
            let notice = match routes.first() {
                Some(route) => format!("new connections go to pod {}", route.pod),
                None => "no pod is ready; new connections wait for one".to_owned(),
            };
            tracker.notify(Update::notice_about(self.target.reference(), notice));
        }
        if self.routes.as_ref() != Some(&routes) {
            outputs.push(CommandOutput::Route(routes.clone()));
            self.routes = Some(routes);
        }
    }
}

fn rollout_of(pod: &Object) -> Option<TargetSpec> {
    Some(TargetSpec { goal: Goal::RolledOut { revision: None }, ..workload_of(pod)? })
}

impl Command for Forward {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        // The verdict on a workload says why no pod is ready. The verdict on a Service is about its endpoints.
        let role = if self.target.resource == SERVICES { Role::Background } else { Role::Reported };
        self.id = Some(tracker.add_target(self.target.clone(), Origin::Named, role));
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<CommandOutput>, now: Now) -> Option<Outcome> {
        let target = tracker.target(self.id?)?;
        let live = target.live.as_ref().map(|live| live.object.clone());
        self.failure = self.check_target(live.as_deref(), target.is_gone).err();
        if self.failure.is_some() {
            return Some(Outcome::Failed);
        }
        let id = *self.id.insert(Self::renewed(target.id, tracker));
        let members = match tracker.members(id, now) {
            Ok(members) if self.target.resource == SERVICES => self.with_revisions(members, tracker, now)?,
            Ok(members) => members,
            Err(NotSynced::Denied(reason)) => {
                self.failure = Some(ForwardError::Denied(reason));
                return Some(Outcome::Unreachable);
            }
            // The pods that were last seen are the best guess, and a connection that fails is tried on another.
            Err(_) => return None,
        };
        self.wake = members.iter().filter_map(|member| member.wake).min();
        let chosen = match live {
            Some(live) => self.choose(members, &live),
            None if self.routes.is_some() => Ok(Some(Routes::new())),
            None => Ok(None),
        };
        match chosen {
            Ok(Some(routes)) => {
                tracker.move_to_background(id);
                self.publish(routes, tracker, outputs);
                None
            }
            Ok(None) => {
                if !self.has_reported_wait {
                    self.has_reported_wait = true;
                    tracker.notify(Update::notice_about(
                        self.target.reference(),
                        format!("{NO_READY_POD}; waiting for one"),
                    ));
                }
                tracker.early_outcome()
            }
            Err(failure) => {
                self.failure = Some(failure);
                Some(Outcome::Failed)
            }
        }
    }

    fn next_wake(&self, now: Moment) -> Option<Moment> {
        self.wake.filter(|wake| *wake > now)
    }

    fn is_open_ended(&self) -> bool {
        self.routes.is_some()
    }

    fn reports(&self, tracker: &Tracker) -> Vec<ObjectReport> {
        let judged = self.id.and_then(|id| tracker.target(id)).map(|target| target.report());
        vec![match (&self.failure, &self.routes, judged) {
            (Some(failure), ..) => self.target.report(Verdict::failed(failure.to_string())),
            (None, Some(_), _) => self.target.report(Verdict::ready("connections were forwarded to it")),
            (None, None, Some(judged)) if !judged.settled => {
                ObjectReport { message: format!("{NO_READY_POD}: {}", judged.message), ..judged }
            }
            (None, None, _) => self.target.report(Verdict::progressing(NO_READY_POD)),
        }]
    }
}
