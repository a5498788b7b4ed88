//! `run` and `wait --zarf`: steps in order. A plan also holds a Lease and keeps its state, so that it can be resumed.

mod expected;
mod final_check;
mod finale;
mod history;
mod jobs;
mod lease;
mod ledger;
pub mod state;
mod steps;
mod summary;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use self::lease::Lease;
use self::ledger::Ledger;
use self::state::{StoredPlan, state_name};
use self::steps::Steps;
use super::{Input, Machine, Output, Settings};
use crate::model::resource::{CONFIG_MAPS, LEASES};
use crate::model::time::{Moment, Now};
use crate::report::step::ON_FAILURE;
use crate::session::child::Numbers;
use crate::spec::target::TargetSpec;
use crate::{Outcome, Report};

/// Once the outcome is decided, saving it and giving up the Lease get this long.
const PARTING_LIMIT: Duration = Duration::from_secs(5);
/// Past the deadline or after an interrupt, each reply gets only this long. If one does not come, the next run goes on
/// from an earlier state, once the Lease has expired.
const LATE_REPLY_LIMIT: Duration = Duration::from_secs(1);

/// A plan, without the tasks of its steps.
#[derive(Clone)]
pub struct PlanSpec {
    /// In the order given, with those of `onFailure` last.
    pub steps: Vec<Step>,
    /// `None` if nothing is written, so that there is no state to keep.
    pub keeping: Option<Keeping>,
}

/// One step of an [`PlanSpec`].
#[derive(Clone)]
pub struct Step {
    /// The name of its phase.
    pub phase: String,
    /// Its name in that phase.
    pub name: String,
    /// The steps that must be done first, by their index.
    pub after: Vec<usize>,
    /// Its own limit.
    pub timeout: Option<Duration>,
    /// Changes whenever what it would do changes.
    pub digest: String,
    /// The keys of the objects that it is expected to write.
    pub touches: BTreeSet<String>,
}

impl Step {
    /// `PHASE/STEP`.
    pub fn key(&self) -> String {
        format!("{}/{}", self.phase, self.name)
    }

    /// Whether it runs only when the plan fails.
    pub fn is_on_failure(&self) -> bool {
        self.phase == ON_FAILURE
    }
}

/// Where and with what a plan's state is kept.
#[derive(Clone)]
pub struct Keeping {
    /// The name of the plan.
    pub plan: String,
    /// That of its ConfigMap and Lease.
    pub namespace: String,
    /// Names this process among all that may run the plan.
    pub runner: String,
    /// Those to store.
    pub parameters: BTreeMap<String, String>,
    /// The parameters that were left to the state. Each must still be stored as it is in `parameters`, or not at all.
    pub inherited: Vec<String>,
    /// Whether every step runs anew.
    pub restarts: bool,
}

struct Keeper {
    keeping: Keeping,
    lease: Lease,
    ledger: Ledger,
}

enum Stage {
    /// The Lease is taken and the state read.
    Opening,
    Running,
    /// With the outcome, its cause, and until when it may take.
    Parting(Outcome, Option<String>, Moment),
}

pub struct Plan {
    steps: Steps,
    keeper: Option<Keeper>,
    stage: Stage,
    deadline: Moment,
    last_step: Moment,
    /// When the last request ended, or the outcome was decided if that was later.
    silent_since: Moment,
    halted: Option<(Outcome, String)>,
    numbers: Numbers,
    outputs: Vec<Output>,
}

impl Plan {
    pub fn new(outline: PlanSpec, settings: Settings) -> Self {
        let keeper = outline.keeping.clone().map(|keeping| {
            let object = |resource| TargetSpec::named(resource, &keeping.namespace, &state_name(&keeping.plan));
            let lease = Lease::new(object(LEASES), keeping.runner.clone());
            Keeper { lease, ledger: Ledger::new(object(CONFIG_MAPS), keeping.runner.clone()), keeping }
        });
        let (deadline, (last_step, silent_since, halted, numbers, outputs)) = (settings.deadline, Default::default());
        Self {
            steps: Steps::new(outline, settings),
            keeper,
            stage: Stage::Opening,
            deadline,
            last_step,
            silent_since,
            halted,
            numbers,
            outputs,
        }
    }

    /// A Lease that has lapsed may be someone else's. If it turns out not to be, the plan is resumed as after a crash.
    fn check_lease(&mut self, now: Moment) {
        let Some(keeper) = self.keeper.as_mut().filter(|keeper| !keeper.lease.is_held(now)) else { return };
        if !matches!(self.stage, Stage::Parting(..)) {
            keeper.ledger.reload(&mut self.outputs);
        }
        if matches!(self.stage, Stage::Running) {
            self.steps.abandon(&mut self.outputs);
            self.stage = Stage::Opening;
            let pause = "the Lease was not renewed in time, so nothing is written until it has been";
            self.outputs.extend(keeper.lease.failure.is_none().then(|| Output::notice(pause)));
        }
    }

    fn part(&mut self, outcome: Outcome, cause: Option<String>, now: Moment) {
        self.steps.abandon(&mut self.outputs);
        let (outcome, cause) = match self.halted.clone().filter(|_| outcome == Outcome::Interrupted) {
            Some((outcome, reason)) => (outcome, Some(reason).filter(|reason| !reason.is_empty()).or(cause)),
            None => (outcome, cause),
        };
        let is_cut_off = self.halted.as_ref().is_some_and(|(outcome, _)| *outcome == Outcome::Unreachable);
        self.stage = Stage::Parting(outcome, cause, if is_cut_off { now } else { now + PARTING_LIMIT });
        self.silent_since = now;
    }

