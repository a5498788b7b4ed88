//! A plan keeps its order, repeats no Job and undoes no later step, through a crash or a refusal at any request.

use std::collections::BTreeSet;
use std::ops::Range;

use proptest::prelude::*;

use super::cluster::Cluster;
use super::cluster::controllers::alive_and_ready;
use super::fixtures::{Edit, NAMESPACE, apply_task, delete_task, job, object, replication_controller, target};
use super::timeline::simulation::{Fault, Scenario, Simulation};
use super::timeline::{DEADLINE, Recordings};
use crate::json::{Json, json, text};
use crate::model::resource::{CONFIG_MAPS, JOBS, LEASES, REPLICATION_CONTROLLERS, Resource};
use crate::session::request::Request;
use crate::spec::goal::Goal;
use crate::task::Task;
use crate::task::plan::{PlanSpec, PlanStorage, Step};
use crate::task::scale::ScaleSpec;
use crate::tracker::selection::Subjects;
use crate::{Outcome, Report, StepStatus};

const STATE: &str = "kubesettle-plan-shop";
/// Each step, with the indexes of the steps that it waits for. `web` and `cache` run concurrently.
const STEPS: [(&str, &[usize]); 7] = [
    ("db", &[]),
    ("web", &[0]),
    ("cache", &[0]),
    ("grow", &[0, 1, 2]),
    ("announce", &[3]),
    ("tidy", &[4]),
    ("alarm", &[]),
];

#[derive(Clone, Debug, Default)]
struct Shop {
    faults: Vec<(usize, Fault)>,
    /// A parameter of the step `db`, which runs again when this changes.
    version: u32,
    migration_fails: bool,
    /// The UID of each Job that has been seen.
    migrations: BTreeSet<String>,
    has_announced: bool,
    has_tidied: bool,
    /// The attempts during which no request succeeds.
    outage: Range<usize>,
    /// The attempts during which no request about the Lease succeeds.
    lease_outage: Range<usize>,
}

fn config(name: &str, value: &str) -> (Resource, Json) {
    (CONFIG_MAPS, object(name, json!({"data": {"value": value}})))
}

impl Scenario for Shop {
    fn task(&self, step: usize, run: &str) -> Task {
        let apply = |manifests: Vec<_>| apply_task(manifests, run);
        let hook = job().set("/metadata/annotations", json!({"argocd.argoproj.io/hook": "Sync"}));
        match STEPS[step].0 {
            "db" => apply(vec![(JOBS, hook.set("/spec/fails", self.migration_fails)), config("notice", "down")]),
            "web" => apply(vec![(REPLICATION_CONTROLLERS, replication_controller("web", 1, "web:1"))]),
            "cache" => apply(vec![config("cache", "warm")]),
            "grow" => {
                let spec = ScaleSpec { replicas: 2, current: None, version: None };
                Task::Scale { targets: vec![target(REPLICATION_CONTROLLERS, "web")], spec }
            }
            "announce" => apply(vec![config("notice", "up")]),
            "tidy" => {
                let mut cache = target(CONFIG_MAPS, "cache");
                cache.goal = Goal::Gone { once_created: false };
                delete_task(Subjects::Objects(vec![cache]))
            }
            _ => apply(vec![config("alarm", "on")]),
        }
    }

    fn check(&mut self, cluster: &Cluster) {
        let migration = cluster.get(&JOBS, "migrate");
        let web = cluster.get(&REPLICATION_CONTROLLERS, "web");
        self.migrations.extend(migration.map(|job| job["metadata"]["uid"].to_string()));
        if self.version == 0 && web.is_some() {
            assert_eq!(migration.unwrap()["status"]["conditions"][0]["type"], "Complete", "{self:?}");
        }
        let is_announced = cluster.get(&CONFIG_MAPS, "notice").is_some_and(|notice| notice["data"]["value"] == "up");
        assert!(!is_announced || alive_and_ready(cluster, "web") == (2, 2), "announced with too few pods: {self:?}");
        assert!(is_announced || !self.has_announced || self.version > 0, "an earlier step undid a later one: {self:?}");
        let has_cache = cluster.get(&CONFIG_MAPS, "cache").is_some();
        assert!(!has_cache || !self.has_tidied, "a deleted object came back: {self:?}");
        self.has_announced = is_announced;
        self.has_tidied |= is_announced && !has_cache;
    }

