//! Runs timelines to their end with no script. A seed decides the order in which the cluster answers requests, its
//! controllers act and its watches lag. The test decides which requests meet a fault.

use std::time::Duration;

use fastrand::Rng;

use super::{Recordings, Start, Timeline};
use crate::model::resource::{JOBS, PODS, REPLICATION_CONTROLLERS};
use crate::model::time::Moment;
use crate::session::Input;
use crate::session::request::{PrepareRequest, Reply, Request, RequestId};
use crate::task::Task;
use crate::tests::cluster::controllers::Action;
use crate::tests::cluster::{Cluster, controllers};
use crate::{Outcome, Report};

const TURN: Duration = Duration::from_millis(20);

/// What goes wrong with one attempt at a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The process is killed, and the request never arrives.
    CrashBefore,
    /// The request is carried out, and the process is killed before it gets the reply.
    CrashAfter,
    /// The request is refused for the moment, and is retried.
    Unavailable,
    /// The request is carried out, and is retried because the reply is lost.
    LostReply,
    /// The request is refused for good.
    Refusal,
    /// The user interrupts the command while the request is under way, which may have been carried out.
    Interrupt,
    /// The process is suspended for this many seconds, either before it sends the request or before it reads the reply.
    Suspension(u64),
}

impl Fault {
    /// All that the network, the server or a kill can do.
    pub const ALL: [Self; 5] = [Self::CrashBefore, Self::CrashAfter, Self::Unavailable, Self::LostReply, Self::Refusal];

    pub fn is_retried(self) -> bool {
        matches!(self, Self::Unavailable | Self::LostReply)
    }

    /// The recordings to make in a test that tries each fault at each request.
    pub fn recordings(self) -> Recordings {
        match self {
            Self::CrashAfter | Self::LostReply | Self::Refusal | Self::Interrupt | Self::Suspension(_) => {
                Recordings::WithDetails
            }
            // The next run begins as it does after a `CrashAfter` at the previous request.
            Self::CrashBefore => Recordings::None,
            // The command gets the same reply as with `LostReply`.
            Self::Unavailable => Recordings::None,
        }
    }

    /// The fault in this list for the attempt with that number.
    pub fn scheduled(faults: &[(usize, Self)], attempt: usize) -> Option<Self> {
        faults.iter().find(|(at, _)| *at == attempt).map(|(_, fault)| *fault)
    }
}

/// What a test adds to a simulation.
pub trait Scenario {
    /// Whether the command goes on while its Lease has lapsed, and leaves it to the driver to hold back its requests.
    /// Otherwise it must have cancelled them by then.
    const OUTLASTS_A_LAPSE: bool = false;

    /// Carries out a request. `runner` is the index of its task among those that race.
    fn serve(&mut self, _runner: usize, cluster: &mut Cluster, request: &Request) -> Reply {
        cluster.serve(request)
    }

    /// The task of a plan's step.
    fn task(&self, _step: usize, _run: &str) -> Task {
        panic!("this is not a plan")
    }

    /// Asserts what must always hold. It is called after each change of the cluster.
    fn check(&mut self, _cluster: &Cluster) {}

    /// The fault for the attempt with this number, counted over all runs.
    fn fault(&mut self, _attempt: usize, _request: &Request) -> Option<Fault> {
        None
    }
}

/// One cluster, on which commands run one after another or race.
#[derive(Clone)]
pub struct Simulation<S> {
    pub cluster: Cluster,
    pub scenario: S,
    /// How many attempts at requests all runs have made.
    pub attempts: usize,
    recordings: Recordings,
    random: Rng,
}

/// The process that runs one command. Its timeline has the cluster only while it acts.
struct Runner {
    index: usize,
    run: Timeline,
    /// The cluster's version when it last acted.
    seen_version: usize,
    is_killed: bool,
    suspended_until: Option<Moment>,
    /// What has arrived while it was suspended.
    unread: Option<Input>,
}

impl Runner {
    fn is_running(&self) -> bool {
        !self.is_killed && self.run.report.is_none()
    }

    fn is_permitted(&self, request: &Request) -> bool {
        !request.needs_permit() || self.run.permit.is_none_or(|until| self.run.moment < until)
    }

    fn next_wake(&self) -> Moment {
        self.suspended_until.unwrap_or_else(|| self.run.next_wake())
    }

    /// Lets it see the time that has passed, and what others have changed.
    fn catch_up(&mut self, now: Moment) {
        if self.suspended_until.take().is_some() {
            self.run.moment = now;
            if let Some(input) = self.unread.take() {
                self.run.handle(input);
            }
            self.run.advance();
        } else if self.seen_version == self.run.cluster.version() {
            self.run.until(now);
        } else {
            self.run.until(now).advance();
        }
    }
}

impl<S: Scenario> Simulation<S> {
    pub fn new(mut cluster: Cluster, scenario: S, seed: u64) -> Self {
        controllers::run_until_idle(&mut cluster);
        let recordings = Recordings::WithAndWithoutDetails;
        Self { cluster, scenario, attempts: 0, recordings, random: Rng::with_seed(seed) }
    }

    pub fn with_recordings(self, recordings: Recordings) -> Self {
        Self { recordings, ..self }
    }