    /// When to stop waiting for the state to be saved and the Lease to be given up.
    fn end_of_parting(&self, limit: Moment) -> Moment {
        let late_since = if self.halted.is_some() { self.silent_since } else { self.silent_since.max(self.deadline) };
        limit.min(late_since + LATE_REPLY_LIMIT)
    }

    fn open(&mut self, now: Now) {
        let Some(Keeper { keeping, lease, ledger }) = &mut self.keeper else {
            self.steps.resume(StoredPlan::default());
            return self.stage = Stage::Running;
        };
        if !lease.is_held(now.moment) || !ledger.is_saved() {
            let obstacle = if lease.is_held(now.moment) { ledger.obstacle() } else { lease.obstacle() };
            if self.halted.is_some() || self.deadline <= now.moment {
                self.part(
                    if self.halted.is_some() { Outcome::Interrupted } else { Outcome::TimedOut },
                    Some(obstacle),
                    now.moment,
                );
            }
            return;
        }
        let read = ledger.stored().map(|stored| StoredPlan::read(stored, keeping.restarts && !ledger.is_ours(stored)));
        let stored = read.unwrap_or_else(|| Ok(StoredPlan::default())).and_then(|stored| {
            match keeping.inherited.iter().find(|name| stored.parameters.get(*name) != keeping.parameters.get(*name)) {
                Some(name) => Err(format!("another runner has just changed the parameter {name}; run the plan again")),
                None => Ok(stored),
            }
        });
        match stored {
            Ok(mut stored) => {
                (stored.parameters, stored.state.runner) = (keeping.parameters.clone(), keeping.runner.clone());
                self.steps.resume(stored);
                self.stage = Stage::Running;
            }
            Err(reason) => self.part(Outcome::Failed, Some(reason), now.moment),
        }
    }

    /// Sends what the Lease and the state call for.
    fn keep(&mut self, now: Now) {
        let has_changed = std::mem::take(&mut self.steps.has_changed);
        let Some(Keeper { lease, ledger, .. }) = &mut self.keeper else { return };
        if has_changed {
            ledger.note_change();
        }
        if lease.is_held(now.moment) {
            ledger.step(&self.steps.plan, &mut self.numbers, &mut self.outputs);
        }
    }

    fn run(&mut self, now: Now) {
        loop {
            self.keep(now);
            let ledger = self.keeper.as_ref().map(|keeper| &keeper.ledger);
            let unsaved = ledger.filter(|ledger| !ledger.is_saved()).map(Ledger::obstacle);
            if let Some((outcome, cause)) = self.steps.advance(unsaved, &mut self.numbers, &mut self.outputs, now) {
                return self.part(outcome, cause, now.moment);
            }
            if !self.steps.has_changed {
                return;
            }
        }
    }

    /// Returns whether there is nothing more to wait for.
    fn has_parted(&mut self, limit: Moment, now: Now) -> bool {
        let Some(Keeper { lease, ledger, .. }) = &mut self.keeper else { return true };
        let is_saving = !ledger.is_saved() && ledger.failure.is_none() && lease.is_held(now.moment);
        if limit <= now.moment {
            self.outputs.extend(is_saving.then(|| Output::notice(ledger.obstacle())));
            return true;
        }
        !is_saving && lease.release(&mut self.numbers, &mut self.outputs, now)
    }
}

impl Machine for Plan {
    fn handle(&mut self, input: Input, now: Now) {
        self.check_lease(now.moment);
        if let Input::Halted(outcome, reason) = &input {
            self.halted = Some((*outcome, reason.clone()));
        }
        if matches!(&input, Input::Replied(_, reply) if reply.is_final()) {
            self.silent_since = now.moment;
        }
        match (input, &mut self.keeper) {
            (Input::Replied(id, reply), Some(keeper)) if keeper.lease.awaits(id) => keeper.lease.on_reply(reply, now),
            (Input::Replied(id, reply), Some(keeper)) if keeper.ledger.awaits(id) => keeper.ledger.on_reply(reply),
            (input, _) => self.steps.handle(input, &mut self.outputs, now),
        }
    }

    fn advance(&mut self, now: Now) -> (Vec<Output>, Option<Report>) {
        self.last_step = now.moment;
        self.check_lease(now.moment);
        if let (Some(Keeper { lease, ledger, .. }), Stage::Opening | Stage::Running) = (&mut self.keeper, &self.stage) {
            match lease.failure.clone().or(ledger.failure.clone()) {
                Some(failure) => self.part(Outcome::Failed, Some(failure), now.moment),
                None => lease.hold(&mut self.numbers, &mut self.outputs, now),
            }
        }
        if matches!(self.stage, Stage::Opening) {
            self.open(now);
        }
        if matches!(self.stage, Stage::Running) {
            self.run(now);
        }
        self.keep(now);
        let mut report = None;
        if let Stage::Parting(outcome, ref cause, limit) = self.stage {
            let cause = cause.clone();
            report = self.has_parted(self.end_of_parting(limit), now).then(|| {
                let (objects, steps) = (std::mem::take(&mut self.steps.summary.objects), self.steps.reports());
                let plan = self.keeper.as_ref().map(|keeper| keeper.keeping.plan.clone());
                Report { outcome, cause, objects, plan, steps, elapsed: now.moment.0, recording_error: None }
            });
        }
        (std::mem::take(&mut self.outputs), report)
    }

    fn next_wake(&self) -> Moment {
        let lease = self.keeper.as_ref().and_then(|keeper| keeper.lease.next_wake(self.last_step));
        let own = match self.stage {
            Stage::Opening => Some(self.deadline),
            Stage::Running => self.steps.next_wake(),
            Stage::Parting(.., limit) => return self.end_of_parting(limit),
        };
        own.into_iter().chain(lease).min().unwrap_or(self.deadline)
    }
}