    fn fault(&mut self, attempt: usize, request: &Request) -> Option<Fault> {
        let is_about_the_lease = request.target().is_some_and(|target| target.resource == LEASES);
        if self.outage.contains(&attempt) || is_about_the_lease && self.lease_outage.contains(&attempt) {
            return Some(Fault::Unavailable);
        }
        Fault::scheduled(&self.faults, attempt)
    }
}

impl Simulation<Shop> {
    fn of(shop: Shop, seed: u64) -> Self {
        Self::new(Cluster::default(), shop, seed)
    }

    fn plan(&mut self) -> Option<Report> {
        let step = |(index, (name, after)): (usize, (&str, &[usize]))| Step {
            phase: if name == "alarm" { "onFailure" } else { "deploy" }.to_owned(),
            name: name.to_owned(),
            after: after.to_vec(),
            timeout: None,
            digest: if name == "db" { self.scenario.version } else { 0 }.to_string(),
            touches: self.scenario.task(index, "").touches(),
        };
        let steps = STEPS.into_iter().enumerate().map(step).collect();
        let storage = PlanStorage {
            plan: "shop".to_owned(),
            namespace: NAMESPACE.to_owned(),
            runner: format!("runner-{}", self.attempts),
            parameters: [].into(),
            inherited: Vec::new(),
            restarts: false,
        };
        self.run(Task::Plan(Box::new(PlanSpec { steps, storage: Some(storage) })))
    }

    /// How many steps the plan's ConfigMap shows as complete.
    fn stored_as_complete(&self) -> usize {
        let config_map = self.cluster.get(&CONFIG_MAPS, STATE).unwrap();
        let state: serde_json::Value = serde_json::from_str(text(&config_map["data"]["state"])).unwrap();
        state["steps"].as_object().unwrap().values().filter(|step| step["status"] == "COMPLETE").count()
    }

    /// Runs the plan until it succeeds, and returns the number of runs. A refusal may cost two more runs, as the
    /// `onFailure` step may need one of its own.
    fn finish(&mut self) -> usize {
        let can_fail = self.scenario.faults.iter().any(|(_, fault)| *fault == Fault::Refusal);
        for runs in 1..=2 * self.scenario.faults.len() + 1 {
            let Some(report) = self.plan() else { continue };
            if report.outcome == Outcome::Settled {
                assert!(self.scenario.has_announced && self.scenario.has_tidied, "{:?}", self.scenario);
                assert!(report.steps[..6].iter().all(|step| step.status == StepStatus::Complete), "{report:?}");
                assert_eq!(report.steps[6].status, StepStatus::Pending);
                return runs;
            }
            assert!(can_fail, "{report:?}\n{:?}", self.scenario);
        }
        panic!("it never succeeded: {:?}", self.scenario);
    }
}

