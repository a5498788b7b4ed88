//! Runs timelines to their end with no script. A seed decides the order in which the cluster answers requests, its
//! controllers act and its watches lag. The test decides which requests meet a fault.

use std::time::Duration;

use fastrand::Rng;

use super::{Recordings, Start, Timeline};
use crate::Report;
use crate::model::resource::{JOBS, PODS, REPLICATION_CONTROLLERS};
use crate::session::Input;
use crate::session::request::{PrepareRequest, Reply, Request, RequestId};
use crate::task::Task;
use crate::tests::cluster::controllers::Action;
use crate::tests::cluster::{Cluster, controllers};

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
}

impl Fault {
    pub const ALL: [Self; 5] = [Self::CrashBefore, Self::CrashAfter, Self::Unavailable, Self::LostReply, Self::Refusal];

    pub fn is_retried(self) -> bool {
        matches!(self, Self::Unavailable | Self::LostReply)
    }

    /// The recordings to make in a test that tries each fault at each request.
    pub fn recordings(self) -> Recordings {
        match self {
            Self::CrashAfter | Self::LostReply | Self::Refusal => Recordings::WithDetails,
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

/// One cluster, on which commands run one after another.
pub struct Simulation<S> {
    pub cluster: Cluster,
    pub scenario: S,
    /// How many attempts at requests all runs have made.
    pub attempts: usize,
    recordings: Recordings,
    random: Rng,
}

/// The process was killed.
struct Crash;

impl<S: Scenario> Simulation<S> {
    pub fn new(mut cluster: Cluster, scenario: S, seed: u64) -> Self {
        controllers::run_until_idle(&mut cluster);
        let recordings = Recordings::WithAndWithoutDetails;
        Self { cluster, scenario, attempts: 0, recordings, random: Rng::with_seed(seed) }
    }

    pub fn with_recordings(self, recordings: Recordings) -> Self {
        Self { recordings, ..self }
    }

    /// Returns `None` if the process was killed. A run that ends must also replay to the same result.
    pub fn run(&mut self, task: Task) -> Option<Report> {
        let mut run = std::mem::take(&mut self.cluster).with_recordings(self.recordings).start(task);
        if self.play(&mut run).is_ok() {
            run.assert_replay_matches();
        }
        self.scenario.check(&run.cluster);
        self.cluster = run.cluster;
        self.cluster.age += run.moment.0;
        run.report
    }

    fn play(&mut self, run: &mut Timeline) -> Result<(), Crash> {
        while run.report.is_none() {
            self.scenario.check(&run.cluster);
            let version = run.cluster.version();
            let actions = controllers::due_actions(&run.cluster);
            while run.report.is_none() && run.cluster.version() == version {
                self.take_turn(run, &actions)?;
            }
        }
        Ok(())
    }

    /// Lets one thing happen, which changes the cluster at most once.
    fn take_turn(&mut self, run: &mut Timeline, actions: &[Action]) -> Result<(), Crash> {
        if run.requests.is_empty() && actions.is_empty() && run.lagging.is_empty() {
            run.until(run.next_wake());
            return Ok(());
        }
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
            5.. if !run.requests.is_empty() => {
                let (id, request) = run.requests.remove(self.random.usize(..run.requests.len()));
                return self.attempt(run, id, request);
            }
            _ => {}
        }
        run.until(run.moment + TURN);
        Ok(())
    }

    fn attempt(&mut self, run: &mut Timeline, id: RequestId, request: Request) -> Result<(), Crash> {
        let is_permitted = run.permit.is_none_or(|until| run.moment < until);
        assert!(is_permitted || !request.needs_permit(), "a write outlived the Lease");
        let fault = self.scenario.fault(self.attempts, &request);
        self.attempts += 1;
        if matches!(fault, Some(Fault::CrashAfter | Fault::LostReply)) {
            self.serve(run, &request);
        }
        let reply = match fault {
            None => self.serve(run, &request),
            Some(Fault::CrashBefore | Fault::CrashAfter) => return Err(Crash),
            Some(Fault::Unavailable | Fault::LostReply) => {
                run.requests.push((id, request));
                Reply::Retrying("not yet ready to handle request".into())
            }
            Some(Fault::Refusal) => Reply::Refused("denied".into()),
        };
        run.handle(Input::Replied(id, reply)).advance();
        Ok(())
    }

    fn serve(&self, run: &mut Timeline, request: &Request) -> Reply {
        if let Request::Prepare(PrepareRequest { step, run: run_name, .. }) = request {
            return Reply::Prepared(Box::new(self.scenario.task(*step, run_name)));
        }
        let reply = run.cluster.serve(request);
        if matches!(request, Request::Delete(_)) {
            // The watch shows the deletion before the reply arrives.
            run.advance();
        }
        reply
    }
}
