//! Random histories of a rollout, seen through streams that are delayed, repeated and listed again, each on its own.

mod feed;
mod world;

use std::collections::BTreeMap;
use std::thread::spawn;
use std::time::Duration;

use fastrand::Rng;

use self::feed::Feed;
use self::world::{OURS, Truth, World};
use super::{Cluster, planned, release, spec};
use crate::commands::task::Task;
use crate::commands::{Input, Output, Run};
use crate::model::resource::{DEPLOYMENTS, SERVICES};
use crate::model::time::{Moment, Now};
use crate::session::request::{Applied, Reply, Request, RequestId};
use crate::tests::fixtures::{START, ownership, service};
use crate::tracker::Effect;
use crate::tracker::diagnoser::logs::LogNews;
use crate::tracker::selection::Subjects;
use crate::tracker::stream::StreamId;
use crate::{Outcome, Report, WarningName};

const SEEDS: u64 = 2000;
const TURN: Duration = Duration::from_millis(5);
/// After this the driver gives up on a watch, and goes on with another.
const LONGEST_SILENCE: Duration = Duration::from_secs(50);
/// How long old pods that are stopping are waited for.
const DRAIN: Duration = Duration::from_secs(60);

struct History {
    random: Rng,
    world: World,
    run: Run,
    moment: Moment,
    feeds: BTreeMap<StreamId, Feed>,
    /// Each request is carried out in one turn, and its reply arrives in a later one.
    requests: Vec<(RequestId, Result<Reply, Box<Request>>)>,
    is_polled: bool,
    has_rival: bool,
    /// How many more things will go wrong.
    troubles: u8,
    /// How many more times a pod will suffer at the worst moment.
    last_blows: u8,
    /// Whether the command has slept while nothing else had anything left to do.
    has_idled: bool,
}