    pub fn with_seed(self, seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), ..self }
    }

    /// Returns `None` if the process was killed. A run that ends must also replay to the same result.
    pub fn run(&mut self, task: Task) -> Option<Report> {
        self.race(vec![task]).remove(0)
    }

    /// Like [`Self::run`], for commands that all start at the same moment.
    pub fn race(&mut self, tasks: Vec<Task>) -> Vec<Option<Report>> {
        let mut runners: Vec<_> = tasks.into_iter().enumerate().map(|(index, task)| self.start(index, task)).collect();
        let mut now = Moment::default();
        while runners.iter().any(Runner::is_running) {
            self.scenario.check(&self.cluster);
            let version = self.cluster.version();
            let actions = controllers::due_actions(&self.cluster);
            while runners.iter().any(Runner::is_running) && self.cluster.version() == version {
                now = self.take_turn(&mut runners, &actions, now);
            }
        }
        self.scenario.check(&self.cluster);
        self.cluster.age += now.0;
        for runner in runners.iter_mut().filter(|runner| !runner.is_killed) {
            runner.run.assert_replay_matches();
        }
        runners.into_iter().map(|runner| runner.run.report).collect()
    }

    fn start(&mut self, index: usize, task: Task) -> Runner {
        let mut run = std::mem::take(&mut self.cluster).with_recordings(self.recordings).start(task);
        self.cluster = std::mem::take(&mut run.cluster);
        let seen_version = self.cluster.version();
        Runner { index, run, seen_version, is_killed: false, suspended_until: None, unread: None }
    }

    /// Lets one thing happen, which changes the cluster at most once. Returns the time after it.
    fn take_turn(&mut self, runners: &mut [Runner], actions: &[Action], mut now: Moment) -> Moment {
        let is_busy = |runner: &&mut Runner| {
            let has_work = !actions.is_empty() || !runner.run.lagging.is_empty() || !Self::sendable(runner).is_empty();
            has_work && runner.is_running() && runner.suspended_until.is_none()
        };
        let busy: Vec<_> = runners.iter_mut().filter(is_busy).collect();
        if let Some(runner) = self.random.choice(busy) {
            self.lend_cluster(runner, |simulation, runner| simulation.act(runner, actions));
            now = runner.run.moment;
        } else if let Some(action) = self.random.choice(actions) {
            action.clone().perform(&mut self.cluster);
        } else {
            now = runners.iter().filter(|runner| runner.is_running()).map(Runner::next_wake).min().unwrap();
        }
        for runner in runners {
            if runner.is_running() && runner.suspended_until.is_none_or(|until| until <= now) {
                self.lend_cluster(runner, |_, runner| runner.catch_up(now));
            }
        }
        now
    }

    fn lend_cluster(&mut self, runner: &mut Runner, work: impl FnOnce(&mut Self, &mut Runner)) {
        std::mem::swap(&mut self.cluster, &mut runner.run.cluster);
        work(self, runner);
        std::mem::swap(&mut self.cluster, &mut runner.run.cluster);
        runner.seen_version = self.cluster.version();
    }

    /// The indexes of the requests that the driver does not hold back.
    fn sendable(runner: &Runner) -> Vec<usize> {
        let requests = &runner.run.requests;
        (0..requests.len()).filter(|index| !S::OUTLASTS_A_LAPSE || runner.is_permitted(&requests[*index].1)).collect()
    }

    fn act(&mut self, runner: &mut Runner, actions: &[Action]) {
        let sendable = Self::sendable(runner);
        let run = &mut runner.run;
        match self.random.u8(..8) {
            0 => {
                run.lag(self.random.choice([PODS, REPLICATION_CONTROLLERS, JOBS]).unwrap());
            }
            1 | 2 if let Some(resource) = run.lagging.pop() => {
                run.catch_up(resource);
            }
            3 | 4 if let Some(action) = self.random.choice(actions) => {
                action.clone().perform(&mut run.cluster);
                run.advance();
            }
            5.. if let Some(index) = self.random.choice(sendable) => {
                let (id, request) = run.requests.remove(index);
                return self.attempt(runner, id, request);
            }
            _ => {}
        }
        run.until(run.moment + TURN);
    }

    fn attempt(&mut self, runner: &mut Runner, id: RequestId, request: Request) {
        assert!(runner.is_permitted(&request), "a write outlived the Lease");
        let fault = self.scenario.fault(self.attempts, &request);
        self.attempts += 1;
        let is_carried_out = match fault {
            None | Some(Fault::CrashAfter | Fault::LostReply) => true,
            Some(Fault::CrashBefore | Fault::Unavailable | Fault::Refusal) => false,
            Some(Fault::Interrupt | Fault::Suspension(_)) => self.random.bool(),
        };
        let reply = is_carried_out.then(|| Input::Replied(id, self.serve(runner, &request)));
        let run = &mut runner.run;
        match fault {
            None => {
                run.handle(reply.unwrap()).advance();
            }
            Some(Fault::CrashBefore | Fault::CrashAfter) => runner.is_killed = true,
            Some(Fault::Unavailable | Fault::LostReply) => {
                run.requests.push((id, request));
                run.handle(Input::Replied(id, Reply::Retrying("not yet ready to handle request".into()))).advance();
            }
            Some(Fault::Refusal) => {
                run.handle(Input::Replied(id, Reply::Refused("denied".into()))).advance();
            }
            Some(Fault::Interrupt) => {
                run.requests.push((id, request));
                run.handle(Input::Halted(Outcome::Interrupted, String::new())).advance();
            }
            Some(Fault::Suspension(seconds)) => {
                if reply.is_none() {
                    run.requests.push((id, request));
                }
                runner.unread = reply;
                runner.suspended_until = Some(run.moment + Duration::from_secs(seconds));
            }
        }
    }

    fn serve(&mut self, Runner { index, run, .. }: &mut Runner, request: &Request) -> Reply {
        if let Request::Prepare(PrepareRequest { step, run: run_name, .. }) = request {
            return Reply::Prepared(Box::new(self.scenario.task(*step, run_name)));
        }
        let reply = self.scenario.serve(*index, &mut run.cluster, request);
        if matches!(request, Request::Delete(_)) {
            // The watch shows the deletion before the reply arrives.
            run.advance();
        }
        reply
    }
}
