//! `port-forward`: keeps choosing the pods that new connections go to. The driver moves the bytes.

use std::collections::BTreeMap;
use std::fmt;

use super::{Command, Output};
use crate::json::{Json, text};
use crate::model::object::{Object, Uid};
use crate::model::resource::{PODS, SERVICES};
use crate::model::time::{Moment, Now};
use crate::model::views::pod::Pod;
use crate::model::views::service::Service;
use crate::rules::Verdict;
use crate::spec::goal::Goal;
use crate::spec::target::TargetSpec;
use crate::tracker::members::Member;
use crate::tracker::search::workload_of;
use crate::tracker::streams::NotSynced;
use crate::tracker::target::{Origin, Role};
use crate::tracker::{TargetId, Tracker};
use crate::{ObjectReport, Outcome, Update};

const AWAITED: &str = "there is no ready pod of the current revision";

/// A port of a Service, or of a pod's containers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemotePort {
    /// By its number.
    Number(u16),
    /// By its name.
    Name(String),
}

impl RemotePort {
    fn to_json(&self) -> Json {
        match self {
            Self::Number(number) => u32::from(*number).into(),
            Self::Name(name) => name.as_str().into(),
        }
    }

    /// Its number and `targetPort` in this Service.
    fn in_service<'a>(&self, service: Service<'a>) -> Result<(u64, &'a Json), String> {
        service.tcp_port(&self.to_json()).ok_or_else(|| format!("it has no TCP port {self}"))
    }
}

impl fmt::Display for RemotePort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Name(name) => f.write_str(name),
        }
    }
}

/// A pod that can take connections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// Its name.
    pub pod: String,
    /// Tells it from a later pod of that name.
    pub uid: Uid,
    /// For each port that was asked for: its number as the target has it, and the pod's own.
    pub ports: Vec<(u16, u16)>,
}

/// The pods to try, best first. One that is left out is not ready, or is going away.
pub type Routes = Vec<Route>;

pub struct Forward {
    target: TargetSpec,
    ports: Vec<RemotePort>,
    id: Option<TargetId>,
    /// The workloads behind a Service, which know its pods' revisions, by their keys.
    owners: BTreeMap<String, TargetId>,
    /// `None` until there has been a ready pod of the current revision.
    routes: Option<Routes>,
    wake: Option<Moment>,
    failure: Option<String>,
    has_told_of_wait: bool,
}

impl Forward {
    pub fn new(mut target: TargetSpec, ports: Vec<RemotePort>) -> Self {
        // The annotations of a workload say when a deploy is done, which has no bearing here.
        target.goal = Goal::RolledOut { revision: None };
        let (id, owners, routes, wake, failure, has_told_of_wait) = Default::default();
        Self { target, ports, id, owners, routes, wake, failure, has_told_of_wait }
    }

    /// Follows the object anew if it has been deleted, as another may take its name.
    fn renewed(id: TargetId, tracker: &mut Tracker) -> TargetId {
        let gone = tracker.target(id).is_some_and(|target| target.is_gone).then(|| tracker.retire(id)).flatten();
        gone.map_or(id, |spec| tracker.add_target(spec, Origin::Named, Role::Background))
    }

    /// Asks the workloads of a Service's pods which of them are current. `None` until all have been read.
    fn with_revisions(&mut self, mut members: Vec<Member>, tracker: &mut Tracker, now: Now) -> Option<Vec<Member>> {
        let wanted: BTreeMap<_, _> =
            members.iter().filter_map(|it| rollout_of(&it.pod)).map(|it| (it.reference().key(), it)).collect();
        self.owners.retain(|key, id| wanted.contains_key(key) || tracker.retire(*id).is_none());
        let (mut outdated, mut is_known) = (Vec::new(), true);
        for (key, spec) in wanted {
            let id =
                self.owners.entry(key).or_insert_with(|| tracker.add_target(spec, Origin::Named, Role::Background));
            *id = Self::renewed(*id, tracker);
            match tracker.members(*id, now) {
                Ok(theirs) => outdated.extend(theirs.into_iter().filter(|it| !it.is_current).map(|it| it.pod)),
                Err(NotSynced::Denied(_)) => {}
                Err(_) => is_known = false,
            }
        }
        for member in &mut members {
            member.is_current = is_known && !outdated.iter().any(|pod| pod.uid() == member.pod.uid());
        }
        Some(members).filter(|_| is_known || self.routes.is_some())
    }

    fn route(&self, pod: &Object, live: &Object) -> Result<Route, String> {
        let number = |port: &Json| {
            let number = port.as_u64().or_else(|| Pod(pod).port(text(port), "TCP")).and_then(|it| it.try_into().ok());
            number.ok_or_else(|| format!("pod {} has no TCP port named {port}", pod.name()))
        };
        let resolve = |port: &RemotePort| {
            if self.target.resource != SERVICES {
                return number(&port.to_json()).map(|number| (number, number));
            }
            let (own, target) = port.in_service(Service(live))?;
            Ok((number(&own.into())?, number(target)?))
        };
        let ports = self.ports.iter().map(resolve).collect::<Result<_, String>>()?;
        Ok(Route { pod: pod.name().to_owned(), uid: pod.uid().clone(), ports })
    }