impl History {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut world = World::serving(&mut random);
        let objects =
            [(DEPLOYMENTS, release(OURS))].into_iter().chain(world.has_service.then(|| (SERVICES, service())));
        let writes = random.u8(..4) > 0;
        let task = if writes {
            Task::Apply { objects: planned(objects, "now"), ownership: ownership(), dry_run: false }
        } else {
            world.deploy(OURS);
            let targets = objects.map(|(resource, object)| spec(&resource, &object));
            Task::Wait { subjects: Subjects::Objects(targets.collect()), looks_once: false }
        };
        let (is_polled, has_rival, troubles) = (random.u8(..6) == 0, writes && random.u8(..10) == 0, random.u8(..12));
        let last_blows = random.u8(..2);
        let (run, (moment, feeds, requests, has_idled)) =
            (Run::new(task, Cluster::default().settings()), Default::default());
        Self { random, world, run, moment, feeds, requests, is_polled, has_rival, troubles, last_blows, has_idled }
    }

    fn now(&self) -> Now {
        Now::new(self.moment, Some(START + self.moment.0))
    }

    fn play(&mut self) -> Report {
        loop {
            let (outputs, report) = self.run.advance(self.now());
            if let Some(report) = report {
                return report;
            }
            let mut has_asked = false;
            for output in outputs {
                has_asked |= self.carry_out(output);
            }
            let wake = self.run.next_wake();
            while !has_asked && self.moment < wake && !self.take_turn(wake) {}
        }
    }

    /// Returns whether the command has had an answer.
    fn carry_out(&mut self, output: Output) -> bool {
        match output {
            Output::Effect(Effect::Open(id, interest)) => {
                drop(self.feeds.insert(id, Feed::new(*interest, self.is_polled, &mut self.random)))
            }
            Output::Effect(Effect::Close(id)) => drop(self.feeds.remove(&id)),
            Output::Effect(Effect::ReadLog(id, _)) => {
                self.run.handle(Input::Logged(id, LogNews::Ended), self.now());
                return true;
            }
            Output::Send(id, request) => self.requests.push((id, Err(request))),
            _ => {}
        }
        false
    }

    /// Lets one thing happen. Returns whether the command has heard of it.
    fn take_turn(&mut self, wake: Moment) -> bool {
        self.moment = (self.moment + TURN).min(wake);
        if self.troubles > 0 && self.random.u8(..8) == 0 {
            self.go_wrong(wake);
        }
        if self.last_blows > 0 && self.world.is_about_to_claim_success() {
            self.last_blows -= 1;
            self.world.suffer(&mut self.random);
        }
        let (world, now) = (&self.world, self.now());
        let mut due: Vec<_> = self.feeds.iter_mut().filter(|(_, feed)| feed.has_news(world)).collect();
        let choice = self.random.usize(..due.len() + self.requests.len() + 2);
        if let Some((id, feed)) = due.get_mut(choice) {
            let arrivals = feed.take_turn(world, &mut self.random);
            return arrivals.into_iter().map(|it| self.run.handle(Input::Observed(**id, it), now)).count() > 0;
        }
        let (index, is_quiet) = (choice - due.len(), due.is_empty() && self.requests.is_empty());
        if index < self.requests.len() {
            return self.serve(index);
        }
        if !self.world.work(&mut self.random) && is_quiet && !self.world.recover() {
            self.sleep(wake);
        }
        false
    }

    fn sleep(&mut self, wake: Moment) {
        match self.feeds.values_mut().find(|feed| feed.is_dead) {
            Some(feed) => (self.moment, feed.is_dead) = ((self.moment + LONGEST_SILENCE).min(wake), false),
            None => (self.moment, self.has_idled) = (wake, true),
        }
    }

    fn serve(&mut self, index: usize) -> bool {
        match self.requests.remove(index) {
            (id, Ok(reply)) => {
                self.run.handle(Input::Replied(id, reply), self.now());
                return true;
            }
            (id, Err(request)) => {
                let is_service = request.target().is_some_and(|target| target.resource == SERVICES);
                let object = if is_service { self.world.get(SERVICES) } else { self.world.deploy(OURS) };
                self.requests.push((id, Ok(Reply::Applied(Applied { object, created: false, before: None }))));
            }
        }
        false
    }

    fn go_wrong(&mut self, wake: Moment) {
        self.troubles -= 1;
        match (self.random.u8(..10), self.random.choice(self.feeds.values_mut())) {
            (0..3, _) if self.has_rival && self.world.release == OURS => drop(self.world.deploy(OURS + 1)),
            (0..3, _) => self.world.suffer(&mut self.random),
            (3, _) => self.moment = (self.moment + Duration::from_secs(3)).min(wake),
            (_, Some(feed)) => feed.break_down(&mut self.random),
            (_, None) => {}
        }
    }

    /// What is wrong with this report, by the world's own account.
    fn fault_in(&self, report: &Report) -> Option<&'static str> {
        let truths: Vec<Truth> = self.world.log.iter().map(|event| event.truth).collect();
        let (last, is_superseded) = (truths[truths.len() - 1], self.world.release > OURS);
        if report.outcome != Outcome::Settled {
            return (!is_superseded || report.outcome != Outcome::Failed)
                .then_some("a settled history was not reported");
        }
        let since_the_claim = &truths[truths.iter().position(|it| it.claims_success).unwrap_or(truths.len())..];
        let warns = report.objects.iter().flat_map(|it| &it.warnings).any(|it| it.name == WarningName::Undrained);
        [
            (since_the_claim.is_empty(), "the status was older than the write"),
            (!since_the_claim.iter().any(|it| it.has_our_pods), "the pods were not ready once the status said so"),
            (
                self.world.has_service && !since_the_claim.iter().any(|it| it.routes_only_to_ours),
                "the Service did not route to our pods alone",
            ),
            (last.old_pod_serves, "an old pod serves"),
            (last.old_pod_runs && (!warns || report.elapsed < DRAIN), "an old pod runs, unnamed or before its time"),
            (self.has_idled && !self.world.has_stubborn_pods, "it slept although all had settled"),
        ]
        .into_iter()
        .find_map(|(applies, fault)| applies.then_some(fault))
    }
}

/// The outcome, and what is wrong with it.
fn play(seed: u64) -> (Outcome, Option<String>) {
    let mut history = History::new(seed);
    let report = history.play();
    let said = report.objects.iter().map(|it| &it.message).collect::<Vec<_>>();
    (report.outcome, history.fault_in(&report).map(|fault| format!("seed {seed}: {fault}; it said {said:?}")))
}

#[test]
fn success_is_never_reported_on_old_evidence_and_always_once_all_has_settled() {
    let shares = [0, 1, 2, 3].map(|first| spawn(move || (first..SEEDS).step_by(4).map(play).collect::<Vec<_>>()));
    let (outcomes, faults): (Vec<_>, Vec<_>) = shares.into_iter().flat_map(|share| share.join().unwrap()).unzip();
    let faults: Vec<_> = faults.into_iter().flatten().collect();
    assert!(faults.is_empty(), "{} histories went wrong:\n{}", faults.len(), faults[..faults.len().min(10)].join("\n"));
    assert!(outcomes.contains(&Outcome::Failed), "no rival has ever got in");
}
