//! A swap keeps its bounds and its total through a crash or a refusal at any request.

use std::time::Duration;

use proptest::prelude::*;

use super::cluster::Cluster;
use super::cluster::controllers::alive_and_ready;
use super::fixtures::{Edit, replication_controller, target};
use super::timeline::Recordings;
use super::timeline::simulation::{Fault, Scenario, Simulation};
use crate::json::json;
use crate::model::annotations::SWAP;
use crate::model::resource::REPLICATION_CONTROLLERS;
use crate::session::request::Request;
use crate::task::Task;
use crate::task::swap::SwapSpec;
use crate::{Allowance, Outcome, Report, SwapStrategy};

#[derive(Clone, Debug)]
struct Swap {
    total: u32,
    /// The maximum surge and the maximum unavailable. `None` for the strategy `Recreate`.
    bounds: Option<(u32, u32)>,
    faults: Vec<(usize, Fault)>,
}

impl Scenario for Swap {
    fn check(&mut self, cluster: &Cluster) {
        let [(old, old_ready), (new, new_ready)] = ["old", "new"].map(|name| alive_and_ready(cluster, name));
        let total = self.total as usize;
        let state = format!("old {old_ready}/{old}, new {new_ready}/{new}, {self:?}");
        match self.bounds {
            None => assert!(old == 0 || new == 0, "they overlap: {state}"),
            Some((surge, unavailable)) => {
                assert!(old + new <= total + surge as usize, "too many: {state}");
                assert!(old_ready + new_ready + unavailable as usize >= total, "too few: {state}");
            }
        }
    }

    fn fault(&mut self, attempt: usize, _request: &Request) -> Option<Fault> {
        Fault::scheduled(&self.faults, attempt)
    }
}

impl Swap {
    fn simulation(&self, new_image: &str, seed: u64) -> Simulation<Self> {
        let old = replication_controller("old", self.total, "web:1");
        let new = replication_controller("new", 0, new_image);
        let cluster = Cluster::default().with(REPLICATION_CONTROLLERS, old).with(REPLICATION_CONTROLLERS, new);
        Simulation::new(cluster, self.clone(), seed)
    }

    fn order(&self) -> SwapSpec {
        let rolling = |(surge, unavailable)| SwapStrategy::Rolling {
            max_surge: Allowance::Pods(surge),
            max_unavailable: Allowance::Pods(unavailable),
        };
        let [old, new] = ["old", "new"].map(|name| target(REPLICATION_CONTROLLERS, name));
        let strategy = self.bounds.map_or(SwapStrategy::Recreate, rolling);
        SwapSpec {
            old,
            new,
            strategy,
            replicas: None,
            force: false,
            restore_within: Some(Duration::from_secs(300)),
            earlier: None,
        }
    }
}

impl Simulation<Swap> {
    fn swap(&mut self) -> Option<Report> {
        self.run(Task::Swap(Box::new(self.scenario.order())))
    }

    /// Asserts that all replicas were on `name` at the very moment at which the command ended.
    #[track_caller]
    fn assert_all_on(&self, name: &str, other: &str) {
        let total = self.scenario.total as usize;
        assert_eq!(
            [name, other].map(|name| alive_and_ready(&self.cluster, name)),
            [(total, total), (0, 0)],
            "{:?}",
            self.scenario
        );
        assert!(self.cluster.get(&REPLICATION_CONTROLLERS, "old").unwrap()["metadata"]["annotations"][SWAP].is_null());
    }

    /// Runs the swap until it succeeds. Each fault may cost one more run. Returns the number of runs.
    fn finish(&mut self) -> usize {
        for runs in 1..=self.scenario.faults.len() + 1 {
            let Some(report) = self.swap() else { continue };
            if report.outcome == Outcome::Settled {
                self.assert_all_on("new", "old");
                return runs;
            }
            assert!(self.scenario.faults.iter().any(|(_, fault)| *fault == Fault::Refusal), "{report:?}");
            if report.cause.is_some_and(|cause| cause.contains("was restored")) && self.scenario.faults.len() == 1 {
                self.assert_all_on("old", "new");
            }
        }
        panic!("it never succeeded: {:?}", self.scenario);
    }
}

fn swaps() -> impl Strategy<Value = Swap> {
    let bounds = prop::option::weighted(0.8, (0..3u32, 0..3u32).prop_filter("no room", |bounds| *bounds != (0, 0)));
    let faults = prop::collection::vec((0..40usize, prop::sample::select(&Fault::ALL[..])), 0..5);
    (1..6u32, bounds, faults).prop_map(|(total, bounds, faults)| Swap { total, bounds, faults })
}