    /// `None` while the first pod is still awaited.
    fn choose(&self, mut members: Vec<Member>, live: &Object) -> Result<Option<Routes>, String> {
        let in_use = self.routes.iter().flatten().next().map(|route| &route.uid);
        // The one pod that was named is used for as long as it runs.
        members.retain(|it| Pod(&it.pod).is_ready() || self.target.resource == PODS && self.routes.is_some());
        members.sort_by_key(|it| (!it.is_proven, !it.is_current, Some(it.pod.uid()) != in_use));
        let mut routes = members.iter().map(|member| (member, self.route(&member.pod, live)));
        if self.routes.is_none() {
            let Some((_, best)) = routes.clone().next().filter(|(it, _)| it.is_proven && it.is_current) else {
                return Ok(None);
            };
            best?;
        }
        Ok(Some(routes.by_ref().filter_map(|(_, route)| route.ok()).collect()))
    }

    /// Why no pod will ever do, as far as the object itself shows.
    fn dead_end(&self, live: &Object, is_gone: bool) -> Option<String> {
        if self.target.resource == PODS {
            let is_going = is_gone || live.is_terminating();
            return (is_going || Pod(live).has_ended())
                .then(|| if is_going { "it was deleted" } else { "it has ended" }.to_owned());
        }
        let service = Some(Service(live)).filter(|_| self.target.resource == SERVICES && self.routes.is_none())?;
        let lacking = self.ports.iter().find_map(|port| port.in_service(service).err());
        lacking.or_else(|| service.selector().is_none().then(|| "it has no selector, and so no pods".to_owned()))
    }

    fn publish(&mut self, routes: Routes, tracker: &mut Tracker, outputs: &mut Vec<Output>) {
        let first = |routes: &Routes| routes.first().map(|route| (route.pod.clone(), route.uid.clone()));
        if self.routes.as_ref().and_then(first) != first(&routes) && self.target.resource != PODS {
            let news = first(&routes).map_or("no pod is ready; new connections wait for one".to_owned(), |(pod, _)| {
                format!("new connections go to pod {pod}")
            });
            tracker.notify(Update::notice_about(self.target.reference(), news));
        }
        if self.routes.as_ref() != Some(&routes) {
            outputs.push(Output::Route(routes.clone()));
            self.routes = Some(routes);
        }
    }
}

fn rollout_of(pod: &Object) -> Option<TargetSpec> {
    Some(TargetSpec { goal: Goal::RolledOut { revision: None }, ..workload_of(pod)? })
}

impl Command for Forward {
    fn begin(&mut self, tracker: &mut Tracker, _now: Moment) {
        // The verdict on a workload says why no pod is ready. That on a Service is about its endpoints.
        self.id = Some(tracker.add(self.target.clone(), Origin::Named, self.target.resource == SERVICES));
    }

    fn step(&mut self, tracker: &mut Tracker, outputs: &mut Vec<Output>, now: Now) -> Option<Outcome> {
        let target = tracker.target(self.id?)?;
        let live = target.live.as_ref().map(|live| live.object.clone());
        self.failure = match &live {
            Some(live) => self.dead_end(live, target.is_gone),
            None => (self.target.resource == PODS && self.routes.is_some()).then(|| "it was deleted".to_owned()),
        };
        if self.failure.is_some() {
            return Some(Outcome::Failed);
        }
        let id = *self.id.insert(Self::renewed(target.id, tracker));
        let members = match tracker.members(id, now) {
            Ok(members) if self.target.resource == SERVICES => self.with_revisions(members, tracker, now)?,
            Ok(members) => members,
            Err(NotSynced::Denied(reason)) => {
                self.failure = Some(reason);
                return Some(Outcome::Unreachable);
            }
            // The pods that were last seen are the best guess, and a connection that fails is tried on another.
            Err(_) => return None,
        };
        self.wake = members.iter().filter_map(|member| member.wake).min();
        match live.map_or(Ok(self.routes.as_ref().map(|_| Vec::new())), |live| self.choose(members, &live)) {
            Ok(Some(routes)) => {
                tracker.move_to_background(id);
                self.publish(routes, tracker, outputs);
                None
            }
            Ok(None) => {
                if !std::mem::replace(&mut self.has_told_of_wait, true) {
                    tracker
                        .notify(Update::notice_about(self.target.reference(), format!("{AWAITED}; waiting for one")));
                }
                tracker.dead_end()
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
            (Some(failure), ..) => self.target.report(Verdict::failed(failure)),
            (None, Some(_), _) => self.target.report(Verdict::ready("connections were forwarded to it")),
            (None, None, Some(judged)) if !judged.settled => {
                ObjectReport { message: format!("{AWAITED}: {}", judged.message), ..judged }
            }
            (None, None, _) => self.target.report(Verdict::progressing(AWAITED)),
        }]
    }
}
