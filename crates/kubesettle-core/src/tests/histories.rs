//! Random histories of a rollout, seen through streams that are delayed, repeated and listed again, each on its own.

use std::collections::BTreeMap;
use std::thread::spawn;
use std::time::Duration;

use fastrand::Rng;

use super::cluster::rollout::{OUR_RELEASE, Rollout};
use super::cluster::{Cluster, UnreliableStream};
use super::fixtures::{apply_task, release, service, target_of, wait_task};
use super::timeline::{Delivery, Recordings, Setup, Start, Timeline};
use crate::model::resource::{DEPLOYMENTS, SERVICES};
use crate::model::time::Moment;
use crate::session::Input;
use crate::session::request::{Applied, Reply, RequestId};
use crate::tracker::selection::Subjects;
use crate::tracker::stream::StreamId;
use crate::{Outcome, Report, WarningName};

const SEEDS: u64 = 2000;
const THREADS: usize = 4;
const TURN: Duration = Duration::from_millis(5);
/// After this long the driver replaces a silent watch.
const MAX_SILENCE: Duration = Duration::from_secs(50);
/// How long a command waits for old pods that are stopping.
const DRAIN: Duration = Duration::from_secs(60);

struct History {
    random: Rng,
    run: Timeline,
    rollout: Rollout,
    /// One for each of the timeline's watches.
    streams: BTreeMap<StreamId, UnreliableStream>,
    /// A request is carried out in one turn, and its reply arrives in a later one.
    replies_in_transit: Vec<(RequestId, Reply)>,
    is_polled: bool,
    /// Whether someone else may deploy another release during the wait.
    has_rival: bool,
    faults_left: u8,
    /// How many more times the rollout is disrupted just before its status shows success.
    late_disruptions_left: u8,
    /// Whether the command has slept while nothing else had anything left to do.
    has_idled: bool,
}