#[test]
fn each_fault_at_each_request_leaves_a_plan_that_ends_right_with_one_migration() {
    let mut undisturbed = Simulation::of(Shop::default(), 1);
    assert_eq!(undisturbed.finish(), 1);
    assert_eq!(undisturbed.stored_as_complete(), 6);
    for (attempt, fault) in (0..undisturbed.attempts).flat_map(|attempt| Fault::ALL.map(|fault| (attempt, fault))) {
        let shop = Shop { faults: vec![(attempt, fault)], ..Shop::default() };
        let mut simulation = Simulation::of(shop, 1).with_recordings(fault.recordings());
        let runs = simulation.finish();
        assert!(runs == 1 || !fault.is_retried(), "{fault:?} at {attempt} needed another run");
        assert_eq!(simulation.scenario.migrations.len(), 1, "{fault:?} at {attempt}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(64))]

    #[test]
    fn any_faults_in_any_order_leave_a_plan_that_ends_right_and_runs_what_a_change_affects(
        faults in prop::collection::vec((0..90usize, prop::sample::select(&Fault::ALL[..])), 0..6),
        seed in any::<u64>(),
        recordings in Recordings::sampled(),
    ) {
        let mut simulation = Simulation::of(Shop { faults, ..Shop::default() }, seed).with_recordings(recordings);
        for (version, migrations) in [(0, 1), (0, 1), (1, 2)] {
            simulation.scenario.version = version;
            simulation.finish();
            prop_assert_eq!(simulation.scenario.migrations.len(), migrations);
        }
    }
}

#[test]
fn the_steps_for_a_failure_run_wherever_the_process_is_killed() {
    let failing = Shop { migration_fails: true, ..Shop::default() };
    let mut undisturbed = Simulation::of(failing.clone(), 1);
    let statuses: Vec<_> = undisturbed.plan().unwrap().steps.iter().map(|step| step.status.to_string()).collect();
    assert_eq!(statuses.join(" "), "FATAL_ERROR PENDING PENDING PENDING PENDING PENDING COMPLETE");
    for attempt in 0..undisturbed.attempts {
        let mut simulation = Simulation::of(Shop { faults: vec![(attempt, Fault::CrashAfter)], ..failing.clone() }, 1);
        assert_eq!(simulation.plan().or_else(|| simulation.plan()).unwrap().outcome, Outcome::Failed);
        assert!(simulation.cluster.get(&CONFIG_MAPS, "alarm").is_some(), "killed at {attempt}");
        // A hook that has failed is run again, although nothing has changed.
        simulation.scenario.migration_fails = false;
        assert_eq!(simulation.finish(), 1);
    }
}

#[test]
fn a_lease_that_expires_stops_the_writes_until_it_is_renewed() {
    let mut undisturbed = Simulation::of(Shop::default(), 1);
    undisturbed.finish();
    for attempt in (2..undisturbed.attempts).step_by(3) {
        // The plan's own requests are held up too, so that it is still running when the Lease expires.
        let shop = Shop { outage: attempt..attempt + 600, lease_outage: attempt..attempt + 700, ..Shop::default() };
        let mut simulation = Simulation::of(shop, 1);
        assert_eq!((simulation.finish(), simulation.scenario.migrations.len()), (1, 1), "from {attempt}");
    }
}

#[test]
fn a_lease_that_cannot_be_released_delays_the_end_by_only_a_second() {
    let shop = Shop { outage: 2..1000, lease_outage: 2..usize::MAX, ..Shop::default() };
    let report = Simulation::of(shop, 1).plan().unwrap();
    assert_eq!((report.outcome, report.elapsed.as_secs()), (Outcome::TimedOut, DEADLINE + 1));
}

#[test]
fn a_lease_is_taken_over_only_once_it_has_expired() {
    let mut simulation = Simulation::of(Shop::default(), 1);
    let held =
        |seconds: u64| object(STATE, json!({"spec": {"holderIdentity": "other", "leaseDurationSeconds": seconds}}));
    simulation.cluster.put(&LEASES, held(2 * DEADLINE));
    let report = simulation.plan().unwrap();
    assert_eq!(report.cause.unwrap(), format!("another runner, other, holds lease.coordination.k8s.io/{STATE}"));
    assert_eq!((report.outcome, simulation.cluster.object_count()), (Outcome::TimedOut, 1));

    simulation.cluster.put(&LEASES, held(100));
    assert!(
        simulation.plan().is_some_and(|report| report.outcome == Outcome::Settled && report.elapsed.as_secs() >= 100)
    );
    assert!(simulation.cluster.get(&LEASES, STATE).unwrap()["spec"]["holderIdentity"].is_null());
}