#[test]
fn each_fault_at_each_request_leaves_a_swap_that_ends_right() {
    for bounds in [None, Some((1, 0)), Some((0, 1))] {
        let swap = Swap { total: 2, bounds, faults: Vec::new() };
        let mut undisturbed = swap.simulation("web:2", 1);
        assert_eq!(undisturbed.finish(), 1);
        for (attempt, fault) in (0..undisturbed.attempts).flat_map(|attempt| Fault::ALL.map(|fault| (attempt, fault))) {
            let disturbed = Swap { faults: vec![(attempt, fault)], ..swap.clone() };
            let runs = disturbed.simulation("web:2", 1).with_recordings(fault.recordings()).finish();
            assert!(runs == 1 || !fault.is_retried(), "{fault:?} at {attempt} needed another run");
        }
        // The same command once more changes nothing.
        assert_eq!(undisturbed.finish(), 1);
    }
}

proptest! {
    #![proptest_config(crate::seeded(96))]

    #[test]
    fn any_faults_in_any_order_leave_a_swap_that_ends_right(
        swap in swaps(),
        seed in any::<u64>(),
        recordings in Recordings::sampled(),
    ) {
        swap.simulation("web:2", seed).with_recordings(recordings).finish();
    }

    #[test]
    fn a_release_that_never_becomes_ready_is_rolled_back_even_after_crashes(
        mut swap in swaps(),
        seed in any::<u64>(),
        recordings in Recordings::sampled(),
    ) {
        swap.faults.retain(|(_, fault)| *fault != Fault::Refusal);
        let mut simulation = swap.simulation("broken", seed).with_recordings(recordings);
        let report = std::iter::repeat_with(|| simulation.swap()).flatten().next().unwrap();
        prop_assert_eq!(report.outcome, Outcome::TimedOut);
        prop_assert!(report.cause.unwrap().contains("replicationcontroller/old was restored to"));
        simulation.assert_all_on("old", "new");
    }
}

#[test]
fn without_a_restore_the_total_stays_for_the_next_run_in_either_direction() {
    let swap = Swap { total: 3, bounds: Some((0, 1)), faults: Vec::new() };
    let mut simulation = swap.simulation("broken", 1);
    let report = simulation.run(Task::Swap(Box::new(SwapSpec { restore_within: None, ..swap.order() }))).unwrap();
    assert_eq!(report.cause.unwrap(), "the swap is unfinished, and the same command resumes it");
    assert_eq!(["old", "new"].map(|name| alive_and_ready(&simulation.cluster, name)), [(2, 2), (1, 0)]);
    let SwapSpec { old, new, .. } = swap.order();
    let report = simulation.run(Task::Swap(Box::new(SwapSpec { old: new, new: old, ..swap.order() }))).unwrap();
    assert_eq!(report.outcome, Outcome::Settled);
    simulation.assert_all_on("old", "new");
}

/// A scenario that checks no bounds, as the test itself moves the replicas.
struct Unchecked;

impl Scenario for Unchecked {}

#[test]
fn a_saved_total_counts_only_while_the_replicas_are_as_its_swap_left_them() {
    // The saved total, what the old workload had, what the two have now, who set the old one's, and the result.
    for (total, before, present, manager, expected) in [
        (2, 2, [6, 0], "kubesettle", Some(6)),
        (2, 2, [6, 1], "kubesettle-update", Some(6)),
        (2, 6, [6, 0], "kubesettle", Some(6)),
        (6, 6, [2, 0], "kubesettle", Some(2)),
        (2, 2, [0, 5], "kubesettle-update", Some(5)),
        (2, 2, [1, 5], "kubesettle-update", None),
        (4, 4, [3, 0], "kubesettle-update", Some(4)),
        (4, 4, [2, 2], "kubectl", Some(4)),
        (4, 4, [0, 0], "kubesettle", Some(4)),
    ] {
        let [from, to] = ["old", "new"].map(|name| format!("replicationcontroller/{name}"));
        let saved = json!({"from": from, "to": to, "total": total, "before": [before, 0]}).to_string();
        let owner = json!([{"manager": manager, "fieldsV1": {"f:spec": {"f:replicas": {}}}}]);
        let old = replication_controller("old", present[0], "web:1")
            .set("/metadata/annotations", json!({SWAP: saved}))
            .set("/metadata/managedFields", owner);
        let new = replication_controller("new", present[1], "web:2");
        let cluster = Cluster::default().with(REPLICATION_CONTROLLERS, old).with(REPLICATION_CONTROLLERS, new);
        let mut simulation = Simulation::new(cluster, Unchecked, 1);
        let order = Swap { total, bounds: Some((1, 0)), faults: Vec::new() }.order();
        let report = simulation.run(Task::Swap(Box::new(order))).unwrap();
        let (_, ready) = alive_and_ready(&simulation.cluster, "new");
        let serving = if report.outcome == Outcome::Settled { Some(ready) } else { None };
        assert_eq!(serving, expected, "{total} {present:?} {:?}", report.cause);
    }
}