impl History {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut cluster = Cluster::default();
        let mut rollout = Rollout::serving(&mut cluster, &mut random);
        let mut manifests = vec![(DEPLOYMENTS, release(OUR_RELEASE))];
        if rollout.has_service {
            manifests.push((SERVICES, service()));
        }
        let is_apply = random.u8(..4) > 0;
        let task = if is_apply {
            apply_task(manifests, "now")
        } else {
            rollout.deploy(&mut cluster, OUR_RELEASE);
            let targets = manifests.iter().map(|(resource, object)| target_of(resource, object));
            wait_task(Subjects::Objects(targets.collect()))
        };
        Self {
            run: Setup { delivery: Delivery::Manual, ..cluster.with_recordings(Recordings::None) }.start(task),
            rollout,
            streams: BTreeMap::new(),
            replies_in_transit: Vec::new(),
            is_polled: random.u8(..6) == 0,
            has_rival: is_apply && random.u8(..10) == 0,
            faults_left: random.u8(..12),
            late_disruptions_left: random.u8(..2),
            has_idled: false,
            random,
        }
    }

    /// As the driver does, it advances the command only after an input or when the command has asked to be woken.
    fn play(&mut self) -> Report {
        loop {
            if let Some(report) = self.run.report.take() {
                return report;
            }
            self.match_streams_to_watches();
            let wake = self.run.next_wake();
            while !self.run.has_new_input && self.run.moment < wake {
                self.take_turn(wake);
            }
            self.run.advance_once();
        }
    }

    fn match_streams_to_watches(&mut self) {
        self.streams.retain(|id, _| self.run.watches.contains_key(id));
        for id in self.run.watches.keys() {
            self.streams.entry(*id).or_insert_with(|| UnreliableStream::new(self.is_polled, &mut self.random));
        }
    }

    /// Lets one stream, request, reply or controller act.
    fn take_turn(&mut self, wake: Moment) {
        self.pass_time(TURN, wake);
        if self.faults_left > 0 && self.random.u8(..8) == 0 {
            self.faults_left -= 1;
            self.inject_fault(wake);
        }
        if self.late_disruptions_left > 0 && self.rollout.is_about_to_show_success() {
            self.late_disruptions_left -= 1;
            self.rollout.disrupt(&mut self.run.cluster, &mut self.random);
        }

        let mut actors = Vec::new();
        for (id, stream) in &self.streams {
            if stream.has_more(&self.run.watches[id], &self.run.cluster) {
                actors.push(Actor::Stream(*id));
            }
        }
        actors.extend((0..self.run.requests.len()).map(Actor::Request));
        actors.extend((0..self.replies_in_transit.len()).map(Actor::Reply));
        let is_network_idle = actors.is_empty();
        actors.extend([Actor::Controllers; 2]);

        match self.random.choice(actors).unwrap() {
            Actor::Stream(id) => self.deliver(id),
            Actor::Request(index) => self.serve(index),
            Actor::Reply(index) => {
                let (id, reply) = self.replies_in_transit.remove(index);
                self.run.handle(Input::Replied(id, reply));
            }
            Actor::Controllers => {
                let has_acted = self.rollout.act(&mut self.run.cluster, &mut self.random);
                if !has_acted && is_network_idle && !self.rollout.recover_a_pod() {
                    self.sleep(wake);
                }
            }
        }
    }

    fn pass_time(&mut self, duration: Duration, wake: Moment) {
        self.run.moment = (self.run.moment + duration).min(wake);
    }

    fn sleep(&mut self, wake: Moment) {
        if let Some(stream) = self.streams.values_mut().find(|stream| stream.is_stalled) {
            stream.is_stalled = false;
            self.pass_time(MAX_SILENCE, wake);
        } else {
            self.run.moment = wake;
            self.has_idled = true;
        }
    }

    fn deliver(&mut self, id: StreamId) {
        let stream = self.streams.get_mut(&id).unwrap();
        let watch = self.run.watches.get_mut(&id).unwrap();
        let observations = stream.take_turn(watch, &self.run.cluster, &mut self.random);
        self.run.observe(id, observations);
    }

    /// Carries out an apply. That of the Service changes nothing.
    fn serve(&mut self, index: usize) {
        let (id, request) = self.run.requests.remove(index);
        let resource = &request.target().unwrap().resource;
        if *resource == DEPLOYMENTS {
            self.rollout.deploy(&mut self.run.cluster, OUR_RELEASE);
        }
        let object = self.run.cluster.get(resource, "web").unwrap().clone();
        self.replies_in_transit.push((id, Reply::Applied(Applied { object, created: false, before: None })));
    }

    fn inject_fault(&mut self, wake: Moment) {
        match (self.random.u8(..10), self.random.choice(&mut self.streams)) {
            (0..3, _) if self.has_rival && self.rollout.release == OUR_RELEASE => {
                self.rollout.deploy(&mut self.run.cluster, OUR_RELEASE + 1);
            }
            (0..3, _) => self.rollout.disrupt(&mut self.run.cluster, &mut self.random),
            (3, _) => self.pass_time(Duration::from_secs(3), wake),
            (_, Some((id, stream))) => stream.inject_fault(self.run.watches.get_mut(id).unwrap(), &mut self.random),
            (_, None) => {}
        }
    }

    /// Compares the report with what really happened.
    fn error_in(&self, report: &Report) -> Option<&'static str> {
        if report.outcome == Outcome::Failed && self.rollout.release > OUR_RELEASE {
            return None;
        }
        if report.outcome != Outcome::Settled {
            return Some("a settled history was not reported");
        }
        let Some(first_success) = self.rollout.facts.iter().position(|facts| facts.status_shows_success) else {
            return Some("the status was older than the write");
        };
        let since_success = &self.rollout.facts[first_success..];
        if !since_success.iter().any(|facts| facts.our_pods_are_ready) {
            return Some("the pods were not ready once the status said so");
        }
        if self.rollout.has_service && !since_success.iter().any(|facts| facts.routes_only_to_our_pods) {
            return Some("the Service did not route to our pods alone");
        }
        let last = since_success.last().unwrap();
        if last.old_pod_serves {
            return Some("an old pod serves");
        }
        let mut warnings = report.objects.iter().flat_map(|object| &object.warnings);
        let warns_of_old_pods = warnings.any(|warning| warning.name == WarningName::Undrained);
        if last.old_pod_runs && (!warns_of_old_pods || report.elapsed < DRAIN) {
            return Some("an old pod runs, with no warning or before the drain time has passed");
        }
        if self.has_idled && !self.rollout.old_pods_never_stop {
            return Some("it slept although all had settled");
        }
        None
    }
}

#[derive(Clone, Copy)]
enum Actor {
    Stream(StreamId),
    Request(usize),
    Reply(usize),
    Controllers,
}

/// Returns the outcome, and what is wrong with it.
fn play(seed: u64) -> (Outcome, Option<String>) {
    let mut history = History::new(seed);
    let report = history.play();
    let messages: Vec<_> = report.objects.iter().map(|object| &object.message).collect();
    (report.outcome, history.error_in(&report).map(|error| format!("seed {seed}: {error}; it said {messages:?}")))
}

#[test]
fn success_is_never_reported_on_old_evidence_and_always_once_all_has_settled() {
    let play_share = |first: usize| (first as u64..SEEDS).step_by(THREADS).map(play).collect::<Vec<_>>();
    let threads: Vec<_> = (0..THREADS).map(|first| spawn(move || play_share(first))).collect();
    let (outcomes, errors): (Vec<_>, Vec<_>) = threads.into_iter().flat_map(|thread| thread.join().unwrap()).unzip();
    let errors: Vec<_> = errors.into_iter().flatten().collect();
    assert!(errors.is_empty(), "{} histories went wrong:\n{}", errors.len(), errors[..errors.len().min(10)].join("\n"));
    assert!(outcomes.contains(&Outcome::Failed), "no history had a rival release");
}
